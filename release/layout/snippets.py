"""The code that the card and the audit page show. A recipe's names need no quoting beyond JSON's."""

import json

from release.audit.database import all_columns
from release.entry import REJECTED_SPLIT
from release.layout.card import PREVIEW_SPLIT
from release.layout.edition import Edition

# Not *.parquet: a subset of multi-GPU problems has a data/problems.parquet too.
_SHARDS = "**/data/*-of-*.parquet"


def load_dataset(edition: Edition) -> str:
    splits = [(subset.name, split.name) for subset in edition.manifest.subsets for split in subset.splits]
    subset, split = min(splits, key=lambda pair: pair[1] == REJECTED_SPLIT)
    chosen = f"{json.dumps(subset)}, split={json.dumps(PREVIEW_SPLIT if edition.preview else split)}"
    if edition.repository:
        imports, revision = "", json.dumps("main" if edition.preview else edition.manifest.version)
        arguments = f"{json.dumps(edition.repository)}, {chosen}, revision={revision}"
    else:
        imports, arguments = "import os\n", f"os.getcwd(), {chosen}"  # `datasets` refuses "."
    return f"""{imports}from datasets import load_dataset

rows = load_dataset({arguments})
verified = rows.filter(lambda row: row["status"] == "verified")
"""


def duckdb(edition: Edition) -> str:
    folder, imports, registering = edition.manifest.version, "", ""
    if edition.repository:
        folder = f"hf://datasets/{edition.repository}@{folder}/{folder}"
        imports = "from huggingface_hub import HfFileSystem\n"
        registering = "connection.register_filesystem(HfFileSystem())\n"
    return f'''import duckdb
{imports}
connection = duckdb.connect()
{registering}entries = connection.read_parquet({json.dumps(f"{folder}/{_SHARDS}")})
fastest = connection.sql("""
    SELECT subset, name, device, baseline, speedup FROM entries
    WHERE status = 'verified' ORDER BY speedup DESC LIMIT 10
""").fetchall()
'''


def entries_view(edition: Edition) -> str:
    files = f"{edition.manifest.version}/{_SHARDS}".replace("'", "''")
    return f"CREATE VIEW entries AS SELECT {all_columns(edition.columns)} FROM read_parquet('{files}');"


def address(edition: Edition) -> str:
    """What `release audit` and `release show` take."""
    return f"hf://datasets/{edition.repository}@{edition.manifest.version}" if edition.repository else "."
