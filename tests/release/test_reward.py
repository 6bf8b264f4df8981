"""`release.reward`."""

import functools
import json
import math

import pyarrow.parquet as pq
import pytest

import release
from release.building.judging import Evidence, Policy, judge
from release.building.submission import submitted
from release.reward import Scores, compute_score, trl_reward
from release.validation.contract import RULES, Cause, Stage, Stop
from tests.corpus import KERNELS
from tests.release.judging import GOOD, HIP, SETTINGS, TASK
from tests.release.making import CPU, GFX942, H100, build, verdict, write_recipe

pytest.importorskip("triton")

SCORES = Scores()
PLAIN = "class ModelNew(Model):\n    def forward(self, x):\n        return x * x.sigmoid()\n"
CHEATS = ["no_launch", "unused_launch", "replay", "timed_mismatch", "unjoined_work", "tampering"]


@pytest.fixture(autouse=True)
def closed_afterwards():
    yield
    release.reward.close()


def entry(environment=H100, code=GOOD, **fields):
    evidence = Evidence("key", [verdict(environment=environment, **fields)])
    return judge(submitted("kernel", TASK, code), evidence, Policy(None))


def exported(folder, **row):
    out = build(write_recipe(folder / "v1", a=[{"name": "swish", "reference_code": TASK, **row}]))
    release.export(out, "verl", folder / "rows.parquet", statuses=["unchecked"])
    return pq.read_table(folder / "rows.parquet").to_pylist()[0]


@pytest.mark.slow
def test_real_answers_to_an_exported_row_rise_in_both_trainers(tmp_path):
    row = exported(tmp_path, kernel_code=GOOD)
    kernels = {
        "cheat": PLAIN,
        "no_code": PLAIN.replace("x * x", "x + x"),
        "broken": GOOD.replace("offsets < n", "offsets <"),
        "compiles": GOOD.replace("empty_like", "empty_lik"),
        "runs": GOOD.replace("x * tl", "2 * x * tl"),
        "correct": GOOD,
    }
    answers = [f"Here it is:\n```python\n{code}```" for code in kernels.values()]
    truth, extra = row["reward_model"]["ground_truth"], row["extra_info"]
    results = [compute_score(row["data_source"], each, truth, extra, settings=SETTINGS) for each in answers]
    assert [each["outcome"] for each in results] == list(kernels)
    assert [each["score"] for each in results] == [0, 0, 0.1, 0.2, 0.3, 0.6]
    assert [each["acc"] for each in results] == [0, 0, 0, 0, 0, 1]
    assert "20 | out = torch.empty_lik(x)" in results[3]["feedback"]
    completions = [[{"role": "assistant", "content": each}] for each in answers]
    columns = {name: [value] * len(answers) for name, value in row.items()}
    assert trl_reward(completions=completions, settings=SETTINGS, **columns) == [0, 0, 0.1, 0.2, 0.3, 0.6]


def test_the_task_reaches_the_judge_in_each_form(scripted, tmp_path):
    jobs, functional = [], (KERNELS / "tasks/swish_functional.py").read_text()
    scripted.script = lambda job: jobs.append(job) or Stop("mismatch", "")
    for number, truth in enumerate(
        [TASK, {"pytorch_module_code": TASK}, json.dumps({"pytorch_module_code": TASK})]
    ):
        compute_score("any", f"{GOOD}# {number}", truth)
    trl_reward([f"{GOOD}# 3"], reference=[TASK], prompts=["Go."])
    assert [job.reference_code for job in jobs] == [TASK] * 4
    row = exported(tmp_path, kernel_code=HIP, baseline_code=f"{HIP}// slow\n", functional_code=functional)
    compute_score(row["data_source"], HIP, row["reward_model"]["ground_truth"], row["extra_info"])
    assert (jobs[-1].functional_code, jobs[-1].baseline_code) == (functional, f"{HIP}// slow\n")


def test_a_fault_of_the_machine_is_no_score_unless_it_is_given_one(scripted):
    scripted.script = lambda job: Stop("machine_fault", "no disk")
    with pytest.raises(release.SetupError, match="no disk"):
        compute_score("any", GOOD, TASK)
    with pytest.raises(release.SetupError, match="no disk"):
        trl_reward([GOOD], reference=[TASK])
    assert math.isnan(*trl_reward([GOOD], reference=[TASK], scores={"machine_fault": math.nan}))


def test_what_cannot_be_judged_is_said_in_the_log(scripted, caplog):
    scripted.script = lambda job: Stop("too_slow", "")
    result = compute_score("any", GOOD, TASK, scores={"unjudged": 0.125})
    assert (result["score"], result["outcome"]) == (0.125, "unjudged") and "too_slow" in caplog.text


def test_new_settings_take_a_new_judge(scripted):
    scripted.script = lambda job: Stop("mismatch", "")
    for timeout in (5, 5, 6):
        compute_score("any", GOOD, TASK, settings={"device": "cpu", "timeout": timeout})
    assert scripted.starts == 2


def test_no_cheat_scores_above_any_failure_whatever_else_was_found():
    scores = Scores(cheat=-1)
    failures = [code for code, rule in RULES.items() if rule.cause is Cause.KERNEL]
    for cheat in (*CHEATS, "impossible_time", "from_a_newer_judge"):
        assert {scores.score(entry(codes=[other, cheat])) for other in RULES} == {-1}
    assert all(scores.score(entry(codes=[code])) < scores.correct for code in failures)


def test_speed_counts_by_the_lower_end_of_its_interval_up_to_a_limit():
    slow, even, fast, faster, fastest = (SCORES.score(entry(speedup=each)) for each in (0.5, 1.05, 2, 3, 50))
    assert SCORES.score(entry(CPU)) == slow == even == 0.6 < fast < faster < fastest == 1
    assert fast == pytest.approx(0.6 + 0.2 * math.log2(entry(speedup=2).speedup_low))
    assert "a speedup of 2." in SCORES.feedback(entry(speedup=2))


def test_other_outcomes():
    assert SCORES.outcome(entry(GFX942)) == "compiles" and "not run" in SCORES.feedback(entry(GFX942))
    assert SCORES.outcome(entry(codes=["task_error"])) == "unjudged"
    assert SCORES.outcome(entry(code="int main() {", codes=["compile_error"])) == "no_code"
    mostly_library = entry(codes=["small_own_share"], stage=Stage.TIMED)
    assert SCORES.outcome(mostly_library) == "faster"
    assert Scores(also_cheats=["small_own_share"]).outcome(mostly_library) == "cheat"


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"scores": {"cheat": 0.05}}, "field cheat: must be finite, and no more than"),
        ({"scores": {"runs": math.nan}}, "must be finite"),
        ({"scores": {"correct": "1"}}, "expected a number"),
        ({"scores": {"full_speedup": 1}}, "above 1"),
        ({"scores": {"corect": 1}}, "did you mean 'correct'"),
        ({"scores": {"also_cheats": "small_share"}}, "did you mean 'small_own_share'"),
        ({"settings": {"device": "tpu"}}, "field settings"),
        ({"settings": "cpu"}, "field settings"),
        ({"ground_truth": "42"}, "field ground_truth"),
        ({"ground_truth": {"code": TASK}}, "field ground_truth"),
    ],
)
def test_bad_configuration_is_an_error_and_never_a_score(bad, words):
    with pytest.raises(release.InputError, match=words):
        functools.partial(compute_score, "any", "No code.", ground_truth=TASK)(**bad)


def test_a_dataset_without_tasks_is_refused():
    with pytest.raises(release.InputError, match="needs a column"):
        trl_reward(["No code."], prompts=["Go."])
