"""One subset's rows as Parquet shards, a series for each split, in bounded memory."""

from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from release.model.entry import REJECTED_SPLIT
from release.store.columns import ARROW_SCHEMA, BATCH_ROWS, ROW_GROUP_BYTES
from release.store.manifest import SplitFiles

SHARD_BYTES = 512 << 20  # both before compression

# Dictionaries and min/max statistics cost time and gain nothing on code.
_LABELS = ["kind", "subset", "split", "level", "status", "language", "device", "license", "source"]


class SubsetWriter:
    def __init__(self, version_folder: Path, path: str) -> None:
        self._root, self._data = version_folder, version_folder / path / "data"
        self._data.mkdir(parents=True)
        self._splits: dict[str, _SplitWriter] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for split in self._splits.values():
            split.close_shard()

    def add(self, row: dict[str, Any]) -> None:
        if row["split"] not in self._splits:
            self._splits[row["split"]] = _SplitWriter(self._data, row["split"])
        split = self._splits[row["split"]]
        split.rows.append(row)
        if len(split.rows) >= BATCH_ROWS:
            split.convert_rows()
            if sum(each.waiting_bytes for each in self._splits.values()) >= ROW_GROUP_BYTES:
                max(self._splits.values(), key=lambda each: each.waiting_bytes).write_row_group()

    def finish(self) -> tuple[SplitFiles, ...]:
        names = sorted(self._splits, key=lambda name: (name == REJECTED_SPLIT, name != "train", name))
        return tuple(self._splits[name].finish(self._root) for name in names)


class _SplitWriter:
    def __init__(self, folder: Path, name: str) -> None:
        self.rows: list[dict[str, Any]] = []
        self.waiting_bytes = 0
        self._folder, self._name = folder, name
        self._batches: list[pa.RecordBatch] = []
        self._shards: list[Path] = []
        self._writer: pq.ParquetWriter | None = None
        self._shard_bytes = self._total_bytes = self._total_rows = 0

    def convert_rows(self) -> None:
        if self.rows:
            batch = pa.RecordBatch.from_struct_array(pa.array(self.rows, pa.struct(ARROW_SCHEMA)))
            self._batches.append(batch)
            self.waiting_bytes += batch.nbytes
            self.rows = []

    def write_row_group(self) -> None:
        if not self._batches:
            return
        table = pa.Table.from_batches(self._batches, ARROW_SCHEMA).combine_chunks()
        (self._writer or self._open_shard()).write_table(table)
        self._total_rows += table.num_rows
        self._total_bytes += self.waiting_bytes
        self._shard_bytes += self.waiting_bytes
        self._batches, self.waiting_bytes = [], 0
        if self._shard_bytes >= SHARD_BYTES:
            self.close_shard()

    def close_shard(self) -> None:
        writer, self._writer, self._shard_bytes = self._writer, None, 0
        if writer:
            writer.close()

    def finish(self, root: Path) -> SplitFiles:
        self.convert_rows()
        self.write_row_group()
        self.close_shard()
        count = len(self._shards)
        named = [shard.rename(f"{shard}-of-{count:05d}.parquet") for shard in self._shards]
        files = tuple(path.relative_to(root).as_posix() for path in named)
        return SplitFiles(self._name, self._total_rows, self._total_bytes, files)

    def _open_shard(self) -> pq.ParquetWriter:
        self._shards.append(self._folder / f"{self._name}-{len(self._shards):05d}")
        self._writer = pq.ParquetWriter(
            self._shards[-1],
            ARROW_SCHEMA,
            compression="zstd",
            use_dictionary=_LABELS,
            write_statistics=[*_LABELS, "id", "speedup"],
            write_page_index=True,
            write_batch_size=BATCH_ROWS,  # pages end between batches, and 1,024 kernels make a huge one
            use_content_defined_chunking=True,  # lets versions share storage on the Hub
        )
        return self._writer
