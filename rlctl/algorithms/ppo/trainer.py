"""Training on a message from the queue: advantages once, and then epochs of minibatches."""

from collections.abc import Hashable, Iterator
from itertools import accumulate

import torch
from torch import Tensor

from rlctl.algorithms.actor_critic.advice import advice_codes
from rlctl.algorithms.actor_critic.gradients import entropy_gradient, log_likelihood_gradient
from rlctl.algorithms.kickstarting import ADVICE, AXIS_ADVICE
from rlctl.algorithms.ppo import losses
from rlctl.algorithms.ppo.axes import AxisObjective
from rlctl.algorithms.ppo.network import PolicyAndValue
from rlctl.algorithms.ppo.settings import PPOSettings
from rlctl.algorithms.trainer import Batch, Trainer
from rlctl.config.schema import LearnerSettings
from rlctl.core.spec import GameSpec
from rlctl.networks.actor_critic import MASK_BIAS
from rlctl.networks.devices import mixed_precision
from rlctl.networks.heads import learned_sizes

MAX_IMPORTANCE_WEIGHT = 2.0


class PPOTrainer(Trainer):
    """The actors' weights lag behind, so the clip and the correction are decoupled (arXiv 2110.00641).

    The *proximal* policy, which the clip stays near, is the network as the message arrives. Importance weights make up
    for its difference from the behaviour policy. A row's action is all the heads that decided in it.

    A message's rows are cut into *chunks* of consecutive rows, which shuffling keeps whole. Without an LSTM, a chunk
    is one row.
    """

    reward_rows = slice(None)
    average: PolicyAndValue  # It is also the magnet, toward which the policy is pulled.

    def __init__(
        self, network: PolicyAndValue, learner: LearnerSettings, spec: GameSpec, settings: PPOSettings
    ) -> None:
        self._ppo = settings  # The base class's constructor calls `schedule`, which reads this.
        super().__init__(network, learner, epochs=settings.epochs)
        self.online = network
        self._sizes = learned_sizes(spec)
        device = network.flat.device
        self._head_starts = torch.tensor([0, *accumulate(self._sizes)], device=device)[:-1]
        self._mask_spans = list(zip(spec.head_offsets, self._sizes, strict=False))
        self._advice_codes = advice_codes(spec, device)
        self._axes = AxisObjective(spec, device, settings.axis_std) if spec.axes else None
        self._taught = False  # Whether any advice has come. Without a teacher, its term is not worth computing.
        self._precision = mixed_precision(device, settings.mixed_precision)
        self._chunk_rows = settings.lstm_steps if network.memory_size else 1

    def schedule(self, updates: int) -> dict[str, float]:
        ppo = self._ppo
        annealing = (1 + updates / ppo.annealing_updates) ** -0.5 if ppo.annealing_updates else 1
        return super().schedule(updates) | {
            "entropy": ppo.entropy * annealing,
            "revival": ppo.revival * annealing,
            "magnet": ppo.magnet,
            "optimism": ppo.optimism / (1 + updates / ppo.optimism_updates),
            "imitation": ppo.imitation_weight(updates),
        }

    def prepare(self, batch: Batch) -> None:
        super().prepare(batch)
        self._taught = self._taught or bool(batch[ADVICE].any())

    def graph_key(self) -> Hashable:
        return self._taught

    def learn(self, batch: Batch) -> None:
        """The batch's columns are [rows, ...]."""
        self.online.normalizer.observe(batch["observation"])
        if self.online.state_critic:
            self.online.state_critic.observe(batch["state"])
        with torch.no_grad():
            chunks = self._annotate(batch)
        for epoch in range(self._ppo.epochs):
            if epoch:  # The first epoch needs no shuffle, since each minibatch holds many games already.
                order = torch.rand(len(chunks["trained"]), device=self.online.flat.device).argsort()
                chunks = {name: column.index_select(0, order) for name, column in chunks.items()}
            for part in self._minibatches(chunks):
                self._update(part)

    def _minibatches(self, chunks: dict[str, Tensor]) -> Iterator[Batch]:
        """From columns that are [chunks, time, ...] to minibatches of [time, batch, ...]."""
        for columns in zip(*(column.chunk(self.settings.burst) for column in chunks.values()), strict=True):
            yield {name: column.transpose(0, 1) for name, column in zip(chunks, columns, strict=True)}

    def _annotate(self, batch: Batch) -> dict[str, Tensor]:
        """All that the updates need, each [chunks, time, ...]."""
        trained = batch["length"] > 1
        decided = (batch["decided"] & trained[:, None]).float()
        discrete = len(self._sizes)
        action = batch["action"][:, :discrete].long() + self._head_starts
        rows = {
            "trained": trained.float(),
            "decided": decided[:, :discrete],
            "action": action,
            "mask_bias": self._learned_options(batch["mask"]).float().sub_(1).mul_(-MASK_BIAS),
            "memory": batch["memory"],
            "restarts": ~trained.roll(1),
            "observation": batch["observation"],
            "hold_left": batch["hold_left"],
            "recent": batch["recent"].long(),
        }
        if self.online.state_critic:
            rows["state"] = batch["state"]
        log_behaviour = (batch["behaviour"].gather(1, action).clamp_(min=1e-12).log_() * rows["decided"]).sum(1)
        if self._axes:
            rows |= self._axis_rows(batch, decided[:, discrete:])
            log_behaviour += (batch["log_density"] * rows["axes_decided"]).sum(1)
        rows |= self._evaluate(self._chunked(rows))
        if self._taught and discrete:
            rows["pull"] += self.scheduled["imitation"] * (self._advised(batch) & (rows["mask_bias"] == 0))
        ratio = (rows["log_proximal"] - log_behaviour).clamp_(max=losses.MAX_LOG_RATIO).exp_()
        rows |= self._targets(batch, rows.pop("value"), ratio, rows["trained"])
        return self._chunked(rows)

    def _axis_rows(self, batch: Batch, decided: Tensor) -> dict[str, Tensor]:
        """The columns that `AxisObjective` reads. `decided` is [rows, axes]."""
        rows = {"axes_decided": decided, "sample": batch["sample"], "recent_axes": batch["recent_axes"]}
        if self._taught:
            rows |= {AXIS_ADVICE: batch[AXIS_ADVICE], "axes_advised": batch[ADVICE][:, len(self._sizes) :].float()}
        return rows

    def _advised(self, batch: Batch) -> Tensor:
        """Whether the teacher would take each option, [rows, every head's options]."""
        by_option = [batch[ADVICE][:, h, None].expand(-1, size) for h, size in enumerate(self._sizes)]
        return torch.cat(by_option, dim=1) == self._advice_codes

    def _learned_options(self, mask: Tensor) -> Tensor:
        """From the game's options, [rows, choices], to those among which the policy chooses."""
        return _joined([mask[:, start : start + size] for start, size in self._mask_spans], mask)

    def _chunked(self, rows: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: torch.unflatten(column, 0, (-1, self._chunk_rows)) for name, column in rows.items()}

    def _evaluate(self, chunks: dict[str, Tensor]) -> dict[str, Tensor]:
        """The value, the action's proximal log-probability and the regularizers' pull, each [rows, ...].

        It goes a minibatch at a time, so that the activations stay in the cache.
        """
        outputs = []
        for part in self._minibatches(chunks):
            inputs = self._inputs(self.online, part)
            features, logits = self._logits(self.online, inputs, part)
            log_policies = [head.log_softmax(2) for head in logits.split_with_sizes(self._sizes, 2)]
            log_proximal = self._taken(log_policies, part)
            if self.online.axis_policy:
                log_proximal += AxisObjective.log_probability(self.online.axis_policy.forward(features), part)
            value = self.online.value(features, part.get("state"))
            outputs.append({"value": value, "log_proximal": log_proximal, **self._pulls(inputs, part)})
        return {name: torch.cat([part[name].transpose(0, 1) for part in outputs]).flatten(0, 1) for name in outputs[0]}

    def _pulls(self, inputs: Tensor, part: Batch) -> dict[str, Tensor]:
        """What the regularizers pull toward, each [time, batch, ...].

        `pull` is each option's weight in the cross-entropies toward uniform and toward the magnet.
        """
        pulls = {"pull": self._probabilities(part["mask_bias"]).mul_(self.scheduled["revival"])}
        if self._ppo.magnet:
            # A trainable encoder has other weights in the average network, so encode again.
            inputs = self._inputs(self.average, part) if self.online.encodes else inputs
            features, logits = self._logits(self.average, inputs, part)
            pulls["pull"].add_(self._probabilities(logits), alpha=self._ppo.magnet)
            if self.average.axis_policy:
                pulls["magnet_mean"], pulls["magnet_log_std"] = self.average.axis_policy.forward(features)
        return pulls

    def _probabilities(self, logits: Tensor) -> Tensor:
        return _joined([head.softmax(2) for head in logits.split_with_sizes(self._sizes, 2)], logits)

    def _targets(self, batch: Batch, value: Tensor, ratio: Tensor, trained: Tensor) -> dict[str, Tensor]:
        """The critic's V-trace target, and the normalized advantage times its importance weight. All are [rows]."""
        ppo = self._ppo
        reward_t = batch["reward"].roll(-1) / self.value_scale
        if ppo.optimism:
            reward_t += self.scheduled["optimism"] * reward_t.abs()
        discount_t = batch["discount"].roll(-1)
        advantage = losses.advantages(value, reward_t, discount_t, ratio, trained, ppo.trace_decay, ppo.sequence)
        target = value + ratio.clamp(max=1) * advantage
        role = self.online.role(batch["observation"]) if self.online.role else 1  # Roles' rewards may differ in size.
        advantage = losses.standardized(advantage, trained[:, None] * role)
        self.metrics["value"] = (value * trained).sum() / trained.sum().clamp_(min=1) * self.value_scale
        return {"target": target, "advantage": advantage * ratio.clamp(max=MAX_IMPORTANCE_WEIGHT)}

    def _inputs(self, network: PolicyAndValue, part: Batch) -> Tensor:
        recent_axes = [part["recent_axes"]] if self._axes else []
        return network.inputs(part["observation"], part["hold_left"], part["recent"], *recent_axes)

    def _logits(self, network: PolicyAndValue, inputs: Tensor, part: Batch) -> tuple[Tensor, Tensor]:
        """The features, and every head's masked logits. Both are [time, batch, ...]."""
        with self._precision():
            features = network.features(inputs, part["memory"], part["restarts"])
            logits = network.policy.forward(features)
        return features, logits + part["mask_bias"]

    def _taken(self, log_policies: list[Tensor], part: Batch) -> Tensor:
        """The log-probability of each row's options, [time, batch]."""
        return (_joined(log_policies, part["mask_bias"]).gather(2, part["action"]) * part["decided"]).sum(2)

    def _update(self, part: Batch) -> None:
        """One update, from columns that are [time, batch, ...]."""
        inputs = self._inputs(self.online, part)
        features, logits = self._logits(self.online, inputs, part)
        gaussian = self.online.axis_policy.forward(features) if self.online.axis_policy else None
        log_density = AxisObjective.log_probability(gaussian, part) if gaussian else 0
        with torch.no_grad():
            log_policies = [head.log_softmax(2) for head in logits.split_with_sizes(self._sizes, 2)]
            log_ratio = self._taken(log_policies, part) + log_density - part["log_proximal"]
            slope = losses.clipped_slope(log_ratio, part["advantage"], self._ppo.clip)
            ascent, entropy = self._logit_ascent(logits, log_policies, slope, part)
        objective = (ascent * logits).sum()  # A surrogate, whose gradient on the logits is `ascent`.
        if self._axes and gaussian:
            regularizers, axis_entropy = self._axes.regularizers(gaussian, part, self.scheduled)
            objective = objective + (slope * log_density).sum() + regularizers
            entropy += axis_entropy
        value = self.online.value(features, part.get("state"))
        critic_loss = ((value - part["target"]).square() * part["trained"]).sum() / 2
        count = part["trained"].sum().clamp_(min=1)
        self.optimize((self._ppo.value_weight * critic_loss - objective) / count)
        self.metrics |= {"loss": critic_loss.detach() / count, "entropy": entropy / count}

    def _logit_ascent(
        self, logits: Tensor, log_policies: list[Tensor], slope: Tensor, part: Batch
    ) -> tuple[Tensor, Tensor]:
        """The direction in which to move the logits, [time, batch, every head's options], and the summed entropy."""
        heads = logits.split_with_sizes(self._sizes, 2)
        weights = part["pull"].scatter_add(2, part["action"], slope[..., None].expand_as(part["action"]))
        by_head = zip(heads, log_policies, weights.split_with_sizes(self._sizes, 2), strict=True)
        directions = []
        total_entropy = slope.new_zeros(())
        for h, (head, log_policy, head_weights) in enumerate(by_head):
            policy = head.softmax(2)  # `exp` of the log is several times slower, since illegal options underflow.
            direction, entropy = entropy_gradient(policy, log_policy)
            direction.mul_(self.scheduled["entropy"]).add_(log_likelihood_gradient(policy, head_weights))
            directions.append(direction.mul_(part["decided"][..., h, None]))
            total_entropy += (entropy * part["decided"][..., h, None]).sum()
        return _joined(directions, logits), total_entropy


def _joined(by_head: list[Tensor], otherwise: Tensor) -> Tensor:
    """The heads' tensors side by side. With no discrete head it is `otherwise`, whose last dimension is empty."""
    return torch.cat(by_head, dim=-1) if by_head else otherwise
