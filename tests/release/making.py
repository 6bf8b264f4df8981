"""Small sources, recipes and verdicts. The verdicts are made up: they test what a build does with them."""

import json
import subprocess
import sys
from pathlib import Path

import release
from release.building.jobs import job_for
from release.building.screening import read_screened
from release.sources.recipe.loading import load_recipe
from release.validation.contract import (
    Baseline,
    Device,
    Environment,
    EvidenceStore,
    Fact,
    Platform,
    Settings,
    Stage,
    Timing,
    Verdict,
)

ROOT = Path(__file__).parents[2]
NO_DEVICE = Settings(device=Device.NONE)

H100 = Environment(Platform.GPU, "NVIDIA H100 80GB HBM3", "sm_90", "2.11.0", "3.6.0", "nvcc 13.0")
H200 = Environment(Platform.GPU, "NVIDIA H200", "sm_90", "2.11.0", "3.6.0", None)
MI300X = Environment(Platform.GPU, "AMD Instinct MI300X", "gfx942", "2.9.0+rocm", None, "hipcc 6.4")
CPU = Environment(Platform.CPU, "cpu", None, "2.13.0+cpu", "3.9.0", None)
GFX942 = Environment(Platform.TARGET, "gfx942", "gfx942", "2.13.0+cpu", "3.9.0", None)

REFERENCE = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x)

def get_inputs():
    return [torch.randn({size})]

def get_init_inputs():
    return []
"""
KERNEL = """
import torch, triton, triton.language as tl

@triton.jit
def relu(source, target, size, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.maximum(tl.load(source + at, at < size), {floor}), at < size)

class ModelNew(torch.nn.Module):  # {name!r}
    def forward(self, x):
        y = torch.empty_like(x)
        relu[(triton.cdiv(x.numel(), 64),)](x, y, x.numel(), BLOCK=64)
        return y
"""


def pair(name, size=128, floor=0.0, **fields):
    kernel = KERNEL.format(name=name, floor=floor)
    return {"name": name, "ref_code": REFERENCE.format(size=size), "custom_code": kernel, **fields}


def question(name):
    return {"name": name, "question_instruction": f"What does {name} do?", "answer_text": "It multiplies."}


def verdict(job="0" * 32, environment=H100, *, codes=(), speedup=2.0, baseline=Baseline.EAGER, **fields):
    passed = {Platform.GPU: Stage.TIMED, Platform.CPU: Stage.CHECKED, Platform.TARGET: Stage.COMPILED}
    stage = fields.pop("stage", Stage.NONE if codes else passed[environment.platform])
    times = 1.0, speedup, 0.1, 0.1, speedup, speedup * 0.9, speedup * 1.1
    timing = Timing(baseline, "events", "[128]", 8, *times, False) if stage is Stage.TIMED else None
    findings = tuple(Fact(code, f"about {code}") for code in codes)
    fields = {"finished": "2026-01-01T00:00:00Z", "findings": findings, "timing": timing} | fields
    return Verdict(job=job, name="kernel", environment=environment, stage=stage, **fields)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_recipe(folder, toml="", **subsets):
    folder.mkdir(parents=True, exist_ok=True)
    text = f'format = 1\nversion = "{folder.name}"\n{toml}\n'
    for name, rows in subsets.items():
        write_rows(folder / f"{name}.jsonl", rows)
        text += f'[[subsets]]\nname = "{name}"\nsources = ["{name}.jsonl"]\n'
    (folder / "release.toml").write_text(text)
    return folder


def record(folder, name, *arguments, **fields):
    """Adds a verdict about the named row to a recipe's evidence."""
    recipe = load_recipe(folder)
    entries = ((entry, subset) for subset in recipe.subsets for entry in read_screened(recipe, subset))
    key = next(job_for(entry, subset).key for entry, subset in entries if entry.name == name)
    with EvidenceStore(folder / "evidence") as store:
        store.append(verdict(key, *arguments, **fields))


def build(folder, out=None):
    out = out or folder.parent / "out"
    release.build(folder, out, settings=NO_DEVICE)
    return out


def rows_by_name(out):
    return {row["name"]: row for row in release.query(out, "FROM entries")}


def codes(row):
    return [finding["code"] for finding in row["findings"]]


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def command(*arguments, before=""):
    """The command line of a `release` process that runs some Python first."""
    start = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{before}\nfrom release.cli import main; main()"
    return [sys.executable, "-c", start, *map(str, arguments)]


def run(*arguments, before=""):
    return subprocess.run(command(*arguments, before=before), capture_output=True, text=True, timeout=240)
