"""The files at a release's root, which describe its newest version."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from release.audit.database import Database
from release.layout.built import Release
from release.layout.card import SUMMARY, data_files, dataset_info, size_category, split_card
from release.layout.documents import PAGES
from release.layout.edition import CARD, CORPUS_AUDIT, CROISSANT, NOTICE, Edition
from release.layout.seal import unsealed
from release.verifying.difference import MISSING, Difference, fault_of, in_file, mismatches
from release.verifying.files import blame_git, is_inside
from release.verifying.tables import Tables

# Published cards keep these words for ever. New wording needs a pattern of its own beside this one.
_SUMMARY = re.compile(
    r"^Version (?P<version>\S+) has (?P<rows>\S+) rows: (?P<tasks>\S+) unique tasks and (?P<kernels>\S+) "
    r"unique kernels\.\r?\nVerified and timed on a GPU: (?P<verified>\S+?)"
    r"(?:, of which (?P<ported>\S+) are HIP run on NVIDIA through compatibility headers)?\.\r?\n"
    r"Rejected: (?P<rejected>\S+); ",
    re.MULTILINE,
)


def check_seal(root: Path) -> Iterator[Difference]:
    card, hashes = unsealed(_content(root / CARD) or b"")
    if (
        not hashes and card and NOTICE.encode() in (_content(root / CROISSANT) or b"")
    ):  # they came in together
        yield Difference(CARD, "has lost its line of hashes")
    for name in dict.fromkeys([*(page for page in PAGES if page != CROISSANT), *hashes]):
        if (content := _content(root / name) if is_inside(name) else None) is None:
            yield Difference(name, MISSING)
        elif hashes and hashlib.sha256(card if name == CARD else content).hexdigest() != hashes.get(name):
            yield Difference(name, f"differs from its SHA-256 in {CARD}{blame_git(root / name)}")


def check_figures(root: Path, release: Release, database: Database) -> Iterator[Difference]:
    edition, tables = Edition(release.manifest, database.columns), Tables(release.manifest, database)
    summary = next(database.query(SUMMARY).records())
    checks: dict[str, Callable[[str], Iterable[str]]] = {
        CARD: lambda text: _card_faults(text, edition, summary, tables),
        CORPUS_AUDIT: tables.faults,
        CROISSANT: lambda text: _croissant_faults(text, edition) if NOTICE in text else (),
    }
    for name, faults in checks.items():
        try:
            if (content := _content(root / name)) is not None:
                yield from in_file(name, faults(content.decode()))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, yaml.YAMLError) as error:
            yield Difference(name, fault_of(error))  # it is not of the shape that a build gives it


def _card_faults(text: str, edition: Edition, summary: dict[str, Any], tables: Tables) -> Iterator[str]:
    header, body = split_card(text)
    if not header:
        yield "has no YAML header"
        return
    if not (stated := _SUMMARY.search(body)):
        yield "lacks the sentences that sum up its counts"
    elif (version := stated["version"].replace("\\", "")) != edition.manifest.version:
        yield f"describes {version}, and the newest version here is {edition.manifest.version}"
        return
    else:
        for name, count in summary.items():
            if (said := stated[name] or "0") != str(count):
                yield f"the summary's count of {name} is {said}, and should be {count}"
    yield from _header_faults(yaml.safe_load(header), edition, summary["rows"])
    yield from tables.faults(body)


def _header_faults(header: Any, edition: Edition, rows: int) -> Iterator[str]:
    subsets = edition.manifest.subsets
    configs = [
        {key: config.get(key) for key in ("config_name", "data_files")} for config in header["configs"]
    ]
    expected = [{"config_name": subset.name, "data_files": data_files(edition, subset)} for subset in subsets]
    yield from mismatches(configs, expected, "configs")
    infos = [dataset_info(edition, subset) for subset in subsets]
    yield from mismatches(header.get("dataset_info"), infos, "dataset_info")
    if "size_categories" in header:
        yield from mismatches(header["size_categories"], [size_category(rows)], "size_categories")


def _croissant_faults(text: str, edition: Edition) -> Iterator[str]:
    manifest = edition.manifest
    stated = {file["@id"]: file["sha256"] for file in json.loads(text)["distribution"]}
    shards = {
        f"{manifest.version}/{file.path}": file.sha256
        for file in manifest.files
        if file.path in manifest.shards
    }
    return mismatches(stated, shards, "distribution")


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None
