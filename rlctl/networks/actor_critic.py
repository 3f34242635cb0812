"""The recurrent actor-critic: an encoder, an MLP and an LSTM, with policy logits and Q-values for each action head."""

import warnings

import torch
from torch import Tensor, nn

from rlctl.config.schema import NetworkSettings
from rlctl.core.spec import GameSpec
from rlctl.networks.base import Network
from rlctl.networks.encoders import make_encoder
from rlctl.networks.gaussian import GaussianHead
from rlctl.networks.heads import learned_sizes, recent_action_count, recent_axis_inputs
from rlctl.networks.mlp import MLP
from rlctl.networks.normalizer import ObservationNormalizer
from rlctl.networks.roles import RoleMLPs

AXIS_GAIN_PER_STD = 0.4  # A step that suits a logit would move a narrow Gaussian by much of its deviation.
MASK_BIAS = -1e4  # Added to illegal options' logits. It is finite, so that an empty mask gives no NaN.


class ActorCritic(Network):
    """`policy` turns features into every head's logits, and `values` into a state value and every head's advantages.

    `axis_policy` turns them into a Gaussian over the analog axes, if there are any.

    The features are the MLP's output beside the LSTM's, so that reflexes need not be learned through the LSTM.
    `memory` is the LSTM's state, [rows, 2 * memory_size]: its output, and then its cell. A size of 0 means no LSTM.
    """

    def __init__(
        self,
        spec: GameSpec,
        settings: NetworkSettings,
        memory_size: int,
        action_values: bool = True,
        axis_std: float = 1.0,
    ) -> None:
        """Without `action_values`, the critic gives only the state value. `axis_std` is the untrained Gaussian's."""
        super().__init__(ObservationNormalizer(spec, settings))
        options = sum(learned_sizes(spec))
        self._action_inputs = 1 + recent_action_count(spec) * options  # Index 0 stands for no action.
        self.encoder = make_encoder(spec, settings)
        self.encodes = any(True for _ in self.encoder.parameters())  # Whether the encoder has weights.
        self.input_size = self.encoder.outputs + len(spec.discrete_heads) + self._action_inputs
        self.input_size += recent_axis_inputs(spec)
        self.hidden: MLP | RoleMLPs
        if spec.shows_roles:
            self.hidden = RoleMLPs(spec, self.input_size, settings)
        else:
            self.hidden = MLP(self.input_size, settings.width, settings.depth, settings.layer_norm)
        self.role = self.hidden.role if isinstance(self.hidden, RoleMLPs) else None
        self.memory_size = memory_size
        self.lstm = nn.LSTM(self.hidden.outputs, memory_size) if memory_size else None
        features = self.hidden.outputs + memory_size
        with warnings.catch_warnings(action="ignore"):  # torch warns if the layer has no outputs.
            self.policy = nn.Linear(features, options)
        gain = AXIS_GAIN_PER_STD * axis_std
        self.axis_policy = GaussianHead(features, len(spec.axes), axis_std, gain) if spec.axes else None
        self.values = nn.Linear(features, 1 + options * action_values)
        # Bound methods are quicker to reach than submodules, which go through `nn.Module.__getattr__`.
        self._normalize = self.normalizer.forward
        self._encode = self.encoder.forward
        self._mlp = self.hidden.forward
        for parameter in (*self.policy.parameters(), *self.values.parameters()):
            nn.init.zeros_(parameter)

    def inputs(self, observation: Tensor, hold_left: Tensor, recent: Tensor, *recent_axes: Tensor) -> Tensor:
        """The MLP's input, [..., inputs]: the encoded observation, `hold_left`, and the recent actions as multi-hot.

        `hold_left`, [..., heads], is the share of each head's action repeat that remains. `recent`,
        [..., recent actions * heads], has the index of each recent action in the multi-hot vector. These are
        the discrete heads. A game with analog ones also has `recent_axes`, from `AxisState.recent`.
        """
        actions = hold_left.new_zeros((*recent.shape[:-1], self._action_inputs)).scatter_(-1, recent, 1.0)
        return self._with_observation(observation, hold_left, actions, *recent_axes)

    def analog_inputs(self, observation: Tensor, recent_axes: Tensor) -> Tensor:
        """`inputs` for a game with no discrete head, without the empty tensors, which ONNX cannot scatter."""
        no_action = torch.zeros_like(recent_axes[..., :1])
        return self._with_observation(observation, no_action, recent_axes)

    def _with_observation(self, observation: Tensor, *others: Tensor) -> Tensor:
        role = [self.role(observation)] if self.role else []
        return torch.cat([self._encode(self._normalize(observation)), *others, *role], -1)

    def step(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One time step: from [rows, inputs] to [rows, features], and the next memory."""
        hidden = self._mlp(inputs)
        if self.lstm is None:
            return hidden, memory
        memory = self.remember(hidden, memory)
        return torch.cat([hidden, memory[:, : self.memory_size]], dim=1), memory

    def remember(self, hidden: Tensor, memory: Tensor) -> Tensor:
        """One step of the LSTM on the MLP's output, [rows, width]. Returns the next memory."""
        assert self.lstm is not None
        return torch.cat(torch.lstm_cell(hidden, memory.chunk(2, dim=1), *self.lstm.all_weights[0]), dim=1)

    def unroll(self, inputs: Tensor, memory: Tensor) -> Tensor:
        """A sequence: from [time, rows, inputs] to [time, rows, features], given the memory before its first step."""
        hidden = self._mlp(inputs)
        if self.lstm is None:
            return hidden
        output, cell = (half.contiguous() for half in memory[None].chunk(2, dim=2))
        return torch.cat([hidden, self.lstm(hidden, (output, cell))[0]], dim=2)
