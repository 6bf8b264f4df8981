"""Small rows in each format."""

import json

from release.sources.reader import read_source

MODULE = """\
import torch

class Model(torch.nn.Module):
    def forward(self, x):  # café
        return torch.relu(x)
"""
FUNCTIONAL = "import torch\n\ndef module_fn(x):\n    return torch.relu(x)\n"
TRITON = "import triton\n\n@triton.jit\ndef relu(): ...\n\nclass ModelNew: ...\n"
EXTENSION = "__global__ void relu() {}\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}\n"


def pair(**fields):
    return {"ref_code": MODULE, "custom_code": TRITON, **fields}


def item(content, **labels):
    return {"content": content, **labels}


def record(task_type="pytorch_to_hip", extra=None, **fields):
    return {
        "name": "relu",
        "question_code": [item(MODULE, version="module", language="python")],
        "answer_code": [item(EXTENSION, language="hip")],
        "meta": {"task_type": task_type, "extra": extra or {}},
        **fields,
    }


def lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)


def write(folder, content, name="rows.json"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(folder, *rows, **options):
    return list(read_source(write(folder, lines(*rows)), **options))


def codes(entry):
    return [finding.code for finding in entry.findings]
