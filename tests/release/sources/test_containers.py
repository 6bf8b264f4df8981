import json
import os
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from release.model.errors import InputError
from release.sources.containers import json as json_container
from release.sources.containers import read_rows
from release.sources.reader import read_source
from tests.release.sources.samples import MODULE, codes, lines, pair, read, write

ROWS = [pair(name="first", note=1.5e-12), pair(name="second", note="1")]
LAYOUTS = {
    "lines": "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
    "blank lines": "\n\n" + lines(ROWS[0], "  ", "", ROWS[1]),
    "joined files": lines(ROWS[0], "\ufeff" + json.dumps(ROWS[1])),
    "array": json.dumps(ROWS, ensure_ascii=False),
    "indented array": "\n" + json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_layout_encoding_and_line_ends_change_nothing(tmp_path, layout, encoding):
    path = write(tmp_path, LAYOUTS[layout].replace("\n", "\r\n").encode(encoding), "rows.csv")
    assert [(e.name, e.source_row, e.reference_code, e.extra) for e in read_source(path)] == [
        ("first", 1, MODULE, '{"note": 1.5e-12}'),
        ("second", 2, MODULE, '{"note": "1"}'),
    ]


@pytest.mark.parametrize(
    ("content", "row", "cause"),
    [
        ("", None, "is empty"),
        ("\ufeff \r\n", None, "is empty"),
        ("[]", None, "has no rows"),
        ("a b\n1 2\n", None, "starts with 'a b', but is none of"),
        (b'PAR1\x15\x00\x15\n{"a"', None, "Parquet without its footer"),
        ("version https://git-lfs.github.com/spec/v1\n", None, "Git LFS pointer"),
        (lines(pair()).encode("utf-16")[:-1], None, "truncated"),
        (lines(pair(), pair())[:-20], 2, "truncated"),
        (json.dumps([pair(), pair()])[:-20], 2, "truncated"),
        (json.dumps([pair(), pair()])[:-1], 2, "truncated"),
        (f"[{json.dumps(pair())},\n {{oops}}]", 2, "line 2, column 3"),
        (f"[{json.dumps(pair())}\n{json.dumps(pair())}]", 2, "expecting ',' or ']'"),
        (json.dumps([pair()]) * 2, 2, "the end of the file"),
        ("[" * 100_000, 1, "nested deeper"),
        ("[1, 2]", 1, "is not a JSON object"),
        (lines({"a": 1}), 1, "no row is in a known format"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_trusted_stops_the_read(tmp_path, content, row, cause):
    path = write(tmp_path, content)
    with pytest.raises(InputError, match=cause) as caught:
        list(read_source(path))
    assert (caught.value.file, caught.value.row) == (path, row)


def test_what_is_no_source_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "empty").mkdir()
    for name, cause in [("absent", "No such file"), ("pipe", "is a pipe"), ("empty", "is a folder")]:
        with pytest.raises(InputError, match=cause):
            list(read_source(tmp_path / name))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"ref_code": "cut', "not valid JSON at line"),
        ("not JSON", "not valid JSON at line"),
        ("[1]", "is not a JSON object"),
        ("{} {}", "more text follows"),
        ('{"a": 1, "a": 2}', "field a: appears twice"),
        ('{"a": ' + "[" * 101 + "]" * 101 + "}", "nested deeper"),
        ('{"a": ' + "9" * 5000 + "}", "too many digits"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_broken_line_is_set_aside_with_its_text(tmp_path, line, cause, place):
    rows = [pair()]
    rows.insert(place, line)
    entries = read(tmp_path, *rows)
    bad = entries.pop(place)
    assert (bad.status, bad.split, codes(bad)) == ("rejected", "rejected", ["malformed_row"])
    assert bad.findings[0].message.startswith(f"rows.json, row {place + 1}")
    assert cause in bad.findings[0].message
    assert json.loads(bad.extra) == {"text": line}
    assert [codes(entry) for entry in entries] == [[]]


def test_bytes_that_are_not_utf8_spoil_only_their_row(tmp_path):
    legacy = json.dumps(pair(), ensure_ascii=False).encode("cp1252")
    good, bad = read_source(write(tmp_path, lines(pair()).encode() + legacy))
    assert codes(good) == []
    assert "field ref_code: its line 4 has the byte 0xE9" in bad.findings[0].message


@pytest.mark.parametrize("layout", ["lines", "array"])
def test_a_row_over_the_limit_is_refused(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(json_container, "CHUNK", 16)
    monkeypatch.setattr(json_container, "ROW_LIMIT", 50)
    with pytest.raises(InputError, match="row 1: is longer than the limit"):
        list(read_rows(write(tmp_path, LAYOUTS[layout])))


@pytest.mark.parametrize("dump", [json.dumps, lambda rows: lines(*rows)], ids=["array", "lines"])
def test_memory_does_not_grow_with_the_file(tmp_path, dump):
    path = write(tmp_path, dump([pair(note="x" * 100_000)] * 300))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_source(path)) == 300
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)
OBJECTS = st.dictionaries(st.text(max_size=4), SCALARS | st.lists(SCALARS, max_size=3), max_size=4)


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(OBJECTS, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]), st.data())
def test_an_array_reads_alike_in_any_chunks_and_never_when_cut(tmp_path_factory, rows, chunk, indent, data):
    folder, text = tmp_path_factory.mktemp("array"), json.dumps(rows, indent=indent)
    with mock.patch.object(json_container, "CHUNK", chunk):
        assert list(read_rows(write(folder, text))) == rows
        with pytest.raises(InputError, match="truncated"):
            list(read_rows(write(folder, text[: data.draw(st.integers(1, len(text) - 1))])))


def test_a_syntax_error_is_placed_alike_in_any_chunks(tmp_path, monkeypatch):
    path = write(tmp_path, '[{"a": 1},\n{"a": 2},\n{"a": 3}, {"a" 4}]')
    for chunk in range(1, 40):
        monkeypatch.setattr(json_container, "CHUNK", chunk)
        with pytest.raises(InputError, match="row 4: is not valid JSON at line 3, column 16"):
            list(read_rows(path))
