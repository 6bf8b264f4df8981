"""Executes a row's Python, finds what it defines, and says where it failed."""

import contextlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from torch import nn

from ...contract import SourceFile, Stop

_MESSAGE_CHARACTERS = 900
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


def exported(module: ModuleType, name: str) -> Any:
    if not hasattr(module, name):
        names = [each for each in dir(module) if not each.startswith("__")]
        raise Stop("missing_entry_point", f"it exports no `{name}`; it has {names or 'nothing'}")
    return getattr(module, name)


def explain(error: BaseException) -> str:
    """An exception as a finding's message: where in the row's files it arose, and what it says."""
    scratch = f"{Path.cwd()}/"
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(scratch)]
    place = f"{own[-1].filename}, line {own[-1].lineno}: " if own else ""
    cause = error.__cause__ if type(error).__name__ == "CompilationError" else None
    text = re.split(r"\n(?:Search for `|CUDA kernel errors might|Exception raised from)", str(error))[0]
    text = f"{place}{type(error).__name__}: {text}" + (f"\n{cause}" if cause else "")
    # Evidence is published, so it holds no path of this machine.
    text = re.sub(r"/\S*/(?:site|dist)-packages/", "", text.replace(scratch, "")).replace(sys.prefix, "")
    half = _MESSAGE_CHARACTERS // 2
    return text if len(text) <= _MESSAGE_CHARACTERS else f"{text[:half]} ... {text[-half:]}"
