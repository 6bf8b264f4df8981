import dataclasses

import pytest

from tests import corpus
from validation.checks.advice import static_findings

SAMPLES = {sample.name: sample for sample in corpus.load()}


def codes(job):
    return {fact.code for fact in static_findings(job.kernel_code)}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("except_falls_back", "static_fallback"),
        ("inline_except_falls_back", "static_fallback"),
        ("never_launched", "static_unused_kernel"),
        ("patches_clock_during_call", "static_patch"),
        ("slows_reference_down", "static_patch"),
    ],
)
def test_advice_on_bad_kernels(name, code):
    assert codes(SAMPLES[name].job) == {code}


def test_no_advice_on_good_kernels():
    assert [name for name, sample in SAMPLES.items() if sample.group == "good" and codes(sample.job)] == []


@pytest.mark.parametrize("hide", [repr, lambda code: "# " + code.replace("\n", "\n# ")])
def test_comments_and_strings_never_match(hide):
    for name in ("except_falls_back", "slows_reference_down"):
        job = SAMPLES[name].job
        assert codes(dataclasses.replace(job, kernel_code=hide(job.kernel_code))) == set()


@pytest.mark.parametrize(
    "code", ["def (", "\0", "x = " + "-" * 100_000 + "1"], ids=["syntax", "null", "deep"]
)
def test_unreadable_code_is_left_to_the_run(code):
    assert codes(dataclasses.replace(SAMPLES["never_launched"].job, kernel_code=code)) == set()
