"""The YAML header of the dataset card, which tells `datasets` and the Hub what to load."""

import glob
import re
from typing import Any

import yaml

from release.layout.columns import card_features
from release.layout.manifest import Manifest, SubsetFiles
from validation.codec import digest

# The Hub refuses a card whose licence it does not know; `other` is always accepted.
_HUB_LICENSES = re.compile(
    r"mit|isc|zlib|unlicense|apache-2\.0|bsd(-[23]-clause)?|bsl-1\.0|mpl-2\.0|epl-[12]\.0|agpl-3\.0|gpl-[23]\.0"
    r"|lgpl-(2\.1|3\.0)|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|cc-by(-sa)?-3\.0|odc-by|odbl|pddl|openrail|unknown"
    r"|cdla-(sharing-1\.0|permissive-[12]\.0)"
)


def card_header(manifest: Manifest) -> str:
    configs = [_config(manifest, subset) for subset in manifest.subsets]
    configs[0]["default"] = True
    header = {
        "pretty_name": manifest.recipe["title"],
        **_license(manifest.recipe.get("license")),
        "task_categories": ["text-generation"],
        "tags": ["code", "gpu-kernels"],
        "configs": configs,
        "dataset_info": [_info(manifest, subset) for subset in manifest.subsets],
    }
    return yaml.dump(header, Dumper=_OneLineDumper, sort_keys=False, width=float("inf")).strip()


def _license(name: str | None) -> dict[str, str]:
    if not name or _HUB_LICENSES.fullmatch(name.lower()):
        return {"license": (name or "unknown").lower()}
    slug = re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-") or "other"
    return {"license": "other", "license_name": slug, "license_link": "LICENSES_AND_PROVENANCE.md"}


def _config(manifest: Manifest, subset: SubsetFiles) -> dict[str, Any]:
    files = {file for split in subset.splits for file in split.files}
    return {
        "config_name": subset.name,
        # `datasets` caches a local folder by its card, and would go on serving the rows of an earlier build.
        "description": f"content {digest([file for file in manifest.files if file.path in files])}",
        "data_files": [
            {"split": split.name, "path": [glob.escape(f"{manifest.version}/{file}") for file in split.files]}
            for split in subset.splits
        ],
    }


def _info(manifest: Manifest, subset: SubsetFiles) -> dict[str, Any]:
    sizes = {file.path: file.bytes for file in manifest.files}
    return {
        "config_name": subset.name,
        "features": card_features(),
        "splits": [
            {"name": split.name, "num_bytes": split.arrow_bytes, "num_examples": split.rows}
            for split in subset.splits
        ],
        "download_size": sum(sizes[file] for split in subset.splits for file in split.files),
        "dataset_size": sum(split.arrow_bytes for split in subset.splits),
    }


class _OneLineDumper(yaml.SafeDumper):
    """Readers find the header's end by its `---` line before they parse it, so no value may span lines."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        # Readers of YAML 1.2 take 1e3 for a number, which PyYAML leaves unquoted.
        is_risky = tag.endswith(":str") and (not value.isprintable() or re.fullmatch(r"[-+.0-9eEo]+", value))
        return super().represent_scalar(tag, value, '"' if is_risky else style)
