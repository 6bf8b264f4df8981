"""Job files that a released version wrote. They are never written again; a new format gets a new file."""

import json
from pathlib import Path

import pytest

from tests.validation.judging import PATIENCE, python, require_emulator
from validation.__main__ import read_jobs
from validation.contract import EvidenceStore, Status, to_json

FOLDER = Path(__file__).parent
FORMAT_1 = FOLDER / "jobs_format_1.jsonl"  # written by 9cd9137, with a job of each convention


def test_format_1_opens_whole_and_keeps_its_keys():
    jobs = list(read_jobs(FORMAT_1))
    for job, line in zip(jobs, FORMAT_1.read_text().splitlines(), strict=True):
        assert json.loads(line).items() <= to_json(job).items()
    assert {job.name: job.key for job in jobs} == json.loads((FOLDER / "jobs_format_1.keys.json").read_text())


@pytest.mark.slow
def test_format_1_is_judged(tmp_path):
    require_emulator()
    done = python(
        "-m", "validation", FORMAT_1, "--evidence", tmp_path, "--device", "cpu", "--timeout", PATIENCE
    )
    assert done.returncode == 0, done.stderr
    with EvidenceStore(tmp_path) as store:
        statuses = {job.name: store.verdicts(job.key)[0].status() for job in read_jobs(FORMAT_1)}
    assert statuses == dict.fromkeys(statuses, Status.EMULATED)
