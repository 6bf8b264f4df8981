"""One folder for each task, with a YAML file that names its parts: GPU MODE's and AgentKernelArena's.

A task is a reference function with a generator of inputs, or else a kernel with a test program of its own.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from release.model.entry import Entry, Kind
from release.model.errors import InputError, describe
from release.model.glossary import note
from release.sources import values
from release.sources.code.answers import defines_function, has_kernel
from release.sources.containers.base import Rows, Tree, file_text
from release.sources.datasets.base import Format
from release.sources.datasets.tritonbench import TEST_LINE
from release.sources.folders import files_below
from release.sources.row import Fields, Row
from release.validation.contract import Convention, SourceFile, Workload, Workloads
from release.validation.languages import detect_language

_MANIFEST = re.compile(r"(?:^|/)(?:task|config)\.ya?ml\Z")
_TELLING_KEY = re.compile(r"""^["']?(?:tests|correctness_command)["']? *:""", re.MULTILINE)
_REFERENCE_FILE, _SUBMISSION = "reference.py", "@SUBMISSION@"
_REFERENCE, _GENERATOR, _SOLUTION = "ref_kernel", "generate_input", "custom_kernel"
_CHECKER = re.compile(r"^def check_implementation\(.*?(?=^[^\s)#]|\Z)", re.MULTILINE | re.DOTALL)
_CLAIMS = {"correct": True, "wrong": False}  # by a solution's folder


@dataclass(frozen=True, slots=True)
class _Task:
    root: Path
    path: str  # the manifest's, from the root
    manifest: Fields

    @property
    def home(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def name(self) -> str:
        """Its folder and the one above, since collections reuse names."""
        return "/".join(self.home.split("/")[-2:]) or self.root.resolve().name

    def find(self, name: Any) -> str | None:
        """The path from the root of a file that the manifest names, if that lies in the source."""
        path = posixpath.normpath(posixpath.join(self.home, name)) if isinstance(name, str) else ".."
        return path if not path.startswith(("..", "/")) and (self.root / path).is_file() else None

    def text(self, path: str) -> str:
        return file_text(self.root / path, self.root)

    def scripts(self) -> list[str]:
        below = (path for path in files_below(self.root / self.home) if path.endswith(".py"))
        return [posixpath.join(self.home, path) for path in below]

    def listed(self, key: str) -> list[Any]:
        value = self.manifest.get(key) or []
        return value if isinstance(value, list) else [value]

    def nested(self, key: str) -> Fields:
        return value if isinstance(value := self.manifest.get(key), dict) else {}


def _read(folder: Path) -> Rows:
    for path in filter(_MANIFEST.search, files_below(folder)):
        if not _TELLING_KEY.search(text := file_text(folder / path, folder)):
            continue
        import yaml  # slow to import, and few sources have any

        try:
            task = _Task(folder, path, dict(yaml.safe_load(text)))
        except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
            cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
            raise InputError(f"is not a task's manifest in YAML: {cause}", file=folder / path) from None
        if "correctness_command" in task.manifest:
            yield from _tested_rows(task)
        elif "files" in task.manifest:
            yield from _function_rows(task)


def _function_rows(task: _Task) -> Rows:
    listed = (each for each in task.listed("files") if isinstance(each, dict))
    sources = {each.get("name"): each.get("source") for each in listed if isinstance(each.get("name"), str)}
    harness = task.find(sources.pop(str(task.nested("config").get("main")), None))
    starters = {task.find(name) for name, source in sources.items() if source == _SUBMISSION}
    paths = {name: task.find(source) for name, source in sources.items() if source != _SUBMISSION}
    used = [task.path, *filter(None, paths.values())]
    lacking = next((describe(sources[name]) for name, path in paths.items() if not path), None)
    reference = paths.pop(_REFERENCE_FILE, None)
    row = {
        "task_name": task.name,
        "instruction": _plain(task.manifest.get("description")),
        "reference": reference and task.text(reference),
        "task_files": [{"path": name, "content": task.text(path)} for name, path in paths.items() if path],
        "workloads": [
            {str(key): _plain(value) for key, value in case.items()} if isinstance(case, dict) else None
            for case in task.listed("tests") + task.listed("benchmarks")
        ],
        "multi_gpu": bool(task.manifest.get("multi_gpu")),
        "lacking_file": lacking,
    }
    others = {harness, *used, *map(task.find, task.nested("templates").values())}
    solutions = [
        path
        for path in task.scripts()
        if path in starters or (path not in others and defines_function(task.text(path), _SOLUTION))
    ]
    for path in solutions:
        inner = path.removeprefix(task.home).lstrip("/").removesuffix(".py")
        claim = _CLAIMS.get(posixpath.basename(posixpath.dirname(inner)))
        labels = {"name": f"{task.name}/{inner}", "correct": claim, "path": path, "other_paths": used}
        yield row | {"kernel": task.text(path)} | labels
    if not solutions:
        yield row | {"path": task.path, "other_paths": used[1:]}


def _tested_rows(task: _Task) -> Rows:
    """Only for a kernel in Python. AMD's tree reads those in HIP, with their PyTorch references."""
    names = (each for each in task.listed("target_kernel_functions") if isinstance(each, str))
    targets, kind = re.findall(r"\w+", " ".join(names)), _plain(task.manifest.get("task_type"))
    named = list(filter(None, map(task.find, task.listed("source_file_path"))))
    paths = named or [
        path for path in task.scripts() if any(defines_function(task.text(path), name) for name in targets)
    ]
    text = task.text(paths[0]) if paths and paths[0].endswith(".py") else ""
    if not (has_kernel(text) or (text and str(kind).endswith("triton"))):
        return
    command = " && ".join(each for each in task.listed("correctness_command") if isinstance(each, str))
    programs = filter(None, map(task.find, re.findall(r"[\w./-]{1,200}\.py\b", command)))
    tests = {path: task.text(path) for path in programs if path not in paths}
    kernel, _, own_test = text.partition(TEST_LINE)

    def files(texts: dict[str, str]) -> list[Fields]:
        return [{"path": posixpath.relpath(path, task.home or "."), "content": texts[path]} for path in texts]

    yield {
        "task_name": task.name,
        "instruction": _plain(task.nested("prompt").get("instructions")),
        "kernel": kernel,
        "files": files({path: task.text(path) for path in paths[1:]}),
        "task_files": files(tests | ({paths[0]: own_test.lstrip("#")} if own_test else {})),
        "test_command": command,
        "task_type": kind,
        "target_kernel_functions": targets,
        "path": paths[0],
        "other_paths": [task.path, *paths[1:], *tests],
    }


def _plain(value: Any) -> Any:
    """YAML has dates, and aliases by which a short list stands for a vast one."""
    if isinstance(value, list) and all(isinstance(each, int | float) for each in value):
        return value
    return value if isinstance(value, str | int | float) else None


def _build(row: Row) -> Iterator[Entry]:
    task, kernel = row.require("task_name", values.label), row.take("kernel", values.code)
    files, task_files = (_files(row, name) for name in ("files", "task_files"))
    command = row.take("test_command", values.text, keep=True)
    reference = None if command else row.require("reference", values.code)
    why = f"Its test is a program of its own, which the judge does not run: {describe(command)}."
    yield Entry(
        name=row.take("name", values.label) or task,
        kind=Kind.KERNEL if row.has("kernel") else Kind.TASK,
        findings=(note("task_missing", why),) if command else (),
        language=detect_language(kernel, Convention.MODEL) if kernel else None,
        convention=Convention.SCRIPT if command else Convention.FUNCTION,
        instruction=row.take("instruction", values.text),
        reference_code=reference,
        task_files=(*task_files, _workloads(row, reference).as_file()) if reference else task_files,
        entry_point=_SOLUTION if reference and kernel else None,
        kernel_code=kernel,
        files=files,
        claimed_correct=row.take("correct", values.flag),
        source_id=task,
    )


def _files(row: Row, name: str) -> tuple[SourceFile, ...]:
    return tuple(
        SourceFile(each.require("path", values.inner_path), each.take("content", values.text) or "")
        for each in row.rows(name)
    )


def _workloads(row: Row, reference: str) -> Workloads:
    cases = tuple(Workload(each) for each in row.take("workloads", _cases) or ())
    lacking, checker = row.take("lacking_file", values.text), _CHECKER.search(reference)
    obstacles = {
        f"its file {lacking} is not in the source; give the folder that holds it": lacking,
        "it runs on several GPUs, under a harness of its own": row.take("multi_gpu", values.flag),
        f"its reference has no {_REFERENCE} and {_GENERATOR}": not all(
            defines_function(reference, name) for name in (_REFERENCE, _GENERATOR)
        ),
        "its own check accepts outputs other than the reference's": checker and _REFERENCE not in checker[0],
        "it has no workloads": not cases,
    }
    obstacle = next((why for why, applies in obstacles.items() if applies), None)
    return Workloads(function=_REFERENCE, generator=_GENERATOR, cases=cases, obstacle=obstacle)


def _cases(value: Any) -> list[Fields]:
    """Each once: the judge draws its own seeds."""
    if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        raise ValueError("expected a list of the generator's arguments, each an object")
    cases = (each | {"seed": 0} if "seed" in each else each for each in value)
    return list({values.json_text(each, sort_keys=True): each for each in cases}.values())


MANIFESTS = Format(
    name="manifests",
    required=("task_name", "task_files", "workloads|test_command"),
    optional=("name", "instruction", "reference", "kernel", "files", "correct"),
    build=_build,
    tree=Tree(
        "folders with a task's manifest", lambda folder: next(_read(folder), None), _read, is_deep=True
    ),
)
