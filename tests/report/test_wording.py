"""Page one must be true of whatever was found, and in a clinician's words."""

import re

import pytest

from tests.report.helpers import changed, composed, words_of

ADVISES = "These data support choosing treatment by the rule"


@pytest.fixture
def page_one(results_of):
    """For a harmful binary event, so gains of 0.05 read as 5 percentage points."""

    def text(code, gain, lower, upper, reason=None, **fields):
        results = results_of("groups")
        verdict = changed(results.verdict, code=code, gain=gain, lower=lower, upper=upper, reason=reason)
        return words_of(changed(results, verdict=verdict, **fields))

    return text


def test_a_gain_advises_the_rule(page_one):
    text = page_one("gain", 0.05, 0.02, 0.08)
    assert "Evidence that tailoring helps" in text
    assert "5.0 percentage points (95% CI 2.0 to 8.0)" in text
    assert ADVISES in text


def test_a_bound_just_above_zero_does_not_read_as_zero(page_one):
    assert "(95% CI 0.02 to 8.00)" in page_one("gain", 0.04, 0.0002, 0.08)


def test_no_word_runs_into_the_next_sentence(trial, results_of):
    results = results_of(trial)
    for section in composed(results)[0].sections:
        assert re.findall(r"\w+[a-z]\.[A-Z“]\w*| [.,;](?= )", words_of(results, section.key)) == []
