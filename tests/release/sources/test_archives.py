import bz2
import gzip
import json
import lzma
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from release.model.errors import InputError
from release.sources.containers import unpacking
from release.sources.reader import read_source
from tests.release.sources.packing import as_csv, as_parquet, as_tar, zstd
from tests.release.sources.samples import EXTENSION, FUNCTIONAL, MODULE, lines, pair, write

ROWS = [pair(name="a"), pair(name="b")]
CONTENTS = {
    "array": json.dumps(ROWS).encode(),
    "lines": lines(*ROWS).encode("utf-16"),
    "csv": as_csv(ROWS).encode(),
    "parquet": as_parquet(ROWS),
    "tar": as_tar(
        {"d/a.gz": gzip.compress(lines(ROWS[0]).encode()), "d/b": as_parquet(ROWS[1:]), "LICENSE": "MIT"}
    ),
}
CODECS = [gzip.compress, zstd, bz2.compress, lzma.compress]


def names(path):
    return [entry.name for entry in read_source(path)]


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("codec", [bytes, *CODECS])
def test_any_container_reads_in_any_codec_under_any_name(tmp_path, content, codec):
    half = len(CONTENTS[content]) // 2  # parallel compressors write several frames
    packed = codec(CONTENTS[content][:half]) + codec(CONTENTS[content][half:])
    assert names(write(tmp_path, packed, "rows.txt")) == ["a", "b"]


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(st.sampled_from(list(CONTENTS)), st.sampled_from(CODECS), st.data())
def test_compressed_data_never_reads_when_cut(tmp_path_factory, content, codec, data):
    packed = codec(CONTENTS[content])
    kept = len(packed) - data.draw(st.integers(1, len(packed) - 10))
    with pytest.raises(InputError, match="truncated"):
        names(write(tmp_path_factory.mktemp("cut"), packed[:kept]))


@pytest.mark.parametrize("kept", [300, 512, 600, 1024, 1100, 1536, 2048])
def test_a_tar_never_reads_when_cut_even_between_members(tmp_path, kept):
    with pytest.raises(InputError, match="truncated"):
        names(write(tmp_path, as_tar({"a": lines(ROWS[0]), "b": lines(ROWS[1])})[:kept]))


def test_a_tree_reads_from_its_archive_as_from_its_folder(tmp_path):
    files = {
        "repo/pytorch_code_module/py_1_Relu.py": MODULE,
        "repo/pytorch_code_functional/py_1_Relu_func.py": FUNCTIONAL,
        "repo/hip_opt/1_Relu/a.hip": EXTENSION,
    }
    for name, content in files.items():
        write(tmp_path, content, name)
    linked = {
        "kernel": EXTENSION,
        "repo/hip_opt/1_Relu/a.hip": {"type": tarfile.LNKTYPE, "linkname": "kernel"},
    }
    [plain], [packed] = read_source(tmp_path / "repo"), read_source(write(tmp_path, as_tar(files), "r.tar"))
    assert (packed.kernel_code, packed.name, packed.source.split("/")[0]) == (EXTENSION, plain.name, "r.tar")
    folder = unpacking.unpacked(write(tmp_path, as_tar(linked)))
    assert (folder / "repo/hip_opt/1_Relu/a.hip").read_text() == EXTENSION


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../escaped": "x"}, "lies outside"),
        ({"a/../../escaped": "x"}, "lies outside"),
        ({"TMP/escaped": "x"}, "lies outside"),
        ({"a": {"type": tarfile.SYMTYPE, "linkname": ".."}, "a/escaped": "x"}, "is a link to '..'"),
        ({"a": {"type": tarfile.LNKTYPE, "linkname": "../secret"}}, "outside the archive"),
        ({"a": {"type": tarfile.FIFOTYPE}}, "device or a pipe"),
        ({"a": "x", "./a": "y"}, "takes the place of an earlier one"),
        ({"a/" * 101: "x"}, "nested deeper"),
        ({"inner": CONTENTS["tar"]}, r"rows\.json/inner: is an archive inside"),
        ({"d/a": lines(*ROWS)[:-9]}, r"rows\.json/d/a, row 2: .*truncated"),
        ({"README.md": "x"}, "is an archive that holds no data file"),
    ],
)
def test_a_bad_member_is_named_and_nothing_escapes(tmp_path, monkeypatch, members, cause):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    members = {name.replace("TMP", str(tmp_path)): content for name, content in members.items()}
    with pytest.raises(InputError, match=cause):
        names(write(tmp_path, as_tar(members)))
    assert not list(tmp_path.rglob("escaped"))


def test_expansion_and_members_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION", 1000)
    for content in (b"\n" * 10**7, as_tar({"a": bytes(10**7)})):
        with pytest.raises(InputError, match="expands beyond the limit"):
            names(write(tmp_path, zstd(content)))
    monkeypatch.setattr(unpacking, "MEMBER_LIMIT", 2)
    with pytest.raises(InputError, match="limit of 2 members"):
        names(write(tmp_path, CONTENTS["tar"], "many"))


def test_folders_and_globs_read_their_data_files_in_order(tmp_path):
    shards = [
        "data/part-2.parquet",
        "data/part-10.parquet",
        "data/test-00000-of-00001.parquet",
        "license.jsonl",
    ]
    for name in [*reversed(shards), ".cache/x.parquet"]:
        write(tmp_path / "set", as_parquet([pair()]), name)
    write(tmp_path / "set", as_parquet([]), "data/part-3.parquet")
    for name in ("README.md", "LICENSE", "data/LICENSE-MIT.txt", "dataset_info.json", "load.py"):
        write(tmp_path / "set", "a,b\n1,2\n", name)
    for source, prefix, count in [("set", "set/", 4), ("set/*", "", 4), ("set/**/*.parquet", "", 3)]:
        entries = list(read_source(tmp_path / source))
        assert [entry.source for entry in entries] == [prefix + name for name in shards[:count]]
        assert [entry.split for entry in entries[:3]] == ["train", "train", "test"]
    assert len(names(write(tmp_path, lines(pair()), "a[1].json"))) == 1
    with pytest.raises(InputError, match="matches no data file"):
        names(tmp_path / "set/*.csv")


def test_a_folder_neither_passes_over_a_file_nor_follows_a_link_out(tmp_path):
    write(tmp_path, lines(pair()), "set/a.jsonl")
    stray = write(tmp_path, b"\0\1\2\3", "set/b.bin")
    with pytest.raises(InputError, match=r"b\.bin: starts with"):
        names(tmp_path / "set")
    stray.unlink()
    stray.symlink_to(write(tmp_path, lines(pair()), "private.jsonl"))
    with pytest.raises(InputError, match="outside the source"):
        names(tmp_path / "set")
