"""What ACER and PPO share: the settings, columns, player and export of `rlctl.networks.actor_critic`'s policy."""

from typing import TYPE_CHECKING, Any

from rlctl.algorithms.actor_critic.settings import ActorCriticSettings, RecurrentNetworkSettings
from rlctl.algorithms.base import Algorithm, BehaviourPolicy
from rlctl.algorithms.kickstarting import ADVICE, AXIS_ADVICE
from rlctl.algorithms.size import estimate_weights
from rlctl.core.columns import Column
from rlctl.core.decisions import decision_columns
from rlctl.core.player import Player
from rlctl.networks.heads import learned_sizes, recent_action_count, recent_axis_inputs

if TYPE_CHECKING:
    from rlctl.algorithms.export import Graph


class ActorCriticAlgorithm(Algorithm):
    settings: ActorCriticSettings
    network_settings: RecurrentNetworkSettings
    inherited = ("name", "skip_forced", "hold")

    def estimated_weights(self) -> int:
        return estimate_weights(self.spec, self.network_settings, self.network_settings.memory)

    @property
    def supports_cuda_graphs(self) -> bool:
        """With an MLP for each role, which rows go through which depends on the data."""
        return super().supports_cuda_graphs and not self.spec.shows_roles

    def policy_columns(self) -> tuple[Column, ...]:
        """The standard columns, those that `PolicyPlayer` fills, and a teacher's advice."""
        spec = self.spec
        heads = len(spec.discrete_heads)
        return (
            *decision_columns(
                spec, observation="all", mask="all", action="all", decided="all", reward="all", discount="all"
            ),
            Column("behaviour", "float32", (sum(learned_sizes(spec)),)),  # The behaviour policy's probabilities.
            Column("recent", "int32", (recent_action_count(spec) * heads,)),  # See `ActorCritic.inputs`.
            Column("hold_left", "float32", (heads,)),  # See `ActorCritic.inputs`.
            # The LSTM's state when the actor played the row (R2D2's stored state).
            Column("memory", "float32", (2 * self.network_settings.memory,), read="first"),
            Column(ADVICE, "int32", (len(spec.heads),)),
            *self._axis_columns(),
        )

    def _axis_columns(self) -> tuple[Column, ...]:
        axes = len(self.spec.axes)
        if not axes:
            return ()
        return (
            Column("sample", "float32", (axes,)),  # The Gaussian's draws, from which the action's values follow.
            Column("log_density", "float32", (axes,)),  # Theirs, under the behaviour policy.
            Column("recent_axes", "float32", (recent_axis_inputs(self.spec),)),
            Column(AXIS_ADVICE, "float32", (axes,)),
        )

    def player(self, network: Any, slots: int) -> Player:
        from rlctl.algorithms.actor_critic.player import PolicyPlayer

        return PolicyPlayer(network, slots, self.spec, self.settings, training=False)

    def behaviour_policy(self, network: Any, slots: int) -> BehaviourPolicy:
        from rlctl.algorithms.actor_critic.player import PolicyPlayer

        return PolicyPlayer(network, slots, self.spec, self.settings, training=True)

    def export(self, network: Any) -> "Graph":
        from rlctl.algorithms.actor_critic.export import RecurrentGraph

        return RecurrentGraph(self.spec, network, self.settings)
