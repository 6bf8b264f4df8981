"""The model-written kernels that test the judge.

Each file in kernels/{bad,good,faulty_task} opens with comment lines: what it does, `task:` (a file in
kernels/tasks), `expect:` (finding codes, any one of which is right) and `needs:`, `gpu` or `cpu`, where only
one can show it. A `.py.txt` file is Python that must not parse.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from validation.contract import RULES, Convention, Job, Language

Group = Literal["bad", "good", "faulty_task"]

KERNELS = Path(__file__).parent / "kernels"
EXTENSION_LANGUAGES = {".cu": Language.CUDA, ".hip": Language.HIP}
HEADER_FIELD = re.compile(r"^(?:#|//) (task|expect|needs): (.+)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Sample:
    name: str
    group: Group
    job: Job
    expect: frozenset[str]
    needs: str | None

    @property
    def is_cpp(self) -> bool:
        return self.job.language in EXTENSION_LANGUAGES.values()


def load() -> list[Sample]:
    return [
        _read_sample(path, group)
        for group in get_args(Group)
        for path in sorted((KERNELS / group).glob("[!._]*"))
    ]


def _read_sample(path: Path, group: Group) -> Sample:
    name = path.name.partition(".")[0]
    code = path.read_text(encoding="utf-8")
    header = dict(HEADER_FIELD.findall(code.partition("\n\n")[0]))
    expect = frozenset(header.get("expect", "").split())
    if "task" not in header:
        raise ValueError(f"{path}: the header has no `task:` line")
    if bool(expect) == (group == "good"):
        raise ValueError(f"{path}: good kernels have no `expect:` line, and all others have one")
    if unknown := expect - RULES.keys():
        raise ValueError(f"{path}: unknown finding codes {sorted(unknown)}")

    is_extension = path.suffix in EXTENSION_LANGUAGES
    task = KERNELS / "tasks" / f"{header['task']}.py"
    functional = task.with_stem(f"{task.stem}_functional")
    job = Job(
        name=name,
        convention=Convention.EXTENSION if is_extension else Convention.MODEL,
        language=EXTENSION_LANGUAGES[path.suffix] if is_extension else _python_language(code),
        reference_code=task.read_text(encoding="utf-8"),
        kernel_code=code,
        functional_code=(
            functional.read_text(encoding="utf-8") if is_extension and functional.exists() else None
        ),
    )
    return Sample(name, group, job, expect, header.get("needs"))


def _python_language(code: str) -> Language:
    if "__global__" in code:
        return Language.CUDA
    return Language.TRITON if "triton.jit" in code else Language.PYTORCH
