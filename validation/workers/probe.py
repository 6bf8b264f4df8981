"""Describes the machine."""

import importlib.util
import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension

from ..contract import to_json
from ..machine import Gpu, Machine
from ..sandbox.serve import Link


class Probe:
    def __init__(self, link: Link) -> None:
        pass

    def describe(self) -> Any:
        vendor = "amd" if torch.version.hip else "nvidia" if torch.version.cuda else None
        gpus = tuple(map(_gpu, range(torch.cuda.device_count())))
        return to_json(
            Machine(platform.python_version(), str(torch.__version__), _triton(), vendor, gpus, _compiler())
        )


def _gpu(index: int) -> Gpu:
    properties = torch.cuda.get_device_properties(index)
    is_amd = bool(torch.version.hip)
    arch = properties.gcnArchName.partition(":")[0] if is_amd else f"sm_{properties.major}{properties.minor}"
    return Gpu(properties.name, arch, str(properties.uuid), properties.total_memory)


def _triton() -> str | None:
    return str(importlib.import_module("triton").__version__) if importlib.util.find_spec("triton") else None


def _compiler() -> str | None:
    name, home = (
        ("hipcc", cpp_extension.ROCM_HOME) if torch.version.hip else ("nvcc", cpp_extension.CUDA_HOME)
    )
    program = shutil.which(Path(home, "bin", name) if home else name)
    if program is None:
        return None
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    version = re.search(r"(?:, V|HIP version: )(\S+)", banner)
    return f"{name} {version[1]}" if version else None
