"""Sources on the Hugging Face Hub: `hf://datasets/OWNER/NAME@revision/path-or-glob`."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from release.errors import InputError
from release.sources.folders import matches
from release.sources.wording import choose_from
from release.validation.contract import cache_folder, digest

if TYPE_CHECKING:
    from huggingface_hub import HfApi

# Sources travel as paths, which turns `hf://` into `hf:/`.
_SCHEME = "hf:"
_ADDRESS = re.compile(
    r"datasets/(\w[\w.-]*/\w[\w.-]*)(?:@(refs/(?:pr|convert)/[^/]+|[^/]+))?(?:/(.+))?", re.ASCII | re.DOTALL
)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_TIMEOUT = 30  # seconds
_DOWNLOADS = 4


@dataclass(frozen=True, slots=True)
class HubAddress:
    repository: str
    revision: str | None
    steps: tuple[str, ...]

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return "/".join((f"hf://datasets/{self.repository}{revision}", *self.steps))

    @property
    def is_pinned(self) -> bool:
        return _COMMIT.fullmatch(self.revision or "") is not None


def hub_address(source: Path) -> HubAddress | None:
    if source.parts[:1] != (_SCHEME,):
        return None
    rest = "/".join(source.parts[1:])
    if not (match := _ADDRESS.fullmatch(rest)) or ".." in source.parts:
        raise InputError("is not of the form hf://datasets/OWNER/NAME@revision/path", file=f"hf://{rest}")
    return HubAddress(match[1], match[2], tuple(match[3].split("/")) if match[3] else ())


def pinned(address: HubAddress) -> HubAddress:
    if address.is_pinned:
        return address
    with _client(address) as api:
        revision = unquote(address.revision) if address.revision else None
        commit = api.dataset_info(address.repository, revision=revision, timeout=_TIMEOUT).sha
    if not (found := replace(address, revision=commit)).is_pinned:
        raise InputError("the Hub named no commit for it", file=address)
    return found


def downloaded(address: HubAddress) -> Path:
    """The local path or glob for a pinned address. Once it is whole, the Hub is not asked again."""
    folder = cache_folder() / "hub" / address.repository / str(address.revision)
    is_whole = folder / ".cache" / digest(address.steps)
    if not is_whole.exists():
        _download(address, folder)
        is_whole.parent.mkdir(exist_ok=True)
        is_whole.touch()
    return folder.joinpath(*address.steps)


def _download(address: HubAddress, folder: Path) -> None:
    with _client(address) as api:
        names = api.list_repo_files(address.repository, repo_type="dataset", revision=address.revision)
    if not (wanted := [name for name in names if matches(tuple(name.split("/")), address.steps)]):
        raise InputError(f"names no file; {choose_from(names, '/'.join(address.steps))}", file=address)
    if any(step in ("", "..") for name in wanted for step in name.split("/")):
        raise InputError("lists a file outside the repository", file=address)

    def fetch(name: str) -> None:
        api.hf_hub_download(
            address.repository, name, repo_type="dataset", revision=address.revision, local_dir=folder
        )

    with _client(address), ThreadPoolExecutor(_DOWNLOADS) as pool:
        list(pool.map(fetch, wanted))


@contextmanager
def _client(address: HubAddress) -> Iterator["HfApi"]:
    from huggingface_hub import HfApi, errors

    try:
        yield HfApi(endpoint=os.environ.get("HF_ENDPOINT"))
    except errors.GatedRepoError:
        raise InputError("is gated; accept its terms on the Hub, and set HF_TOKEN", file=address) from None
    except errors.RepositoryNotFoundError:
        raise InputError("no such dataset; if it is private, set HF_TOKEN", file=address) from None
    except errors.RevisionNotFoundError:
        raise InputError("the dataset has no such branch, tag or commit", file=address) from None
    except Exception as error:  # which HTTP library raises depends on the client's version
        raise InputError(f"cannot be fetched: {error}", file=address) from error
