"""Soft actor-critic (arXiv 1812.05905) for solo games with analog actions, with LayerNorm and n-step returns."""

from typing import TYPE_CHECKING, Any

from rlctl.algorithms.base import Algorithm, BehaviourPolicy
from rlctl.algorithms.sac.defaults import EVERY_GAME, sac_defaults, suits_sac
from rlctl.algorithms.sac.settings import SACSettings
from rlctl.algorithms.traits import GameTraits, Suitability
from rlctl.config.layers import RawConfig
from rlctl.config.schema import LearnerSettings
from rlctl.core.columns import Column, Layout
from rlctl.core.decisions import decision_columns
from rlctl.core.errors import RlctlError
from rlctl.core.player import Player
from rlctl.core.settings import BadSetting
from rlctl.networks.heads import recent_axis_inputs

if TYPE_CHECKING:
    from rlctl.algorithms.export import Graph
    from rlctl.algorithms.trainer import Trainer
    from rlctl.networks.base import Network


class SAC(Algorithm):
    settings_type = SACSettings
    settings: SACSettings
    defaults = EVERY_GAME
    takes_axes = True

    @classmethod
    def suitability(cls, traits: GameTraits) -> Suitability:
        return Suitability.BEST if suits_sac(traits) else Suitability.ON_REQUEST

    @classmethod
    def defaults_for(cls, traits: GameTraits) -> RawConfig:
        return sac_defaults(traits)

    def check_game(self) -> None:
        if self.spec.discrete_heads:
            raise RlctlError(f"sac needs actions that are all analog, and {self.spec.name} has discrete ones; use ppo")
        if self.spec.seats > 1:
            raise RlctlError(f"sac is for solo games, and {self.spec.name} has {self.spec.seats} seats; use ppo")

    @property
    def _recent_inputs(self) -> int:
        """Only in a game with a clock can earlier actions still be on their way."""
        return recent_axis_inputs(self.spec) if self.spec.tick_seconds else 0

    def check_learner(self, settings: LearnerSettings) -> None:
        if settings.optimizer != "adam":
            raise BadSetting("learner.optimizer", "sac steps its policy and its critics apart, which only adam can")

    def layout(self) -> Layout:
        columns = [
            *decision_columns(self.spec, observation="ends", reward="all", discount="all"),
            Column("sample", "float32", (len(self.spec.axes),), read="first"),  # The action, before it was squashed.
        ]
        if self._recent_inputs:
            columns.append(Column("recent_axes", "float32", (self._recent_inputs,), read="ends"))
        return Layout(tuple(columns), window=self.settings.n_step + 1)

    def network(self) -> "Network":
        from rlctl.algorithms.sac.network import SoftActorCritic

        first_alpha = self.settings.first_entropy_weight
        return SoftActorCritic(self.spec, self.network_settings, self._recent_inputs, first_alpha).flatten()

    def player(self, network: Any, slots: int) -> Player:
        from rlctl.algorithms.sac.player import MeanPlayer

        return MeanPlayer(network, slots, self.spec)

    def behaviour_policy(self, network: Any, slots: int) -> BehaviourPolicy:
        from rlctl.algorithms.sac.player import NoisyPlayer

        return NoisyPlayer(network, slots, self.spec, self.settings)

    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer":
        from rlctl.algorithms.sac.trainer import SACTrainer

        return SACTrainer(network, settings, self.settings)

    def export(self, network: Any) -> "Graph":
        from rlctl.algorithms.sac.export import MeanGraph

        return MeanGraph(self.spec, network)


ALGORITHM = SAC
