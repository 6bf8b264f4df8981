# Its output holds NaN and minus infinity.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return torch.log(x)


def get_inputs():
    x = torch.randn(8, 250)
    x[:, ::50] = 0
    return [x]


def get_init_inputs():
    return []
