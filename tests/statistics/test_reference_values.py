"""Public trials against R 4.5 and survival 3.8:
summary(survfit(Surv(t, e) ~ arm), rmean = horizon) and coxph(Surv(t, e) ~ arm)."""

import pytest

import reportgen

QUICK = {
    "rules": {"primary": "cox", "compare": [], "trees": 20},
    "validation": {"repeats": 1, "censoring": "km"},
    "sensitivity": {"horizon": [], "censoring": []},
}

# data, arm column, control, experimental, time, event coding, horizon, a covariate
STUDIES = {
    "gbsg2": ({"dataset": "gbsg2"}, "horTh", "no", "yes", "time", {"event": {"cens": 1}}, 1825, "age"),
    "actg320": ({"dataset": "actg320"}, "tx", 0, 1, "time", {"event": {"censor": 1}}, 300, "age"),
    "prostate": (
        "prostate_byar.csv",
        "rx",
        ["placebo", "0.2 mg estrogen"],
        ["1.0 mg estrogen", "5.0 mg estrogen"],
        "dtime",
        {"censored": {"status": "alive"}},
        48,
        "age",
    ),
    "actg175": ("actg175.csv", "arms", 0, 1, "days", {"event": {"cens": 1}}, 900, "age"),
    "bladder": ("eortc_bladder.csv", "CHEMO", 0, 1, "surtime", {"event": {"status": [1, 2]}}, 1095, "AGE"),
    "ist": ("ist.csv", "RXASP", "N", "Y", "TD", {"event": {"DIED": 1}}, 180, "AGE"),
}

# each arm's n, events, restricted mean and its standard error; then the hazard ratio
FROM_R = {
    "gbsg2": ([(440, 205, 1264.1181, 30.6740), (246, 94, 1413.4221, 37.9068)], 0.6949),
    "actg320": ([(577, 63, 277.1991, 2.8410), (574, 33, 287.4571, 2.2325)], 0.5044),
    "prostate": ([(251, 190, 30.1912, 1.0654), (251, 164, 31.5976, 1.1087)], 0.8189),
    "actg175": ([(532, 181, 763.6573, 10.3295), (522, 103, 840.1277, 6.9316)], 0.4947),
    "bladder": ([(66, 52, 522.9826, 54.4957), (330, 229, 712.5399, 23.7192)], 0.6550),
    "ist": ([(9714, 2229, 149.0659, 0.6270), (9719, 2141, 150.1863, 0.6199)], 0.9577),
}


@pytest.mark.parametrize("name", STUDIES)
def test_matches_r_and_ipcw_gives_the_kaplan_meier_mean(name, request):
    data, column, control, experimental, time, coding, horizon, covariate = STUDIES[name]
    if isinstance(data, str):
        data = str(request.getfixturevalue("shared_data") / data)
    results = reportgen.analyze(
        {
            "data": data,
            "treatment": {
                "column": column,
                "control": control,
                "experimental": experimental,
                "randomised": True,
            },
            "outcome": {"type": "survival", "time": time, "unit": "days", "horizon": horizon, **coding},
            "covariates": [covariate],
            **QUICK,
        }
    )
    arms, hazard_ratio = FROM_R[name]
    assert [(arm.n, arm.events, round(arm.mean, 4), round(arm.se, 4)) for arm in results.arms] == arms
    assert round(results.overall.hazard_ratio, 4) == hazard_ratio
    for arm, policy in zip(results.arms, results.single_arms, strict=True):
        assert policy.ipcw_value == pytest.approx(arm.mean, rel=1e-12)
