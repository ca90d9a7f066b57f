import os

import pandas as pd
import pytest
import yaml

import reportgen


@pytest.fixture
def frame(project):
    return pd.read_csv(project.folder / "trial.csv", float_precision="round_trip")


@pytest.fixture
def keys(project):
    return {key: value for key, value in yaml.safe_load(project.study.read_text()).items() if key != "data"}


def test_every_public_name_resolves():
    assert all(getattr(reportgen, name) for name in reportgen.__all__)
    assert not hasattr(reportgen, "absent")


def test_analyze_is_results_json_and_writes_nothing(project):
    results = reportgen.analyze(reportgen.load_study(project.study))
    assert isinstance(results, reportgen.Results) and not project.output.exists()
    published = reportgen.run(str(project.study))
    assert os.fspath(published) == str(project.latest)
    assert results.model_dump(mode="json") == project.read("results.json")
    assert published.results == results


def test_fit_gives_the_published_rules(project, keys, frame):
    rules = reportgen.fit(keys, data=frame)
    project.run()
    assert list(rules) == ["mild-v", "cox"]
    for name, rule in rules.items():
        saved = reportgen.Rule.load(project.latest / "rules" / f"{name}.json")
        assert rule.recommend(frame).tolist() == saved.recommend(frame).tolist()
        assert rule.recommend(frame[3:4]).tolist() == [saved.recommend(frame)[3]]


def test_a_frame_is_current_until_it_changes(project, keys, frame):
    def run(table):
        return reportgen.run(keys, table, output=project.output, allow="data-shrank").action

    assert [run(frame), run(frame.copy()), run(frame[:150])] == ["fitted", "current", "fitted"]
    assert project.verifies()
    assert project.cli("verify", project.output, "--refit").status == 2


def test_shuffled_rows_give_the_same_statistics_and_no_new_look(project, frame):
    project.run()
    before = project.read("results.json")
    frame.sample(frac=1, random_state=1).to_csv(project.folder / "trial.csv", index=False)
    answer = project.run()
    assert (answer["action"], answer["look"]) == ("fitted", 1)
    assert project.read("results.json") | {"checks": None} == before | {"checks": None}


@pytest.mark.parametrize("options", [{"jobs": 0}, {"formats": "html"}, {"formats": []}, {"study": 3}])
def test_misuse_is_a_study_error(project, options):
    with pytest.raises(reportgen.StudyError):
        reportgen.run(**{"study": project.study} | options)
