# Its input is made once, at import.

import torch
from torch import nn

X = torch.randn(8, 250)


class Model(nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(x)


def get_inputs():
    return [X]


def get_init_inputs():
    return []
