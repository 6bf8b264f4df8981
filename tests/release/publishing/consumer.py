"""A user of the published dataset, as a process: `datasets` reads its settings once, on import.

Reads a JSON list of Python snippets, and prints for each the JSON of its variable `result`.
"""

import contextlib
import json
import os
import sys
from urllib.parse import urlsplit

import datasets
import duckdb

assert urlsplit(os.environ["HF_ENDPOINT"]).hostname == "127.0.0.1"
datasets.config.USE_PARQUET_EXPORT = False  # it would ask another host
plain_connect = duckdb.connect


def connect():
    """Without DuckDB's own hf://, which is fixed to the real Hub. HfFileSystem follows HF_ENDPOINT."""
    connection = plain_connect()
    connection.execute("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false")
    loaded = connection.sql("FROM duckdb_extensions() WHERE loaded AND extension_name = 'httpfs'").fetchall()
    assert not loaded
    return connection


duckdb.connect = connect

results = []
for snippet in json.load(sys.stdin):
    with contextlib.redirect_stdout(sys.stderr):
        exec(snippet, variables := {})
    results.append(variables["result"])
print(json.dumps(results))
