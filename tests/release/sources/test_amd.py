import json

import pytest

from release.model.entry import Grounding, Message
from release.model.errors import InputError
from release.sources.reader import read_source
from release.validation.contract import SourceFile
from tests.release.sources.samples import (
    EXTENSION,
    FUNCTIONAL,
    MODULE,
    TRITON,
    codes,
    item,
    read,
    record,
    write,
)

FASTER = EXTENSION + "// faster\n"
WITH_BASELINE = [item(MODULE, version="module"), item(FASTER, language="hip")]


def test_a_pytorch_to_hip_record(tmp_path):
    extra = {"split": "Test", "verified_status": "crash", "speedup": 1.5, "seed": 3}
    row = record(
        name=None,
        id=12,
        question_instruction="Write it.",
        question_context="For gfx942.",
        question_code=[item("notes", language="text")],
        benchmark_code=[item(FUNCTIONAL, version="functional"), item(MODULE, version="module")],
        meta={"task_type": "pytorch_to_hip", "difficulty_level": 1, "operation": "act", "extra": extra},
    )
    [entry] = read(tmp_path, row)
    assert (entry.name, entry.source_id, entry.level, entry.operators) == ("act_12", "12", "L1", ("act",))
    assert (entry.reference_code, entry.functional_code, entry.kernel_code) == (MODULE, FUNCTIONAL, EXTENSION)
    assert (entry.kind, entry.language, entry.convention) == ("kernel", "hip", "extension")
    assert (entry.split, entry.claimed_correct, entry.claimed_speedup) == ("test", False, 1.5)
    assert entry.instruction == "Write it.\n\nFor gfx942."
    assert json.loads(entry.extra) == {
        "question_code": [{"content": "notes", "language": "text"}],
        "meta": {"extra": {"verified_status": "crash", "seed": 3}},
    }


def test_variants_share_further_files_and_keep_their_names_in_any_order(tmp_path):
    answers = [item(EXTENSION, path="v/plain.hip"), item("int n;", path="lib\\n.h"), item(FASTER)]
    entries = read(tmp_path, record(answer_code=answers), record(answer_code=answers[::-1]))
    assert [entry.kernel_code for entry in entries] == [EXTENSION, FASTER, FASTER, EXTENSION]
    assert entries[0].name == entries[3].name == "relu/plain"
    assert entries[1].name == entries[2].name != "relu"
    assert {entry.files for entry in entries} == {(SourceFile("lib/n.h", "int n;"),)}


@pytest.mark.parametrize(
    ("answers", "kernels"),
    [
        ([item("void a();", path="a.hip")], ["void a();"]),
        ([item("void a();"), item("void b();"), item("int n;", path="n.h")], ["void a();", "void b();"]),
        ([item(EXTENSION), item("void b();")], [EXTENSION, "void b();"]),
        ([item(EXTENSION), item("None")], [EXTENSION, None]),
        ([], [None]),
    ],
)
def test_an_answer_without_an_entry_point_is_not_lost(tmp_path, answers, kernels):
    entries = read(tmp_path, record(answer_code=answers))
    assert [entry.kernel_code for entry in entries] == kernels
    assert [codes(entry) for entry in entries] == [[] if kernel else ["no_kernel"] for kernel in kernels]


@pytest.mark.parametrize("task_type", ["hip_to_hip", "optimise", None])
def test_hip_to_hip(tmp_path, task_type):
    turns = [{"role": "user", "content": "Faster, please."}]
    [entry] = read(tmp_path, record(task_type, question_code=WITH_BASELINE, messages=turns))
    assert (entry.reference_code, entry.baseline_code, entry.kernel_code) == (MODULE, FASTER, EXTENSION)
    assert entry.messages == (Message("user", "Faster, please."),)
    assert ("optimise" in (entry.extra or "")) == (task_type == "optimise")


@pytest.mark.parametrize("task_type", ["pytorch_to_triton", "torch2triton", None])
@pytest.mark.parametrize("label", ["triton", "python", None])
def test_pytorch_to_triton(tmp_path, task_type, label):
    [entry] = read(tmp_path, record(task_type, answer_code=[item(TRITON, language=label)], reasoning="So."))
    assert (entry.language, entry.convention, entry.reasoning) == ("triton", "model", "So.")


def test_python_that_builds_hip_is_called_as_a_model(tmp_path):
    kernel = f"import torch\nload_inline('a', {EXTENSION!r})\nclass ModelNew: ...\n"
    [entry] = read(tmp_path, record(answer_code=[item(kernel, language="hip")]))
    assert (entry.language, entry.convention) == ("hip", "model")


@pytest.mark.parametrize(("task_type", "qa_kind"), [("kernel_impl", "kernel_impl"), (None, "qa_explanation")])
def test_questions_and_answers(tmp_path, task_type, qa_kind):
    place = {"library": "rocblas", "revision": "abc", "file": "gemv.cpp", "first_line": "3", "last_line": 9}
    row = {
        "question_instruction": "How?",
        "question_context": "In gemv.",
        "answer_text": "Thus:",
        "answer_code": [item("// ```\n", language="cpp")],
        "meta": {"task_type": task_type, "extra": place},
    }
    [entry] = read(tmp_path, row)
    assert (entry.kind, entry.qa_kind, entry.question) == ("qa", qa_kind, "How?\n\nIn gemv.")
    assert entry.answer == "Thus:\n\n````cpp\n// ```\n````"
    assert entry.grounding == Grounding("rocblas", "abc", "gemv.cpp", 3, 9)
    assert (entry.kernel_code, entry.extra, codes(entry)) == (None, None, [])


@pytest.mark.parametrize(
    ("row", "field"),
    [
        (record(question_code=[]), "question_code"),
        (record("hip_to_hip"), "question_code"),
        (record(meta="text"), "meta"),
        (record(answer_code="code"), "answer_code"),
        (record(answer_code=["code"]), "answer_code[1]"),
        (record(answer_code=[{"code": EXTENSION}]), "answer_code[1].content"),
        (record(answer_code=[item("a", path="a.h"), item("b", path="b.h")]), "answer_code"),
        (record(answer_code=[item(EXTENSION), item("a", path="../a.h")]), "answer_code[2].path"),
        (record(answer_code=[item(EXTENSION), item("a", path="/a.h")]), "answer_code[2].path"),
        (
            record(answer_code=[item(EXTENSION), item("a", path="a"), item("b", path="a")]),
            "answer_code[3].path",
        ),
        (record(extra={"split": "../up"}), "meta.extra.split"),
        (record(extra={"split": "rejected"}), "meta.extra.split"),
        (record(messages=[{"content": "a"}]), "messages[1].role"),
        (record("qa_explanation"), "question_instruction"),
        (record("qa_explanation", question_instruction="Why?", answer_code=[]), "answer_text"),
    ],
)
def test_a_malformed_record_names_its_field(tmp_path, row, field):
    with pytest.raises(InputError) as caught:
        read(tmp_path, record(), row, strict=True)
    assert (caught.value.row, caught.value.field) == (2, field)


def write_task(tree, name):
    write(tree, MODULE.replace("\n", "\r\n"), f"pytorch_code_module/py_{name}.py")
    write(tree, FUNCTIONAL, f"pytorch_code_functional/py_{name}_func.py")


def test_a_flat_tree(tmp_path):
    write_task(tmp_path, "1_My_ReLU")
    write_task(tmp_path, "2_Unsolved")
    files = {"1_My_ReLU/a.hip": EXTENSION, "1_My_ReLU/b.hip": "void b();", "1_My_ReLU/n.h": "int n;"}
    for name, content in (files | {"3_Orphan/a.hip": EXTENSION}).items():
        write(tmp_path, content, f"hip_opt/{name}")
    entries = list(read_source(tmp_path))
    assert [(entry.name, codes(entry)) for entry in entries] == [
        ("1_My_ReLU/a", []),
        ("1_My_ReLU/b", []),
        ("2_Unsolved", ["no_kernel"]),
        ("3_Orphan", ["task_missing"]),
    ]
    first = entries[0]
    assert (first.entry_point, first.source_id, first.baseline_code) == ("My_ReLU", "1", None)
    assert (first.reference_code, first.functional_code) == (MODULE, FUNCTIONAL)
    assert first.files == (SourceFile("n.h", "int n;"),)


def test_a_folder_per_task(tmp_path):
    write_task(tmp_path / "ReLU", "7_ReLU")
    write(tmp_path, FASTER, "ReLU/hip/hip_7_ReLU.hip")
    write(tmp_path, EXTENSION, "ReLU/hip/hip_7_ReLU_ref.hip")
    for source in (tmp_path, tmp_path / "ReLU"):
        [entry] = read_source(source)
        assert (entry.name, entry.entry_point, entry.language) == ("7_ReLU", "ReLU", "hip")
        assert (entry.kernel_code, entry.baseline_code, entry.source) == (FASTER, EXTENSION, source.name)


def test_a_tree_cannot_link_to_files_outside_it(tmp_path):
    write_task(tmp_path / "tree", "1_A")
    (tmp_path / "tree/pytorch_code_module/py_2_B.py").symlink_to(write(tmp_path, "private"))
    with pytest.raises(InputError, match=r"py_2_B.py: is a link"):
        list(read_source(tmp_path / "tree"))


def test_a_tree_whose_archive_is_none_is_refused(tmp_path):
    write_task(tmp_path, "1_A")
    write(tmp_path, "", "hip_opt.tar")
    with pytest.raises(InputError, match=r"hip_opt.tar: is not a tar"):
        list(read_source(tmp_path))
