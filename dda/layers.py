"""Small torch helpers that the directors share."""

import itertools

import torch
from torch import Tensor, nn

from invaders.dda.models import Arrays
from invaders.dda.spaces import Space, coordinates


def mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def points_of(space: Space) -> Tensor:
    return torch.tensor(coordinates(space), dtype=torch.float32)


def weights_of(module: nn.Module) -> Arrays:
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, arrays: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(arrays[name]) for name in module.state_dict()})
