import pytest

from validation.compiling.targets.names import parse_targets
from validation.contract import SetupError


def test_lists_are_split_and_repeats_dropped():
    assert parse_targets(["gfx942, sm_90,", "gfx90a,sm_100a,gfx942"]) == (
        "gfx942",
        "sm_90",
        "gfx90a",
        "sm_100a",
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sm90", "sm_90"),
        ("9.0", "sm_90"),
        ("compute_120", "sm_120"),
        ("942", "gfx942"),
        ("GFX942", "gfx942"),
        ("gfx942:xnack-", "gfx942"),
        ("MI300X", "gfx942"),
        ("H100", "sm_90"),
    ],
)
def test_a_near_miss_is_corrected(typed, meant):
    with pytest.raises(SetupError, match=f"did you mean {meant}[?]"):
        parse_targets([typed])


@pytest.mark.parametrize("typed", ["tpu", "gfx", "sm_90 -o x", "sm_\u0669\u0660"])
def test_anything_else_is_shown_the_form(typed):
    with pytest.raises(SetupError, match="Write AMD's as gfx942"):
        parse_targets([typed])
