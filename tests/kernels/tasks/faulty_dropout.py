import torch
import torch.nn.functional as F
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return F.dropout(x * torch.sigmoid(x), 0.5, training=True)


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return []
