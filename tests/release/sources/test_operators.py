import pytest

from release.sources.code.operators import infer_operators
from release.sources.code.vocabulary import canonical_name


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("relu", "nn.ReLU F.relu torch.relu x.relu_"),
        ("leaky_relu", "nn.LeakyReLU F.leaky_relu"),
        ("prelu", "nn.PReLU F.prelu"),
        ("silu", "nn.SiLU F.silu"),
        ("gelu", "nn.GELU F.gelu"),
        ("batch_norm", "nn.BatchNorm2d F.batch_norm"),
        ("rms_norm", "nn.RMSNorm F.rms_norm"),
        ("conv_transpose2d", "nn.ConvTranspose2d F.conv_transpose2d"),
        ("cross_entropy", "nn.CrossEntropyLoss F.cross_entropy"),
        ("smooth_l1_loss", "nn.SmoothL1Loss F.smooth_l1_loss"),
        ("matmul", "torch.mm torch.bmm torch.matmul"),
    ],
)
def test_spellings_share_one_name(name, spellings):
    assert {canonical_name(spelling) for spelling in spellings.split()} == {name}


def test_only_what_computes_on_tensors_counts_in_order_of_use():
    code = """
from torch import nn
from torch.nn.functional import gelu as activate

class Model(nn.Module):
    def __init__(self, width):
        self.norm = nn.LayerNorm(width * 2)
        self.body = nn.Sequential(nn.Linear(width, width), nn.ReLU())
        self.scale = nn.Parameter(torch.randn(width).abs() / 2)

    def forward(self, x, power: int):
        rows = x.shape[0] * x.size(1) - power ** 2
        y = self.body(x.view(rows, -1))
        y += activate(y) @ x
        return self.norm(y).sum(-1)

def get_inputs():
    return [torch.randn(4).softmax(0)]
"""
    assert infer_operators(code) == ("linear", "relu", "gelu", "matmul", "add", "layer_norm", "sum")


@pytest.mark.parametrize("code", ["def (", "\0", "x = " + "1 + " * 5000 + "1", "(" * 500], ids=range(4))
def test_code_that_cannot_be_parsed_has_none(code):
    assert infer_operators(code) == ()
