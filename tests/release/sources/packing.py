"""Rows as the bytes of each container."""

import csv
import io
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq


def as_csv(rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_parquet(rows, **options):
    pq.write_table(
        rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), output := io.BytesIO(), **options
    )
    return output.getvalue()


def as_tar(members):
    """A member is its content, or the attributes of what has none."""
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            member, data = tarfile.TarInfo(name), content.encode() if isinstance(content, str) else content
            for key, value in (content if isinstance(content, dict) else {"size": len(data)}).items():
                setattr(member, key, value)
            archive.addfile(member, None if isinstance(content, dict) else io.BytesIO(data))
    return output.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)
