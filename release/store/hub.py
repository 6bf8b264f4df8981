"""Reading a release where it lies on the Hub, by ranges of bytes."""

import os
from datetime import UTC, datetime
from typing import Any

from huggingface_hub import HfFileSystem

from release.model.errors import InputError
from release.model.hub import HubAddress, pinned
from release.store.manifest import MANIFEST, Manifest
from release.store.versions import manifest_in, version_order


class _RangeFileSystem(HfFileSystem):
    """The Hub's files at one commit, read by ranges of bytes."""

    cachable = False

    def _open(self, path: str, *arguments: Any, **options: Any) -> Any:
        # Reading ahead would fetch the code that lies between the small columns.
        options["cache_type"] = "none"
        return super()._open(path, *arguments, **options)

    def modified(self, path: str, **options: Any) -> datetime:
        """A fixed time for DuckDB's cache, since the true one costs a request for each file."""
        return datetime.fromtimestamp(0, UTC)


def open_on_hub(address: HubAddress) -> tuple[HfFileSystem, str, Manifest]:
    """The files, and the folder and manifest of the version named by the path or the tag, or the newest."""
    root = str(HubAddress(address.repository, pinned(address).revision, ()))
    files = _RangeFileSystem(endpoint=os.environ.get("HF_ENDPOINT"))
    for name in ["/".join(address.steps)] if address.steps else _folders(files, root, address.revision):
        try:
            text = files.read_bytes(f"{root}/{name}/{MANIFEST}")
        except FileNotFoundError:
            continue
        manifest = manifest_in(text, f"{address}: {name}/{MANIFEST}")
        if manifest and (address.steps or manifest.version == name):
            return files, f"{root}/{name}", manifest
    raise InputError("holds no release, or only a preview of one", file=address)


def _folders(files: HfFileSystem, root: str, tag: str | None) -> list[str]:
    listed: list[Any] = files.ls(root, detail=True)
    names = [item["name"].rpartition("/")[2] for item in listed if item["type"] == "directory"]
    return sorted(names, key=lambda name: (name == tag, version_order(name)), reverse=True)
