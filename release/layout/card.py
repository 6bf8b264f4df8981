"""What the dataset card states: its YAML header, which tells `datasets` what to load, and its summary."""

import glob
import re
from typing import Any

import yaml

from release.layout.columns import card_features
from release.layout.edition import Edition
from release.layout.manifest import SubsetFiles
from release.validation.contract import digest

# The Hub refuses a card whose licence it does not know; `other` is always accepted.
_HUB_LICENSES = re.compile(
    r"mit|isc|zlib|unlicense|apache-2\.0|bsd(-[23]-clause)?|bsl-1\.0|mpl-2\.0|epl-[12]\.0|agpl-3\.0|gpl-[23]\.0"
    r"|lgpl-(2\.1|3\.0)|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|cc-by(-sa)?-3\.0|odc-by|odbl|pddl|openrail|unknown"
    r"|cdla-(sharing-1\.0|permissive-[12]\.0)"
)
PREVIEW_SPLIT = "preview"

# The figures in the card's opening sentences. All its other figures are in tables of the named audits.
SUMMARY = """
    SELECT count(*) AS rows, count(DISTINCT task_id) AS tasks, count(DISTINCT kernel_id) AS kernels,
        count(*) FILTER (status = 'verified') AS verified,
        count(*) FILTER (status = 'verified' AND ported) AS ported,
        count(*) FILTER (status = 'rejected') AS rejected
    FROM entries
"""

_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")
_HEADER = re.compile(r"---\r?\n(.*?)\r?\n---(?:\r?\n|\Z)", re.DOTALL)


def card_header(edition: Edition) -> str:
    manifest = edition.manifest
    configs = [_config(edition, subset) for subset in manifest.subsets]
    configs[0]["default"] = True
    rows = sum(split.rows for subset in manifest.subsets for split in subset.splits)
    header = {
        "pretty_name": manifest.recipe["title"],
        **_license(edition),
        "task_categories": ["text-generation"],
        "tags": ["code", "gpu-kernels"],
        **({} if edition.preview else {"size_categories": [size_category(rows)]}),
        "configs": configs,
        "dataset_info": [dataset_info(edition, subset) for subset in manifest.subsets],
    }
    return yaml.dump(header, Dumper=_OneLineDumper, sort_keys=False, width=float("inf")).strip()


def split_card(text: str) -> tuple[str, str]:
    """Its YAML header, and the rest."""
    match = _HEADER.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def size_category(rows: int) -> str:
    return _SIZES[min(max(len(str(rows)) - 3, 0), len(_SIZES) - 1)]


def data_files(edition: Edition, subset: SubsetFiles) -> list[dict[str, Any]]:
    """Always exact paths: left to itself, `datasets` takes statistics and samples for the train split."""
    return [
        {"split": split, "path": [glob.escape(f"{edition.manifest.version}/{file}") for file in files]}
        for split, files in _splits(edition, subset).items()
    ]


def dataset_info(edition: Edition, subset: SubsetFiles) -> dict[str, Any]:
    features = [feature for feature in card_features() if feature["name"] in edition.columns]
    if edition.preview:
        return {"config_name": subset.name, "features": features}
    return {
        "config_name": subset.name,
        "features": features,
        "splits": [
            {"name": split.name, "num_bytes": split.arrow_bytes, "num_examples": split.rows}
            for split in subset.splits
        ],
        "download_size": sum(file.bytes for file in edition.manifest.files if file.path in subset.shards),
        "dataset_size": sum(split.arrow_bytes for split in subset.splits),
    }


def _license(edition: Edition) -> dict[str, str]:
    name = edition.manifest.recipe.get("license", "unknown").lower()
    if _HUB_LICENSES.fullmatch(name):
        return {"license": name}
    return {
        "license": "other",
        "license_name": re.sub(r"[^a-z0-9.]+", "-", name).strip("-") or "other",
        "license_link": edition.license_link,
    }


def _config(edition: Edition, subset: SubsetFiles) -> dict[str, Any]:
    paths = {file for files in _splits(edition, subset).values() for file in files}
    return {
        "config_name": subset.name,
        # `datasets` caches a local folder by its card, and would go on serving the rows of an earlier build.
        "description": f"content {digest([file for file in edition.manifest.files if file.path in paths])}",
        "data_files": data_files(edition, subset),
    }


def _splits(edition: Edition, subset: SubsetFiles) -> dict[str, tuple[str, ...]]:
    if edition.preview:
        return {PREVIEW_SPLIT: (subset.samples_file,)}
    return {split.name: split.files for split in subset.splits}


class _OneLineDumper(yaml.SafeDumper):
    """Readers find the header's end by its `---` line before they parse it, so no value may span lines."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        # Readers of YAML 1.2 take 1e3 for a number, which PyYAML leaves unquoted.
        is_risky = tag.endswith(":str") and (not value.isprintable() or re.fullmatch(r"[-+.0-9eEo]+", value))
        return super().represent_scalar(tag, value, '"' if is_risky else style)
