"""The meta device stands in for a GPU."""

import contextlib

import pytest

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from validation.worker.shared import large_models  # noqa: E402
from validation.worker.shared.weights import state_of  # noqa: E402


@pytest.fixture(autouse=True)
def eight_by_eight_is_large(monkeypatch):
    monkeypatch.setattr(large_models, "LARGE_PARAMETERS", 64)


def made(initialise, times=1):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            initialise(self)

    for _ in range(times):
        model = large_models.made_quickly(Model, Model, torch.device("meta"), lambda m: state_of(m).values())
    return model


def devices(model):
    return {tensor.device.type for tensor in state_of(model).values()}


def test_a_small_model_is_made_once_on_the_host():
    calls = []

    def initialise(model):
        calls.append(model)
        model.layer, model.lazy = nn.Linear(4, 4), nn.LazyLinear(4)

    assert [made(initialise)] == calls
    assert devices(calls[0]) == {"cpu"}


def test_a_large_model_is_made_on_the_device_and_measured_only_once():
    calls = []

    def initialise(model):
        calls.append(torch.empty(0).device.type)
        model.layers = nn.Sequential(nn.Linear(6, 6), nn.BatchNorm1d(6), nn.Linear(6, 6))
        model.bias = nn.Parameter(torch.randn(6) * 0.02)
        model.transposed = model.layers[0].weight.t().contiguous()

    assert devices(made(initialise, times=2)) == {"meta"}
    assert calls == ["cpu", "meta", "meta"]


def test_a_constructor_that_catches_everything_still_gives_a_whole_model():
    def initialise(model):
        with contextlib.suppress(BaseException):
            model.layer = nn.Linear(8, 8)

    assert made(initialise).layer.weight.is_meta


@pytest.mark.parametrize(
    "extra",
    [lambda: torch.ones(2).numpy(), lambda: {"mask": torch.ones(2)}, lambda: [nn.Linear(2, 2)]],
    ids=["needs the host", "keeps a tensor in a dict", "keeps a layer in a list"],
)
def test_a_model_that_would_behave_otherwise_there_is_made_on_the_host(extra):
    def initialise(model):
        model.layer, model.extra = nn.Linear(8, 8), extra()

    assert devices(made(initialise, times=2)) == {"cpu"}
