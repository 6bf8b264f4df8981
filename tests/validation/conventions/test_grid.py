"""robust-kbench. Triton stands in for CUDA, so that the same path runs on a CPU."""

import dataclasses
import json
import os
from pathlib import Path

import pytest

from tests.validation.judging import codes, edited, judge
from validation.contract import Convention, Device, Job, Language, SourceFile, Status

pytestmark = pytest.mark.slow

TASK = """
import torch

class AutogradFunction(torch.autograd.Function):
    backward_fn = None

    @staticmethod
    def forward(ctx, x, weight, gain):
        ctx.save_for_backward(x, weight)
        ctx.gain = gain
        return forward_fn(x, weight, gain)

    @staticmethod
    def backward(ctx, upstream):
        return *AutogradFunction.backward_fn(upstream, *ctx.saved_tensors, ctx.gain), None

def forward_fn(x, weight, gain):
    return x * weight * gain

class Model(torch.nn.Module):
    def __init__(self, width, gain):
        super().__init__()
        self.weight, self.gain = torch.nn.Parameter(torch.ones(width)), gain
        self.unused = torch.nn.Parameter(torch.ones(3))

    def forward(self, x, fn=forward_fn):
        return fn(x, self.weight, self.gain)

def get_inputs(rows, width):
    return [torch.randn(rows, width, requires_grad=True)]
"""
CONFIG = {
    "single_input_configs": [{"rows": 2}],
    "single_init_configs": [{"gain": 2.0, "not_taken": 1}],
    "single_shared_configs": [{"width": 8}],
    "multi_input_configs": [{"rows": 2}, {"rows": 3}],
    "multi_init_configs": [{"gain": 2.0}, {"gain": 0.5}],
    "multi_shared_configs": [{"width": 8}, {"width": 20}],
}
KERNEL = """
import torch
import triton
import triton.language as tl

@triton.jit
def scale(x, weight, out, gain, width):
    column = tl.arange(0, 32)
    at, inside = tl.program_id(0) * width + column, column < width
    tl.store(out + at, tl.load(x + at, inside) * tl.load(weight + column, inside) * gain, inside)

def forward(x, weight, gain):
    out = torch.empty_like(x)
    scale[len(x),](x, weight, out, gain, x.shape[1])
    return out

def backward(upstream, x, weight, gain):
    return forward(upstream, weight, gain), (upstream * x).sum(0) * gain
"""
FORWARD, BACKWARD = Convention.GRID, Convention.GRID_BACKWARD
BAD = {
    "one_model": (FORWARD, "out, gain, x", "out, 2.0, x", "mismatch", "gain=0.5"),
    "one_width": (FORWARD, "arange(0, 32)", "arange(0, 8)", "unwritten_output", "width=20"),
    "no_weight": (FORWARD, " * tl.load(weight + column, inside)", "", "weights_mismatch", "randomised"),
    "weight_gradient": (BACKWARD, ".sum(0)", ".mean(0)", "mismatch", "gradient of weight"),
    "input_gradient": (BACKWARD, "forward(upstream,", "forward(x,", "mismatch", "gradient of inputs[0]"),
    "no_gradient": (BACKWARD, "(upstream * x).sum(0) * gain", "None", "wrong_structure", "weight"),
    "no_backward": (BACKWARD, "def backward", "def back", "missing_entry_point", "`backward`"),
}
BAD_CONFIGS = {"cut": '{"single', "numbers": '{"multi_input_configs": [1]}', "empty": "{}"}


def grid(name, convention, kernel=KERNEL, config=None, task=TASK):
    path = "config_forward.json" if convention is FORWARD else "config_backward.json"
    files = (SourceFile(path, config or json.dumps(CONFIG)),)
    return Job(name, convention, Language.TRITON, task, kernel, task_files=files)


CUDA = dataclasses.replace(grid("cuda", BACKWARD, "// C++"), language=Language.CUDA)


@pytest.fixture(scope="module")
def verdicts():
    return judge(
        [
            grid("forward", FORWARD),
            grid("backward", BACKWARD),
            *(grid(name, way, edited(KERNEL, old, new)) for name, (way, old, new, *_) in BAD.items()),
            *(grid(name, FORWARD, config=text) for name, text in BAD_CONFIGS.items()),
        ]
    )


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_a_right_kernel_passes_every_check(verdicts, name):
    assert verdicts[name].status() is Status.EMULATED, verdicts[name].findings
    assert {"declared", "weights", "stress", "memory", "suppression"} <= set(verdicts[name].checks)


@pytest.mark.parametrize("name", BAD)
def test_a_wrong_kernel_is_rejected_with_the_place(verdicts, name):
    *_, code, words = BAD[name]
    assert verdicts[name].status() is Status.REJECTED
    assert words in {fact.code: fact.message for fact in verdicts[name].findings}[code]


@pytest.mark.parametrize("name", BAD_CONFIGS)
def test_a_bad_configuration_is_the_fault_of_the_task(verdicts, name):
    (fact,) = verdicts[name].findings
    assert fact.code == "task_error" and "config_forward.json" in fact.message


def test_cuda_is_built_like_an_extension():
    (fact,) = judge([CUDA], Device.NONE, targets=("gfx942",))["cuda"].findings  # Python would be left out
    assert "it is CUDA source" in fact.message


def shrunk(config):
    """At full size, a CPU needs minutes for them."""
    keys = ("batch_size", "num_tokens", "num_features", "up_features", "dim1", "dim2", "channels")
    for settings in (each for listed in config.values() for each in listed):
        settings |= {key: min(value, 2) for key, value in settings.items() if key.endswith(keys)}
    return json.dumps(config)


def test_the_real_tasks_load_and_pass_their_examination():
    if not (trees := os.environ.get("KERNEL_RELEASE_TREES")):
        pytest.skip("KERNEL_RELEASE_TREES does not name a folder that holds robust-kbench")
    jobs = []
    for path in sorted(Path(trees, "robust-kbench", "tasks").glob("*/func_*.py")):
        way = path.stem.removeprefix("func_")
        config = shrunk(json.loads(path.with_name(f"config_{way}.json").read_text()))
        convention = FORWARD if way == "forward" else BACKWARD
        jobs.append(grid(f"{path.parent.name}/{way}", convention, "pass", config, path.read_text()))
    assert len({job.name.partition("/")[0] for job in jobs}) == 11
    found = {name: codes(verdict) - {"weak_task"} for name, verdict in judge(jobs).items()}
    assert found == {job.name: {"missing_entry_point"} for job in jobs}
