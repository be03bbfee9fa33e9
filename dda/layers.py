"""Small torch helpers that the directors share."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from invaders.dda.features import difficulty_features
from invaders.dda.models import Arrays
from invaders.dda.spaces import Space


def mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def points_of(space: Space, features: Sequence[str]) -> Tensor:
    """(difficulties, features)."""
    return torch.from_numpy(difficulty_features(space, features))


def weights_of(module: nn.Module) -> Arrays:
    return {_file_key(module, name): each.numpy() for name, each in module.state_dict().items()}


def load_weights(module: nn.Module, arrays: Arrays) -> None:
    module.load_state_dict(
        {name: torch.tensor(arrays[_file_key(module, name)]) for name in module.state_dict()}
    )


def _file_key(module: nn.Module, name: str) -> str:
    """Keys in model files are fixed. A module's `names_in_file` pairs its attributes with them."""
    attribute, dot, rest = name.partition(".")
    keys: dict[str, str] = dict(getattr(module, "names_in_file", ()))
    return keys.get(attribute, attribute) + dot + rest
