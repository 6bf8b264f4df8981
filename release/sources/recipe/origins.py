"""What a first recipe takes from a source's path: the subset's name, and its git origin and commit."""

import os
import re
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from release.model.hub import hub_address
from release.model.leaks import scan
from release.sources.folders import has_wildcard, split_glob

_RESERVED = ("evidence", "manifest.json")
_PACKING = re.compile(r"\.(gz|zstd?|bz2|xz)$", re.IGNORECASE)
_SHARD = re.compile(r"[-_.]\d+-of-\d+.*")
_SAYS_NOTHING = re.compile(
    r"(subset|results?|data|datasets?|default|train|test|validation|val|rows|records|entries|samples?|problems"
    r"|outputs?|out|export|all|main|sources?|files?|raw|part|shard|tasks)?[-_]?\d*"
)

# A URL, or scp's `user@host:path`. Whatever stands before the host may be a credential.
_REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^/]*@)?(?P<short>[\w.-]+):/?(?!/))"
    r"(?P<path>\w[\w./-]*?)(?:\.git)?/?(?:[?#].*)?"
)


def subset_names(sources: Sequence[Path], taken: Collection[str] = ()) -> list[str]:
    """Names each subset after its source, or its folder where that says nothing; with both if need be."""
    choices = [_names(source) for source in sources]
    shortest = [short for short, _ in choices]
    names: list[str] = []
    for short, long in choices:
        names.append(unused(long if shortest.count(short) > 1 else short, [*taken, *names]))
    return names


def unused(base: str, taken: Collection[str]) -> str:
    name, number = base, 1
    while name.lower() in (*map(str.lower, taken), *_RESERVED):
        number += 1
        name = f"{base}-{number}"
    return name


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text)[:90].lstrip("._-").rstrip(".-")


def _names(source: Path) -> tuple[str, str]:
    if address := hub_address(source):
        steps, is_file = [address.repository.partition("/")[2], *address.steps], bool(address.steps)
    else:
        steps, is_file = list(Path(os.path.normpath(source.absolute())).parts), not source.is_dir()
    if is_file:
        steps[-1] = _SHARD.sub("", Path(_PACKING.sub("", steps[-1])).stem)
    *folders, own = (
        slug(re.sub(r"[*?]|\[.+\]", "", step) if has_wildcard(step) else step).lower() for step in steps
    )
    folder = next((name for name in reversed(folders) if not _SAYS_NOTHING.fullmatch(name)), "")
    short = folder if _SAYS_NOTHING.fullmatch(own) else own
    return short or own or "subset", slug(f"{folder}-{own}") or "subset"


def checkout_keys(sources: Sequence[Path], recipe_folder: Path) -> dict[str, str]:
    """A subset's `origin` and `revision`, where they are true of all its sources."""
    first, *others = (_keys(split_glob(source)[0].resolve(), recipe_folder.resolve()) for source in sources)
    return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}


def public_address(remote: str) -> str | None:
    """The https address of a git remote; None for a folder, or a machine without a domain."""
    if (match := _REMOTE.fullmatch(remote)) is None:
        return None
    host = match["host"] or match["short"]
    is_folder = (match["short"] and ":/" in remote) or scan(f"/{match['path']}")
    return f"https://{host}/{match['path']}" if re.search(r"\.[A-Za-z]+$", host) and not is_folder else None


def _keys(source: Path, recipe_folder: Path) -> dict[str, str]:
    folder, name = (source, ".") if source.is_dir() else (source.parent, source.name)
    root = _git(folder, "rev-parse", "--show-toplevel")
    # Beside its recipe a source is edited, and a commit written down now would soon be untrue.
    if not root or recipe_folder.is_relative_to(root) or not _git(folder, "ls-files", "--", name):
        return {}
    is_unchanged = _git(folder, "status", "--porcelain", "--untracked-files=normal", "--", name) == ""
    keys = {
        "origin": public_address(_git(folder, "config", "--get", "remote.origin.url") or ""),
        "revision": _git(folder, "rev-parse", "--verify", "HEAD") if is_unchanged else None,
    }
    return {key: value for key, value in keys.items() if value}


def _git(folder: Path, *arguments: str) -> str | None:
    """Git's output; None where it fails or is not installed."""
    command = ["git", "--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        return os.fsdecode(
            subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
