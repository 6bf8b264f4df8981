import dataclasses

from release.model.entry import Entry, Kind
from release.model.identity import identify
from release.validation.contract import SourceFile

BASE = Entry(name="a", kind=Kind.KERNEL, subset="s", reference_code="task", kernel_code="kernel")


def variant(**changes):
    return dataclasses.replace(BASE, **changes)


def test_hashes_are_part_of_the_stored_format():
    [entry] = identify([BASE])
    assert (entry.id, entry.task_id, entry.kernel_id) == (
        "71799d4f5eaee7a70e8e7fbf25eb1b53",
        "8a0de3e773be96fca3351ce233963d25",
        "9296cc37ecbc6a2820fe85c176364dfb",
    )


def test_ids_are_unique_and_ignore_order():
    entries = [BASE, BASE, BASE, variant(name="b"), variant(extra="{}"), variant(claimed_speedup=2.0)]

    def identified(ordered):
        placed = (dataclasses.replace(entry, source_row=row) for row, entry in enumerate(ordered, 1))
        return {dataclasses.replace(entry, source_row=0) for entry in identify(placed)}

    assert identified(entries) == identified(entries[::-1])
    assert len({entry.id for entry in identified(entries)}) == len(entries)


def test_variants_share_a_task_and_copies_a_kernel():
    base, other, framed, elsewhere, split_up, bare = identify(
        [
            BASE,
            variant(kernel_code="faster"),
            variant(reasoning="First, ...", instruction="Write it"),
            variant(subset="t"),
            variant(files=(SourceFile("a.h", ""),)),
            variant(kernel_code=None),
        ]
    )
    assert base.task_id == other.task_id == framed.task_id == elsewhere.task_id == bare.task_id
    assert base.kernel_id == framed.kernel_id == elsewhere.kernel_id
    assert len({base.kernel_id, other.kernel_id, split_up.kernel_id}) == 3
    assert bare.kernel_id is None


def test_a_new_licence_or_version_keeps_the_id():
    [before], [after] = identify([BASE], "v1"), identify([variant(license="mit", source="moved.json")], "v2")
    assert before.id == after.id
