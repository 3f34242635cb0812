"""The part of a centralized critic (MAPPO, arXiv 2103.01955) that reads the game's whole state."""

import torch
from torch import Tensor, nn

from rlctl.config.schema import NetworkSettings
from rlctl.networks.mlp import MLP

CLIP_SIGMAS = 10.0
MAX_AVERAGED_BATCHES = 1000


class StateCritic(nn.Module):
    """An MLP over the standardized state and a seat's own features. Only values come from it, and never an action."""

    batches: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, state_size: int, features: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.hidden = MLP(state_size + features, settings.width, max(settings.depth, 1), settings.layer_norm)
        self.outputs = self.hidden.outputs
        self.register_buffer("batches", torch.zeros(1))
        self.register_buffer("mean", torch.zeros(state_size))
        self.register_buffer("variance", torch.zeros(state_size))

    @torch.no_grad()
    def observe(self, state: Tensor) -> None:
        """Update the statistics from states, [rows, state_size]."""
        share = self.batches.add_(1).clamp_(max=MAX_AVERAGED_BATCHES).reciprocal()
        self.mean.lerp_(state.mean(0), share)
        self.variance.lerp_((state - self.mean).square().mean(0), share)

    def forward(self, state: Tensor, features: Tensor) -> Tensor:
        """From [..., state_size] and [..., features] to [..., outputs]."""
        standardized = ((state - self.mean) * (self.variance + 1e-12).rsqrt()).clamp(-CLIP_SIGMAS, CLIP_SIGMAS)
        return self.hidden.forward(torch.cat([standardized, features], dim=-1))
