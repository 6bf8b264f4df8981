import subprocess

import pytest

import release
from release.model.licenses import is_allowed, license_id, spdx
from release.sources.recipe.loading import load_recipe
from release.sources.recipe.origins import public_address
from tests.release.fakes import drawn
from tests.release.hub_server import serving
from tests.release.making import KERNEL, REFERENCE, build, codes, pair, rows_by_name, write_recipe, write_rows
from tests.release.sources.packing import as_parquet

SPELLINGS = {
    ("mit", "MIT"): ["MIT", "MIT License", "The MIT License", "['MIT']"],
    ("apache-2.0", "Apache-2.0"): [
        "Apache License 2.0",
        "Apache License, Version 2.0",
        "apache2",
        "Apache 2",
    ],
    ("bsd-3-clause", "BSD-3-Clause"): ['BSD 3-Clause "New" or "Revised" License', "3-clause BSD"],
    ("gpl-3.0", "GPL-3.0"): ["GPLv3", "GNU General Public License v3.0", "GPL-3.0-only"],
    ("gpl-2.0-or-later", "GPL-2.0-or-later"): ["GPL-2.0+", "GPL v2 or later"],
    ("lgpl-2.1", "LGPL-2.1"): ["GNU Lesser General Public License v2.1"],
    ("cc-by-4.0", "CC-BY-4.0"): ["CC BY 4.0", "Creative Commons Attribution 4.0 International"],
    ("cc-by-nc-sa-4.0", "CC-BY-NC-SA-4.0"): ["Creative Commons Attribution-NonCommercial-ShareAlike 4.0"],
    ("cc0-1.0", "CC0-1.0"): ["Creative Commons Zero v1.0 Universal"],
    ("unlicense", "Unlicense"): ["The Unlicense"],
    ("odbl", "ODbL-1.0"): ["ODbL-1.0"],
    ("apache-2.0 and mit", "Apache-2.0 AND MIT"): [
        "MIT AND Apache-2.0",
        "MIT, Apache 2.0",
        '["MIT", "Apache-2.0"]',
    ],
    ("apache-2.0 or mit", "Apache-2.0 OR MIT"): ["MIT License or Apache 2"],
    ("unknown", "NOASSERTION"): ["NOASSERTION", "None", "[]"],
    ("bsd", "LicenseRef-bsd"): ["BSD"],
    ("mit and our own terms", "MIT AND LicenseRef-our-own-terms"): ["Our own  terms and MIT"],
}
SHA = drawn(40, "0123456789abcdef")


@pytest.mark.parametrize(("id", "shown"), SPELLINGS)
def test_a_licence_has_one_spelling(id, shown):
    assert {license_id(spelling) for spelling in [id, *SPELLINGS[id, shown]]} == {id}
    assert spdx(id) == shown


def test_every_licence_that_applies_must_be_allowed():
    allowed = ["mit", "apache-2.0 and mit", "gpl-3.0 or mit", "(apache-2.0 or mit) and mit"]
    refused = ["gpl-3.0", "gpl-3.0 and mit", "(mit or isc) and gpl-3.0", "gpl-3.0 and (isc or mit)", None]
    assert [each for each in allowed + refused if is_allowed(each, ["mit", "apache-2.0"])] == allowed
    assert is_allowed(None, ["unknown"])


def book(name, licenses):
    code = {"python_code": REFERENCE.format(size=8), "triton_code": KERNEL.format(name=name, floor=0)}
    return {"name": name, **code, "licenses": licenses, "repo_name": "ada/nets", "sha": SHA}


def test_rows_under_other_licences_are_withheld_and_keep_their_id(tmp_path):
    rows = [book("free", ["MIT License", "Apache 2.0"]), book("bound", ["MIT", "GPLv3"]), book("silent", [])]
    before = rows_by_name(build(write_recipe(tmp_path / "v1", a=rows)))
    out = build(write_recipe(tmp_path / "v2", '[screening]\nlicenses = ["MIT", "Apache-2.0"]', a=rows))
    after = list(release.query(out, "FROM entries ORDER BY source_row"))
    assert [(row["id"], row["license"], row["withheld"], codes(row)) for row in after] == [
        (before["free"]["id"], "apache-2.0 and mit", False, ["not_run"]),
        (before["bound"]["id"], "gpl-3.0 and mit", True, ["license_not_allowed"]),
        (before["silent"]["id"], None, True, ["license_not_allowed"]),
    ]
    assert {row["source_revision"] for row in after} == {SHA}
    page = (out / "LICENSES_AND_PROVENANCE.md").read_text()
    assert (
        "| a | Apache-2.0 AND MIT | 1 | 0 |\n| a | GPL-3.0 AND MIT | 0 | 1 |\n| a | NOASSERTION | 0 | 1 |"
        in page
    )
    assert "| a | withheld: license_not_allowed | 2 |" in page


def test_a_rows_own_licence_counts_in_a_format_that_has_no_such_field(tmp_path):
    rows = [pair("a", License="GPLv3"), pair("b", licenses=["MIT or ISC", "GPLv3"]), pair("c", license=None)]
    found = rows_by_name(build(write_recipe(tmp_path / "v1", 'license = "MIT"', a=rows)))
    assert [found[name]["license"] for name in "abc"] == ["gpl-3.0", "gpl-3.0 and (isc or mit)", "mit"]


def test_the_page_credits_a_subsets_origin_as_text(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[book("k", ["<b>Ours</b> | *x*"]), book("l", ["MIT"])])
    with (folder / "release.toml").open("a") as file:
        file.write('origin = "<i>Ada</i> | [x](y)"\nrevision = "r7"\n')
    out = build(folder)
    assert rows_by_name(out)["k"]["source_revision"] == "r7"
    page = (out / "LICENSES_AND_PROVENANCE.md").read_text()
    assert r"| a | \<i\>Ada\</i\> \| \[x\](y) | r7 | a.jsonl |" in page
    assert "| a | a.jsonl | r7 | MIT | 1 | 2 to 2 |" in page
    assert "<b>" not in page


def test_a_source_on_the_hub_has_its_commit_and_origin(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving() as hub:
        commit = hub.create("lab/Kernels").commit({"data/train.parquet": as_parquet([pair("k")])})
        folder = release.init(tmp_path / "v1", ["hf://datasets/lab/Kernels"]).parent
        assert rows_by_name(build(folder))["k"]["source_revision"] == commit
    assert load_recipe(folder).subsets[0].origin == "https://huggingface.co/datasets/lab/Kernels"


def test_init_takes_origin_and_revision_from_a_checkout_where_they_are_true(tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *who, *arguments], cwd=checkout, text=True).strip()

    (checkout := tmp_path / "checkout").mkdir()
    sources = [write_rows(checkout / f"{name}.jsonl", [pair(name)]) for name in ("same", "edited", "new")]
    git("init", "-q")
    git("remote", "add", "origin", f"https://ada:{drawn(12)}@example.org/lab/kernels.git")
    git("add", "same.jsonl", "edited.jsonl")
    git("commit", "-qm", "Add rows")
    write_rows(sources[1], [pair("otherwise")])
    subsets = load_recipe(release.init(tmp_path / "v1", sources).parent).subsets
    assert [(subset.origin, subset.revision) for subset in subsets] == [
        ("https://example.org/lab/kernels", git("rev-parse", "HEAD")),
        ("https://example.org/lab/kernels", None),
        (None, None),
    ]
    assert load_recipe(release.init(checkout / "v1", sources[:1]).parent).subsets[0].revision is None


def test_a_remote_loses_its_credentials_and_a_local_one_is_left_out():
    public = [
        "git@a.org:b/c.git",
        "ssh://ada@a.org:22/b/c",
        "https://x:p@ss@a.org/b/c/",
        "https://a.org/b/c?t=1",
    ]
    local = [
        "/home/ada/c",
        "../c",
        "file:///srv/c",
        "C:/c",
        "a.org:/home/ada/c",
        "ssh://a.org/home/ada/c",
        "box:c",
    ]
    assert set(map(public_address, public)) == {"https://a.org/b/c"}
    assert set(map(public_address, [*local, "http://10.0.0.1/c", "a.org:~ada/c", ""])) == {None}
