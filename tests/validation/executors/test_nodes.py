"""Which nodes get work, on described clusters."""

import dataclasses
from types import SimpleNamespace

import pytest

from validation.contract import Environment, Platform

nodes = pytest.importorskip("validation.executors.cluster.nodes")

CPU = Environment(Platform.CPU, "cpu", None, "2.13", None, None)
H100, H200 = (Environment(Platform.GPU, name, "sm_90", "2.13", None, None) for name in ("H100", "H200"))
GFX942 = Environment(Platform.TARGET, "gfx942", "gfx942", "2.13", None, None)


def node(name, environment, toolchain, cores, count=0, target=GFX942, rows=16):
    backends = {
        None: [SimpleNamespace(environment=environment, rows_per_device=rows)],
        "gfx942": [SimpleNamespace(environment=target)],
    }
    return nodes.Node(name, name, cores, count, 1 << 30, nodes.Abilities(backends, toolchain))


def test_each_gpu_gets_an_actor_and_compilers_of_its_own_toolchain():
    cluster = [node("a", H100, "x", 16, 2), node("b", CPU, "x", 48), node("c", H200, "y", 64, 1)]
    placed = nodes.place_runs([*cluster, node("d", CPU, "z", 8)], None)
    found = [(p.node.id, p.has_gpu, p.workers, [peer.id for peer in p.peers], p.compilers) for p in placed]
    assert found == [("a", True, 8, ["a", "b"], 32)] * 2 + [("c", True, 16, ["c"], 64)]


def test_an_actor_takes_no_more_rows_than_its_gpu_can_hold():
    assert [p.workers for p in nodes.place_runs([node("a", H100, "x", 64, 2, rows=3)], None)] == [3, 3]


def test_a_target_is_compiled_by_one_toolchain_that_has_a_compiler():
    with_compiler = dataclasses.replace(GFX942, compiler="clang 19")
    cluster = [node("a", CPU, "x", 64), node("b", H100, "y", 4, 1, with_compiler)]
    assert [(p.node.id, p.has_gpu) for p in nodes.place_target(cluster, "gfx942", None)] == [("b", False)]
