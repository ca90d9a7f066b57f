"""Cells such as 1,200 and 5.125, which can be read two ways."""

import numpy as np
import pytest

from reportgen.intake import load_cohort

POINTS = [
    f"{1 + i % 7}.{101 + i}" for i in (*range(30), *range(29, 44), *range(45, 60))
]  # a tie, as no id has
COMMAS = [text.replace(".", ",") for text in POINTS]
LISTS = ["1", "1,2", "1,3", "2,3"] * 15


def saved(trial, separator, marker, other=1):
    return trial.frame.assign(marker=marker, other=other).to_csv(index=False, sep=separator)


@pytest.mark.parametrize(
    ("separator", "marker", "other", "expected"),
    [
        (",", POINTS, LISTS, 7.16),
        (",", ["942", *POINTS[1:]], 1, 7.16),
        ("\t", POINTS, [*LISTS[:-1], "none"], 7.16),
        (";", COMMAS, "1,5", 7.16),
        (";", POINTS, "1.5", 7.16),
        (",", ["4,94", "1,5", "0,125", *COMMAS[3:]], "1.5", 7.16),
        (",", COMMAS, "1.5", 7160),
        (";", ["942", *POINTS[1:]], "1,5", 7160),
        (";", ["1.234,5", "2.234,5", "3.234,5", *POINTS[3:]], 1, 7160),
    ],
)
def test_a_mark_that_the_file_settles(trial, separator, marker, other, expected):
    marker = [*marker[:-1], "7" + marker[-1][1:]]
    loaded = trial.load(saved(trial, separator, marker, other))
    assert loaded.cohort.covariates.values[-1, 1] == expected
    assert any("thousands separator" in note for note in loaded.checks.notes) == (expected > 1000)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(("most", "slips"), [(POINTS, ["4,94", "5,1"]), (COMMAS, ["4.94", "5.1", "6.25"])])
def test_a_few_slips_never_make_thousands(trial, separator, most, slips):
    assert 'column "marker"' in trial.refusal(saved(trial, separator, [*slips, *most[len(slips) :]]))


def test_three_decimal_commas_among_hundreds_of_points_are_the_fault(trial):
    frame = trial.frame.sample(480, replace=True, random_state=1).assign(id=range(480))
    frame["marker"] = ["4,94", "5,1", "6,25", *(f"{x:.3f}" for x in np.linspace(3, 7, 477))]
    assert 'not a number: row 2 has "4,94"' in trial.refusal(frame)


@pytest.mark.parametrize(
    ("separator", "marker", "other"),
    [
        (";", ["942", *COMMAS[1:]], 1),
        (";", ["942", *COMMAS[1:]], LISTS),
        (";", COMMAS, 1),
        (";", POINTS, LISTS),
        ("\t", POINTS, LISTS),
        (",", ["942", *POINTS[1:]], "1,5"),
        (",", ["1.234,5", "2.234,5", "3.234,5", *POINTS[3:]], 1),
    ],
)
def test_real_doubt_is_refused_until_the_mark_is_declared(trial, separator, marker, other):
    content = saved(trial, separator, marker, other)
    assert 'column "marker"' in trial.refusal(content)
    loaded = load_cohort(trial.study(data={"file": trial.write(content), "decimal": "comma"}))
    assert loaded.cohort.covariates.values[-1, 1] == (4.16 if "," in marker[-1] else 4160)
