import itertools
import statistics

import pytest

import release
from release.validation.contract import Baseline
from tests.release.making import CPU, GFX942, H200, KERNEL, REFERENCE, build, record, write_recipe

# Each task's samples: a speedup, or None for a wrong kernel.
LEVEL_1 = {1: [3.0, None, None, 1.0, 0.6], 2: [None] * 5}
LEVEL_2 = {3: [None, 1.6, None, None, 0.4, None, None, 2.0, None, 0.9]}


def draw(model, task, sample, code=None, **fields):
    name = f"{model}-{task}-{sample}"
    kernel = KERNEL.format(name=code or name, floor=0)
    row = {"name": name, "reference_code": REFERENCE.format(size=task), "kernel_code": kernel, "level": 1}
    return row | {"model": model, "sample": sample, **fields}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    results = {
        (task, sample): each for task, row in (LEVEL_1 | LEVEL_2).items() for sample, each in enumerate(row)
    }
    rows = [draw("many", *key, level=1 if key[0] in LEVEL_1 else 2) for key in results]
    rows += [draw(model, 1, n) for model in ("emulated", "gpus", "baselines", "waiting") for n in range(2)]
    rows += [draw("many", 1, 8), draw("many", 4, 0), draw(None, 1, 0)]
    rows += [
        draw("repeats", 5, 0),
        draw("repeats", 5, 1, "repeats-5-0"),
        draw("repeats", 5, 2, kernel_code="None"),
    ]
    folder = tmp_path_factory.mktemp("models") / "v1"
    write_recipe(folder, '[duplicates]\nexact = "reject"\nrenamed = "ignore"', runs=rows, again=rows[:2])
    for (task, sample), speedup in results.items():
        record(
            folder, f"many-{task}-{sample}", **{"speedup": speedup} if speedup else {"codes": ["mismatch"]}
        )
    for name in ("emulated-1-0", "gpus-1-0", "baselines-1-0", "repeats-5-0", "None-1-0"):
        record(folder, name, speedup=4.0)
    record(folder, "many-1-8", GFX942)
    record(folder, "emulated-1-1", CPU)
    record(folder, "gpus-1-1", H200)
    record(folder, "baselines-1-1", baseline=Baseline.COMPILE)
    return build(folder)


@pytest.fixture(scope="module")
def scores(out):
    return {(row["model"], row["level"]): row for row in release.run_audit(out, "models")}


@pytest.mark.parametrize(("level", "tasks"), [("L1", LEVEL_1), ("L2", LEVEL_2), ("(all)", LEVEL_1 | LEVEL_2)])
def test_scores_are_what_counting_every_choice_of_samples_gives(scores, level, tasks):
    row, samples = scores["many", level], [each for task in tasks.values() for each in task]
    assert (row["tasks"], row["samples"]) == (len(tasks), len(samples))
    for k in (1, 2, 5, 10):
        choices = [list(itertools.combinations(task, k)) for task in tasks.values()]
        chance = (
            statistics.mean(statistics.mean(map(any, each)) for each in choices) if all(choices) else None
        )
        assert row[f"pass_at_{k}"] == pytest.approx(chance, abs=5e-5)
    for p in (0, 0.5, 0.8, 1, 1.5, 2):
        share = statistics.mean((each or 0) > p for each in samples)
        assert row[f"fast_{p}".replace(".", "_")] == pytest.approx(share, abs=5e-5)


def test_samples_that_were_not_run_are_counted_apart(scores):
    assert [scores["many", level]["not_judged"] for level in ("L1", "L2", "(all)")] == [2, 0, 2]
    row = scores["waiting", "(all)"]
    assert [row[name] for name in ("tasks", "samples", "not_judged", "pass_at_1", "fast_1")] == [
        0,
        0,
        2,
        None,
        None,
    ]
    assert None not in {model for model, _ in scores}


def test_a_repeated_answer_counts_as_it_was_judged_and_no_answer_as_wrong(out, scores):
    [copy] = release.query(
        out, "SELECT status FROM entries WHERE model = 'repeats' AND duplicate_of IS NOT NULL"
    )
    row = scores["repeats", "(all)"]
    assert (copy["status"], row["samples"], row["correct"], row["fast_2"]) == ("rejected", 3, 2, 0.6667)


@pytest.mark.parametrize("model", ["emulated", "gpus", "baselines"])
def test_there_is_no_fast_p_unless_all_right_samples_were_timed_alike(scores, model):
    row = scores[model, "(all)"]
    assert (row["pass_at_2"], row["fast_0"], row["fast_1"]) == (1, 1, None)


def test_the_report_charts_them_and_the_release_verifies(out, tmp_path):
    release.report(out, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "many: pass@1 33.3%, fast_1 15.0%, fast_2 5.0% (tasks: 3, samples: 20, not judged: 2)" in page
    assert "emulated: pass@1 100.0% (" in page
    assert not release.verify(out)
