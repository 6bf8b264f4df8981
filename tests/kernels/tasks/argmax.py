# Nearly every row has several maxima.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x.argmax(dim=1)


def get_inputs():
    return [torch.randint(0, 8, (4, 64)).float()]


def get_init_inputs():
    return []
