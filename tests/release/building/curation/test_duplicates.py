import pytest

import release
from tests.release.building.curation.samples import kernel, recipe, row, rows_of, task
from tests.release.making import NO_DEVICE, build, codes, question, record, rows_by_name
from tests.release.real_data import DATA, real_data

CODE = kernel("a")
EDITED = CODE.replace("BLOCK=64", "BLOCK=128")
RENAMED = CODE.replace("source", "inputs").replace("size", "count") + "# The end.\n"
FAMILY = [
    row("original", code=CODE, reasoning="First, ..."),
    row("exact", code=CODE, instruction="In other words"),
    row("renamed", task("relu").replace("layer", "dense"), RENAMED),
    row("near", task("relu", size=128), EDITED),
    row("variant"),
    row("other-task", task("tanh", "exp"), CODE),
    row("hollow", kernel_code=None),
    row("hollow-too", kernel_code=None),
]


def rules(exact="mark", renamed="mark", near="mark"):
    return f'[duplicates]\nexact = "{exact}"\nrenamed = "{renamed}"\nnear = "{near}"'


def copies(out):
    """By name: the kind, the original's name, and whether it is rejected."""
    rows = rows_of(out)
    names = {each["id"]: each["name"] for each in rows}
    assert all(codes(each).count("duplicate") == bool(each["duplicate_of"]) for each in rows)
    return {
        each["name"]: (each["duplicate_kind"], names[each["duplicate_of"]], each["split"] == "rejected")
        for each in rows
        if each["duplicate_of"]
    }


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        ("", {"exact": ("exact", False)}),
        (rules("ignore", "ignore", "ignore"), {}),
        (rules(), {name: (name, False) for name in ("exact", "renamed", "near")}),
        (rules("reject", "mark", "ignore"), {"exact": ("exact", True), "renamed": ("renamed", False)}),
        (
            rules("mark", "ignore", "reject"),
            {"exact": ("exact", False), "renamed": ("near", True), "near": ("near", True)},
        ),
    ],
)
def test_each_kind_is_marked_or_rejected(tmp_path, toml, expected):
    found = copies(build(recipe(tmp_path, toml, a=FAMILY[1::2], b=FAMILY[::2])))
    assert found == {name: (kind, "original", rejected) for name, (kind, rejected) in expected.items()}


def test_the_order_of_rows_decides_nothing(tmp_path):
    rows = [row(f"k{number}", code=(CODE, EDITED, RENAMED)[number % 3]) for number in range(9)]
    forth, back = (
        rows_of(build(recipe(tmp_path / name, rules(), a=ordered)), "* EXCLUDE (source_row)")
        for name, ordered in (("forth", rows), ("back", rows[::-1]))
    )
    assert forth == back and sum(not each["duplicate_of"] for each in forth) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("good", "bad"), [("a", "b"), ("b", "a")])
def test_the_original_is_the_copy_with_the_best_verdict(tmp_path, good, bad):
    folder = recipe(tmp_path, rules(near="reject"), s=[row("a", code=CODE), row("b", code=EDITED)])
    record(folder, bad, codes=["mismatch"])
    assert copies(build(folder)) == {bad: ("near", good, True)}
    record(folder, good)
    assert rows_by_name(build(folder))[good]["status"] == "verified"
    assert release.validate(folder, settings=NO_DEVICE).total.statuses["verified"] == 1


def test_an_overruled_entry_is_not_the_original(tmp_path):
    overrule = '\n[[overrules]]\nentry = "original"\nstatus = "rejected"\nreason = "No."'
    out = build(recipe(tmp_path, rules("reject") + overrule, a=FAMILY[:2]))
    assert copies(out) == {"original": ("exact", "exact", True)}


def test_a_copy_of_a_marked_copy_is_still_rejected(tmp_path):
    out = build(
        recipe(tmp_path, rules("reject"), a=FAMILY[:1], b=[row("b", code=EDITED)], c=[row("c", code=EDITED)])
    )
    assert copies(out) == {"b": ("near", "original", False), "c": ("exact", "b", True)}


def test_questions_and_bare_tasks(tmp_path):
    asked = question("gemv")
    bare = [{"name": "bare", "reference_code": task("relu")}]
    out = build(
        recipe(
            tmp_path,
            rules(),
            kernels=FAMILY[:1],
            qa=[asked, asked | {"name": "answered-otherwise", "answer_text": "It adds up two long vectors."}],
            more_qa=[asked | {"name": "asked-again"}],
            tasks=bare,
            more_tasks=[{"name": "resized", "reference_code": task("relu", size=8)}],
        )
    )
    assert copies(out) == {"asked-again": ("exact", "gemv", False), "resized": ("near", "bare", False)}


@real_data
def test_tritonbench_in_two_framings(tmp_path):
    sources = [DATA / f"tritonbench/TritonBench_G_{name}.json" for name in ("v1", "simp_alpac_v1")]
    out = tmp_path / "out"
    total = release.build(release.init(tmp_path / "v1", sources).parent, out, settings=NO_DEVICE).total
    assert (total.rows, total.unique_kernels) == (368, 185)
    assert [each["duplicate_kind"] for each in rows_of(out) if each["duplicate_of"]] == ["exact"] * 183
