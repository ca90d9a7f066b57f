import csv
import json

import numpy as np
import pytest
from pypdf import PdfReader

from reportgen import pipeline
from reportgen.cli import main
from reportgen.errors import LockedError, OutputError
from reportgen.execution import Execution
from reportgen.simulation import measures, runner, simulate
from reportgen.simulation.draws import Trial
from reportgen.simulation.journal import open_journal
from reportgen.simulation.scenarios import SCENARIOS


def variant(rule="mild-v", target="none", **settings):
    return {"rule": rule, "target": target, "settings": {"trees": 20, **settings}}


def test_regret_is_that_of_the_rule_a_real_run_would_save(run):
    results, regrets = run(scenarios=["binary-clinical"], sizes=[200]), []
    for replicate in range(3):
        trial = Trial(SCENARIOS["binary-clinical"], 200, replicate, 1)
        rules = {"primary": "mild-v", "compare": [], "trees": 20}
        study = trial.scenario.study(rules=rules, validation={"seed": trial.analysis_seed()})
        saved = pipeline.fit_rules(trial.cohort(), study, Execution(1))["mild-v"]
        patients = trial.target_population(500)
        regrets.append(patients.regret(saved.choose(saved.features(patients.covariates))))
    assert results.rules[0].regret.value == pytest.approx(np.mean(regrets))
    assert results.rules[0].regret.se == pytest.approx(np.std(regrets, ddof=1) / np.sqrt(3))


def test_workers_change_nothing(run, tmp_path):
    for jobs in (1, 2):
        run(folder=f"on-{jobs}", jobs=jobs, verdict=True)
    for name in ("results.json", "results.csv", "report.html", "trials.jsonl"):
        assert (tmp_path / "on-1" / name).read_bytes() == (tmp_path / "on-2" / name).read_bytes()


def test_a_variant_gives_the_same_alone_as_beside_others(run):
    variants = {
        "plain": variant("mild-tuned"),
        "table": variant("mild-tuned", "table"),
        "rows": variant("mild-tuned", "rows"),
        "v, rows": variant(target="rows"),
        "b = 2": variant(robustness=2),
        "more trees": variant(trees=30),
    }
    keys = {"scenarios": ["survival-shifted-bend"], "sizes": [200], "replicates": 2}
    together = {cell.rule: cell.regret for cell in run(rules=variants, **keys).rules}
    for index, label in enumerate(variants):
        assert (
            run(folder=str(index), rules={label: variants[label]}, **keys).rules[0].regret == together[label]
        )
    assert together["b = 2"] != together["more trees"]


def test_only_what_is_new_is_simulated(run):
    run()
    assert run.trials == 3
    run(title="Another title", rules={"renamed": variant()})
    assert run.trials == 0
    grown = run(replicates=5)
    assert run.trials == 2
    assert grown == run(folder="afresh", replicates=5)


@pytest.mark.parametrize(
    "change", [{"seed": 2}, {"test_patients": 600}, {"rules": {"quick": variant(robustness=1)}}]
)
def test_other_settings_reuse_nothing(run, change):
    assert run().rules != run(**change).rules
    assert run.trials == 3


def test_other_code_reuses_nothing(run, monkeypatch):
    run()
    monkeypatch.setattr(runner, "code_key", lambda without: "edited")
    run()
    assert run.trials == 3


def test_a_changed_design_reuses_nothing(run):
    design = {
        "outcome": {"type": "continuous", "better": "lower", "sd": 1},
        "covariates": {"arm": {"modifier": 1}},
    }
    assert run(scenarios=[], design=design | {"effect": 0}).rules[0].regret.value < 20
    run(scenarios=[], design=design | {"effect": 1})
    assert run.trials == 3


def test_an_interrupted_run_resumes_past_a_torn_line(run, write_plan, tmp_path):
    def interrupt(stage, done, total):
        if stage.startswith("Simulating") and done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(
            write_plan(),
            output=tmp_path / "out",
            formats=["html"],
            execution=Execution(1, progress=interrupt),
        )
    journal = tmp_path / "out" / "trials.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    resumed = run()
    assert run.trials == 2
    run()
    assert run.trials == 0
    assert resumed == run(folder="afresh")


def test_a_folder_in_use_is_refused(run, tmp_path):
    with open_journal(tmp_path / "out"), pytest.raises(LockedError):
        run()


def test_files_of_others_are_never_overwritten(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.json").write_text("a real trial's")
    with pytest.raises(OutputError, match="Choose another folder"):
        run()
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["a real trial's"]


def test_a_file_in_the_folders_place_is_an_output_error(run, tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(OutputError):
        run()


def test_trials_that_are_not_estimable_are_counted(run):
    design = {
        "outcome": {"type": "binary", "better": "lower", "event_rate": 0.001},
        "effect": 1,
        "covariates": {"x": {"modifier": 2}},
    }
    results = run(scenarios=[], design=design, power=0.8)
    assert results.rules[0].not_estimable == 3
    assert results.rules[0].regret.value is None
    assert results.verdicts[0].codes["not-estimable"].value == 100
    assert "not estimable" in results.sample_sizes[0].reason


def test_a_fault_names_its_trial(run, monkeypatch):
    monkeypatch.setattr(measures, "for_saving", lambda name, training: 1 / 0)
    with pytest.raises(ZeroDivisionError, match="mild-v on continuous-dense, n = 120, replicate 0"):
        run()


@pytest.mark.parametrize(("better", "burden"), [("higher", 0), ("lower", 0), ("lower", 1)])
def test_the_true_gain_matches_its_closed_form(run, better, burden):
    # The benefit is 2Z, so the best rule gains E[(2Z − burden)+] over control for all.
    design = {
        "outcome": {"type": "continuous", "better": better, "sd": 0.2, "mean": 10},
        "effect": 0,
        "covariates": {"x": {"modifier": 2}},
    }
    rules = {"rule": variant("q-learning", "rows", min_benefit=burden)}
    results = run(scenarios=[], design=design, rules=rules, verdict=True, sizes=[1500], test_patients=20_000)
    cell, gain = results.verdicts[0], {0: 0.798, 1: 0.396}[burden]
    assert cell.true_gain.value == pytest.approx(gain, abs=0.03)
    assert cell.estimated_gain.value == pytest.approx(gain, abs=0.1)
    assert cell.codes["gain"].value == cell.heterogeneity_rejected.value == 100
    assert cell.target_intervals == 3
    assert cell.target_coverage.value > 50


def test_the_search_brackets_the_wanted_power(run):
    design = {
        "outcome": {"type": "continuous", "better": "higher", "sd": 1},
        "effect": 0,
        "covariates": {"x": {"modifier": 0.6}},
    }
    rules = {"rule": variant("q-learning")}
    results = run(scenarios=[], design=design, rules=rules, sizes=None, power=0.7, replicates=10)
    needed = results.sample_sizes[0].n
    powers = {cell.n: cell.codes["gain"].value for cell in results.verdicts}
    assert powers[max(n for n in powers if n < needed - 10)] < 70 <= powers[max(powers)]


def test_no_size_will_do_where_one_arm_is_better_for_all(run):
    results = run(scenarios=["continuous-constant"], sizes=None, power=0.8, max_size=100)
    assert results.sample_sizes[0].reason.startswith("No number of patients will do")
    assert run.trials == 3


def test_the_report_and_its_files(run, tmp_path):
    rules = {"<b>=V": variant(), "=cox": variant("cox"), "sparse": variant("mild-sparse")}
    scenarios = ["continuous-two-of-thirty", "survival-null", "paper-2"]
    results = run(
        scenarios=scenarios,
        sizes=[100, 150],
        replicates=2,
        rules=rules,
        verdict=True,
        formats=["html", "pdf"],
    )
    folder = tmp_path / "out"
    assert [(each.scenario, each.rule) for each in results.skipped] == [("continuous-two-of-thirty", "=cox")]
    assert {each.rule for each in results.mean_regrets} == {"<b>=V", "sparse"}
    assert "<b>=V" not in (folder / "report.html").read_text(encoding="utf-8")
    pages = [page.extract_text() for page in PdfReader(folder / "report.pdf").pages]
    assert all("SIMULATED DATA" in page for page in pages)
    assert "<b>=V" in pages[0]
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        rows = {(row["scenario"], row["n"], row["rule"], row["measure"]): row for row in csv.DictReader(file)}
    cox = next(
        cell for cell in results.rules if (cell.scenario, cell.n, cell.rule) == ("paper-2", 150, "=cox")
    )
    assert float(rows["paper-2", "150", "'=cox", "regret"]["value"]) == cox.regret.value

    run()
    assert not (folder / "report.pdf").exists()
    assert not (folder / "figures" / "simulated-power.svg").exists()


def test_the_command(write_plan, tmp_path, capsys):
    assert main(["simulate", str(write_plan()), "--format", "html", "--jobs", "1", "--json"]) == 0
    folder = tmp_path / "simulations" / "plan"
    assert json.loads(capsys.readouterr().out)["directory"] == str(folder)
    assert json.loads((folder / "results.json").read_bytes())["simulated"] is True
