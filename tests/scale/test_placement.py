"""Which GPUs and nodes get work, on described machines."""

import queue
import tempfile
import threading

import pytest

from tests.release_side.making import CPU, GFX942, H100, H200
from tests.scale.processes import PATIENCE
from validation import gpus
from validation.contract import Device, Environment, Platform, Settings
from validation.machine import Gpu, Machine
from validation.workshop import Workshop


@pytest.fixture(autouse=True)
def _own_locks_and_variables(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)


def machine(*names, vendor="nvidia", uuid=None):
    found = (Gpu(name, "sm_90", uuid or f"uuid{n}", 100) for n, name in enumerate(names))
    return Machine("3.11", "2.11", None, vendor, tuple(found), None)


@pytest.mark.parametrize(
    ("visible", "workers", "expected"),
    [(None, None, ["0", "2"]), ("5, 3,GPU-ab", None, ["5", "GPU-ab"]), (None, 1, ["0"])],
)
def test_each_gpu_of_the_first_model_gets_a_bench(monkeypatch, visible, workers, expected):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    notes = []
    with Workshop(Settings(Device.GPU, workers=workers), notes.append) as workshop:
        workshop.machine, workshop.on_gpu, workshop.server = (
            machine("H100", "T4", "H100"),
            True,
            lambda **_: None,
        )
        benches = workshop.benches
    assert [bench.variables for bench in benches] == [{"CUDA_VISIBLE_DEVICES": each} for each in expected]
    assert len({id(bench.lease) for bench in benches}) == len(benches)
    assert len({id(bench.builder) for bench in benches}) == 1
    assert notes == [f"using {len(expected)} of 3 GPUs: H100"]


def test_amd_gpus_are_selected_under_both_names_and_may_share_a_uuid(monkeypatch):
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "4,6")
    choices = gpus.choose(machine("MI300X", "MI300X", vendor="amd", uuid="0"), None)
    assert choices[1].variables == {"HIP_VISIBLE_DEVICES": "6", "CUDA_VISIBLE_DEVICES": "6"}
    with gpus.reserved(choices, pytest.fail):
        pass


def test_a_waiting_run_holds_no_gpu_that_the_other_still_needs():
    first, second = gpus.choose(machine("H100", "H100"), None)
    events = queue.SimpleQueue()

    def other_run():
        with gpus.reserved([second, first], events.put):
            events.put("running")

    with gpus.reserved([first], pytest.fail):
        threading.Thread(target=other_run, daemon=True).start()
        assert events.get(timeout=PATIENCE).startswith("waiting")
        with gpus.reserved([second], pytest.fail):
            assert events.empty()
    assert events.get(timeout=PATIENCE) == "running"


def node(name, environment, toolchain, cores, count=0, target=GFX942):
    nodes = pytest.importorskip("validation.cluster.nodes")
    abilities = nodes.Abilities(environment, toolchain, {"gfx942": (target, None)}, ())
    return nodes.Node(name, name, cores, count, 1 << 30, abilities)


def test_each_gpu_gets_a_slot_and_compilers_of_its_own_toolchain():
    nodes = [node("a", H100, "x", 16, 2), node("b", CPU, "x", 48), node("c", H200, "y", 64, 1)]
    nodes.append(node("d", CPU, "z", 8))
    from validation.cluster.site import running_posts

    posts = running_posts(nodes, None)
    found = [(p.node.id, p.on_gpu, p.workers, [peer.id for peer in p.peers], p.compilers) for p in posts]
    assert found == [("a", True, 8, ["a", "b"], 32)] * 2 + [("c", True, 16, ["c"], 64)]


def test_a_target_is_compiled_by_one_toolchain_that_has_a_compiler():
    with_compiler = Environment(Platform.TARGET, "gfx942", "gfx942", "2.13", None, "clang 19")
    nodes = [node("a", CPU, "x", 64), node("b", H100, "y", 4, 1, with_compiler)]
    from validation.cluster.site import target_posts

    assert [(post.node.id, post.on_gpu) for post in target_posts(nodes, "gfx942", None)] == [("b", False)]
