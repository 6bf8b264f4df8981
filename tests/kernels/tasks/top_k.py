# Nearly every row has ties.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        values, indices = x.topk(3, dim=1)
        return values, indices


def get_inputs():
    return [torch.randint(0, 8, (4, 64)).float()]


def get_init_inputs():
    return []
