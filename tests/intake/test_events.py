"""Event codes: a slip is refused however common it is, and the study can say that a value is meant."""

import pytest

from reportgen.errors import StudyError


def coded(trial, values, name="status"):
    return trial.frame.assign(**{name: values * (60 // len(values))})


def survival(trial, **coding):
    return trial.outcome(**{"event": None} | coding)


@pytest.mark.parametrize(
    ("event", "censored", "odd"),
    [
        ("Dead", "Alive", "Daed"),
        ("Dead", "Alive", "Dead (cancer)"),
        ("Dead", "Alive", "Died (non-cancer)"),
        ("Dead", "Alive", "Status unknown"),
        ("Dead of cancer", "Alive", "Dead of cnacer"),
        ("1", "0", "9"),
        ("1", "0", "-1"),
        ("2", "1", "99"),
    ],
)
def test_a_common_slip_is_refused_until_the_study_says_what_it_means(trial, event, censored, odd):
    frame, listed = coded(trial, [event, censored, odd]), {"status": event}
    assert f'row 4 has "{odd}"' in trial.refusal(frame, outcome=survival(trial, event=listed))
    meant = trial.load(frame, outcome=survival(trial, event=listed, censored={"status": [censored, odd]}))
    assert (meant.cohort.event.tolist(), meant.cautions) == ([True, False, False] * 20, [])
    missing = trial.load(frame, outcome=survival(trial, event=listed), missing={"codes": {"status": odd}})
    assert missing.cohort.known.tolist() == [True, True, False] * 20


@pytest.mark.parametrize("odd", ["lost to follow-up", "Withdrew consent", "LOST_TO_FU"])
def test_a_patient_who_left_is_censored_and_nothing_else(trial, odd):
    frame, dead = coded(trial, ["dead", "alive", odd]), {"status": "dead"}
    assert odd in trial.refusal(frame, outcome=survival(trial, censored={"status": "alive"}))
    binary = {"type": "binary", "event": dead, "better": "lower"}
    assert "`no_event: {status:" in trial.refusal(frame, outcome=binary)
    meant = trial.load(frame, outcome=binary | {"no_event": {"status": ["alive", odd]}})
    assert meant.cohort.response.sum() == 20
    assert trial.load(frame, outcome=survival(trial, event=dead)).cautions == []


@pytest.mark.parametrize(
    "values",
    [
        ["Relapse", "No relapse"],
        ["Relapse", "Relapse-free"],
        ["Disease", "No evidence of disease"],
        ["Symptomatic", "Asymptomatic"],
        ["Pregnancy test positive", "Pregnancy test negative"],
        ["HIV+", "HIV-"],
        ["1", "-1"],
        ["1", "9"],
    ],
)
def test_opposites_are_not_slips(trial, values):
    for event in values[: 1 if values[0] == "Relapse" else 2]:
        loaded = trial.load(coded(trial, values), outcome=survival(trial, event={"status": event}))
        assert (loaded.cohort.event.sum(), loaded.cautions) == (30, [])


def test_a_code_labelled_unknown_and_a_negative_cnsr_are_refused(trial):
    labels = {"status": {0: "Alive", 1: "Dead", 2: "Status unknown"}}
    outcome = survival(trial, event={"status": 1})
    assert 'row 4 has "2"' in trial.refusal(coded(trial, [0, 1, 2]), outcome=outcome, value_labels=labels)
    frame = coded(trial, [0, 1, 2, -1], "CNSR")
    assert 'row 5 has "-1"' in trial.refusal(frame, outcome=survival(trial, event={"CNSR": 0}))


def test_with_both_sides_listed_nothing_else_may_occur(trial):
    outcome = survival(trial, event={"status": 1}, censored={"status": 0})
    assert "under neither" in trial.refusal(coded(trial, [0, 1, 2]), outcome=outcome)


@pytest.mark.parametrize(
    ("event", "censored", "expected"),
    [
        ({"a": 1}, {"a": [0, 1]}, "under both"),
        ({"CNSR": 1}, None, "CNSR is 0 for an event"),
        ({"a": {"above": 3, "below": 2}}, None, "no number lies within"),
    ],
)
def test_the_two_sides_must_agree(trial, event, censored, expected):
    with pytest.raises(StudyError, match=expected):
        trial.study(outcome=survival(trial, event=event, censored=censored))


@pytest.mark.parametrize(
    ("values", "coding"),
    [
        ([0, 1, 2], {"event": 1}),
        (["Y", "N", "U"], {"event": "Y"}),
        ([0, 1] * 29 + [1, 2], {"event": 1}),
        ([0, 1] * 29 + [1, 2], {"censored": 0}),
        ([1, 2, 3, 4], {"event": [1, 2]}),
        (["relapse", "death"], {"event": "relapse"}),
        (["relapse", "alive", "second cancer"], {"event": "relapse"}),
        (["alive", "dead", "transferred"], {"censored": "alive"}),
    ],
)
def test_unlisted_codes_that_may_differ_in_meaning_are_refused(trial, values, coding):
    outcome = survival(trial, **{key: {"status": listed} for key, listed in coding.items()})
    message = trial.refusal(coded(trial, values), outcome=outcome)
    assert 'column "status"' in message
    assert ("`competing`" if "event" in coding else "`event: {status:") in message


@pytest.mark.parametrize(
    ("values", "coding", "n_events"),
    [
        ([0, 1, 2], {"censored": 0}, 40),
        (["alive", "dead - cancer", "dead - unknown cause"], {"censored": "alive"}, 40),
        (["alive", "died", "relapsed"], {"censored": "alive"}, 40),
        (["died", "alive", "lost", "end of study"], {"event": "died"}, 15),
    ],
)
def test_unlisted_codes_that_are_plainly_alike_pass(trial, values, coding, n_events):
    outcome = survival(trial, **{key: {"status": listed} for key, listed in coding.items()})
    loaded = trial.load(coded(trial, values), outcome=outcome)
    assert (loaded.cohort.event.sum(), loaded.cautions) == (n_events, [])


@pytest.mark.parametrize(
    ("values", "event", "n_events"),
    [
        (["CR", "PR", "SD", "Non-CR/Non-PD", "PD", "NE"], ["CR", "PR"], 20),
        (["Complete response", "Stable disease", "Not evaluable"], "Complete response", 20),
        ([0, 1, 2, 3, 4, 5], [0, 1, 2], 30),
        ([0, 1, 2, 3, 4, 5], {"at_least": 4}, 20),
        (["cured", "better", "same", "worse"], "cured", 15),
    ],
)
def test_one_end_of_a_scale_is_a_binary_event(trial, values, event, n_events):
    outcome = {"type": "binary", "event": {"status": event}, "better": "higher"}
    loaded = trial.load(coded(trial, values), outcome=outcome)
    assert (loaded.cohort.response.sum(), len(loaded.cohort), loaded.cautions) == (n_events, 60, [])


@pytest.mark.parametrize(
    ("key", "name", "value", "is_inverted"),
    [
        ("event", "censored", 1, True),
        ("event", "Is_Censored", 1, True),
        ("event", "survived", 1, True),
        ("event", "relapse_free", 1, True),
        ("event", "died", 0, True),
        ("censored", "censored", 0, True),
        ("censored", "event", 1, True),
        ("event", "alive", 0, False),
        ("event", "censored", 0, False),
        ("censored", "censored", 1, False),
        ("event", "censor", 1, False),
        ("event", "cens", 1, False),
    ],
)
def test_a_column_named_for_the_opposite_is_refused(trial, key, name, value, is_inverted):
    frame, outcome = coded(trial, [0, 1, 1], name), survival(trial, **{key: {name: value}})
    if is_inverted:
        assert "swap `event` and `censored`" in trial.refusal(frame, outcome=outcome)
        outcome["censored" if key == "event" else "event"] = {name: 1 - value}
    assert [c.code for c in trial.load(frame, outcome=outcome).cautions] == ["inverted-outcome"] * is_inverted


def with_causes(trial):
    return coded(trial, [1, 1, 0, 0, 1, 0]).assign(cause=["cancer", "heart", "", "-", "cancer", ""] * 10)


CANCER = {"status": 1, "cause": "cancer"}


@pytest.mark.parametrize("others", [{}, {"censored": {"status": 0}}])
def test_a_death_of_another_cause_is_never_censored_unasked(trial, others):
    message = trial.refusal(with_causes(trial), outcome=survival(trial, event=CANCER, **others))
    assert '`competing: {status: ["1"], cause: ["heart"]}`' in message


@pytest.mark.parametrize(
    "others",
    [
        {"competing": {"cause": "heart"}},
        {"competing": {"status": 1, "cause": "heart"}},
        {"competing": {"status": 1, "cause": "heart"}, "censored": {"status": 0}},
        {"censored": {"cause": "heart"}},
        {"censored": [{"status": 0}, {"status": 1, "cause": "heart"}]},
    ],
)
def test_the_study_says_whether_it_competes_or_censors(trial, others):
    cohort = trial.load(with_causes(trial), outcome=survival(trial, event=CANCER, **others)).cohort
    assert cohort.event.tolist() == [True, False, False, False, True, False] * 10
    if "competing" in others:
        assert cohort.competing.tolist() == [False, True, False, False, False, False] * 10
    else:
        assert cohort.competing is None


def test_a_patient_cannot_have_the_event_and_a_competing_one(trial):
    frame = coded(trial, [1, 0, 0]).assign(relapse=[1, 1, 0, 0] * 15)
    outcome = survival(trial, event={"relapse": 1}, competing={"status": 1})
    assert "two meanings" in trial.refusal(frame, outcome=outcome)
    cohort = trial.load(frame, outcome=outcome | {"competing": {"status": 1, "relapse": 0}}).cohort
    assert (cohort.event.sum(), cohort.competing.sum()) == (30, 10)


def test_either_of_two_columns_can_mark_the_event(trial):
    frame = coded(trial, [1, 0, 0]).assign(relapse=[1, 1, 0, 0] * 15)
    cohort = trial.load(frame, outcome=survival(trial, event=[{"relapse": 1}, {"status": 1}])).cohort
    assert cohort.event.tolist() == ((frame["relapse"] + frame["status"]) > 0).tolist()


def test_censoring_by_several_columns_keeps_its_sense_beside_event(trial):
    frame = coded(trial, [0, 0, 1]).assign(relapse=[0, 1, 0] * 20)
    outcome = survival(trial, censored={"status": 0, "relapse": 0}, event={"status": 1})
    assert trial.load(frame, outcome=outcome).cohort.event.tolist() == [False, True, True] * 20
