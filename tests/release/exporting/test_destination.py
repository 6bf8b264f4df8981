import shutil

import pyarrow.parquet as pq
import pytest

from release.exporting.export import export
from release.model.errors import InputError
from release.sources.reader import read_source
from release.store import atomic
from release.store.versions import open_release
from tests.release.making import build, pair, tree, write_recipe

TARGETS = [("verl", "a.parquet"), ("chat", "a.jsonl"), ("amd", "a.json"), ("kernelbench", "a")]


@pytest.mark.slow
@pytest.mark.parametrize(("format", "name"), TARGETS)
def test_an_export_replaces_an_earlier_one_whole_and_gives_the_same_bytes(variants, tmp_path, format, name):
    export(variants, format, tmp_path / "fresh" / name, levels=["L2"])
    export(variants, format, tmp_path / "again" / name)
    export(variants, format, tmp_path / "again" / name, levels=["L2"])
    assert tree(tmp_path / "again") == tree(tmp_path / "fresh")


@pytest.mark.parametrize(("format", "name"), TARGETS)
def test_a_failure_midway_leaves_the_earlier_export(variants, tmp_path, format, name):
    export(variants, format, tmp_path / "to" / name)
    before, damaged = tree(tmp_path / "to"), shutil.copytree(variants, tmp_path / "out")
    shard = open_release(damaged).parquet_files()[-1]
    content = shard.read_bytes()
    shard.write_bytes(content[:4] + bytes(40) + content[44:])
    with pytest.raises(InputError, match=f"{shard.name}: cannot be read"):
        export(damaged, format, tmp_path / "to" / name)
    assert tree(tmp_path / "to") == before


@pytest.mark.parametrize(("format", "name"), TARGETS)
def test_other_files_and_links_are_never_replaced(variants, tmp_path, format, name):
    (tmp_path / name).write_text('{"mine": 1}\n')
    export(variants, format, tmp_path / f"real-{name}")
    (tmp_path / f"link-{name}").symlink_to(f"real-{name}")
    before = tree(tmp_path)
    for target in (name, f"link-{name}"):
        with pytest.raises(InputError, match="did not write"):
            export(variants, format, tmp_path / target, levels=["L2"])
    assert tree(tmp_path) == before


def test_a_shard_of_the_release_is_not_an_export(variants):
    with pytest.raises(InputError, match="did not write"):
        export(variants, "verl", open_release(variants).parquet_files()[0])


@pytest.mark.parametrize("file", ["runs/release/eval_results.json", "KernelBench/level2/1_emulated.py"])
def test_a_folder_with_added_or_edited_files_is_kept(variants, tmp_path, file):
    export(variants, "kernelbench", tmp_path / "a")
    (tmp_path / "a" / file).write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        export(variants, "kernelbench", tmp_path / "a")
    assert (tmp_path / "a" / file).read_text() == "mine"
    export(variants, "kernelbench", tmp_path / "a", overwrite=True)
    assert b"mine" not in tree(tmp_path).values()


def without_last_line(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


def with_one_letter_changed(path):
    path.write_bytes(path.read_bytes().replace(b"relu", b"gelu", 1))


def without_first_row(path):
    table = pq.read_table(path).replace_schema_metadata(pq.read_metadata(path).metadata)
    pq.write_table(table.slice(1), path)


@pytest.mark.parametrize(
    ("format", "name", "edited", "edit"),
    [
        ("chat", "a.jsonl", "a.jsonl", without_last_line),
        ("chat", "a.jsonl", "a.jsonl", lambda path: path.write_bytes(b"")),
        ("amd", "a.json", "a.json", with_one_letter_changed),
        ("verl", "a.parquet", "a.parquet", without_first_row),
        ("kernelbench", "a", "a/index.jsonl", without_last_line),
    ],
)
def test_an_edited_export_is_replaced_only_when_told(variants, tmp_path, format, name, edited, edit):
    for _ in range(2):
        export(variants, format, tmp_path / name)
    written = tree(tmp_path)
    edit(tmp_path / edited)
    changed = tree(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        export(variants, format, tmp_path / name)
    assert tree(tmp_path) == changed != written
    export(variants, format, tmp_path / name, overwrite=True)
    assert tree(tmp_path) == written


def test_overwrite_spares_the_release_and_folders_that_are_no_export(variants, tmp_path):
    (tmp_path / "checkout.jsonl").mkdir()
    (tmp_path / "checkout.jsonl/setup.py").write_text("mine")
    for format in ("kernelbench", "chat"):
        with pytest.raises(InputError, match="did not write"):
            export(variants, format, tmp_path / "checkout.jsonl", overwrite=True)
    with pytest.raises(InputError, match="part of the release"):
        export(variants, "verl", open_release(variants).parquet_files()[0], overwrite=True)


def test_a_folder_is_replaced_where_two_cannot_be_exchanged(variants, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError

    monkeypatch.setattr(atomic, "exchange", refuse)
    export(variants, "kernelbench", tmp_path / "a")
    exported = export(variants, "kernelbench", tmp_path / "a", levels=["L2"])
    assert len(tree(tmp_path)) == exported.rows + 1 == 3


def test_hostile_names_neither_leave_the_folder_nor_collide(tmp_path):
    names = [
        "../../up",
        "/etc/x",
        "..",
        "a/b",
        "a_b",
        "A_B",
        "a\\b",
        "\x1b[2J\0",
        "名前",
        "x" * 999,
        "__init__",
    ]
    rows = [pair(name, size=number + 1, level=1) for number, name in enumerate(names)]
    out = build(write_recipe(tmp_path / "v1", kernels=rows))
    before = tree(tmp_path)
    export(out, "kernelbench", tmp_path / "deep/a")
    written = tree(tmp_path).keys() - before.keys()
    assert all(path.startswith("deep/a/") and path.isascii() and path.isprintable() for path in written)
    assert len({path.lower() for path in written}) == 2 * len(names) + 1
    tasks = [entry.reference_code for entry in read_source(tmp_path / "deep/a")]
    assert tasks == [row["ref_code"] for row in rows]


def test_the_working_folder_is_not_swapped_from_under_a_shell(variants, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="working folder"):
        export(variants, "kernelbench", ".")
