"""A real Ray cluster of two nodes on loopback."""

import dataclasses
import json
import secrets
import shutil
import signal
import socket
import sys
import tempfile

import pytest

from tests.validation import processes as real
from validation.contract import EvidenceStore, Platform, Status

pytest.importorskip("ray")
pytest.importorskip("triton")
pytestmark = pytest.mark.slow

RAY_VARIABLES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this binds everything to loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_raylet_start_wait_time_s": "90",
    "RAY_agent_register_timeout_ms": str(real.PATIENCE * 1000),
    "RAY_worker_register_timeout_seconds": str(real.PATIENCE),
    "RAY_health_check_period_ms": "500",
    "RAY_worker_niceness": "0",  # or other tests starve the workers
    "RAY_enable_worker_prestart": "0",
}
# The driver must do without them.
NO_TORCH = (
    "import runpy, sys; sys.modules.update(torch=None, triton=None); "
    "runpy.run_module('validation', run_name='__main__')"
)


@dataclasses.dataclass
class Cluster:
    address: str
    socket: str
    raylets: list

    def run(self, folder, jobs, *options):
        python, _, _, *arguments = real.command(folder, jobs, "--ray", self.address, *options)
        return real.started([python, "-c", NO_TORCH, *arguments], **RAY_VARIABLES)


def kill(pid):
    real.send([pid, *real.family_of(pid)])


@pytest.fixture(scope="module")
def cluster():
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder,  # short, for sockets
        real.started(
            [sys.executable, "-m", "tests.validation.executors.ray_nodes", folder], **RAY_VARIABLES
        ) as nodes,
    ):
        try:
            output = ""
            while not (line := nodes.stdout.readline()).startswith('["'):
                assert line, output
                output += line
            yield Cluster(*json.loads(line))
        finally:
            kill(nodes.pid)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_a_library_built_on_another_node_arrives_in_the_cache(cluster, tmp_path):
    script = [sys.executable, "-m", "tests.validation.executors.hand_over", cluster.address]
    with real.started(script, XDG_CACHE_HOME=str(tmp_path), **RAY_VARIABLES) as run:
        assert "handed over" in real.finish(run)


def test_release_sends_the_judge_to_the_nodes_under_the_name_that_it_gives_it(cluster, tmp_path):
    row = {"reference_code": real.GOOD.reference_code, "kernel_code": real.GOOD.kernel_code}
    (source := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    command = [sys.executable, "-m", "release", "check", str(source), "--ray", cluster.address]
    with real.started(command, XDG_CACHE_HOME=str(tmp_path), **RAY_VARIABLES) as run:
        assert "1 emulated" in real.finish(run)


IN_A_TRAINER = """
import sys, ray, release
ray.init(sys.argv[1])

@ray.remote(num_cpus=0)
class RewardWorker:
    def score(self, answer, task):
        return release.reward.compute_score("any", answer, task, settings={"ray": "auto"})["outcome"]

    def close(self):
        release.reward.close()
        return ray.is_initialized()

worker = RewardWorker.remote()
print("outcome:", ray.get(worker.score.remote(*sys.argv[2:])), ray.get(worker.close.remote()))
"""


def test_the_reward_uses_the_cluster_that_its_trainer_has_joined(cluster):
    arguments = [cluster.address, real.GOOD.kernel_code, real.GOOD.reference_code]
    with real.started([sys.executable, "-c", IN_A_TRAINER, *arguments], **RAY_VARIABLES) as run:
        assert "outcome: correct True" in real.finish(run)


def test_a_lost_node_costs_no_verdict_and_makes_none(cluster, tmp_path):
    head, other = cluster.raylets
    port = ("127.0.0.1", int(cluster.address.removeprefix("127.0.0.1:")))
    for family, place in ((socket.AF_INET, port), (socket.AF_UNIX, cluster.socket)):
        with socket.socket(family) as outside_the_sandbox:
            outside_the_sandbox.connect(place)
    knock = (
        "import socket\ntry: socket.socket({}).connect({!r})\n"
        "except OSError: raise ValueError('kept out') from None\nraise ValueError('reached Ray')"
    )
    knocking = [
        real.variant("port", knock.format("", port)),
        real.variant("socket", knock.format("socket.AF_UNIX", cluster.socket)),
    ]
    # Each has a task of its own, and so each node gets some.
    caught = [
        dataclasses.replace(real.waiting(f"caught {n}"), reference_code=f"{real.GOOD.reference_code}#{n}")
        for n in range(4)
    ]
    jobs = [*caught, real.GOOD, *knocking]
    with cluster.run(tmp_path, jobs) as run:
        real.until(lambda: real.waiting_rows(other) or run.poll() is not None)
        kill(other)
        assert "jobs to redo" in real.release_rows_until_over(run, head)

    assert real.stored(tmp_path, jobs) == {job.name: [["runtime_error"] * (job != real.GOOD)] for job in jobs}
    with EvidenceStore(tmp_path / "evidence") as store:
        assert all("kept out" in store.verdicts(job.key)[0].findings[0].message for job in knocking)
        (verdict,) = store.verdicts(real.GOOD.key)
    assert (verdict.status(), verdict.environment.platform) == (Status.EMULATED, Platform.CPU)
    assert verdict.environment.triton


def test_ctrl_c_clears_the_nodes_and_the_next_run_resumes_with_a_target(cluster, tmp_path):
    done, caught = real.raising("done"), real.waiting("caught")
    with cluster.run(tmp_path, [done, caught]) as run:
        real.until(lambda: any(map(real.waiting_rows, cluster.raylets)) or run.poll() is not None)
        rows = [row for pid in cluster.raylets for row in real.waiting_rows(pid)]
        assert rows, run.stdout.read()
        real.until(lambda: real.stored(tmp_path, [done]))
        real.send([run.pid], signal.SIGINT)
        assert run.wait(real.PATIENCE) == 130
    real.until(lambda: not any(map(real.is_alive, rows)))
    assert real.stored(tmp_path, [done, caught]) == {"done": [["runtime_error"]]}

    with cluster.run(tmp_path, [done, real.GOOD], "--target", "gfx942") as run:
        assert "Judged 3" in real.finish(run)
    with EvidenceStore(tmp_path / "evidence") as store:
        assert [each.status() for each in store.verdicts(real.GOOD.key)] == [Status.EMULATED, Status.COMPILED]
