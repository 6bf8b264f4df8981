import pytest

from release.exporting.export import export
from tests.release.exporting.conftest import kernel
from tests.release.exporting.test_choosing import pair_names, rows_of
from tests.release.making import CPU, GFX942, KERNEL, build, record, write_recipe

TILED = KERNEL.replace("64", "256").replace("at", "offsets")
NO_KERNEL = (
    "import torch\nclass ModelNew(torch.nn.Module):\n    def forward(self, x):\n        return x.relu()\n"
)
CUDA = NO_KERNEL + 'source = "__global__ void relu() {}"\n'


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    folder = write_recipe(
        tmp_path_factory.mktemp("attempts") / "v1",
        '[duplicates]\nexact = "reject"\nrenamed = "ignore"',
        kernels=[
            kernel("plain"),
            kernel("plain") | {"name": "plain-copy"},
            kernel("tiled", kernel_code=TILED.format(name="a", floor=0)),
            kernel("plain-wrong", kernel_code=KERNEL.format(name="plain", floor=1)),
            kernel("tiled-wrong", kernel_code=TILED.format(name="b", floor=1)),
            kernel("library", kernel_code=NO_KERNEL),
            kernel("cuda-wrong", kernel_code=CUDA),
            kernel("compiled"),
            kernel("alone-wrong", 2),
            kernel("exam", 3, split="test"),
            kernel("exam-wrong", 3, split="test"),
        ],
    )
    for name in ("plain", "exam"):
        record(folder, name)
    record(folder, "tiled", CPU)
    record(folder, "compiled", GFX942)
    record(folder, "library", codes=["no_launch"])
    for name in ("plain", "tiled", "cuda", "alone", "exam"):
        record(folder, f"{name}-wrong", codes=["mismatch", "weak_task"])
    return build(folder)


def names(rows):
    return [tuple(name.removesuffix("-copy") for name in pair) for pair in pair_names(rows)]


def test_each_wrong_kernel_meets_the_right_one_most_like_it(attempts, tmp_path):
    rows, exported = rows_of(attempts, tmp_path, "correctness")
    assert names(rows) == [("plain", "plain-wrong"), ("tiled", "tiled-wrong"), ("plain", "library")]
    assert "at < size), 0)" in rows[0]["chosen"][0]["content"]
    assert "at < size), 1)" in rows[0]["rejected"][0]["content"]
    assert "Triton" in rows[2]["prompt"][0]["content"]
    assert exported.used == {"verified": 1, "emulated": 1, "rejected": 3}
    assert exported.left_out["its task has no right kernel of its kind"] == 2
    assert exported.left_out["the judge neither passed nor failed it"] == 2  # the duplicate too


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        ({"splits": "test"}, [("exam", "exam-wrong")]),
        ({"pairs_per_task": 1}, [("plain", "plain-wrong")]),
        ({"statuses": "emulated", "where": "name LIKE 'tiled%'"}, [("tiled", "tiled-wrong")]),
        ({"min_speedup": 2, "where": "name NOT IN ('plain-wrong', 'library')"}, [("plain", "tiled-wrong")]),
        ({"best": True, "where": "name NOT IN ('plain-wrong', 'library')"}, [("plain", "tiled-wrong")]),
    ],
)
def test_options(attempts, tmp_path, options, pairs):
    assert names(rows_of(attempts, tmp_path, "correctness", **options)[0]) == pairs


def test_a_repair_has_the_wrong_kernel_and_its_errors_in_the_prompt(attempts, tmp_path):
    [row], _ = rows_of(attempts, tmp_path, "repair", pairs_per_task=1)
    assert [turn["role"] for turn in row["prompt"]] == ["user", "assistant", "user"]
    _, wrong, feedback, right = (turn["content"] for turn in row["prompt"] + row["completion"])
    assert "at < size), 1)" in wrong and "at < size), 0)" in right
    assert "about mismatch" in feedback and "weak_task" not in feedback
    assert (row["wrong_metadata"]["name"], row["right_metadata"]["status"]) == ("plain-wrong", "verified")


@pytest.mark.parametrize("format", ["correctness", "repair"])
def test_datasets_loads_them(attempts, tmp_path, format):
    datasets = pytest.importorskip("datasets")
    exported = export(attempts, format, tmp_path / "a.jsonl")
    rows = datasets.load_dataset("json", data_files=exported.path, split="train", cache_dir=str(tmp_path))
    assert [row["prompt"][0]["role"] for row in rows] == ["user"] * 3
