"""A library's source tree, with its revision and licence, and the record of a question derived from it."""

import hashlib
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from release.model.entry import Dependency
from release.model.errors import InputError
from release.model.markdown import code_block
from release.model.text import storable
from release.sources.code.operators import named_routines
from release.sources.containers.unpacking import open_text

_MAIN_HEADERS = {"rocBLAS": "library/include/rocblas.h", "rocSOLVER": "library/include/rocsolver/rocsolver.h"}
_FILE_LIMIT = 16 * 2**20  # characters
_GRANT = re.compile(r"(Permission is hereby granted)|Redistribution and use(.*?)SOFTWARE IS PROVIDED", re.S)


@dataclass(frozen=True, slots=True)
class Checkout:
    root: Path
    library: str
    revision: str | None  # None for a tree without its .git

    @classmethod
    def at(cls, root: Path) -> "Checkout":
        if (library := library_at(root)) is None:
            expected = " or ".join(_MAIN_HEADERS.values())
            raise InputError(f"is not a checkout of rocBLAS or rocSOLVER: it lacks {expected}", file=root)
        return cls(root, library, _revision(root))

    def files(self, folder: str, *suffixes: str) -> list[str]:
        found = (path for path in (self.root / folder).rglob("*") if path.suffix in suffixes)
        return sorted(filter(self.has, (path.relative_to(self.root).as_posix() for path in found)))

    def has(self, file: str) -> bool:
        """Whether the tree has the file. What is read gets published, so no link or `..` may lead out."""
        path = self.root / file
        return file.isprintable() and path.is_file() and path.resolve().is_relative_to(self.root.resolve())

    def text(self, file: str) -> str:
        with open_text(self.root / file) as stream:
            if len(text := stream.read(_FILE_LIMIT + 1)) > _FILE_LIMIT:
                raise InputError(f"has more than {_FILE_LIMIT:,} characters", file=self.root / file)
        return storable(text)

    def license(self) -> str | None:
        """The first licence in the licence file; those after it are third parties' notices."""
        names = filter(self.has, ("LICENSE.md", "LICENSE", "LICENSE.txt"))
        if not (grant := next((_GRANT.search(self.text(name)) for name in names), None)):
            return None
        return "mit" if grant[1] else "bsd-3-clause" if "Neither the name" in grant[2] else "bsd-2-clause"


def library_at(root: Path) -> str | None:
    return next((library for library, header in _MAIN_HEADERS.items() if (root / header).is_file()), None)


def excerpt(lines: list[str], first_line: int, last_line: int) -> str:
    return "\n".join(lines[first_line - 1 : last_line])


def sha256_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _revision(root: Path) -> str | None:
    if not (root / ".git").exists():
        return None
    command = ["git", f"--git-dir={root / '.git'}", "rev-parse", "--verify", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except FileNotFoundError:
        raise InputError("reading its revision needs git, which is not installed", file=root) from None
    except subprocess.CalledProcessError as error:
        raise InputError(f"git cannot read its revision: {error.stderr.strip()}", file=root) from None


@dataclass(frozen=True, slots=True, kw_only=True)
class Derived:
    name: str
    qa_kind: str
    question: str
    answer: str
    operator: str | None
    file: str
    first_line: int
    last_line: int
    dependencies: tuple[Dependency, ...]


def routine_in(name: str) -> str | None:
    return next(iter(named_routines(name)), None)


def fenced(code: str) -> str:
    return code_block(f"{code}\n", "cpp")


def sections(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))
