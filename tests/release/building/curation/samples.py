"""Tasks and kernels that are alike to a chosen degree."""

import textwrap

import release
from tests.release.making import KERNEL, write_recipe

TASK = '''
import torch
import torch.nn as nn

class Model(nn.Module):
    """A made-up task."""
    def __init__(self, width):
        super(Model, self).__init__()
        self.layer = nn.Linear(width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.layer(x)
{steps}
        return x

width = {size}

def get_inputs():
    return [torch.randn(16, width)]

def get_init_inputs():
    return [width]
'''


def task(*steps, size=64):
    return TASK.format(
        steps=textwrap.indent("\n".join(f"x = torch.{s}(x)" for s in steps), " " * 8), size=size
    )


def chain(start, length=40):
    """Tasks that start 7 apart have a similarity above 0.7, and 14 apart one near 0.5."""
    return task(*(f"op{number}" for number in range(start, start + length)))


def kernel(number):
    """Long enough that a small edit leaves it nearly the same."""
    steps = "".join(f"    at = tl.step{number}_{step}(at, size)\n" for step in range(60))
    return KERNEL.format(name="", floor=0.0).replace("    tl.store", f"{steps}    tl.store")


def row(name, reference=None, code=None, **fields):
    return {
        "name": name,
        "reference_code": reference or task("relu"),
        "kernel_code": code or kernel(name),
        **fields,
    }


def rows_of(out, columns="*"):
    return list(release.query(out, f"SELECT {columns} FROM entries ORDER BY id"))


def recipe(tmp_path, toml="", version="v1", **subsets):
    return write_recipe(tmp_path / version, toml, **subsets)
