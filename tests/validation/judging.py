"""Runs the real judge for a test."""

import dataclasses
import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests import corpus
from validation.compiling.emulator.tools import find_compiler
from validation.compiling.targets.tools import Lack
from validation.contract import Device, EvidenceStore, Settings
from validation.runner import run

ROOT = Path(__file__).parents[2]
SAMPLES = {sample.name: sample for sample in corpus.load()}
PATIENCE = 300  # seconds; no load on the machine comes near it


class Recorder:
    def __init__(self):
        self.total, self.verdicts = None, {}

    def planned(self, total):
        self.total = total

    def judged(self, verdict):
        self.verdicts[verdict.name] = verdict

    def note(self, text):
        print(text)


def judge(jobs, device=Device.CPU, **settings):
    """Verdicts by name, the machine's faults included."""
    recorder = Recorder()
    with tempfile.TemporaryDirectory() as folder, EvidenceStore(folder) as store:
        run(jobs, store, Settings(device, **{"timeout": PATIENCE} | settings), progress=recorder)
    return recorder.verdicts


def require_emulator():
    if isinstance(tools := find_compiler(), Lack):
        pytest.skip(tools.reason)


def job(sample, **changes):
    return dataclasses.replace(SAMPLES[sample].job, **changes)


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def codes(verdict):
    return {fact.code for fact in verdict.findings}


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE, check=False)


@functools.cache
def has_gpu():
    """Asks torch, in a process of its own, and only where there is a driver."""
    if not any(Path("/dev", node).exists() for node in ("nvidiactl", "kfd", "dxg")):
        return False
    return python("-c", "import torch; assert torch.cuda.is_available()").returncode == 0
