"""What the Hub and `datasets` require of a card. The Hub itself checks only when a commit is made."""

import glob
import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml

from release.errors import CheckFailed
from release.layout.card import split_card


def check_card(text: str, paths: Collection[str]) -> None:
    """`paths` are the files that go with it."""
    try:
        header = yaml.safe_load(split_card(text)[0]) or {}
        faults = [*_license_faults(header, paths), *_config_faults(header, paths)]
    except yaml.YAMLError as error:
        faults = [f"its header is not YAML: {error}"]
    if faults:
        raise CheckFailed("\n  ".join(["the card would not work on the Hub, and nothing was sent:", *faults]))


def _license_faults(header: dict[str, Any], paths: Collection[str]) -> Iterator[str]:
    license, name, link = (str(header.get(key, "")) for key in ("license", "license_name", "license_link"))
    for text in (license, name) if license == "other" else (license,):
        if not re.fullmatch(r"[a-z0-9.+-]+", text):
            yield f"the licence {text!r} is not a lower-case id; set `license` in the recipe"
    if license == "other" and not link.startswith("https://") and link not in paths:
        yield f"{link!r} is neither an https address nor an uploaded file; set `license_link` in the recipe"


def _config_faults(header: dict[str, Any], paths: Collection[str]) -> Iterator[str]:
    patterns = set(map(glob.escape, paths))
    if not (configs := header.get("configs", ())):
        yield "it lists no configs"
    for config in configs:
        name = config["config_name"]
        if not isinstance(name, str) or re.search(r"[<>:/\\|?*]", name):
            yield f"{name!r} cannot be the name of a config"
        for files in config["data_files"]:
            split = files["split"]
            if not isinstance(split, str) or split == "all" or not re.fullmatch(r"\w+(\.\w+)*", split):
                yield f"{split!r} cannot be the name of a split"
            yield from (f"{path} is named and not uploaded" for path in files["path"] if path not in patterns)
