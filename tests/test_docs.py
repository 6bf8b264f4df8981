import inspect
import re
from pathlib import Path

import pytest

import release
from release.model.glossary import ALL_RULES

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    """The page without its code blocks, in which a comment looks like a heading."""
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def links(page):
    """Each relative link, as the file that it leads to and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_the_table_of_findings_is_the_one_in_the_code():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| (.*) \|$", prose(ROOT / "docs/reference/findings.md"), re.M)
    assert sorted(rows) == sorted((code, rule.cause, rule.meaning) for code, rule in ALL_RULES.items())


def test_the_reference_has_every_public_function():
    functions = {name for name in release.__all__ if inspect.isfunction(getattr(release, name))}
    assert functions <= set(re.findall(r"`(\w+)\(", prose(ROOT / "docs/reference/commands.md")))


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in MANUAL} <= {target for target, _ in links(README)}


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
