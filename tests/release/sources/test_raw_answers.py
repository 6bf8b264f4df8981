"""Model output as it was saved, and records under keys."""

import json

import pytest

import release
from release.sources.code.answers import parse_answer
from release.sources.reader import read_source
from tests.release.making import build, pair, write_rows

TASK, KERNEL = pair("k")["ref_code"], pair("k")["custom_code"].lstrip()
ANSWER = f"<think>\nOne program per block.\n</think>\n```python\n{KERNEL}```\nThis is faster."


def read(tmp_path, *rows):
    return list(read_source(write_rows(tmp_path / "rows.jsonl", rows)))


@pytest.mark.parametrize(
    ("task", "kernel"),
    [
        ("ref_code", "custom_code"),
        ("ref_code", "response"),
        ("reference_code", "kernel_code"),
        ("PyTorch_Code_Module", "CUDA_Code"),
    ],
)
def test_any_kernel_field_can_hold_a_whole_answer(tmp_path, task, kernel):
    (entry,) = read(tmp_path, {task: TASK, kernel: ANSWER})
    assert (entry.kernel_code, entry.reasoning) == (KERNEL, "One program per block.")
    assert json.loads(entry.extra) == {kernel: ANSWER}


@pytest.mark.parametrize("column", ["answer", "text"])
def test_init_finds_answers_under_any_name(tmp_path, column):
    prompt = f"Like this:\n```python\n{KERNEL}```\nNow speed up:\n```python\n{TASK}```"
    rows = [{"ask": prompt, "module": TASK, column: ANSWER}]
    release.init(tmp_path / "v1", write_rows(tmp_path / "rows.jsonl", rows))
    (row,) = release.query(build(tmp_path / "v1"), "FROM entries")
    assert (row["kernel_code"], row["reference_code"]) == (KERNEL, TASK)


@pytest.mark.parametrize(
    "code",
    [
        f'{KERNEL}"""Use:\n```python\nModelNew()\n```\n"""\n',
        "#include <a.h>\n__global__ void k() {}\n/* Use:\n```\nk<<<1, 1>>>();\n```\n*/\nint rest;\n",
    ],
)
def test_a_fence_in_a_comment_is_part_of_the_code(tmp_path, code):
    (entry,) = read(tmp_path, {"reference_code": TASK, "kernel_code": code})
    assert (entry.kernel_code, entry.extra) == (code, None)


def test_an_answer_without_code_is_kept(tmp_path):
    (entry,) = read(tmp_path, {"ref_code": TASK, "custom_code": "<think>Let me see"})
    assert ([finding.code for finding in entry.findings], entry.reasoning) == (["no_kernel"], "Let me see")


def test_a_usage_example_is_left_out_and_a_helper_is_not():
    usage = "from my_file import ModelNew\ndef bench():\n    return ModelNew()\nbench()\n"
    assert parse_answer(f"```python\n{KERNEL}```\nTry it:\n```python\n{usage}```").code == KERNEL
    caller, helper = (
        KERNEL.replace("return y", "return tidy(y)"),
        "def tidy(y):  # for ModelNew\n    return y\n",
    )
    assert parse_answer(f"```python\n{caller}```\nAnd:\n```python\n{helper}```").code.endswith(helper)


def record(number, **fields):
    return {"ref_code": TASK, "custom_code": f"{KERNEL}# {number}\n", **fields}


@pytest.mark.parametrize(
    ("nested", "expected"),
    [
        ({"1": [record(1, task_id=1)], "3": [record(2, task_id=1)]}, [("L1", None), ("L3", None)]),
        ({"7": [record(1), record(2)]}, [(None, None), (None, None)]),  # 7 may be the task
        ({"model": "m", "data": {"level_2": [record(1), record(2)]}}, [("L2", "m"), ("L2", "m")]),
        ({"1": [record(1, task_id=1)], "2": [record(2, task_id=2)]}, [(None, None), (None, None)]),
        ({"level1": {"4": record(1)}, "level2": {"1": record(2)}}, [("L1", None), ("L2", None)]),
        ({"relu": record(1), "gelu": record(2)}, [(None, None), (None, None)]),
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_records_under_keys(tmp_path, nested, expected, indent):
    (source := tmp_path / "rows.json").write_text(json.dumps(nested, indent=indent))
    release.init(tmp_path / "v1", source)
    rows = list(release.query(build(tmp_path / "v1"), "FROM entries ORDER BY source_row"))
    assert [
        (row["level"] if row["level_origin"] == "source" else None, row["model"]) for row in rows
    ] == expected
    assert [row["kernel_code"] for row in rows] == [f"{KERNEL}# {number}\n" for number in (1, 2)]


def test_no_nested_record_is_lost_or_copied_into_another(tmp_path):
    nested = {
        "train": [record(1)],
        "test": [record(2), None],
        "failed": [record(3, ref_code="x", custom_code=None)],
    }
    entries = read(tmp_path, nested)
    assert [(entry.split, [each.code for each in entry.findings]) for entry in entries] == [
        ("train", []),
        ("test", []),
        ("rejected", ["malformed_row"]),
        ("rejected", ["no_kernel"]),
    ]
    assert json.loads(entries[0].extra) == {"under": "train"}
