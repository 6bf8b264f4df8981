import re
from pathlib import Path

import pytest

import release
from release.findings import ALL_RULES
from release.sources.formats import FORMATS
from tests.release_side.making import pair, write_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_table_of_findings_is_the_one_in_the_code():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| (.*) \|$", (ROOT / "docs/findings.md").read_text(), re.M)
    assert sorted(rows) == sorted((code, rule.cause, rule.meaning) for code, rule in ALL_RULES.items())


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert linked == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def test_the_example_of_a_new_format_works(tmp_path, monkeypatch):
    exec(example("architecture.md"), module := {})
    monkeypatch.setitem(FORMATS, "contest", module["CONTEST"])
    attempts = [{"code": pair(name)["custom_code"], "score": 2, "by": name} for name in "ab"]
    row = {"title": "relu", "problem": pair("a")["ref_code"], "attempts": attempts}
    source = write_rows(tmp_path / "contest.jsonl", [row, row | {"attempts": []}])
    *kernels, bad = release.check(source, settings=release.Settings(release.Device.NONE))
    assert [(each.language, each.claimed_speedup) for each in kernels] == [("triton", 2.0)] * 2
    assert '"by"' in kernels[0].extra and bad.findings[0].code == "malformed_row"
