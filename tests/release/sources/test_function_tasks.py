"""Tasks that are a function with workloads, and folders that a manifest describes."""

import json

import pytest

import release
from release.validation.contract import Workloads
from tests.release.making import NO_DEVICE, run, write_rows
from tests.release.sources.test_joining import checked, files, why_unjoined

REFERENCE = "import torch\n\ndef run(x, gain):\n    return x * gain\n"
KERNEL = "import triton\n\n@triton.jit\ndef scale(): ...\n\ndef launch(x, gain, y): ...\n"


def definition(name="scale", width=8):
    return {
        "name": name,
        "description": "Scales.",
        "axes": {"rows": {"type": "var"}, "width": {"type": "const", "value": width}},
        "inputs": {
            "x": {"shape": ["rows", "width"], "dtype": "float32"},
            "gain": {"shape": None, "dtype": "float32"},
        },
        "outputs": {"y": {"shape": ["rows", "width"], "dtype": "float32"}},
        "reference": REFERENCE,
    }


def workload(rows, x="random"):
    inputs = {"x": {"type": x}, "gain": {"type": "scalar", "value": 0.5}}
    return {"uuid": f"id{rows}", "axes": {"rows": rows}, "inputs": inputs}


def solution(name="fast", of="scale", sources=None, **spec):
    listed = [{"path": path, "content": text} for path, text in (sources or {"k.py": KERNEL}).items()]
    return {"name": name, "definition": of, "spec": {"entry_point": "k.py::launch"} | spec, "sources": listed}


def tree(folder, contents):
    def text(value):
        if isinstance(value, list):
            return "".join(f"{json.dumps(row)}\n" for row in value)
        return value if isinstance(value, str) else json.dumps(value, indent=2)

    return files(folder, {path: text(value) for path, value in contents.items()})


def cases(entry):
    return [case.values for case in Workloads.among(entry.task_files).cases]


def test_a_folder_for_each_task(tmp_path):
    cpp = {"main.cpp": "PYBIND11_MODULE(m, m) {}", "k.cu": "__global__ void k() {}"}
    source = {
        "a/definition.json": definition(),
        "a/workload.jsonl": [workload(2), workload(3), workload(2)],
        "a/solution.json": solution(sources={"k.py": ""}),
        "a/k.py": KERNEL,
        "b/definition.json": definition(width=16),
        "b/workload.jsonl": [workload(5)],
        "b/solution.json": solution(
            sources=cpp, entry_point="main.cpp::run", destination_passing_style=False
        ),
        "c/definition.json": definition("unsolved"),
        "c/workload.jsonl": [workload(1)],
        "package.json": {"name": "other"},
    }
    first, second, bare = checked(tree(tmp_path, source))
    assert (first.convention, first.language, first.entry_point) == ("function-out", "triton", "launch")
    assert (first.kernel_code, first.reference_code, first.instruction) == (KERNEL, REFERENCE, "Scales.")
    assert cases(first) == [{"gain": 0.5, "rows": rows, "width": 8} for rows in (2, 3)]
    assert (second.convention, second.language, second.files[0].path) == ("function", "cuda", "k.cu")
    assert cases(second) == [{"gain": 0.5, "rows": 5, "width": 16}]
    assert first.task_id != second.task_id
    assert (bare.kind, bare.name) == ("task", "unsolved")


def test_a_folder_for_each_kind_and_the_claims_of_traces(tmp_path):
    def trace(name, status, speedup):
        evaluation = {"status": status, "performance": speedup and {"speedup_factor": speedup}}
        return {"definition": "scale", "workload": workload(9), "solution": name, "evaluation": evaluation}

    source = {
        "definitions/op/scale.json": definition(),
        "workloads/op/scale.jsonl": [{"definition": "scale", "workload": workload(2), "evaluation": None}],
        "solutions/op/fast.json": solution(),
        "solutions/op/wrong.json": solution("wrong"),
        "traces/op/scale.jsonl": [
            *(trace("fast", "PASSED", speedup) for speedup in (2.0, 8.0)),
            *(trace("wrong", "PASSED", 3.0), trace("wrong", "INCORRECT_NUMERICAL", None)),
        ],
    }
    fast, wrong = checked(tree(tmp_path, source))
    assert [case["rows"] for case in cases(fast)] == [2]
    assert (fast.claimed_correct, fast.claimed_speedup) == (True, 4.0)
    assert (wrong.claimed_correct, wrong.claimed_speedup) == (False, None)


def test_a_doubtful_definition_is_a_message(tmp_path):
    source = {
        "a/definition.json": definition(),
        "b/definition.json": definition(width=16),
        "solutions/1.json": solution(),
        "solutions/2.json": solution(of="other"),
    }
    several, none, *_ = checked(tree(tmp_path, source))
    assert "'a/definition.json', 'b/definition.json'" in why_unjoined(several)
    assert "No definition here is named 'other'" in why_unjoined(none)


def test_solutions_are_joined_to_a_table_of_definitions(tmp_path):
    nested = definition() | {"workloads": [workload(4)]}
    row = {key: value if isinstance(value, str) else json.dumps(value) for key, value in nested.items()}
    write_rows(tmp_path / "tasks.jsonl", [row])
    write_rows(tmp_path / "answers.jsonl", [solution()])
    (entry,) = checked(tmp_path / "answers.jsonl", tmp_path / "tasks.jsonl")
    assert (entry.reference_code, entry.convention, cases(entry)[0]["rows"]) == (REFERENCE, "function-out", 4)
    assert not entry.lacks_task


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (
            "workload.jsonl",
            '{"axes": {}, "inputs": {}}\n{"axes" 1}\n',
            r"workload.jsonl, row 2: is not valid",
        ),
        (
            "workload.jsonl",
            [{"axes": {}, "inputs": {}}],
            r"task.workloads\[1\].axes: gives no size to 'rows'",
        ),
        ("solution.json", {"name": "fast", "sources": []}, r"solution.json, row 1: is no definition"),
        ("solution.json", solution(entry_point="launch"), r"solution.json, field spec.entry_point: expected"),
        (
            "solution.json",
            solution(sources={"../k.py": KERNEL}),
            r"sources\[1\].path: '../k.py' is not a path",
        ),
        ("second.json", definition("second"), r"workload.jsonl: holds workloads, and 2 definitions fit"),
    ],
)
def test_a_fault_names_its_file(tmp_path, path, content, message):
    whole = {"definition.json": definition(), "workload.jsonl": [workload(2)], "solution.json": solution()}
    with pytest.raises(release.InputError, match=message):
        checked(tree(tmp_path, whole | {path: content}))


MANIFEST = """
files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "utils.py", "source": "../utils.py"}
  - {"name": "reference.py", "source": "reference.py"}
  - {"name": "eval.py", "source": "../eval.py"}
description: Doubles.
config: {main: eval.py}
templates: {Python: template.py}
tests: [{size: 4, seed: 1}, {size: 4, seed: 2}]
benchmarks: [{size: 64, seed: 3}]
"""
DOUBLE = "def generate_input(size, seed): ...\n\ndef ref_kernel(data):\n    return data * 2\n"
SUBMISSION = "import torch\n\ndef custom_kernel(data):\n    return data + data\n"
CONTEST = {
    "week/utils.py": "GAIN = 2\n",
    "week/eval.py": "print()\n",
    "week/double/task.yml": MANIFEST,
    "week/double/reference.py": DOUBLE,
    "week/double/submission.py": SUBMISSION,
    "week/double/template.py": SUBMISSION,
    "week/double/solutions/wrong/empty.py": "import torch\ncustom_kernel = torch.empty_like\n",
}


def test_a_manifest_names_a_reference_and_its_workloads(tmp_path):
    wrong, starter = checked(files(tmp_path, CONTEST))
    assert (starter.name, starter.kernel_code) == ("week/double/submission", SUBMISSION)
    assert (starter.reference_code, starter.convention) == (DOUBLE, "function")
    assert (wrong.claimed_correct, starter.claimed_correct) == (False, None)
    assert [file.path for file in starter.task_files] == ["utils.py", "workloads.json"]
    assert cases(starter) == [{"seed": 0, "size": 4}, {"seed": 0, "size": 64}]
    assert Workloads.among(starter.task_files).obstacle is None


@pytest.mark.parametrize(
    ("change", "below", "why"),
    [
        ({"week/double/task.yml": f"{MANIFEST}multi_gpu: true"}, "", "several GPUs"),
        ({"week/double/reference.py": f"{DOUBLE}\ndef check_implementation(a, b): ..."}, "", "its own check"),
        ({}, "week/double", "'../utils.py' is not in the source"),
    ],
)
def test_what_comparing_outputs_cannot_judge(tmp_path, change, below, why):
    entry = checked(files(tmp_path, CONTEST | change) / below)[0]
    assert why in Workloads.among(entry.task_files).obstacle


def test_submissions_are_joined_by_their_header(tmp_path):
    mine = files(tmp_path / "mine", {"try_1.py": f"#!POPCORN leaderboard double\n{SUBMISSION}"})
    (entry,) = checked(mine, files(tmp_path / "contest", CONTEST))
    assert (entry.reference_code, entry.convention, entry.instruction) == (DOUBLE, "function", "Doubles.")


def test_a_kernel_with_a_test_program_of_its_own(tmp_path):
    manifest = "target_kernel_functions: [scale]\ncorrectness_command: [python3 scripts/run.py check]\n"
    source = {
        "vllm/scale/config.yaml": f"{manifest}prompt: {{instructions: Faster.}}",
        "vllm/scale/source/k.py": KERNEL,
        "vllm/scale/scripts/run.py": "assert 1\n",
    }
    (entry,) = checked(files(tmp_path, source))
    assert (entry.name, entry.kernel_code, entry.instruction) == ("vllm/scale", KERNEL, "Faster.")
    assert [file.path for file in entry.task_files] == ["scripts/run.py"]
    assert "python3 scripts/run.py check" in why_unjoined(entry)


def test_a_broken_manifest_is_named(tmp_path):
    with pytest.raises(release.InputError, match=r"task.yml: is not a task's manifest.*line 2"):
        checked(files(tmp_path, CONTEST | {"week/double/task.yml": "tests: [\n}"}))


def test_a_tree_further_down_hides_no_table(tmp_path):
    write_rows(files(tmp_path, CONTEST) / "rows.jsonl", [{"question": "Why?", "answer": "So."}])
    assert [entry.kind for entry in checked(tmp_path)] == ["qa"]


def test_init_accounts_for_every_file_and_the_release_reads_back(tmp_path):
    source = {
        "a/definition.json": definition(),
        "a/reference.py": REFERENCE,
        "a/workload.jsonl": [workload(2, x="safetensors")],
        "a/solution.json": solution(),
        "a/k.py": "edited since",
        "docs/1.md": "",
        "docs/2.md": "",
    }
    printed = run("init", tmp_path / "v1", "--from", tree(tmp_path / "source", source)).stdout
    assert "Files passed over: 'a/k.py', 'docs/ (2)'." in printed
    assert "Cannot be judged: 1, such as fast: its input 'x' is stored in a safetensors file" in printed
    release.build(tmp_path / "v1", out=tmp_path / "out", settings=NO_DEVICE)
    (built,), (read,) = checked(tmp_path / "out"), checked(tmp_path / "source")
    assert (built.task_id, built.convention, built.entry_point) == (read.task_id, "function-out", "launch")
