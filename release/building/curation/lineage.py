"""The task that a row says it was derived from, such as `origin: KernelBench/level1/19_ReLU.py`."""

import re
from typing import NamedTuple

from release.model.entry import Entry
from release.sources.row import folded, nested_fields
from release.sources.stated import label_groups

_OF_A_TASK = re.compile(r"(origin|original|source|parent|seed|base)(task|problem)(id|name)?|parentid")
_OF_ANYTHING = re.compile(
    r"origin|source|derivedfrom|basedon|parent|(origin|original|source)(file|path|name)"
)
_MAY_NAME_ONE = re.compile(r'"(?:origin|source|parent|seed|base|derived)', re.I)
_LEVEL_AND_NUMBER = re.compile(
    r"(?<![a-z])l(?:evel)?[ _-]?(\d{1,3})[\W_]+(?:(?:problem|task)[\W_]*)?(\d{1,6})(?!\d)"
)
_NUMBERED = re.compile(r"\d{1,6}_[a-z]")
_CODE_FILE = re.compile(r"\.(py|cu|hip)\Z")
_LONGEST = 300


class Parent(NamedTuple):
    text: str  # in lower case

    @property
    def name(self) -> str:
        return _CODE_FILE.sub("", re.split(r"[/\\:]", self.text)[-1]).strip()

    @property
    def is_numbered(self) -> bool:
        return _NUMBERED.match(self.name) is not None

    @property
    def number(self) -> str | None:
        """Its level and number, as the `source_id` of KernelBench's tasks has them."""
        match = _LEVEL_AND_NUMBER.search(self.text)
        return match and f"L{int(match[1])}_{int(match[2])}"


def parents_of(entry: Entry) -> tuple[Parent, ...]:
    """Leaves out an origin that names only a collection, which would make one family of all its rows."""
    if not (entry.extra and _MAY_NAME_ONE.search(entry.extra)):
        return ()
    found = []
    for key, value in (item for group in label_groups(nested_fields(entry.extra)) for item in group.items()):
        parent = Parent(str(value).strip().lower())
        if type(value) not in (str, int) or not 0 < len(parent.text) <= _LONGEST or "\n" in parent.text:
            continue
        names_a_task = parent.number or parent.is_numbered or _CODE_FILE.search(parent.text)
        if _OF_A_TASK.fullmatch(folded(key)) or (names_a_task and _OF_ANYTHING.fullmatch(folded(key))):
            found.append(parent)
    return tuple(found)
