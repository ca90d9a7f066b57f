"""A later data cut that holds less is refused."""

from pathlib import Path

import pandas as pd
import pytest

import reportgen
from tests.publish.folders import copy_folder


def change(folder, edit):
    edit(pd.read_csv(folder / "trial.csv")).to_csv(folder / "trial.csv", index=False)


def first(table, column, value):
    return table.index == table.index[table[column] == value][0]


def one_arm_for_the_other(table):
    """As many patients in all, with the same outcomes, though a site's controls have gone."""
    return table.assign(arm=table.arm.where(table.centre != "centre 1", "experimental"))


LOSSES = {
    "patients with an outcome fell from 160 to 159": lambda t: t[1:],
    "patients with an outcome fell from 160 to 158": lambda t: t.assign(event=t.event.where(t.index > 1)),
    "events fell": lambda t: t.assign(event=t.event.mask(first(t, "event", 1), 0)),
    "total follow-up fell": lambda t: t.assign(time=t.time.clip(upper=t.time.quantile(0.95))),
    "control: patients with an outcome fell": one_arm_for_the_other,
}
NO_LOSSES = {
    "longer follow-up": lambda t: t.assign(time=t.time + 1 - t.event),
    "another order": lambda t: t[::-1],
    "a corrected covariate": lambda t: t.assign(x1=t.x1.mask(t.index == 0, 0.5)),
    "a corrected arm": lambda t: t.assign(arm=t.arm.mask(first(t, "arm", "control"), "experimental")),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_cut_that_has_lost_something_is_refused_before_fitting(project, loss):
    project.run()
    change(project.folder, LOSSES[loss])
    for flags in ([], ["--force", "--allow", "repeated-looks"]):
        outcome = project.cli("run", project.study, *flags)
        assert outcome.status == 3 and loss in outcome.err and "--allow data-shrank" in outcome.err
    assert (project.latest.name, len(project.fits), len(project.failures())) == ("run-0001", 1, 2)


@pytest.mark.parametrize("way", NO_LOSSES)
def test_a_cut_that_has_lost_nothing_is_published(project, way):
    project.run()
    change(project.folder, NO_LOSSES[way])
    assert project.cli("run", project.study).status == 0


def test_a_loss_once_allowed_is_the_new_baseline(project):
    project.run()
    project.cut(150)
    with pytest.raises(reportgen.DataError, match="have shrunk since run-0001"):
        reportgen.run(project.study)
    assert "fell from 160 to 150" in reportgen.run(project.study, allow=["data-shrank"]).notes[0]
    assert reportgen.run(project.study).action == "current"


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"where": {"centre": ["centre 1", "centre 2", "centre 3", "centre 4"]}}, 0),
        ({"validation": {"folds": 2, "repeats": 2, "seed": 2}, "title": "New"}, 3),
    ],
)
def test_only_a_change_in_who_is_analysed_explains_a_loss(project, keys, status):
    project.run()
    project.cut(150)
    project.edit(**keys)
    assert project.cli("run", project.study).status == status


def test_a_secondary_endpoint_may_not_shrink_either(project):
    change(project.folder, lambda t: t.assign(bled=(t.index % 3 == 0).astype(int)))
    project.edit(secondary={"bleeding": {"type": "binary", "event": {"bled": 1}, "better": "lower"}})
    project.run()
    change(project.folder, lambda t: t.assign(bled=t.bled.mask(t.index < 9, 0)))
    assert "bleeding: events fell from 54 to 51" in project.cli("run", project.study).err


@pytest.mark.parametrize(
    ("edit", "loss"),
    [(lambda t: t[:170], "fell from 180 to 170"), (lambda t: t.assign(time=t.time * 0.9), "follow-up fell")],
)
def test_a_run_of_the_first_release_is_a_baseline_too(cli, tmp_path, edit, loss):
    folder = copy_folder(Path(__file__).parent / "stored/release-1.0.0/groups", tmp_path / "trial")
    change(folder, edit)
    outcome = cli("run", folder / "study.yaml")
    assert outcome.status == 3 and loss in outcome.err
