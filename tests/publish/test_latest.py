"""`latest`, on disks that make no links."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from reportgen.publish import latest


@pytest.fixture
def copying(project, monkeypatch):
    monkeypatch.setattr(latest, "USES_LINKS", False)
    project.run()
    return project


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".reportgen")


@pytest.mark.parametrize("number", [errno.EPERM, errno.EOPNOTSUPP, errno.EIO, None])
def test_a_disk_that_refuses_links_or_only_pretends_gets_a_copy(project, monkeypatch, contents, number):
    def refuse(*arguments, **options):
        if number:
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert [project.run()["action"] for _ in range(2)] == ["fitted", "current"]
    project.edit(title="New")
    project.run()
    assert contents(project.output / "latest") == contents(project.output / "run-0002")
    assert names(project.output) == ["latest", "run-0001", "run-0002"]
    assert project.cli("verify", project.output / "latest", "--refit").status == 0


def test_a_copy_keeps_nothing_of_the_run_before(copying):
    copying.run("--format", "html", "--format", "docx")
    assert (copying.output / "latest/report.docx").exists()
    copying.run()
    assert not (copying.output / "latest/report.docx").exists()


@pytest.mark.parametrize("name", ["report.html", "comments.txt", "figures/.notes"])
def test_what_a_user_changed_in_the_copy_is_kept(copying, name):
    (copying.output / "latest" / name).write_text("mine")
    assert copying.verifies(copying.output / "run-0001")
    copying.edit(title="New")
    outcome = copying.cli("run", copying.study)
    assert outcome.status == 0 and "former-latest-1" in outcome.err and copying.verifies()
    assert (copying.output / "former-latest-1" / name).read_text() == "mine"


def test_the_only_copy_of_a_run_is_kept(copying):
    shutil.rmtree(copying.output / "run-0001")
    copying.edit(title="New")
    copying.run()
    assert copying.verifies(copying.output / "former-latest-1")


def test_a_damaged_copy_is_made_again(copying):
    (copying.output / "latest/report.html").unlink()
    assert not copying.verifies()
    assert copying.run()["action"] == "current" and copying.verifies()
    assert names(copying.output) == ["latest", "run-0001"]


def test_rendering_the_copy_renders_its_run(copying, contents):
    assert copying.cli("render", copying.output / "latest", "--format", "docx").status == 0
    assert (copying.output / "run-0001/report.docx").exists()
    assert contents(copying.output / "latest") == contents(copying.output / "run-0001")
    assert names(copying.output) == ["latest", "run-0001"]


def test_rendering_an_earlier_run_leaves_the_copy(copying):
    copying.edit(title="New")
    copying.run()
    assert copying.cli("render", copying.output / "run-0001", "--format", "docx").status == 0
    assert copying.latest.name == "run-0002"


def test_a_copy_in_use_stays_whole_until_it_is_closed(copying, monkeypatch):
    replace = Path.replace

    def as_on_windows(path, destination):
        if path.name == "latest":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, destination)

    copying.edit(title="New")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        outcome = copying.cli("run", copying.study)
    assert outcome.status == 5 and "Close any program" in outcome.err
    assert copying.verifies() and copying.latest.name == "run-0001"
    assert copying.run()["action"] == "current" and copying.latest.name == "run-0002"


@pytest.mark.skipif(not latest.USES_LINKS, reason="makes a link")
def test_a_link_gives_way_to_a_copy_and_its_run_stays(project, monkeypatch):
    project.run()
    assert (project.output / "latest").readlink() == Path("run-0001")
    for title, uses_links in (("On Windows", False), ("Back again", True)):
        monkeypatch.setattr(latest, "USES_LINKS", uses_links)
        project.edit(title=title)
        project.run()
        assert not (project.output / "latest").is_symlink()
        assert title in (project.output / "latest/report.html").read_text()
    assert project.verifies(project.output / "run-0001")


def test_a_users_own_folder_is_not_replaced(project):
    (project.output / "latest").mkdir(parents=True)
    (project.output / "latest/report.html").write_text("mine")
    assert project.cli("run", project.study).status == 5


def test_stored_paths_have_forward_slashes(project):
    project.run()
    assert project.read("manifest.json")["study"]["data"]["file"] == "../../trial.csv"
