from types import SimpleNamespace

import pytest
from torch import nn

from validation.contract import Stop
from validation.conventions.extension.candidate import entry_point_of, further_arguments, parameters_of


def parameters(listed):
    return parameters_of(f'torch::Tensor run({listed}) {{ return x; }} m.def("forward", &run);')


def bound(model, listed):
    """The arguments, with each weight replaced by its name."""
    names = {id(tensor): name for name, tensor in model.named_parameters()}

    def name(value):
        return list(map(name, value)) if isinstance(value, list) else names.get(id(value), value)

    return name(further_arguments(model, listed and parameters(listed)))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('T run(T x, const T& w) {} m.def("forward", &run, "doc");', ["x", "w"]),
        ('T run(T old);\nT run(T x) {} m.def("forward", ops::run);', ["x"]),
        ('m.def("forward", [](T x, float eps) { return x; });', ["x", "eps"]),
        ('T run(std::map<int, T> m, V v = {1, 2}, T b = T()) {} m.def("forward", &run);', ["m", "v", "b"]),
        ('T run(T x /* a, b */) {} // m.def("forward", &old);\nm.def("forward", &run);', ["x"]),
        ('T run() {} m.def("forward", &run);', []),
    ],
)
def test_the_parameters_of_forward_are_read(source, names):
    assert [parameter.name for parameter in parameters_of(source)] == names


@pytest.mark.parametrize("source", ['T run(T x) {} m.def("other", &run);', 'm.def("forward", &elsewhere);'])
def test_a_signature_that_cannot_be_found_is_not_guessed(source):
    assert parameters_of(source) is None


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("Tensor bias, Tensor weight", ["bias", "weight"]),
        ("Tensor w, Tensor b", ["weight", "bias"]),
        ("Tensor bias, Tensor w", ["bias", "weight"]),
        ("Tensor weight, int stride, std::vector<int64_t> padding", ["weight", 2, (1, 1)]),
        (None, ["weight", "bias"]),
    ],
)
def test_weights_and_settings_bind_by_name_then_by_order(listed, expected):
    assert bound(nn.Conv2d(2, 2, 3, stride=2, padding=1), listed) == expected


def test_lists_take_every_layer():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    arguments = bound(model, "std::vector<Tensor> biases, std::vector<Tensor> weights")
    assert arguments == [["0.bias", "1.bias"], ["0.weight", "1.weight"]]


def test_a_bias_that_the_layer_lacks_is_none():
    assert bound(nn.Linear(2, 2, bias=False), "Tensor weight, optional<Tensor> bias") == ["weight", None]


@pytest.mark.parametrize("listed", ["float extra", "Tensor weight, Tensor bias, Tensor extra"])
def test_a_parameter_that_nothing_fits_is_not_the_kernels_fault(listed):
    with pytest.raises(Stop, match="unsupported: nothing in the model fits `extra`"):
        bound(nn.Linear(2, 2), listed)


@pytest.mark.parametrize(
    ("exports", "chosen"),
    [("run forward", "forward"), ("warm run", "run"), ("relu_hip", "relu_hip"), ("one two", "forward")],
)
def test_the_entry_point(exports, chosen):
    assert entry_point_of(SimpleNamespace(version="1", **dict.fromkeys(exports.split(), len))) == chosen


def test_the_parameters_of_another_entry_point():
    assert [each.name for each in parameters_of('T f(T x, T w) {} m.def("run", &f);', "run")] == ["x", "w"]
