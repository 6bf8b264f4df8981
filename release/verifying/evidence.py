"""A version's verdicts: that they can be read, that the manifest counts them rightly, and what they back."""

import json
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from release.errors import InputError
from release.findings import ALL_RULES
from release.layout.built import VERDICTS, Release
from release.layout.manifest import MANIFEST
from release.layout.used_evidence import UsedEvidence
from release.schemas import check
from release.shapes import plain
from release.verifying.difference import Difference, fault_of, in_file, mismatches
from validation.codec import from_json
from validation.findings import Cause
from validation.verdict import Verdict

_TIMING = ("speedup", "kernel_ms", "baseline_ms", "baseline", "launch_bound")
_NEVER_STORED = {code for code, rule in ALL_RULES.items() if rule.cause is Cause.MACHINE}
_NEEDS_EVIDENCE = ("verified", "emulated", "compiled")


class Evidence:
    """Keeps a few hashes of each verdict, and not the verdict."""

    def __init__(self, release: Release) -> None:
        self._facts: set[int] = set()
        self._faults: list[str] = []
        with Path(os.devnull).open("wb") as nowhere:
            tally = UsedEvidence(nowhere)
            for _, verdicts in groupby(self._read(release.folder / VERDICTS), lambda verdict: verdict.job):
                tally.add(list(verdicts))
        self._stated = [plain(run) for run in release.manifest.runs]
        self._counted = [plain(run) for run in tally.runs()]

    def differences(self) -> Iterator[Difference]:
        if self._faults:
            return in_file(VERDICTS, self._faults)
        return in_file(MANIFEST, mismatches(self._stated, self._counted, "runs"))

    def unbacked(self, row: dict[str, Any]) -> Iterator[str]:
        """What a row says of its kernel and no verdict shows."""
        if self._faults:  # they would be reported again for every row
            return
        job = row["evidence_key"]
        for each in row["verdicts"]:
            is_stored = _NEVER_STORED.isdisjoint(finding["code"] for finding in each["findings"])
            if is_stored and hash((job, each["device"], each["speedup"])) not in self._facts:
                yield f"the evidence lacks its verdict from {each['device']}"
                return
        if row["status"] in _NEEDS_EVIDENCE:
            figures = [row[name] for name in _TIMING] if row["status"] == "verified" else [None]
            if hash((job, row["device"], *figures)) not in self._facts:
                yield f"it is {row['status']}, and no verdict from {row['device']} has its figures"

    def _read(self, path: Path) -> Iterator[Verdict]:
        last_job = ""
        try:
            with path.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    try:
                        check("evidence", record := json.loads(line), file=None)
                        verdict = from_json(Verdict, record)
                    except (InputError, ValueError, RecursionError) as error:
                        self._faults.append(f"line {number}: {fault_of(error)}")
                        continue
                    if verdict.job < last_job:
                        self._faults.append(f"line {number}: is not sorted by job")
                    last_job = verdict.job
                    self._remember(verdict)
                    yield verdict
        except OSError as error:
            self._faults.append(fault_of(error))

    def _remember(self, verdict: Verdict) -> None:
        timings = [[getattr(verdict.timing, name) for name in _TIMING]] if verdict.timing else []
        for figures in ([None], *timings, *(timing[:1] for timing in timings)):
            self._facts.add(hash((verdict.job, verdict.environment.device, *figures)))
