"""How much the timer reads to empty the caches, on described GPUs."""

from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch")

from validation.worker.shared.timer import flush_bytes  # noqa: E402


@pytest.mark.parametrize(
    ("hip", "arch", "l2_mb", "flushed_mb"),
    [
        pytest.param(None, "NVIDIA H100", 50, 150, id="H100"),
        pytest.param(None, "Tesla T4", 4, 128, id="T4"),
        pytest.param("7.0", "gfx90a:sramecc+:xnack-", 8, 128, id="MI250"),
        pytest.param("7.0", "gfx942:sramecc+:xnack-", 4, 768, id="MI300X"),
        pytest.param("7.0", "gfx950", 4, 768, id="MI355X"),
        pytest.param("7.0", "gfx1100", 6, 288, id="RX 7900"),
    ],
)
def test_the_flush_covers_the_last_level(monkeypatch, hip, arch, l2_mb, flushed_mb):
    monkeypatch.setattr(torch.version, "hip", hip)
    assert flush_bytes(SimpleNamespace(gcnArchName=arch, L2_cache_size=l2_mb << 20)) == flushed_mb << 20
