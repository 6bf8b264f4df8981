"""Public datasets, which may lie beside the checkout. They are never part of it."""

from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared/data"
real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public datasets are not in ../shared/data")
