"""Page one must be true of whatever was found, and in a clinician's words."""

import re
from types import SimpleNamespace

import pytest

from reportgen.contracts.base import Estimate
from reportgen.contracts.cautions import Caution
from reportgen.contracts.findings import Advice, Alternative
from reportgen.report.selection import weightiest
from tests.report.helpers import changed, composed, words_of

ADVISES = "these data support choosing treatment by the rule"


def interval(lower, upper):
    return Estimate(value=(lower + upper) / 2, lower=lower, upper=upper)


def with_contrast(results, **fields):
    first, *others = results.overall.contrasts
    return changed(results, overall__contrasts=[changed(first, **fields), *others])


@pytest.fixture
def page_one(results_of):
    """For a harmful binary event, so gains of 0.05 read as 5 percentage points."""

    def text(code, gain, lower, upper, advice="none", reason=None, **fields):
        results = results_of("groups")
        verdict = changed(results.verdict, code=code, gain=gain, lower=lower, upper=upper, reason=reason)
        advice = Advice(code=advice) if isinstance(advice, str) else advice
        return words_of(changed(results, verdict=verdict, advice=advice, **fields))

    return text


def test_a_gain_advises_the_rule(page_one):
    text = page_one("gain", 0.05, 0.02, 0.08, "rule")
    assert "Evidence that tailoring helps" in text
    assert "5.0 percentage points (95% CI 2.0 to 8.0)" in text
    assert ADVISES in text


def test_a_bound_just_above_zero_does_not_read_as_zero(page_one):
    assert "(95% CI 0.02 to 8.00)" in page_one("gain", 0.04, 0.0002, 0.08, "rule")


@pytest.mark.parametrize(
    ("finding", "settings", "expected"),
    [
        (
            ("inconclusive", 0.01, -0.02, 0.04),
            {},
            "more than 4.0 percentage points a patient. Even the best score",
        ),
        (("inconclusive", -0.05, -0.08, -0.02), {}, "did worse than not tailoring"),
        (("inconclusive", 0.0, None, None), {}, "hardly put to the test"),
        (
            ("no-worthwhile-gain", 0.0, -0.01, 0.01),
            {"study__worthwhile_gain": 0.03},
            "gain of 3 percentage points",
        ),
        (("not-estimable", None, None, None), {"reason": "Too few followed"}, "Too few followed."),
        (("gain", 0.01, 0.005, 0.015), {"study__worthwhile_gain": 0.03}, "too small to matter"),
    ],
)
def test_page_one_words_the_advice_and_decides_nothing(page_one, finding, settings, expected):
    for advice, conclusion in [
        (
            Advice(code="arm", arm="usual care"),
            "alone, these data favour “usual care” on average",
        ),
        (Advice(code="none"), "support neither treatment over the other"),
        (Advice(code="none", withheld="competing-event"), "may be cancelled by the competing event"),
        (Advice(code="none", withheld="target"), "what to give in the target population"),
    ]:
        text = page_one(*finding, advice, **settings)
        assert expected in text
        assert conclusion in text
        assert ADVISES not in text


@pytest.mark.parametrize(
    ("withheld", "headline"),
    [("competing-event", "may cancel the gain"), ("target", "may not hold"), (None, "left no rule to use")],
)
def test_a_gain_that_is_not_advised_is_not_headlined_as_helping(page_one, withheld, headline):
    text = page_one("gain", 0.05, 0.02, 0.08, Advice(code="none", withheld=withheld))
    assert headline in text
    assert "Evidence that tailoring helps" not in text


def test_what_counts_most_comes_first_and_trifles_are_left_out():
    terms = [SimpleNamespace(standardised=size) for size in (0.5, 0.01, -1, 0)]
    assert [term.standardised for term in weightiest(terms, 3)] == [-1, 0.5]


def test_a_cap_reads_as_it_was_typed(page_one):
    advice = Advice(code="any-share", arm="new drug")
    text = page_one("inconclusive", 0, None, None, advice, study__rules__max_share=0.125)
    assert "“new drug” for as many patients as the cap of 12.5% allows" in text


@pytest.mark.parametrize(
    ("better", "bounds", "expected"),
    [
        ("lower", (0.02, 0.08), "which is worse"),
        ("higher", (0.02, 0.08), "which is better"),
        ("lower", (-0.08, -0.02), "which is better"),
        (
            "lower",
            (-0.02, 0.08),
            "better than control by more than 2.0 percentage points, or worse by more than 8.0",
        ),
    ],
)
def test_the_overall_effect_follows_the_outcomes_direction(results_of, better, bounds, expected):
    results = with_contrast(results_of("groups"), adjusted_difference=interval(*bounds))
    assert expected in words_of(changed(results, study__outcome__better=better, advice=Advice(code="none")))


def test_an_arm_that_is_advised_leads_by_a_positive_amount(results_of):
    results = with_contrast(results_of("groups"), adjusted_difference=interval(-0.08, -0.02))
    text = words_of(changed(results, advice=Advice(code="arm", arm="new drug")))
    assert "“new drug” did better than control by 5.0 percentage points (95% CI 2.0 to 8.0)" in text


@pytest.mark.parametrize(
    ("difference", "ratio", "adjusted_for", "shown"),
    [
        ((1, 3), (0.5, 0.9), [], True),
        ((1, 3), (1.1, 1.5), [], False),
        ((-1, 3), (0.5, 0.9), [], False),
        ((1, 3), (0.5, 0.9), ["assignment"], False),
    ],
)
def test_a_crude_ratio_never_contradicts_the_answer(results_of, difference, ratio, adjusted_for, shown):
    results = with_contrast(
        changed(
            results_of("survival"), overall__adjusted_for=adjusted_for, overall__adjusted_arms=[], cautions=[]
        ),
        adjusted_difference=interval(*difference),
        hazard_ratio=interval(*ratio),
        adjusted_hazard_ratio=None,
    )
    assert ("Over all follow-up, not only up to 36 months, the hazard ratio" in words_of(results)) == shown
    assert ("hazard ratio" in words_of(results)) == shown


def test_page_one_counts_the_patients_that_the_table_does(results_of):
    """The weighted arms leave out those for whom others stand in."""
    results = results_of("groups")
    results = changed(results, overall__adjusted_arms=[changed(arm, n=arm.n - 7) for arm in results.arms])
    bars = composed(results)[0].figures[0].items
    assert [bar.before for bar in bars] == [[f"{arm.events}/{arm.n}"] for arm in results.arms]


def test_times_are_in_the_units_that_were_typed(results_of):
    results = results_of("survival")
    outcome = changed(results.study.outcome, horizon_as_typed="3 years")
    verdict = changed(
        results.verdict, code="not-estimable", gain=None, lower=None, upper=None, supported_horizon=1
    )
    text = words_of(changed(results, study__outcome=outcome, verdict=verdict))
    assert "restricted mean survival time: the average time without the event, up to 3 years" in text
    assert "A horizon of 1 month would be supported." in text


def test_with_several_arms_every_contrast_is_on_page_one(results_of):
    results = results_of("wide")
    table = composed(results)[0].tables[0]
    assert [row.cells[0] for row in table.rows] == [arm.label for arm in results.arms[1:]]
    shown = [row.cells[-1].numbers["lower"] for row in table.rows]
    assert shown == [one.adjusted_difference.lower for one in results.overall.contrasts]


def test_page_one_names_no_fold_method_or_code(trial, results_of):
    technical = Caution(code="failed-folds", message="MiLD-V could not be fitted in 2 of 6 folds.")
    results = changed(results_of(trial), cautions=[*results_of(trial).cautions, technical])
    assert (
        re.findall(r"\bfolds?\b|MiLD|[Mm]aximin|held.out|doubly|inconclusive|cross-val", words_of(results))
        == []
    )
    assert technical.message in words_of(results, "diagnostics")


def test_page_one_leaves_an_authors_remedies_to_the_diagnostics(results_of):
    caution = Caution(code="extreme-value", message="One value is extreme. If it is a code, use `range`.")
    results = changed(results_of("groups"), cautions=[caution])
    assert words_of(results).endswith("One value is extreme.")
    assert caution.message in words_of(results, "diagnostics")


def test_with_several_arms_page_one_says_which_beat_control(results_of):
    results = results_of("wide")
    better, worse = (
        changed(one, adjusted_difference=interval(*ends))
        for one, ends in zip(results.overall.contrasts, [(1, 2), (-2, -1)], strict=True)
    )
    text = words_of(changed(results, overall__contrasts=[better, worse]))
    assert f"“{better.arm}” did better than control" in text
    assert f"“{worse.arm}” did worse than control" in text


def test_a_cohort_is_not_called_a_trial(results_of):
    results = changed(results_of("survival"), design__kind="cohort")
    assert "nothing unmeasured" in words_of(results)
    for section in composed(results)[0].sections:
        if section.key not in ("references", "settings"):
            called = ".{0,40}(?:(?<!new )(?<!for a )trial|randomised).{0,20}"  # a future trial may be named
            assert re.findall(called, section.html, re.IGNORECASE) == []


def test_assumptions_that_change_nothing_are_not_counted_as_evidence(results_of):
    results = results_of("survival")
    same, other = Estimate(value=results.verdict.gain, lower=0.1, upper=9), interval(-1, 3)
    alternatives = [
        Alternative(kind="censoring", label=label, n=396, gain=gain, changed_share=0)
        for label, gain in [("a", same), ("b", same), ("c", other)]
    ]
    text = words_of(changed(results, sensitivity__alternatives=alternatives), "sensitivity")
    assert "under 1 other assumption. Its 95% interval lay wholly above zero in 0 of 1." in text


def test_no_word_runs_into_the_next_sentence(trial, results_of):
    results = results_of(trial)
    for section in composed(results)[0].sections:
        text = " ".join(re.sub("</?(a|strong|code)\\b[^>]*>", "", section.html).split())
        assert re.findall(r"\w+[a-z]\.[A-Z“]\w*|\w+ [.,;](?= )", text) == []
