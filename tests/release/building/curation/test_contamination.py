import json
from dataclasses import replace

import pytest

import release
from benchmarks.contamination import flagged, renamed, tasks_in
from release.building.curation.contamination import BenchmarkIndex
from release.building.curation.normalise import computation_tokens
from release.model.recipe import Benchmark
from tests.release.building.curation.samples import kernel, recipe, row, rows_of, task
from tests.release.making import NO_DEVICE, build, codes, record, rows_by_name, tree, write_recipe, write_rows
from tests.release.real_data import DATA, real_data

TESTED = task("hardswish", "logsumexp")
BENCHMARK = '[[benchmarks]]\nname = "Exam"\nsources = ["exam.jsonl"]\n'
ROWS = [
    row("same", TESTED),
    row("disguised", renamed(task("hardswish", "logsumexp", size=4096))),
    row("hollow", TESTED, kernel_code=None),
    row("one-step-apart", task("relu", "logsumexp")),
    row("only-the-scaffold", task()),
]


def with_exam(tmp_path, toml="", exam=({"name": "question-7", "reference_code": TESTED},)):
    folder = recipe(tmp_path, BENCHMARK + toml, a=ROWS)
    write_rows(folder / "exam.jsonl", exam)
    return folder


@pytest.mark.slow
def test_a_contaminated_entry_is_withheld_and_not_run(tmp_path):
    record(folder := with_exam(tmp_path), "same")
    out = build(folder)
    assert {each["name"] for each in rows_of(out) if not each["withheld"]} == {
        "one-step-apart",
        "only-the-scaffold",
    }
    finding = {
        "code": "contaminated",
        "severity": "error",
        "message": "Its task resembles question-7 of Exam (similarity 1.00).",
    }
    assert [each["findings"] for each in rows_of(out) if each["withheld"]] == [[finding]] * 3
    assert "hardswish" not in json.dumps(rows_of(out)) and not tree(out)["v1/evidence/verdicts.jsonl"]
    assert release.write_jobs(folder, tmp_path / "jobs.jsonl") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "toml",
    ['action = "mark"', '[[overrules]]\nentry = "same"\ndismiss = ["contaminated"]\nreason = "Chance."'],
)
def test_a_marked_or_excused_entry_is_judged_and_published(tmp_path, toml):
    record(folder := with_exam(tmp_path, toml), "same")
    same = rows_by_name(build(folder))["same"]
    assert (same["status"], same["reference_code"], codes(same)[0]) == ("verified", TESTED, "contaminated")


def test_a_benchmark_that_cannot_be_read_whole_stops_the_build(tmp_path):
    folder = with_exam(tmp_path, exam=[{"reference_code": TESTED}, {"reference_code": 7}])
    with pytest.raises(release.InputError, match=r"exam\.jsonl, row 2"):
        build(folder)
    (folder / "exam.jsonl").unlink()
    with pytest.raises(release.InputError, match=r"benchmarks\[1\]\.sources: .* does not exist"):
        build(folder)


@pytest.mark.slow
@real_data
def test_cuda_l1_is_kernelbench_and_tritonbench_is_not():
    index = BenchmarkIndex(Benchmark(name="KernelBench", sources=()), tasks_in(DATA / "kernelbench-prompts"))
    copies = tasks_in(DATA / "cuda-l1")
    disguised = [replace(each, reference_code=renamed(each.reference_code)) for each in copies]
    assert min(len(flagged(index, each)) for each in (copies, disguised)) >= 0.95 * 250
    unrelated = tasks_in(DATA / "tritonbench/TritonBench_G_v1.json")
    assert (len(unrelated), flagged(index, unrelated)) == (184, [])


def test_the_summary_says_what_curation_did(tmp_path):
    summary = release.build(with_exam(tmp_path), tmp_path / "out", settings=NO_DEVICE)
    assert (summary.findings, summary.splits) == ({"contaminated": 3}, {"rejected": 3, "train": 2})


@pytest.mark.slow
def test_withheld_rows_that_are_taken_twice_have_distinct_ids(tmp_path):
    out = build(with_exam(tmp_path))
    subsets = "".join(f'[[subsets]]\nname = "{name}"\nsources = ["{out}"]\n' for name in "ab")
    rows = rows_of(build(write_recipe(tmp_path / "v2", subsets), tmp_path / "again"))
    assert len({each["id"] for each in rows}) == len(rows) == 2 * len(ROWS)


def test_a_task_is_found_wherever_a_row_would_publish_it(tmp_path):
    rows = [
        row("clean", notes=task("cos", "sin")),
        row("beside", task("exp"), origin={"modules": [TESTED]}),
        row("as-json", task("exp"), origin=json.dumps({"module": TESTED})),
        row("sibling", task("exp")),
        row("malformed", TESTED, claimed_speedup="#DIV/0!"),
        {"name": "prompt", "instruction": f"Here's one:\n```python\n{TESTED}```", "kernel_code": kernel(1)},
    ]
    source = write_rows((folder := with_exam(tmp_path)) / "a.jsonl", rows)
    source.write_text(json.dumps(row("broken", TESTED))[:-1] + ",}\n" + source.read_text())
    found = rows_of(build(folder))
    assert {each["name"] for each in found if not each["withheld"]} == {"clean", "sibling", "malformed row"}
    assert len(found) == 7 and "hardswish" not in json.dumps(found)


def test_other_first_weights_do_not_hide_a_task():
    plain = TESTED.replace(
        "width)\n\n", "width)\n        self.shift = nn.Parameter(torch.randn(width))\n\n", 1
    )
    shifted = "\n        self.layer.bias = nn.Parameter(\n            torch.ones(3) + 1\n        )"
    seeded = plain.replace("randn(width))", f"randn(width) * 2e-2){shifted}")
    assert len({TESTED, plain, seeded}) == 3
    assert computation_tokens(seeded).digest() == computation_tokens(plain).digest()


def test_robust_kbench_is_known_by_the_module_beside_its_functional_form(tmp_path):
    place = (folder := with_exam(tmp_path)) / "tree/level_1/task_7"
    place.mkdir(parents=True)
    (place / "func_forward.py").write_text(task("relu"))
    (place / "7_Swish.py").write_text(TESTED)
    (file := folder / "release.toml").write_text(file.read_text().replace("a.jsonl", "tree"))
    assert [codes(each) for each in rows_of(build(folder))] == [["contaminated"]]


def test_an_imposed_status_does_not_publish_a_benchmarks_task(tmp_path):
    toml = '[[overrules]]\nentry = "same"\nstatus = "unchecked"\nreason = "Flaky."'
    assert "hardswish" not in json.dumps(rows_of(build(with_exam(tmp_path, toml))))
