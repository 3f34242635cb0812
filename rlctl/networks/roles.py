"""An MLP for each of a game's roles, within one network."""

import torch
from torch import Tensor, nn

from rlctl.config.schema import NetworkSettings
from rlctl.core.spec import GameSpec
from rlctl.networks.mlp import MLP


class RoleMLPs(nn.Module):
    """Each row goes through its role's MLP, whose output has a block of its own among zeros.

    A linear layer on that output therefore also has separate weights for each role.
    """

    role_of_seat: Tensor  # [seats, roles], one-hot.

    def __init__(self, spec: GameSpec, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        self._mlps = [MLP(inputs, settings.width, settings.depth, settings.layer_norm) for _ in spec.roles]
        self.roles = nn.ModuleList(self._mlps)
        self.outputs = sum(mlp.outputs for mlp in self._mlps)
        self.register_buffer("role_of_seat", torch.eye(len(spec.roles))[spec.role_by_seat.tolist()])

    def role(self, observation: Tensor) -> Tensor:
        """From raw observations, [..., observation_size], to their roles, one-hot, [..., roles]."""
        return observation[..., -len(self.role_of_seat) :].float() @ self.role_of_seat

    def forward(self, inputs_and_role: Tensor) -> Tensor:
        """From [..., inputs + roles] to [..., outputs]."""
        inputs, role = inputs_and_role.tensor_split([-len(self._mlps)], dim=-1)
        if torch.compiler.is_compiling():  # In an exported graph, no shape may depend on the data.
            return torch.cat([mlp.forward(inputs) * role[..., r, None] for r, mlp in enumerate(self._mlps)], dim=-1)
        flat = inputs.flatten(0, -2)
        blocks = []
        for mlp, is_role in zip(self._mlps, role.flatten(0, -2).unbind(1), strict=True):
            rows = is_role.nonzero()[:, 0]
            hidden = mlp.forward(flat.index_select(0, rows))
            blocks.append(hidden.new_zeros(len(flat), mlp.outputs).index_copy_(0, rows, hidden))
        return torch.cat(blocks, dim=1).reshape(*inputs.shape[:-1], self.outputs)
