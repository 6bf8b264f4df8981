"""Where a git checkout was published and at which commit, for a first recipe."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from release.screening.scanning import scan
from release.sources.folders import split_glob

# A URL, or scp's `user@host:path`. Whatever stands before the host may be a credential.
_REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^/]*@)?(?P<short>[\w.-]+):/?(?!/))"
    r"(?P<path>\w[\w./-]*?)(?:\.git)?/?(?:[?#].*)?"
)


def checkout_keys(sources: Sequence[Path], recipe_folder: Path) -> dict[str, str]:
    """A subset's `origin` and `revision`, where they are true of all its sources."""
    first, *others = (_keys(split_glob(source)[0].resolve(), recipe_folder.resolve()) for source in sources)
    return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}


def public_address(remote: str) -> str | None:
    """None for a remote that is a folder, or a machine without a domain."""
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
    """None where git fails or is not installed."""
    command = ["git", "--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        return os.fsdecode(
            subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
