import csv
import datetime
import decimal
import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from release.model.errors import InputError
from release.sources.containers import csv as csv_container
from release.sources.containers import parquet, read_rows
from release.sources.reader import read_source
from tests.release.sources.packing import as_csv, as_parquet
from tests.release.sources.samples import MODULE, TRITON, codes, pair, record, write

ROWS = [pair(name="a", score_default="1.25", level="1"), pair(name="b", score_default="0.5", level="L2")]
CLEAN = as_csv(ROWS)
HEADER, BODY = CLEAN.split("\n", 1)
TABLES = {
    "clean": CLEAN,
    "tabs": as_csv(ROWS, delimiter="\t"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "decimal commas": "sep=;\n" + as_csv(ROWS, delimiter=";").replace("1.25", "1,250").replace("0.5", "0,5"),
    "title": "Kernels, second run\nExported today\n\n" + CLEAN,
    "padded title": "Kernels,,,,\nExported,today,,,\n,,,,\n" + CLEAN,
    "header case": f"{HEADER.upper().replace('_', ' ')}\n{BODY}",
    "blank rows": f"\n\n{HEADER}\n\n{BODY},,,,\n  \n",
    "joined files": as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
    "trailing commas": as_csv([row | {"": ""} for row in ROWS]),
    "no last line end": CLEAN.rstrip(),
}
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=80)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_ordinary_tables_read_like_a_clean_one(tmp_path, table, encoding, end):
    entries = read_source(write(tmp_path, TABLES[table].replace("\n", end).encode(encoding)))
    assert [
        (e.name, e.source_row, e.level, e.claimed_speedup, e.reference_code, e.extra) for e in entries
    ] == [
        ("a", 1, "L1", 1.25, MODULE, None),
        ("b", 2, "L2", 0.5, MODULE, None),
    ]


def test_a_comma_that_nothing_explains_is_not_guessed(tmp_path):
    text = as_csv(ROWS, delimiter=";").replace("1.25", "1,250")
    with pytest.raises(InputError, match=r"row 1, field score_default: .*decimals or thousands"):
        list(read_source(write(tmp_path, text), strict=True))


@pytest.mark.parametrize("spelled", ["1,234.5", "1.234,5", "1\xa0234,5", "\uff11234.5"])
def test_a_number_that_has_one_reading_is_read(tmp_path, spelled):
    [entry] = read_source(write(tmp_path, as_csv([pair(name="a\0", score_default=spelled)])))
    assert entry.claimed_speedup == 1234.5


def test_huge_cells_one_column_and_json_in_cells(tmp_path):
    huge = TRITON + "# a, b; c\n" * 100_000
    assert next(read_source(write(tmp_path, as_csv([pair(custom_code=huge)])))).kernel_code == huge
    assert list(read_rows(write(tmp_path, as_csv([{"code": MODULE}])))) == [{"code": MODULE}]
    flat = {key: value if isinstance(value, str) else json.dumps(value) for key, value in record().items()}
    [entry] = read_source(write(tmp_path, as_csv([flat])))
    assert (entry.reference_code, entry.language, codes(entry)) == (MODULE, "hip", [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [("x,y", "2 cells, but the header has 5"), ("1,2,3,4,5,6", "6 cells"), ('"a"b,2,3,4,5', "text after a")],
)
def test_a_broken_record_is_set_aside_with_its_text_and_line(tmp_path, line, cause):
    path = write(tmp_path, f"{HEADER}\n{line}\n{BODY}")
    bad, *good = read_source(path)
    assert f"row 1: starts on line 2 and has {cause}" in bad.findings[0].message
    assert (json.loads(bad.extra), [entry.name for entry in good]) == ({"text": line}, ["a", "b"])
    with pytest.raises(InputError, match=cause):
        list(read_source(path, strict=True))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN[:-30], "row 2: the file ends inside a quoted cell"),
        (f"// exported, today\n{json.dumps(ROWS, indent=1)}", "starts with '// exported"),
        (CLEAN[:-4], "row 2: .*truncated"),
        (CLEAN.replace("level", "name"), "two columns called 'name'"),
        (as_parquet(ROWS)[:-9], "truncated"),
        (as_parquet(ROWS)[:20] + as_parquet(ROWS)[-400:], "Parquet that cannot be read"),
        (as_parquet(pa.table([[1], [2]], names=["a", "a"])), "two columns called 'a'"),
    ],
    ids=range(7),
)
def test_a_table_that_cannot_be_trusted_stops_the_read(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read_source(write(tmp_path, content)))


@pytest.mark.parametrize(("module", "dump"), [(csv_container, as_csv), (parquet, as_parquet)])
def test_a_row_over_the_limit_is_refused(tmp_path, monkeypatch, module, dump):
    monkeypatch.setattr(module, "ROW_LIMIT", 2000)
    with pytest.raises(InputError, match="row 2: is longer than the limit"):
        list(read_rows(write(tmp_path, dump([pair(), pair(ref_code="line\n" * 500)]))))


def test_parquet_values_that_json_lacks_become_text(tmp_path):
    columns = {
        "ref_code": [MODULE.encode()],
        "custom_code": pa.array([TRITON]).dictionary_encode(),
        "day": [datetime.date(2025, 1, 2)],
        "price": [[decimal.Decimal("1.50")]],
        "tags": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
    }
    [entry] = read_source(write(tmp_path, as_parquet(pa.table(columns))))
    assert (entry.reference_code, entry.kernel_code) == (MODULE, TRITON)
    assert json.loads(entry.extra) == {"day": "2025-01-02", "price": ["1.50"], "tags": {"k": 1}}


CELLS = st.text(st.sampled_from('ab1 ,;\t|"\n\\é{}[]#'), max_size=12)
RECORDS = st.lists(
    st.fixed_dictionaries({"id": st.integers().map(str), "code": CELLS, "note": CELLS}),
    min_size=1,
    max_size=6,
)


@SEEDED
@given(RECORDS, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_any_cells_come_back_from_csv(tmp_path_factory, rows, delimiter, quoting):
    path = write(tmp_path_factory.mktemp("csv"), as_csv(rows, delimiter=delimiter, quoting=quoting))
    assert list(read_rows(path)) == rows


@SEEDED
@given(RECORDS, st.integers(1, 4), st.data())
def test_any_cells_come_back_from_parquet_and_never_when_cut(tmp_path_factory, rows, group, data):
    folder, content = tmp_path_factory.mktemp("parquet"), as_parquet(rows, row_group_size=group)
    assert list(read_rows(write(folder, content))) == rows
    with pytest.raises(InputError, match="truncated"):
        list(read_rows(write(folder, content[: data.draw(st.integers(5, len(content) - 1))])))


@SEEDED
@given(st.sampled_from([CLEAN.encode(), as_parquet(ROWS)]), st.data())
def test_damage_gives_entries_or_a_message_and_never_a_crash(tmp_path_factory, content, data):
    at = data.draw(st.integers(0, len(content)))
    path = write(
        tmp_path_factory.mktemp("damage"), content[:at] + data.draw(st.binary(max_size=3)) + content[at + 2 :]
    )
    try:
        assert list(read_source(path))
    except InputError as error:
        assert error.file == path


def test_a_task_number_that_pandas_wrote_with_a_point_is_whole(tmp_path):
    table = "ref_code,custom_code,level_id,task_id\nr(),k(),2.0,21.0\nr(),k(),2,1.0b\n"
    assert [entry.source_id for entry in read_source(write(tmp_path, table))] == ["L2_21", "L2_1.0b"]
