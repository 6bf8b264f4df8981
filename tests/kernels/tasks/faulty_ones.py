import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return torch.softmax(x.unsqueeze(-1), dim=-1).squeeze(-1)


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return []
