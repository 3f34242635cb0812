"""What trainers share: the optimizer, the average network, the value scale, and checkpointed state."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from rlctl.algorithms import soap
from rlctl.config.schema import LearnerSettings
from rlctl.networks.base import Network

# Replay's columns, each [time, windows, ...], beside the windows' `length`, importance `weight` and `key`, [windows].
Batch = Mapping[str, Tensor]

ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8
MAX_STEADY_VALUE = 10.0  # The most that a steady flow of rewards is worth, after scaling.
MAX_HORIZON = 200  # In steps. It caps 1 / (1 - discount) where the value scale is chosen.


class Span(NamedTuple):
    """A run of the trained weights, and the same run of each vector that goes with them."""

    weights: Tensor
    average: Tensor
    gradient: Tensor
    momentum: Tensor
    variance: Tensor


class Trainer(ABC):
    """Trains on a burst of `learner.burst` batches in two parts: `prepare` on the host, and `learn` on the device.

    On CUDA, `learn` is captured once as a CUDA graph, and then only launched. So it must not read a tensor's value, and
    a number that changes with time must reach it through `schedule`.

    Adam is written out over the flat vector: `torch.optim` adds a second to start-up, and a loop over layers.
    """

    # The rows of a window whose rewards set the value scale. With None, the scale stays 1.
    reward_rows: ClassVar[slice | None] = None

    def __init__(self, network: Network, settings: LearnerSettings, epochs: int = 1) -> None:
        self.network = network
        self.average = network.frozen_copy()  # A moving (Polyak) average of the weights. Agents are made from it.
        self.settings = settings
        self.updates = 0
        self.burst_updates = epochs * settings.burst  # The updates that one call of `learn` makes.
        self.metrics: dict[str, Tensor] = {}  # The last update's, for the logs.
        self.networks = [network, self.average]  # Every network that is rescaled when the value scale changes.
        self.value_scale = network.value_unit[0]  # Divide rewards by it, and multiply the network's values by it.
        self._host_value_scale = 0.0  # A copy that spares waiting for the device; 0 until it is first needed.
        self._reward_sums = torch.zeros(3, dtype=torch.float64)  # The count, and the sums of sizes and of squares.

        self._parameters = list(network.parameters())
        trained = sum(parameter.numel() for parameter in self._parameters)
        self.trained_size = trained  # In a flat vector, the buffers follow this many weights.
        self._buffers = network.flat[trained:]
        self._average_buffers = self.average.flat[trained:]
        self.gradient, momentum, variance = (network.flat.new_zeros(trained) for _ in range(3))
        self._all_weights = Span(network.flat[:trained], self.average.flat[:trained], self.gradient, momentum, variance)

        self._eigenbases = soap.Eigenbases(self._parameters) if settings.optimizer == "soap" else None
        self._beta2 = soap.BETA2 if self._eigenbases else ADAM_BETA2

        names = list(self.schedule(0))
        self._schedule = network.flat.new_zeros(self.burst_updates, len(names))
        self._schedule_rows = [dict(zip(names, row, strict=True)) for row in self._schedule]
        self._burst_start = 0

        # All that a checkpoint holds beside `updates`. Restoring copies into these tensors.
        self.state = {
            "network": network.flat,
            "average": self.average.flat,
            "momentum": momentum,
            "variance": variance,
            "rewards": self._reward_sums,
            **(self._eigenbases.state if self._eigenbases else {}),
        }

    def prepare(self, batch: Batch) -> None:
        """Send the coming burst's schedule to the device, and update the value scale. `batch` is on the host."""
        rows = [list(self.schedule(self.updates + k).values()) for k in range(len(self._schedule_rows))]
        self._schedule.copy_(torch.tensor(rows), non_blocking=True)
        self._burst_start = self.updates
        if self._eigenbases and self.updates and self.updates % soap.REFRESH_UPDATES < self.burst_updates:
            self._eigenbases.refresh()
        if self.reward_rows and self.settings.scale_rewards:
            self._update_value_scale(batch["reward"][self.reward_rows])

    @abstractmethod
    def learn(self, batch: Batch) -> Tensor | None:
        """Make one update per `batch_size` windows. Returns the absolute TD errors, [windows], to be priorities."""

    def graph_key(self) -> Hashable:
        """The CUDA graph's cache key: bursts with equal keys run the same operations."""
        return 0

    def schedule(self, updates: int) -> dict[str, float]:
        """The hyperparameters that change with time, for the update that follows `updates` others."""
        settings = self.settings
        step = updates + 1
        bias_correction = (1 - self._beta2**step) ** 0.5
        step_size = settings.learning_rate * bias_correction / (1 - settings.momentum**step)
        if settings.slowing_updates:
            step_size /= 1 + step / settings.slowing_updates
        # The average's horizon starts short, so that it never lags by much of the run.
        averaging = 1 / min(settings.average_updates, 1 + step * settings.average_share)
        return {"step_size": step_size, "epsilon": ADAM_EPSILON * bias_correction, "averaging": averaging}

    @property
    def scheduled(self) -> dict[str, Tensor]:
        """The coming update's `schedule`, as scalars on the device."""
        return self._schedule_rows[self.updates - self._burst_start]

    def optimize(self, loss: Tensor) -> None:
        """One step of Adam on a scalar loss, with the gradient's norm clipped. The average network follows."""
        torch.cat([part.ravel() for part in torch.autograd.grad(loss, self._parameters)], out=self.gradient)
        self.descend(self._all_weights)
        self.updates += 1

    def span(self, weights: slice) -> Span:
        return Span(*(vector[weights] for vector in self._all_weights))

    def descend(self, span: Span) -> None:
        """The step of `optimize` for some of the weights, whose part of `gradient` is filled. It counts no update."""
        scheduled = self.scheduled
        gradient = span.gradient  # It is reused as scratch space below, so that nothing is allocated.
        gradient.div_(gradient.norm().div_(self.settings.max_gradient_norm).clamp_(min=1))
        span.momentum.lerp_(gradient, 1 - self.settings.momentum)
        if bases := self._eigenbases:
            bases.observe(gradient)
            step = bases.rotate_back(self._adam_step(span, bases.rotate(gradient), bases.rotate(span.momentum.clone())))
        else:
            step = self._adam_step(span, gradient, span.momentum)
        span.weights.addcmul_(step, scheduled["step_size"], value=-1)
        span.average.lerp_(span.weights, scheduled["averaging"])
        self._average_buffers.copy_(self._buffers)  # Statistics are running averages already, and may restart.

    def _adam_step(self, span: Span, gradient: Tensor, momentum: Tensor) -> Tensor:
        """Update the variance, and return the momentum divided by its root. That overwrites `gradient`."""
        span.variance.lerp_(gradient.square_(), 1 - self._beta2)
        denominator = torch.sqrt(span.variance, out=gradient).add_(self.scheduled["epsilon"])
        return torch.div(momentum, denominator, out=gradient)

    def _update_value_scale(self, reward: Tensor) -> None:
        """Choose the value scale from these rewards, [time, windows], and all before them.

        After scaling, a typical non-zero reward is at most 1, and a steady flow of rewards is worth at most
        MAX_STEADY_VALUE. The scale moves only when it is off by half, so that targets are steady.
        """
        size = reward.abs().double()
        self._reward_sums += torch.stack([size.new_tensor(size.numel()), size.sum(), size.square().sum()])
        count, total, squares = self._reward_sums.tolist()
        if total == 0:
            return
        horizon = 1 / max(1 - self.settings.discount, 1 / MAX_HORIZON)
        scale = max(squares / total, total / count * horizon / MAX_STEADY_VALUE)
        self._host_value_scale = self._host_value_scale or self.value_scale.item()
        if not 2 / 3 < scale / self._host_value_scale < 3 / 2:
            self._host_value_scale = scale
            for network in self.networks:
                network.set_value_scale(scale)
