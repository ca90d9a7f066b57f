"""What a refit can say of a run in format 1, many of whose numbers are now worked out another way."""

import re
from collections.abc import Sequence

from reportgen.contracts.results import Results
from reportgen.publish.stored import RULES
from reportgen.publish.tolerance import Difference
from reportgen.publish.words import gain_in_words

_UNCHANGED = re.compile(
    r"patients\.read|arms|overall\.hazard_ratio"
    r"|arms\[\d+\]\.(label|n|events|mean|se|lower|upper|median\.\w+|distribution\.(sd|quartiles\[\d\]))"
    r"|overall\.contrasts\[\d+\]\.(arm|p_value|difference\.\w+|hazard_ratio(_p_value|\.\w+))"
)
_BASELINE = re.compile(r"baseline\[\d+\]\.numeric.*")
_CHANGED = {
    "verdict|single_arms|sensitivity|mean_shifts|shifted|sparse|unrobust": (
        "The gain is now the rule's least lead over the fixed arms, not its lead over the arm that each training "
        "fold favoured, and its interval is made another way."
    ),
    "overall|diagnostics|rules|out_of_fold|worked_patient": (
        "Adjusted estimates, held-out values and their errors use new models of assignment, strata and missing "
        "outcomes."
    ),
    f"{RULES}/": "The rules are fitted to scores from those models, and are tuned and capped another way.",
    "heterogeneity_test|heterogeneity": "Heterogeneity is tested and described another way.",
    "target": "Values in the target population have a new estimator.",
    "groups": "The groups' values have new intervals, and small groups are not named.",
    "patients|arms|baseline": (
        "Patients with no outcome now stay in the analysis, rare levels and extreme values are withheld, and "
        "risk tables use natural units of time."
    ),
}
"""From the parts of a run to the method behind them."""


def across_formats(
    found: dict[str, Sequence[Difference]], stored: Results, again: Results
) -> tuple[dict[str, Sequence[Difference]], list[str]]:
    """The differences, by file, that no change of method explains, and notes on the methods that changed."""
    same_patients = stored.patients.analysed == again.patients.analysed

    def is_unexplained(one: Difference) -> bool:
        if one.path.endswith(".reason"):  # words, not a number
            return False
        if _BASELINE.fullmatch(one.path):  # A summary of very few patients is now withheld.
            return same_patients and one.again is not None
        return bool(_UNCHANGED.fullmatch(one.path))

    faults: dict[str, Sequence[Difference]] = {}
    parts = set()
    for name, differences in found.items():
        if name.startswith(f"{RULES}/"):
            parts |= {f"{RULES}/" for one in differences if one.path != "format"}
        else:
            faults[name] = list(filter(is_unexplained, differences))
            parts |= {re.split(r"[.\[]", one.path)[0] for one in differences if not is_unexplained(one)}
    notes = [
        f"Release {stored.versions['reportgen']} made this run, in format {stored.migrated_from}. Its counts, "
        "unadjusted results and hazard ratios were compared with the refit. Only that release gives the rest.",
        *(f"A method changed. {words}" for names, words in _CHANGED.items() if parts & set(names.split("|"))),
        f"The stored verdict is {stored.verdict.code}. Today's methods give {again.verdict.code}, with a gain of "
        f"{gain_in_words(again.verdict)}.",
    ]
    if any(faults.values()):
        notes.append(
            "The run's files are as they were made. That release misread some kinds of file, let rounding error "
            "part tied times, and could publish a hazard ratio that had not converged. Given the same data, "
            "trust the refit."
        )
    return faults, notes
