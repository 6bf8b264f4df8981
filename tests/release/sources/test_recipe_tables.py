"""The recipe's tables for curation, screening and gates."""

import re

import pytest

import release
from release.model.errors import InputError
from release.sources.recipe.loading import load_recipe
from release.store.schemas import load_schema
from tests.release.fakes import TOKEN
from tests.release.making import build, pair, write_recipe
from tests.release.sources.test_recipe import DOCS, HEAD, load, overrule, subset

BENCHMARK = '[[benchmarks]]\nname = "{}"\nsources = ["b.json"]\n'


@pytest.mark.parametrize(
    ("tables", "field", "cause"),
    [
        ("[splits]\ntrain = 0.5", "splits.train", "no share"),
        ("[splits]\nrejected = 0.5", "splits.rejected", "no share"),
        ("[splits]\nall = 0.5", "splits.all", "reserved"),
        ('[splits]\n"../Test" = 0.5', "splits.../Test", "lower-case"),
        ("[splits]\na = 0.7\nb = 0.2\nc = 0.1", "splits", "add up to 1,"),
        ("[splits]\ntest = 5", "splits.test", "below 1"),
        (BENCHMARK.format("kb") + BENCHMARK.format("KB"), "benchmarks[2].name", "earlier"),
        ("[gates]\nno_contamination = true", "gates.no_contamination", "without a benchmark"),
        ("[gates]\nlicenses = []", "gates.licenses", "is empty"),
        ('[gates]\nanonymous = ["a"]', "gates.anonymous", r"belongs under \[screening\]"),
        ('[[gates.counts]]\nsubset = "a"', "gates.counts[1]", "expects nothing"),
        ('[[gates.counts]]\nsubset = "b"\nrows = 0', "gates.counts[1].subset", "choose from 'a'"),
        ('[severities]\nsecret = "info"', "severities.secret", "fixed"),
        ('[severities]\ncontaminated = "info"', "severities.contaminated", "fixed"),
        (
            overrule('dismiss = ["secret"]').partition(subset())[2],
            "overrules[1].dismiss",
            "cannot be dismissed",
        ),
        ('origin = "/home/ada/rows"', "subsets[1].origin", "a home path"),
        (f'description = "{TOKEN}"', "subsets[1].description", "like a Hugging Face token, and the"),
    ],
    ids=range(17),
)
def test_a_fault_is_named_with_its_field(tmp_path, tables, field, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load(tmp_path, HEAD + subset() + tables)
    assert caught.value.field == field
    assert TOKEN not in str(caught.value)


def test_init_carries_over_a_releases_policy_but_not_its_gates(tmp_path):
    toml = '[duplicates]\nexact = "reject"\n[screening]\npaths = "mark"\n[gates]\ncounts = [{ rows = 1 }]'
    out = build(write_recipe(tmp_path / "v1", toml, a=[pair("k")]))
    recipe = load_recipe(release.init(tmp_path / "v2", [out]).parent)
    assert (recipe.duplicates.exact, recipe.screening.paths, recipe.gates.counts) == ("reject", "mark", ())


def keys(rule):
    if isinstance(rule, dict):
        yield from rule.get("properties", ())
        yield from (key for value in rule.values() for key in keys(value))


def test_the_manual_has_every_key():
    manual = (DOCS / "recipe.md").read_text()
    named = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", manual))))
    assert set(keys(load_schema("recipe"))) - named == set()
