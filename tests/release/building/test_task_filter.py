import pytest

import release
from release.model.errors import InputError
from release.validation.contract import Device, Settings, Stage
from tests.release.making import CPU, H100, REFERENCE, build, codes, record, rows_by_name, write_recipe

OUTPUTS = {
    "good": "torch.relu(x)",
    "random": "torch.rand_like(x)",
    "constant": "x * 0",
    "broken": "x.nothing",
}
TASKS = [
    {"name": name, "level": 1, "code": REFERENCE.format(size=64).replace("torch.relu(x)", output)}
    for name, output in OUTPUTS.items()
]


def recipe(folder, task_filter, toml=""):
    file = write_recipe(folder / "v1", toml, tasks=TASKS) / "release.toml"
    file.write_text(file.read_text() + (f"task_filter = {task_filter}\n" if task_filter else ""))
    return file.parent


def outcomes(out):
    return {name: (row["split"], row["status"], codes(row)) for name, row in rows_by_name(out).items()}


@pytest.mark.slow
def test_the_filter_rejects_faulty_tasks_and_verifies_none(tmp_path):
    release.build(recipe(tmp_path, "{}"), tmp_path / "out", settings=Settings(device=Device.CPU))
    assert outcomes(tmp_path / "out") == {
        "good": ("train", "unchecked", ["task_passed"]),
        "random": ("rejected", "rejected", ["task_random"]),
        "constant": ("rejected", "rejected", ["task_constant"]),
        "broken": ("rejected", "rejected", ["task_error"]),
    }


def test_without_the_filter_no_task_is_run(tmp_path):
    assert release.write_jobs(recipe(tmp_path, None), tmp_path / "jobs") == 0


def test_severities_apply_and_a_gpu_verifies_no_task(tmp_path):
    folder = recipe(tmp_path, "{ compiles = true, max_ms = 100 }", '[severities]\ntask_random = "warning"')
    record(folder, "good", H100, stage=Stage.CHECKED)
    record(folder, "random", CPU, codes=["task_random"])
    record(folder, "constant", H100, codes=["task_out_of_range"])
    assert outcomes(build(folder)) == {
        "good": ("train", "unchecked", ["task_passed"]),
        "random": ("train", "unchecked", ["task_random"]),
        "constant": ("rejected", "rejected", ["task_out_of_range"]),
        "broken": ("train", "unchecked", ["not_run"]),
    }


@pytest.mark.parametrize(
    "task_filter", ["{ min_ms = 2, max_ms = 1 }", "{ compiles = 1 }", "{ max_ms = 0 }", "true"]
)
def test_a_filter_that_makes_no_sense_is_refused(tmp_path, task_filter):
    with pytest.raises(InputError, match=r"subsets\[1\].task_filter"):
        build(recipe(tmp_path, task_filter))
