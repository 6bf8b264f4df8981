import json
import os
from collections import Counter
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import release
from release.building.jobs import job_for
from release.model.errors import InputError
from release.model.identity import identify
from release.sources.reader import read_source, read_subset
from release.sources.recipe.loading import load_recipe
from release.validation.contract import Device, Settings, SourceFile
from tests.release.real_data import DATA, real_data
from tests.release.sources.samples import EXTENSION, MODULE, TRITON, codes, lines, write

TREES = os.environ.get("KERNEL_RELEASE_TREES")
SCRIPT = f"{TRITON}\n{'#' * 146}\nresult_gold = relu()\n"
PREAMBLE = "You are a expert in writing Triton operators. "
SOLUTION = "import torch\n\ndef solution(x):\n    return x\n"


def subsets(folder, *sources):
    release.init(folder / "v1", sources)
    recipe = load_recipe(folder / "v1")
    return [list(identify(read_subset(recipe, subset))) for subset in recipe.subsets]


def test_tritonbench_in_every_framing(tmp_path):
    row = {"file": "relu.py", "simp_instru": "A ReLU.", "output": TRITON, "difficulty": "4"}
    write(tmp_path, SCRIPT, "tree/data/TritonBench_G_v1/relu.py")
    write(tmp_path, json.dumps([row]), "tree/data/TritonBench_G_v1.json")
    rows = [
        row,
        {"instruction": PREAMBLE + "A ReLU.", "input": "", "output": TRITON},
        {"instruction": PREAMBLE + "A ReLU.", "predict": TRITON + "# new\n", "label": TRITON},
    ]
    files = [write(tmp_path, lines(each), f"{number}.json") for number, each in enumerate(rows)]
    alone = [entry for [entry] in subsets(tmp_path / "alone", *files)]
    assert [(codes(entry), job_for(entry)) for entry in alone] == [(["task_missing"], None)] * 3
    joined = [entry for [entry] in subsets(tmp_path, *files, tmp_path / "tree")]
    assert {(e.name, job_for(e).reference_code, e.convention, e.level) for e in joined} == {
        ("relu", SCRIPT, "script", None)
    }
    for entries in (alone, joined):
        assert (len({e.task_id for e in entries}), len({e.kernel_id for e in entries})) == (1, 2)


def robust_tree(folder, config="{}"):
    for direction in ("forward", "backward"):
        write(folder, f"{MODULE}# {direction}\n", f"tasks/relu/func_{direction}.py")
        write(folder, config, f"tasks/relu/config_{direction}.json")
    write(folder, EXTENSION, "tasks/relu/forward.cu")
    return folder


def test_robust_kbench_with_its_grids(tmp_path):
    table = "task_name,forward,Code,Speedup\nrelu,True,f();,2.5\nrelu,False,b();,\nlost,True,f();,\n"
    prompt = {"prompt": "Go.", "reward_model": {"ground_truth": "n/a"}, "level": -1, "raw_problem": MODULE}
    prompts = write(tmp_path, lines(prompt | {"problem_idx": "relu/func_backward"}))
    sources = write(tmp_path, table, "results.csv"), prompts, robust_tree(tmp_path / "repository")
    [forward, backward, lost], [asked], [task, solved] = subsets(tmp_path, *sources)
    assert (forward.claimed_speedup, forward.task_id, backward.task_id) == (2.5, solved.task_id, task.task_id)
    job = job_for(backward)
    assert (job.convention, job.task_files) == ("grid-backward", (SourceFile("config_backward.json", "{}"),))
    assert job.reference_code.endswith("# backward\n")
    assert (task.kind, solved.kernel_code, codes(lost)) == ("task", EXTENSION, ["task_missing"])
    assert (asked.task_files, asked.level, asked.reference_code) == (job.task_files, None, MODULE)
    regridded = identify(read_source(robust_tree(tmp_path / "other", '{"a": 1}')))
    assert {entry.task_id for entry in regridded}.isdisjoint({task.task_id, solved.task_id})


def test_tasks_must_exist(tmp_path):
    recipe = release.init(tmp_path / "v1", [robust_tree(tmp_path / "tree")])
    recipe.write_text(recipe.read_text() + 'tasks = "nowhere"\n')
    with pytest.raises(InputError, match=r"subsets\[1\].tasks.*does not exist"):
        release.build(tmp_path / "v1", tmp_path / "out", settings=Settings(device=Device.NONE))


def test_kernelbench_as_folders_and_as_rows(tmp_path):
    write(tmp_path, MODULE, "tree/KernelBench/level2/21_ReLU.py")
    rows = write(tmp_path, lines({"code": MODULE, "level": 2, "name": "21_ReLU", "problem_id": 21}))
    for source in (rows, tmp_path / "tree", tmp_path / "tree/KernelBench/level2"):
        [entry] = read_source(source)
        assert (entry.name, entry.kind, entry.level, entry.source_id) == ("21_ReLU", "task", "L2", "L2_21")


def test_parallel_kernelbench_is_packaged_with_its_files(tmp_path):
    write(tmp_path, "# inputs\n", "tree/utils/input_output_tensors.py")
    write(tmp_path, SOLUTION, "tree/reference/12_gather.py")
    write(tmp_path, SOLUTION + "# a\n", "tree/solutions/run/1_reduce_cuda.py")
    write(tmp_path, SOLUTION + "# b\n", "apart/solutions/other/12_gather.py")
    (tmp_path / "tree/data").mkdir()
    row = {"problem_id": 1, "stem": "1_reduce", "reference_code": SOLUTION, "world_size": 2}
    pq.write_table(pa.Table.from_pylist([row]), table := tmp_path / "tree/data/problems.parquet")
    [first, second, solved], [apart], [alone] = subsets(
        tmp_path, tmp_path / "tree", tmp_path / "apart", table
    )
    assert first.task_id == solved.task_id == alone.task_id != second.task_id == apart.task_id
    assert (job_for(first).kernel_code, job_for(solved).convention) == ("", "ranks")
    files = {file.path: file.content for file in job_for(solved).task_files}
    problem = {"problem_id": 1, "world_size": 2, "m": 1024, "n": 1024, "dtype": "bfloat16", "trials": 5}
    assert (json.loads(files["problem.json"]), files["utils/input_output_tensors.py"]) == (
        problem,
        "# inputs\n",
    )

    release.build(tmp_path / "v1", out := tmp_path / "out", settings=Settings(device=Device.NONE))
    assert datasets.load_dataset(str(out), first.subset).num_rows == {"train": 3}
    listed = {file["path"] for file in json.loads((out / "v1/manifest.json").read_text())["files"]}
    packaged = ("data/problems.parquet", "reference/1_reduce.py", "utils/input_output_tensors.py")
    assert {f"{first.subset}/problems/{path}" for path in packaged} <= listed
    again = identify(read_source(out / "v1" / first.subset / "problems"))
    assert [entry.task_id for entry in again] == [first.task_id, second.task_id]


@real_data
def test_the_published_tritonbench_copies_are_counted_once(tmp_path):
    files = [DATA / f"tritonbench/TritonBench_G{name}_v1.json" for name in ("", "_simp_alpac")]
    entries = [entry for subset in subsets(tmp_path, *files) for entry in subset]
    assert (len(entries), len({entry.kernel_id for entry in entries})) == (368, 185)


@pytest.mark.skipif(not TREES, reason="needs the benchmarks' repositories in KERNEL_RELEASE_TREES")
@pytest.mark.parametrize(
    ("tree", "kinds"),
    [
        ("TritonBench", {"kernel": 184, "task": 166}),
        ("robust-kbench", {"kernel": 4, "task": 215}),
        ("KernelBench", {"task": 270}),
        ("ParallelKernelBench", {"task": 87}),
    ],
)
def test_the_published_trees(tree, kinds):
    entries = list(read_source(Path(TREES) / tree))
    assert Counter(entry.kind for entry in entries) == kinds
    assert not any(entry.findings for entry in entries)
