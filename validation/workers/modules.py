"""Executes a row's Python, and finds its model."""

import contextlib
import importlib.util
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from torch import nn

from ..contract import SourceFile, Stop

_IMPORT = re.compile(r"^\s*(?:import|from)\s+(\w+)", re.MULTILINE)


def write_files(files: Iterable[SourceFile]) -> None:
    scratch = Path.cwd()
    for file in files:
        path = (scratch / file.path).resolve()
        if scratch not in path.parents:
            raise Stop("unsupported", f"the file name {file.path!r} leads out of the entry's folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(file.content, errors="replace")
    sys.path.append(str(scratch))


def execute(name: str, code: str, inherited: Mapping[str, Any] | None = None) -> ModuleType:
    # Triton reads a kernel's source back from its file.
    path = Path.cwd() / f"{name}.py"
    path.write_text(code, errors="replace")
    module = sys.modules[f"row_{name}"] = ModuleType(f"row_{name}")
    vars(module).update({key: value for key, value in (inherited or {}).items() if not key.startswith("__")})
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def own_classes(module: ModuleType) -> dict[str, type]:
    return {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
    }


def model_class(module: ModuleType, entry_point: str | None) -> type:
    """The named class, else Model, else the last module class: the one that can use the others."""
    for name in (entry_point, "Model"):
        if name and isinstance(found := getattr(module, name, None), type):
            return found
    models = [kind for kind in own_classes(module).values() if issubclass(kind, nn.Module)]
    if not models:
        raise Stop("task_error", "the reference defines no torch.nn.Module")
    return models[-1]


def missing_imports(code: str) -> list[str]:
    return sorted(name for name in set(_IMPORT.findall(code)) if not _is_importable(name))


def _is_importable(name: str) -> bool:
    with contextlib.suppress(ValueError):
        return importlib.util.find_spec(name) is not None
    return True
