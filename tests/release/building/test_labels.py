import json

import pyarrow.parquet as pq
import pytest

import release
from release.building.labels import Labeller
from release.model.entry import Dependency, Entry, Grounding, Kind, changed
from release.model.identity import identify
from release.sources.code.vocabulary import FAMILIES, SYNONYMS, canonical_name, family_of
from release.sources.reader import read_source
from release.validation.contract import SourceFile
from tests.release.making import build, pair, rows_by_name, write_recipe, write_rows


def module(body, name="Model"):
    return (
        f"import torch\n\nclass {name}(torch.nn.Module):\n    def forward(self, x):\n        return {body}\n"
    )


def kernel(**fields):
    return Entry(name="k", kind=Kind.KERNEL, **fields)


def question(text="Why?", **place):
    grounding = Grounding("rocBLAS", **place)
    return Entry(name="q", kind=Kind.QA, question=text, answer="So.", grounding=grounding)


@pytest.mark.parametrize(
    ("entry", "level", "operators"),
    [
        (kernel(reference_code=module("x.relu()")), "L1", "relu"),
        (kernel(reference_code=module("x.relu() + x")), "L2", "relu add"),
        (kernel(reference_code=module("x.relu()"), files=(SourceFile("a.h", ""),)), "L3", "relu"),
        (kernel(reference_code=module("x.exp()", "Inner") + module("x.sum()")), "L3", "exp sum"),
        (kernel(kernel_code="@triton.jit\ndef _layer_norm_fwd(x): ..."), "L1", "layer_norm"),
        (kernel(kernel_code="__global__ void a() { expf(1); }\n__global__ void b() {}"), "L2", "exp"),
        (kernel(instruction="Fuse a LeakyReLU into the softmax."), "L2", "leaky_relu softmax"),
        (question("What do gemv's arguments mean?"), "L1", "gemv"),
        (question(file="rocblas_trsm.hpp", dependencies=()), "L1", "trsm"),
        (question(file="a.hpp", dependencies=(Dependency("f", "a.hpp"),)), "L2", ""),
        (question(file="a.hpp", dependencies=(Dependency("f", "b.hpp"),)), "L3", ""),
        (kernel(), None, ""),
    ],
)
def test_what_is_missing_is_inferred(entry, level, operators):
    labels = vars(Labeller().labelled(*identify([entry])))
    assert (labels["level"], labels["operators"]) == (level, tuple(operators.split()))
    assert labels["level_origin"] == ("inferred" if level else None)
    assert labels["operators_origin"] == ("inferred" if operators else None)


def test_a_sources_labels_are_kept():
    spelled = ("nn.ReLU", "F.relu", "LayerNorm", "my op")
    entry = kernel(reference_code=module("x.exp()"), level="L4", operators=spelled)
    assert Labeller().labelled(entry) == changed(
        entry,
        level="L4",
        level_origin="source",
        operators=("relu", "layer_norm", "my_op"),
        operator_families=("activation", "normalization", "other"),
        operators_origin="source",
        claimed_operators=spelled,
    )


def test_every_known_operator_has_one_name_and_one_family():
    for family, names in FAMILIES.items():
        assert {(canonical_name(name), family_of(name)) for name in names.split()} == {
            (name, family) for name in names.split()
        }
    for name, synonyms in SYNONYMS.items():
        assert family_of(name) != "other"
        assert set(map(canonical_name, synonyms.split())) == {name}


def test_ids_do_not_depend_on_inference(tmp_path, monkeypatch):
    folder = write_recipe(tmp_path / "v1", a=[pair("k")])
    before = rows_by_name(build(folder, tmp_path / "before"))["k"]
    monkeypatch.setattr("release.building.labels.infer_operators", lambda code: ("exp", "sum"))
    after = rows_by_name(build(folder, tmp_path / "after"))["k"]
    assert (before["level"], after["level"], after["id"]) == ("L1", "L2", before["id"])
    statistics = json.loads((tmp_path / "after/v1/a/a_statistics.json").read_text())
    assert statistics["operator_families"] == {"elementwise": 1, "reduction": 1}
    assert [row["family"] for row in release.run_audit(tmp_path / "after", "families")] == [
        "elementwise",
        "reduction",
    ]


@pytest.mark.parametrize(
    "unnamed",
    [
        pair(None, level_id=1, task_id=19),
        pair(None),
        {"code": pair("k")["ref_code"], "level": 1},
        {"python_code": pair("k")["ref_code"], "triton_code": pair("k")["custom_code"]},
        {"instruction": "Port it.", "reference": pair("k")["ref_code"], "output": pair("k")["custom_code"]},
    ],
)
def test_a_name_made_of_operators_is_no_part_of_an_id(tmp_path, monkeypatch, unnamed):
    source = write_rows(tmp_path / "rows.jsonl", [unnamed])
    [before] = identify(read_source(source))
    monkeypatch.setattr("release.sources.datasets.conversation.infer_operators", lambda code: ("exp",))
    [after] = identify(read_source(source))
    assert ("relu" in before.name, "exp" in after.name, after.id) == (True, True, before.id)


def test_a_release_without_the_label_columns_can_be_audited(tmp_path):
    out = build(write_recipe(tmp_path / "v1", a=[pair("k")]))
    [file] = out.rglob("*.parquet")
    pq.write_table(pq.read_table(file).drop_columns(["level_origin", "operator_families"]), file)
    assert [row["inferred_rows"] for row in release.run_audit(out, "levels")] == [0]
    assert release.run_audit(out, "families") == []


def test_changed_copies_an_entry_and_refuses_unknown_fields():
    entry = kernel()
    assert (changed(entry, level="L1"), entry.level) == (kernel(level="L1"), None)
    with pytest.raises(TypeError, match="levl"):
        changed(entry, levl="L1")
