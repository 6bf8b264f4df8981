"""A new dataset, or a new kernel language, is one module and one line in a copy of the source tree."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.release.making import KERNEL, REFERENCE, ROOT, pair, write_rows

CONTEST = '''
"""A contest's attempts, as rows or as attempts/*.py, and its problems in problems/*.py."""

from release.model.entry import Entry, Kind, changed
from release.sources import values
from release.sources.containers.base import Tree, checked_text, file_text, find_files
from release.sources.datasets.base import Format, TaskTree, task_missing
from release.validation.contract import Convention
from release.validation.languages import detect_language


def build(row):
    kernel = row.require("attempt", values.code)
    yield Entry(
        name=row.require("problem", values.label),
        kind=Kind.KERNEL,
        convention=Convention.MODEL,
        language=detect_language(kernel, Convention.MODEL),
        kernel_code=kernel,
        findings=task_missing("Its problem is in the contest's folder"),
    )


def read(folder):
    for file in find_files(folder, "attempts/*.py"):
        yield {"problem": file.stem, "attempt": file_text(file, folder)}


class Problems(TaskTree):
    title, conventions = "the contest", (Convention.MODEL,)

    def __init__(self, root):
        self.root = root

    @classmethod
    def at(cls, folder):
        return cls(folder) if (folder / "problems").is_dir() else None

    def complete(self, entry):
        file = self.root / "problems" / f"{entry.name}.py"
        return changed(entry, reference_code=checked_text(file, self.root)) if file.exists() else None


TREE = Tree("the contest's folder", lambda folder: (folder / "attempts").is_dir(), read)
CONTEST = Format("contest", ("problem", "attempt"), (), build, TREE, Problems)
'''

TOY_LANGUAGE = """
from .base import KernelLanguage

LANGUAGE = KernelLanguage("ToyLang", lambda code: "import toylang" in code)
"""


@pytest.fixture
def copy(tmp_path):
    for name in ("release", "validation", "schemas"):
        shutil.copytree(ROOT / name, tmp_path / "copy" / name)
    return tmp_path / "copy"


def add_line(file, line, above):
    text = file.read_text()
    assert text.count(above) == 1
    file.write_text(text.replace(above, line + above))


def release(copy, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", "release", *arguments],
        cwd=copy.parent,
        env=os.environ | {"PYTHONPATH": str(copy)},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def query(copy, sql):
    lines = release(copy, "audit", "out", "--json", "--sql", sql).splitlines()
    return [tuple(json.loads(line).values()) for line in lines]


def test_a_dataset_with_its_rows_its_tree_and_its_pairing(copy, tmp_path):
    datasets = copy / "release/sources/datasets"
    (datasets / "contest.py").write_text(CONTEST)
    add_line(datasets / "__init__.py", '    "contest.CONTEST",\n', above='    "generic.GENERIC",\n')

    reference, kernel = REFERENCE.format(size=8), KERNEL.format(name="relu", floor=0)
    for name, text in (("problems", reference), ("attempts", kernel)):
        (tmp_path / "contest" / name).mkdir(parents=True)
        (tmp_path / "contest" / name / "relu.py").write_text(text)
    write_rows(tmp_path / "late.jsonl", [{"problem": "relu", "attempt": kernel, "by": "ada"}])

    release(copy, "init", "v1", "--from", "contest", "late.jsonl")
    recipe = (tmp_path / "v1/release.toml").read_text()
    assert recipe.count('format = "contest"') == 2 and 'tasks = "../contest"' in recipe
    release(copy, "build", "v1", "--device", "none")
    assert query(copy, "SELECT subset, language, reference_code, extra FROM entries ORDER BY 1") == [
        ("contest", "triton", reference, None),
        ("late", "triton", reference, '{"by": "ada"}'),
    ]


@pytest.mark.slow
def test_a_new_language_is_built_verified_and_exported(copy, tmp_path):
    (copy / "validation/languages/toy.py").write_text(TOY_LANGUAGE)
    add_line(copy / "validation/contract/job.py", '    TOY = "toy"\n', above='    TRITON = "triton"\n')
    write_rows(tmp_path / "rows.jsonl", [pair("k", custom_code="import toylang\nclass ModelNew: ...\n")])

    release(copy, "init", "v1", "--from", "rows.jsonl")
    release(copy, "build", "v1", "--device", "none")
    release(copy, "verify", "out")
    release(copy, "export", "out", "--format", "chat", "--out", "chat.jsonl")
    assert query(copy, "SELECT language FROM entries") == [("toy",)]
    assert "with ToyLang kernels" in (tmp_path / "chat.jsonl").read_text()
    assert "`toy`" in (tmp_path / "out/README.md").read_text().replace("\\`", "`")
