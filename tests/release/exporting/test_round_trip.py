import json
import re

import pyarrow.parquet as pq
import pytest

import release
from release.exporting.export import export
from release.model.entry import Kind
from release.model.identity import identify
from release.sources.reader import read_source
from release.store.columns import entries_in
from release.store.versions import open_release
from tests.release.making import KERNEL, REFERENCE, build, pair, question, record, write_recipe
from tests.release.sources.samples import EXTENSION

IDENTITY = ("name", "kind", "task_id", "kernel_id", "level", "language", "convention")
CODE = ("reference_code", "functional_code", "kernel_code", "files")
REST = ("baseline_code", "entry_point", "license", "question", "answer")
SCRIPT = KERNEL.format(name="script", floor=0)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Code that a fence, a reader's trimming or a guess at its language would change."""
    fences = 'import triton\n"""\n```\n</think> \u2028 café\n"""\nclass ModelNew: ...'
    return build(
        write_recipe(
            tmp_path_factory.mktemp("awkward") / "v1",
            'license = "mit"',
            pairs=[pair("padded", level=3), pair("fences", custom_code=fences)],
            cuda=[{"name": "cuda", "reference_code": REFERENCE.format(size=1), "kernel_code": EXTENSION}],
            tasks=[{"name": "task", "code": REFERENCE.format(size=2), "level": 2}],
            scripts=[{"file": "script.py", "simp_instru": "Write a ReLU.", "output": SCRIPT}],
            questions=[question("gemv")],
        )
    )


def entries_of(out):
    built = open_release(out)
    splits = (split for subset in built.manifest.subsets for split in subset.splits)
    return [entry for split in splits for entry in entries_in(built, split)]


def round_trip(out, format, path, **options):
    """Each entry that was exported, beside what our reader makes of it."""
    exported = export(out, format, path, **options)
    originals = {entry.name: entry for entry in entries_of(out)}
    pairs = [(originals[entry.name], entry) for entry in identify(read_source(path, strict=True))]
    assert len(pairs) == exported.rows
    return pairs


def assert_same(pairs, fields):
    assert pairs
    for original, read in pairs:
        assert {name: getattr(read, name) for name in fields} == {
            name: getattr(original, name) for name in fields
        }


@pytest.mark.slow
@pytest.mark.parametrize("built", ["starter", "awkward"])
def test_amd(built, request, tmp_path):
    pairs = round_trip(request.getfixturevalue(built), "amd", tmp_path / "a.json", splits="train")
    others = ("split", "operators", "instruction", "reasoning", "messages", "qa_kind")
    assert_same(pairs, (*IDENTITY, *CODE, *REST, *others))
    assert all(read.claimed_speedup == original.speedup for original, read in pairs)


def test_amd_records_have_the_fields_that_its_programs_read(starter, tmp_path):
    export(
        starter, "amd", tmp_path / "a.json", splits="train,rejected", subsets="hip-cudaagent,rocm-libraries"
    )
    entries = {entry.id: entry for entry in entries_of(starter)}
    for row in json.loads((tmp_path / "a.json").read_text()):
        entry, meta = entries[row["id"]], row["meta"]
        if entry.kind is Kind.QA:
            assert bool(row["answer_code"]) is (meta["task_type"] == "kernel_impl")
            assert "verified_status" not in meta["extra"]
            continue
        versions = {item["version"]: item["content"] for item in row["benchmark_code"]}
        assert versions == {"module": entry.reference_code, "functional": entry.functional_code}
        assert row["answer_code"][0] == {"content": entry.kernel_code, "language": "hip"}
        assert (meta["task_type"], meta["difficulty_level"]) == ("pytorch_to_hip", entry.level)
        assert (meta["extra"]["verified_status"] == "pass") is (entry.status == "verified")
    assert len(list(read_source(tmp_path / "a.json", strict=True))) == 20


@pytest.mark.parametrize("built", ["starter", "awkward"])
@pytest.mark.parametrize(
    ("format", "name"), [("verl", "a.parquet"), ("chat", "a.parquet"), ("chat", "a.jsonl")]
)
def test_verl_and_chat(built, request, tmp_path, format, name):
    pairs = round_trip(request.getfixturevalue(built), format, tmp_path / name)
    assert_same(pairs, (*IDENTITY, *CODE, *REST))


def test_verl_gives_amds_reward_its_own_data_sources_and_only_right_kernels_to_compare_with(
    starter, tmp_path
):
    export(starter, "verl", tmp_path / "a.parquet", splits="train,rejected")
    entries, sources = {entry.id: entry for entry in entries_of(starter)}, set()
    for row in pq.read_table(tmp_path / "a.parquet").to_pylist():
        entry, truth = entries[row["extra_info"]["id"]], row["reward_model"]["ground_truth"]
        assert truth["pytorch_module_code"] == entry.reference_code
        assert truth["hip_code"] == (entry.baseline_code or entry.kernel_code)
        if entry.language == "hip" and entry.status == "verified":
            sources.add((row["data_source"], bool(entry.baseline_code)))
            assert re.search(rf"__global__[^;{{]* {truth['kernel_name']}\(", truth["hip_code"])
        else:
            assert row["data_source"] == entry.subset
    assert sources == {("torch2hip-train", False), ("hip2hip-train", True)}


def test_chat_brings_reasoning_back(starter, tmp_path):
    pairs = round_trip(starter, "chat", tmp_path / "a.jsonl", reasoning=True)
    assert_same(pairs, ("reasoning", "split"))
    assert any(entry.reasoning for entry, _ in pairs)


def test_a_prompt_holds_the_task_and_never_the_solution(awkward, tmp_path):
    export(awkward, "chat", tmp_path / "a.jsonl")
    rows = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    turns = {row["metadata"]["name"]: [turn["content"] for turn in row["messages"]] for row in rows}
    assert turns["script"][0] == "Write a ReLU.\n\nAnswer with one Python file, with its kernels in Triton."
    assert turns["gemv"] == ["What does gemv do?", "It multiplies."]
    assert REFERENCE.format(size=128) in turns["padded"][0] and "Triton" in turns["padded"][0]
    assert turns["fences"][1].startswith("````python\n") and turns["fences"][1].endswith("\n````")


def test_kernelbench(starter, tmp_path):
    export(starter, "kernelbench", tmp_path / "a")
    kernels = [entry for entry in entries_of(starter) if entry.status == "verified"]
    tasks = list(identify(read_source(tmp_path / "a", strict=True)))
    assert sorted((task.task_id, task.level, task.reference_code) for task in tasks) == sorted(
        {(entry.task_id, entry.level, entry.reference_code) for entry in kernels}
    )
    numbers = {(task.task_id, task.level): task.source_id.split("_")[1] for task in tasks}
    models = [entry for entry in kernels if entry.convention == "model" and not entry.files]
    assert len(list((tmp_path / "a/runs/release").iterdir())) == len(models) > 0
    for entry in models:
        pattern = f"level_{entry.level[1:]}_problem_{numbers[entry.task_id, entry.level]}_sample_*_kernel.py"
        assert entry.kernel_code in [file.read_text() for file in (tmp_path / "a/runs/release").glob(pattern)]


@pytest.mark.parametrize(
    ("format", "name", "column"),
    [
        ("verl", "a.parquet", "prompt"),
        ("chat", "a.parquet", "messages"),
        ("chat", "a.jsonl", "messages"),
        ("preference", "a.parquet", "prompt"),
        ("preference", "a.jsonl", "prompt"),
    ],
)
def test_datasets_loads_it(starter, tmp_path, format, name, column):
    datasets = pytest.importorskip("datasets")
    exported = export(starter, format, tmp_path / name)
    builder = "parquet" if name.endswith("parquet") else "json"
    rows = datasets.load_dataset(builder, data_files=exported.path, split="train", cache_dir=str(tmp_path))
    assert len(rows) == exported.rows
    assert all(row[column][0]["role"] == "user" and "class Model" in str(row[column]) for row in rows.take(5))
    if format == "verl":
        code = {row["id"]: row["kernel_code"] for row in release.query(starter, "FROM entries")}
        assert all(row["extra_info"]["kernel_code"] == code[row["extra_info"]["id"]] for row in rows)


def test_datasets_loads_lines_of_which_only_the_last_was_timed(tmp_path):
    datasets = pytest.importorskip("datasets")
    folder = write_recipe(tmp_path / "v1", kernels=[pair(f"k{number}") for number in range(40)])
    record(folder, "k39", speedup=2.0)
    exported = export(build(folder), "chat", tmp_path / "a.jsonl")
    options = {"split": "train", "cache_dir": str(tmp_path), "chunksize": 20_000}  # for the usual 10 MB
    rows = datasets.load_dataset("json", data_files=exported.path, **options)
    assert sorted(row["metadata"]["speedup"] or 0 for row in rows) == [0] * 39 + [2]
