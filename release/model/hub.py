"""Addresses on the Hugging Face Hub, `hf://datasets/OWNER/NAME@revision/path`, and their commits."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from release.model.errors import InputError

if TYPE_CHECKING:
    from huggingface_hub import HfApi

# Sources travel as paths, which turns `hf://` into `hf:/`.
_SCHEME = "hf:"
_ADDRESS = re.compile(
    r"datasets/(\w[\w.-]*/\w[\w.-]*)(?:@(refs/(?:pr|convert)/[^/]+|[^/]+))?(?:/(.+))?", re.ASCII | re.DOTALL
)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_TIMEOUT = 30  # seconds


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


def is_on_hub(source: Path) -> bool:
    return source.parts[:1] == (_SCHEME,)


def hub_address(source: Path) -> HubAddress | None:
    if not is_on_hub(source):
        return None
    rest = "/".join(source.parts[1:])
    if not (match := _ADDRESS.fullmatch(rest)) or ".." in source.parts:
        raise InputError("is not of the form hf://datasets/OWNER/NAME@revision/path", file=f"hf://{rest}")
    return HubAddress(match[1], match[2], tuple(match[3].split("/")) if match[3] else ())


def pinned(address: HubAddress) -> HubAddress:
    if address.is_pinned:
        return address
    with hub_client(address) as api:
        revision = unquote(address.revision) if address.revision else None
        commit = api.dataset_info(address.repository, revision=revision, timeout=_TIMEOUT).sha
    if not (found := replace(address, revision=commit)).is_pinned:
        raise InputError("the Hub named no commit for it", file=address)
    return found


@contextmanager
def hub_client(address: HubAddress) -> Iterator["HfApi"]:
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
