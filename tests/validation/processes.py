"""Real runs of `python -m validation`, and kernels that can be caught in mid-run."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests import corpus
from validation.contract import EvidenceStore, to_line

ROOT = Path(__file__).parents[2]
PATIENCE = 300  # seconds; no load on the machine comes near it
SAMPLES = {sample.name: sample.job for sample in corpus.load()}
GOOD = SAMPLES["swish_plain"]


def variant(name, code):
    return dataclasses.replace(GOOD, name=name, kernel_code=f"{code}\n# {name}")


def raising(name):
    """Quickly judged."""
    return variant(name, "raise ValueError('wrong')")


def waiting(name):
    """Shows itself by its process's name, and raises once that process gets SIGUSR1."""
    code = (
        "import ctypes, signal\nsignal.signal(signal.SIGUSR1, lambda *_: 1 / 0)\n"
        "ctypes.CDLL(None).prctl(15, b'waiting-row')\nwhile True: signal.pause()"
    )
    return variant(name, code)


def command(folder, jobs, *options):
    path = folder / "jobs.jsonl"
    path.write_text("".join(map(to_line, jobs)))
    options = ["--evidence", folder / "evidence", "--timeout", PATIENCE, *options]
    return [sys.executable, "-m", "validation", *map(str, (path, *options))]


@contextlib.contextmanager
def started(arguments, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = os.environ | variables
    with subprocess.Popen(arguments, cwd=ROOT, env=environment, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0, output
    return output


def stored(folder, jobs):
    """The finding codes of every verdict, by the job's name."""
    with EvidenceStore(folder / "evidence") as store:
        found = {job.name: store.verdicts(job.key) for job in jobs if job.key in store}
    return {name: [[fact.code for fact in each.findings] for each in found[name]] for name in found}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def family_of(pid):
    """Its descendants, with their names."""
    family = {}
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                for child in map(int, (thread / "children").read_text().split()):
                    family[child] = Path(f"/proc/{child}/comm").read_text().strip()
                    family |= family_of(child)
    return family


def waiting_rows(pid):
    return [child for child, name in family_of(pid).items() if name == "waiting-row"]


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def send(pids, number=signal.SIGKILL):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def release_rows_until_over(process, *parents):
    def is_over():
        send([row for pid in parents for row in waiting_rows(pid)], signal.SIGUSR1)
        return process.poll() is not None

    until(is_over)
    return finish(process)
