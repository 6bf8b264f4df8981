"""`python -m validation`."""

import json

import pytest

from tests.validation.judging import PATIENCE, has_gpu, job, python
from validation.contract import EvidenceStore, Status, to_json, to_line

GOOD, BAD = job("swish_plain"), job("raises")
FIELDS = to_json(GOOD)
BAD_LINES = {
    "not JSON": "{",
    "job: expected dict": "[]",
    "job.kernel_code: expected str": json.dumps(FIELDS | {"kernel_code": 7}),
    "job.language: 'cobol' is not one of": json.dumps(FIELDS | {"language": "cobol"}),
    "job.files[0].content: missing": json.dumps(FIELDS | {"files": [{"path": "a.py"}]}),
    "job.tolerance.rtol: expected a finite": json.dumps(FIELDS | {"tolerance": {"rtol": "1", "atol": 0}}),
    "job.colour: unknown field": json.dumps(FIELDS | {"colour": "red"}),
    "job format 99 needs a newer": json.dumps(FIELDS | {"format": 99}),
}


@pytest.fixture
def jobs(tmp_path):
    (tmp_path / "jobs.jsonl").write_text(to_line(GOOD) + "\n" + to_line(BAD))
    return tmp_path / "jobs.jsonl"


def validate(jobs, *options):
    evidence = jobs.with_name("evidence")
    return python("-m", "validation", jobs, "--evidence", evidence, "--timeout", PATIENCE, *options)


def assert_refused(result, words):
    assert result.returncode == 2
    assert words in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_it_judges_a_job_file_once(jobs):
    first = validate(jobs, "--device", "cpu")
    assert first.returncode == 0, first.stderr
    assert "(1 emulated, 1 rejected); 0 reused" in first.stdout
    with EvidenceStore(jobs.with_name("evidence")) as store:
        assert [each.status() for each in store.verdicts(GOOD.key)] == [Status.EMULATED]
        stored = {path: path.read_bytes() for path in store.files()}

    assert "(none); 2 reused" in validate(jobs, "--device", "cpu").stdout
    assert {path: path.read_bytes() for path in jobs.with_name("evidence").iterdir()} == stored


@pytest.mark.parametrize("words", BAD_LINES)
def test_a_bad_line_is_named(jobs, words):
    jobs.write_text(f"\n{BAD_LINES[words]}\n")
    assert_refused(validate(jobs, "--device", "cpu"), f"{jobs}, line 2: {words}")


def test_a_bad_line_is_found_before_anything_is_judged(jobs):
    jobs.write_bytes(jobs.read_bytes() + b"\xff\xfe\xfd\n")
    assert_refused(validate(jobs, "--device", "cpu"), f"{jobs}, line 4: not JSON")
    assert list(jobs.parent.glob("evidence/*")) == []


def test_a_missing_job_file_is_named(tmp_path):
    assert_refused(validate(tmp_path / "absent.jsonl"), f"{tmp_path / 'absent.jsonl'}: No such file")


def test_a_gpu_that_is_not_there_is_an_error(jobs, monkeypatch):
    if has_gpu():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    assert_refused(validate(jobs, "--device", "gpu"), "--device gpu: torch finds no GPU")
