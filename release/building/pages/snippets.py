"""The code that the card and the audit page show. A recipe's names need no quoting beyond JSON's."""

import json

from release.building.pages.card import PREVIEW_SPLIT, PageContext
from release.model.entry import REJECTED_SPLIT
from release.store.database import all_columns

# Not *.parquet: a subset of multi-GPU problems has a data/problems.parquet too.
_SHARDS = "**/data/*-of-*.parquet"


def load_dataset(context: PageContext) -> str:
    splits = [(subset.name, split.name) for subset in context.manifest.subsets for split in subset.splits]
    subset, split = min(splits, key=lambda pair: pair[1] == REJECTED_SPLIT)
    chosen = f"{json.dumps(subset)}, split={json.dumps(PREVIEW_SPLIT if context.preview else split)}"
    if context.repository:
        imports, revision = "", json.dumps("main" if context.preview else context.manifest.version)
        arguments = f"{json.dumps(context.repository)}, {chosen}, revision={revision}"
    else:
        imports, arguments = "import os\n", f"os.getcwd(), {chosen}"  # `datasets` refuses "."
    return f"""{imports}from datasets import load_dataset

rows = load_dataset({arguments})
verified = rows.filter(lambda row: row["status"] == "verified")
"""


def duckdb(context: PageContext) -> str:
    folder, imports, registering = context.manifest.version, "", ""
    if context.repository:
        folder = f"hf://datasets/{context.repository}@{folder}/{folder}"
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


def entries_view(context: PageContext) -> str:
    files = f"{context.manifest.version}/{_SHARDS}".replace("'", "''")
    return f"CREATE VIEW entries AS SELECT {all_columns(context.columns)} FROM read_parquet('{files}');"


def address(context: PageContext) -> str:
    """What `release audit` and `release show` take."""
    return f"hf://datasets/{context.repository}@{context.manifest.version}" if context.repository else "."
