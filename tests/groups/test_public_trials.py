from pathlib import Path

import pytest

from reportgen.intake import load_cohort, load_study
from reportgen.learning import grouped
from reportgen.outcomes import outcome_for
from reportgen.trial import prepare

TRIALS = Path(__file__).parents[2] / "benchmarks" / "trials"

# Patients and means by arm, control first, then the number of groups.
# Restricted means are R's: summary(survfit(Surv(t, e) ~ arm), rmean = horizon).
REFERENCE = {
    "ist": ((9646, 9639), (6125 / 9646, 6000 / 9639), 36),
    "ist-survival": ((9714, 9719), (149.0659, 150.1863), 36),
    "gusto": ((20162, 10348), (1475 / 20162, 653 / 10348), 16),
    "opt": ((403, 406), (3180.8238, 3216.6700), 4),
    "indomethacin": ((307, 295), (52 / 307, 27 / 295), 4),
    "bladder": ((66, 330), (522.9826, 712.5399), 21),
}


@pytest.mark.parametrize("name", REFERENCE)
def test_a_trials_study_file_gives_the_reference_values(name, shared_data):
    sizes, means, n_groups = REFERENCE[name]
    study = load_study(TRIALS / f"{name}.yaml")
    cohort = load_cohort(study).cohort
    arms = [cohort.take(cohort.known & (cohort.arm == arm)) for arm in (0, 1)]
    assert tuple(map(len, arms)) == sizes
    assert [outcome_for(study.outcome).mean(arm).value for arm in arms] == pytest.approx(means, rel=1e-6)
    assert len(cohort.group_labels) == n_groups


def test_the_bladder_trials_seven_centres_with_one_arm_are_set_aside(shared_data):
    study = load_study(TRIALS / "bladder.yaml")
    pooling = grouped.pooling(prepare(load_cohort(study).cohort, study)[0].training)
    assert pooling.reasons.count("only one arm") == pooling.handling.count("set-aside") == 7
