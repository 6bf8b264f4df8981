import json
import re
from pathlib import Path

import pytest

from release.model.errors import InputError
from release.model.recipe import Overrule
from release.sources.datasets import FORMATS
from release.sources.recipe.loading import load_recipe
from release.store.schemas import check
from release.validation.contract import Tolerance

DOCS = Path(__file__).parents[3] / "docs" / "reference"
HEAD = 'format = 1\nversion = "v1"\n'


def subset(name="a", *lines, **settings):
    pairs = {"name": name, "sources": ["a.json"], **settings}
    return "\n".join(["[[subsets]]", *(f"{k} = {json.dumps(v)}" for k, v in pairs.items()), *lines, ""])


def load(folder, text, encoding="utf-8"):
    (folder / "release.toml").write_bytes(text.encode(encoding))
    return load_recipe(folder)


def overrule(*lines):
    return "\n".join([HEAD + subset(), "[[overrules]]", 'entry = "x"', 'reason = "y"', *lines])


def test_subsets_take_their_defaults_from_the_recipe(tmp_path):
    top = 'license = "MIT"\n[validation]\nbaseline = "torch.compile"\ntolerance = { rtol = 0, atol = 0.5 }\n'
    own = subset("b", "tolerance = { rtol = 1, atol = 2 }", path="x/b", license="other", baseline="eager")
    subsets = load(tmp_path, HEAD + top + subset() + own).subsets
    assert [(s.path, s.license, s.baseline, s.tolerance) for s in subsets] == [
        ("a", "mit", "torch.compile", Tolerance(0, 0.5)),
        ("x/b", "other", "eager", Tolerance(1, 2)),
    ]
    assert type(subsets[0].tolerance.rtol) is float


def test_policy(tmp_path):
    tables = ["[severities]", 'input_mutated = "warning"', "[validation]", 'primary_device = "MI300X"']
    recipe = load(tmp_path, overrule('subset = "a"', 'dismiss = ["no_kernel", "mismatch"]', *tables))
    assert (recipe.severities, recipe.primary_device) == ({"input_mutated": "warning"}, "MI300X")
    assert recipe.overrules == (
        Overrule(entry="x", subset="a", dismiss=("no_kernel", "mismatch"), reason="y"),
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows(tmp_path, encoding):
    text = HEAD + 'description = """é\nb"""\n' + subset()
    assert load(tmp_path, text.replace("\n", "\r\n"), encoding) == load(tmp_path, text)


def test_the_public_recipe_fits_the_schema_and_holds_no_local_path(tmp_path):
    sources = ["in/a.json", str(tmp_path / "in/b.json"), "/home/me/c.json", "../me/d.json"]
    public = load(tmp_path, overrule('status = "rejected"', subset("b", sources=sources))).public()
    check("recipe", public, file="manifest.json")
    assert public["subsets"][1]["sources"] == ["in/a.json", "in/b.json", "c.json", "d.json"]
    assert tmp_path.name not in json.dumps(public)


BAD_NAMES = ["", "a/b", "a b", "a*", "a:b", "..", ".a", "a.", "a\n", "a" * 101]
BAD_PATHS = ["../x", "/x", "x/../..", "x//y", "x\\y", ".", "x/", "x[1]"]


@pytest.mark.parametrize(
    ("text", "field", "cause"),
    [
        ("version = ", None, "not valid TOML"),
        ("", "format", "missing"),
        ("format = 3\nnew_key = 1", "format", "format 3.*upgrade"),
        (HEAD, "subsets", "missing"),
        (HEAD + "[[subset]]", "subset", "did you mean 'subsets'"),
        (HEAD + "[subsets]", "subsets", r"expected a list.*\[\[subsets\]\]"),
        (HEAD + 'licence = "mit"\n' + subset(), "licence", "did you mean 'license'"),
        (HEAD + 'baseline = "eager"\n' + subset(), "baseline", r"belongs under \[validation\]"),
        (HEAD + subset(title="t"), "subsets[1].title", "belongs above"),
        ("format = 1\nversion = 0.10\n" + subset(), "version", "expected text in quotes"),
        ("format = 1\nversion = 2026-01-02\n" + subset(), "version", "reads as a date"),
        ('format = 1\nversion = "../v1"\n' + subset(), "version", "not allowed"),
        ('format = 1\nversion = "readme.md"\n' + subset(), "version", "shadow"),
        (HEAD + '[[subsets]]\nname = "a"\nsource = ["a"]', "subsets[1].source", "did you mean 'sources'"),
        (HEAD + subset(sources="a.json"), "subsets[1].sources", "expected a list"),
        (HEAD + subset(sources=[]), "subsets[1].sources", "is empty"),
        (HEAD + subset(sources=["a\0"]), "subsets[1].sources[1]", "not allowed"),
        (HEAD + subset(sources=["a", "./a"]), "subsets[1].sources", "listed twice"),
        (HEAD + subset(format="kernelbench-pair"), "subsets[1].format", "did you mean 'kernelbench-pairs'"),
        (HEAD + subset(baseline="compile"), "subsets[1].baseline", "did you mean 'torch.compile'"),
        (HEAD + subset("a", 'fields = { refcode = "x" }'), "subsets[1].fields.refcode", "mean 'ref_code'"),
        (HEAD + subset("a", 'fields.meta.operation = "x"'), "subsets[1].fields.meta", "dots in quotes"),
        (HEAD + subset("a", "tolerance = { rtol = 1 }"), "subsets[1].tolerance.atol", "missing"),
        (HEAD + subset("a", "tolerance = { rtol = -1, atol = 1 }"), "subsets[1].tolerance.rtol", "0 or more"),
        (HEAD + subset("a", "tolerance = { rtol = nan, atol = 1 }"), "subsets[1].tolerance.rtol", "finite"),
        (HEAD + subset() + '[severities]\nmismach = "info"', "severities.mismach", "did you mean 'mismatch'"),
        (HEAD + subset() + '[severities]\nmismatch = "warn"', "severities.mismatch", "mean 'warning'"),
        (overrule(), "overrules[1]", "changes nothing"),
        (overrule('status = "verified"'), "overrules[1].status", "not allowed"),
        (overrule('dismiss = ["time_out"]'), "overrules[1].dismiss", "did you mean 'timeout'"),
        (overrule('status = "rejected"', 'subset = "b"'), "overrules[1].subset", "choose from 'a'"),
        *((HEAD + subset(name), "subsets[1].name", "not allowed") for name in BAD_NAMES),
        *((HEAD + subset(path=path), "subsets[1].path", "not allowed") for path in BAD_PATHS),
        (HEAD + subset("Evidence"), "subsets[1].path", "shadow"),
        (HEAD + subset(path="splits.lock"), "subsets[1].path", "shadow"),
        (HEAD + subset(path="manifest.json/x"), "subsets[1].path", "shadow"),
        (HEAD + subset() + subset("A", path="b"), "subsets[2].name", "collides"),
        (HEAD + subset() + subset("b", path="a"), "subsets[2].path", "collides"),
        (HEAD + subset() + subset("b", path="A/b"), "subsets[2].path", "collides"),
        (HEAD + subset() + subset("b", path="a/Data/b"), "subsets[2].path", "collides"),
        (HEAD + subset("b", path="a/data") + subset(), "subsets[1].path", "collides"),
        (HEAD + subset() + subset("b", path="a/a_statistics.json"), "subsets[2].path", "collides"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_is_named_with_its_file_and_field(tmp_path, text, field, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load(tmp_path, text)
    assert (caught.value.file, caught.value.field) == (tmp_path / "release.toml", field)


def test_subsets_may_share_or_nest_folders(tmp_path):
    recipe = load(tmp_path, HEAD + subset() + subset("b", path="a/b") + subset("c", path="a/evidence"))
    assert [subset.path for subset in recipe.subsets] == ["a", "a/b", "a/evidence"]


def test_a_folder_without_a_recipe(tmp_path):
    with pytest.raises(InputError, match="`release init` writes one"):
        load_recipe(tmp_path)


def test_the_manual_has_a_valid_example_and_every_field_of_every_format(tmp_path):
    example = re.search(r"```toml\n(.*?)```", (DOCS / "recipe.md").read_text(encoding="utf-8"), re.S)[1]
    assert len(load(tmp_path, example).subsets) == 2
    manual = (DOCS / "formats.md").read_text(encoding="utf-8")
    names = [name for format in FORMATS.values() for name in (format.name, *format.fields)]
    assert [name for name in names if f"`{name}`" not in manual] == []
