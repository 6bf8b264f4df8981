"""croissant.json: a version in MLCommons' Croissant 1.0, with the recipe's responsible-AI statements."""

import json
import re
from typing import Any

import pyarrow as pa

from release.building.pages.card import PageContext
from release.model.glossary import COLUMNS
from release.store.columns import ARROW_SCHEMA
from release.store.manifest import NOTICE, FileHash

_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileObject", "fileProperty", "fileSet"),
    *("format", "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet"),
    *("references", "regex", "repeated", "replace", "samplingRate", "separator", "source", "subField"),
    "transform",
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_STATEMENTS = {
    "limitations": "rai:dataLimitations",
    "biases": "rai:dataBiases",
    "personal_information": "rai:personalSensitiveInformation",
    "use_cases": "rai:dataUseCases",
    "social_impact": "rai:dataSocialImpact",
    "synthetic": "rai:hasSyntheticData",
    "derived_from": "prov:wasDerivedFrom",
    "generated_by": "prov:wasGeneratedBy",
}
_TYPES = {"string": "sc:Text", "bool": "sc:Boolean", "int64": "sc:Integer", "double": "sc:Float"}


def croissant(context: PageContext) -> bytes:
    manifest, recipe = context.manifest, context.manifest.recipe
    statements = recipe.get("responsible_ai", {})
    hashes = {file.path: file for file in manifest.files}
    subsets = () if context.preview else manifest.subsets
    dataset = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "comment": NOTICE,
        "name": re.sub(r"[^A-Za-z0-9._]+", "-", recipe["title"]).strip("-")[:255] or "dataset",
        "alternateName": recipe["title"],
        "description": recipe.get("description") or recipe["title"],
        "version": re.sub(r"^[vV](?=[0-9])", "", manifest.version),
        "url": context.url,
        "license": context.license_link or recipe.get("license"),
        "citeAs": recipe.get("citation"),
        **{term: statements.get(key) for key, term in _STATEMENTS.items()},
        "distribution": [_file(context, hashes[shard]) for subset in subsets for shard in subset.shards],
        # One for each shard: mlcroissant checks the hashes of single files, and not those of a set of files.
        "recordSet": [
            _records(
                context, f"{subset.name}/{split.name}{f'-{number}' if len(split.files) > 1 else ''}", shard
            )
            for subset in subsets
            for split in subset.splits
            for number, shard in enumerate(split.files)
        ],
    }
    stated = {term: value for term, value in dataset.items() if value not in (None, [])}
    return json.dumps(stated, indent=1).encode() + b"\n"


def _file(context: PageContext, shard: FileHash) -> dict[str, Any]:
    path = f"{context.manifest.version}/{shard.path}"
    return {
        "@type": "cr:FileObject",
        "@id": path,
        # A folder is read where it lies, even if its recipe names a repository: it may not be there yet.
        "contentUrl": context.link(path, "resolve") if context.uploaded_to else path,
        "contentSize": f"{shard.bytes} B",
        "encodingFormat": "application/x-parquet",
        "sha256": shard.sha256,
    }


def _records(context: PageContext, name: str, shard: str) -> dict[str, Any]:
    file = {"@id": f"{context.manifest.version}/{shard}"}
    fields = [
        _field(f"{name}/{column.name}", column.type, {"fileObject": file, "extract": {"column": column.name}})
        | {"description": COLUMNS[column.name]}
        for column in ARROW_SCHEMA
        if column.name in context.columns
    ]
    return {"@type": "cr:RecordSet", "@id": name, "key": {"@id": f"{name}/id"}, "field": fields}


def _field(name: str, kind: pa.DataType, source: dict[str, Any]) -> dict[str, Any]:
    if pa.types.is_list(kind):
        return _field(name, kind.value_type, source) | {"repeated": True}
    if not pa.types.is_struct(kind):
        return {"@type": "cr:Field", "@id": name, "dataType": _TYPES[str(kind)], "source": source}
    parts = [
        _field(f"{name}/{part.name}", part.type, source | {"transform": {"jsonPath": part.name}})
        for part in kind
        if not pa.types.is_nested(part.type)  # mlcroissant cannot read a list inside a part
    ]
    return {"@type": "cr:Field", "@id": name, "subField": parts}
