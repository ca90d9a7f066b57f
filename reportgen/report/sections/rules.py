"""What the rules say."""

from collections.abc import Iterator

from reportgen.contracts.findings import Equation, Guarantee, RuleResult, Term, WorkedPatient
from reportgen.contracts.results import Results
from reportgen.report.blocks import Block, Bullets, Paragraph, Row, Table
from reportgen.report.numbers import (
    NOT_APPLICABLE,
    Scale,
    decimals_for,
    fixed,
    percent,
    plain,
    significant,
)
from reportgen.report.sections import sparse
from reportgen.report.wording import ALPHA_NOTE, EXTENSIONS, Wording, joined, listed, quoted, with_unit


def alpha(guarantee: Guarantee) -> str:
    return "none" if guarantee.alpha is None else percent(guarantee.alpha)


def kappa(guarantee: Guarantee) -> str:
    return "∞" if guarantee.kappa is None else fixed(guarantee.kappa, 2)


def term_label(term: Term) -> str:
    return with_unit(term.label, f"against {term.reference}" if term.reference else term.unit)


def blocks(results: Results, words: Wording) -> Iterator[Block]:
    yield Paragraph(_introduction(results, words))
    notes = [f"{rule.label}: {note}" for rule in results.rules.values() for note in rule.notes]
    if notes:
        yield Bullets(notes)
    for index, arm in enumerate(words.arms[1:], start=1):
        equations = {
            rule.label: equation
            for rule in results.rules.values()
            for equation in rule.equations
            if equation.arm == arm
        }
        if equations:
            suffix = f"-arm-{index}" if len(words.arms) > 2 else ""
            yield _coefficients(equations, suffix, words, standardised=True)
            yield _coefficients(equations, suffix, words, standardised=False)
    if results.worked_patient and not words.primary.single_arm:
        yield _worked_patient(results.worked_patient, words)
    yield _recommendations(results, words)
    if len(results.rules) > 1:
        yield _agreement(results, words)
    yield from sparse.blocks(results, words)


def _introduction(results: Results, words: Wording) -> str:
    if len(words.arms) == 2:
        reading = (
            f"Each rule gives a patient a score. A positive score recommends {quoted(words.arms[1])}, and "
            f"any other recommends {words.control}."
        )
    else:
        reading = (
            f"Each rule gives a patient a score for each arm, with {words.control} at zero, and recommends "
            "the highest. Choosing among several arms is this program's extension of the published methods."
        )
    ours = [rule.label for name, rule in results.rules.items() if name in EXTENSIONS]
    settings, labels = results.study.rules, {row.name: row.label for row in results.baseline}
    return joined(
        reading,
        "The rules in this section are fitted to all patients; the next section tests the methods that "
        "made them.",
        f"{listed(ours)} {'is an extension' if len(ours) == 1 else 'are extensions'} made for this program, "
        "and not part of the published method."
        if ours
        else None,
        "MiLD-kernel is not linear, so it has no coefficients." if "mild-kernel" in results.rules else None,
        f"The analysis adjusts for {listed(labels.get(name, name) for name in settings.adjust_only)}, which "
        "the rules may not use."
        if settings.adjust_only
        else None,
        "Without evidence of a gain, the rules describe these data and are not advice."
        if results.verdict.code != "gain"
        else None,
    )


def _coefficients(
    equations: dict[str, Equation], suffix: str, words: Wording, *, standardised: bool
) -> Table:
    def show(value: float, equation: Equation) -> str:
        if value == 0 or not standardised:
            return significant(value, 4)
        largest = max(map(abs, [equation.standardised_intercept, *(t.standardised for t in equation.terms)]))
        return fixed(value, max(3, decimals_for(largest, 3)))

    by_rule = [
        {term_label(term): term.standardised if standardised else term.original for term in equation.terms}
        for equation in equations.values()
    ]
    labels = dict.fromkeys(label for terms in sorted(by_rule, key=len, reverse=True) for label in terms)
    intercepts = [one.standardised_intercept if standardised else one.intercept for one in equations.values()]
    rows = [Row(["Intercept", *map(show, intercepts, equations.values(), strict=False)])]
    rows += [
        Row([label, *map(show, (terms.get(label, 0) for terms in by_rule), equations.values(), strict=False)])
        for label in labels
    ]
    arm = quoted(next(iter(equations.values())).arm)
    population = f"{words.everyone} Positive favours {arm} over {words.control}."
    if standardised:
        title = "Coefficients per standard deviation"
        note = "Each rule's score has a scale of its own: compare signs, and sizes within a column."
    else:
        title = "Coefficients in original units"
        note = (
            "The score is the intercept plus each coefficient times the patient's value, where a level "
            "counts 1 or 0 and log is natural. The saved rules hold every digit."
        )
    key = f"coefficients-{'standardised' if standardised else 'original'}{suffix}"
    return Table(key, title + (f": {arm}" if suffix else ""), population, ["Term", *equations], rows, [note])


def _worked_patient(patient: WorkedPatient, words: Wording) -> Table:
    largest = (
        max(abs(points) for line in patient.lines for points in (*line.points, *patient.intercepts))
        if patient.lines
        else 1
    )
    scale = Scale(decimals_for(largest, 4)).telling_apart(*((score, 0) for score in patient.scores))
    rows = [Row(["Intercept", "", *map(scale, patient.intercepts)])]
    rows += [
        Row(
            [
                line.label,
                line.value if isinstance(line.value, str) else plain(line.value),
                *map(scale, line.points),
            ]
        )
        for line in patient.lines
    ]
    return Table(
        "worked-patient",
        f"A worked patient, for whom {words.primary.label} recommends {quoted(patient.recommended)}",
        "An invented patient, with each median and each commonest level.",
        ["Covariate", "Value", *(f"Adds to the score for {quoted(arm)}" for arm in words.arms[1:])],
        [*rows, Row(["Score", "", *map(scale, patient.scores)], "strong")],
        text_columns=2,
    )


def _recommendations(results: Results, words: Wording) -> Table:
    guaranteed = any(rule.guarantee for rule in results.rules.values())

    def row(rule: RuleResult) -> Row:
        cells = [rule.label, *map(percent, rule.shares)]
        if guarantee := rule.guarantee:
            cells += [kappa(guarantee), fixed(guarantee.nu, 2), alpha(guarantee)]
        elif guaranteed:
            cells += [NOT_APPLICABLE] * 3
        return Row(cells, "strong" if rule is words.primary else "")

    return Table(
        "recommendations",
        "Who is recommended what",
        f"{words.everyone} The primary rule is in bold.",
        ["Rule", *(f"Given {quoted(arm)}" for arm in words.arms), *(["κ", "ν", "α"] if guaranteed else [])],
        [row(rule) for rule in results.rules.values()],
        [
            "κ measures how far apart MiLD finds the two classes, and ν how far their means may shift. A "
            "dash marks a rule that has no such guarantee.",
            ALPHA_NOTE,
        ]
        if guaranteed
        else [],
    )


def _agreement(results: Results, words: Wording) -> Table:
    names = list(results.rules)
    return Table(
        "agreement",
        "Agreement between the rules",
        f"{words.everyone} The share for whom two rules recommend the same arm.",
        ["Rule", *(results.rules[name].label for name in names[:-1])],
        [
            Row(
                [
                    rule.label,
                    *(
                        percent(rule.agreement[name]) if column < row else ""
                        for column, name in enumerate(names[:-1])
                    ),
                ]
            )
            for row, rule in enumerate(results.rules.values())
            if row
        ],
    )
