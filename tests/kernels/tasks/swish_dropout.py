import torch
from torch import nn


class Model(nn.Module):
    def __init__(self, p):
        super().__init__()
        self.dropout = nn.Dropout(p)

    def forward(self, x):
        return self.dropout(x * torch.sigmoid(x))


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return [0.25]
