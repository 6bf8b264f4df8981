"""Loads exported files as KernelBench does: the task with `exec`, and each sample as a module of its own."""

import pytest

from release.exporting.formats.kernelbench_code import sample_file, task_file
from release.model.entry import Entry, Kind
from release.validation.contract import Convention

TASK = """
WIDTH = 4

class Model:
    def __init__(self, rows=1, columns=2, depth=3):
        self.shape = rows, columns, depth

def get_inputs():
    return [memoryview(b"ab")]

def get_init_inputs():
    return [7]
"""


def entry(task=TASK, kernel=None):
    return Entry(
        name="a", kind=Kind.KERNEL, convention=Convention.MODEL, reference_code=task, kernel_code=kernel
    )


def loaded(code):
    exec(code, names := {})
    return names


@pytest.mark.parametrize(
    ("old", "new", "shape", "inputs"),
    [
        ("", "", (7, 2, 3), [b"ab"]),
        ("return [7]", "return [[5], {'depth': 9}]", (5, 2, 9), [b"ab"]),
        ("return [7]", "return dict(columns=8)", (1, 8, 3), [b"ab"]),
        ("return [7]", "return [{'a': 1}]", ({"a": 1}, 2, 3), [b"ab"]),
        ("def get_init_inputs", "def unused", (1, 2, 3), [b"ab"]),
        ("return [mem", "yield memoryview(b'abc'), 1\n    yield [mem", (7, 2, 3), [b"abc", 1]),
    ],
)
def test_a_task_gives_one_list_of_arguments_and_one_of_inputs(old, new, shape, inputs):
    task = loaded(task_file(entry(TASK.replace(old, new))))
    assert (task["Model"](*task["get_init_inputs"]()).shape, task["get_inputs"]()) == (shape, inputs)


@pytest.mark.parametrize(
    "kernel",
    [
        "class Model:\n    width = 4",
        "class Model(Model):\n    width = 4",
        "class FastNew:\n    width = 4",
        "class ModelNew(Model):\n    width = 4",
        "from __future__ import annotations\nclass ModelNew:\n    width = property(lambda self: WIDTH)",
    ],
)
def test_a_sample_defines_model_new_without_the_tasks_namespace(kernel):
    assert loaded(sample_file(entry(kernel=kernel)))["ModelNew"]().width == 4


def test_what_fits_already_is_unchanged_and_a_kernel_without_a_class_is_no_sample():
    kernel = "WIDTH = 8\nclass ModelNew:\n    width = WIDTH"
    assert (task_file(entry()), sample_file(entry(kernel=kernel))) == (TASK, kernel)
    assert sample_file(entry(kernel="def forward(x): ...")) is None
