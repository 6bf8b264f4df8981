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
from huggingface_hub import HfFileSystem

assert urlsplit(os.environ["HF_ENDPOINT"]).hostname == "127.0.0.1"
datasets.config.USE_PARQUET_EXPORT = False  # it would ask another host
plain_connect = duckdb.connect


def on_loopback(connection):
    """DuckDB's own hf:// is fixed to the real Hub, and this one follows HF_ENDPOINT."""
    connection.execute("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false")
    connection.register_filesystem(HfFileSystem())
    return connection


duckdb.set_default_connection(on_loopback(plain_connect()))
duckdb.connect = lambda *arguments, **options: on_loopback(plain_connect(*arguments, **options))

results = []
for snippet in json.load(sys.stdin):
    with contextlib.redirect_stdout(sys.stderr):
        exec(snippet, variables := {})
    results.append(variables["result"])
print(json.dumps(results))
