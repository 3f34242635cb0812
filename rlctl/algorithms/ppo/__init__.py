"""PPO (arXiv 1707.06347) on a queue of fresh unrolls, regularized as magnetic mirror descent (arXiv 2206.05825)."""

from typing import TYPE_CHECKING, Any

from rlctl.algorithms.actor_critic import ActorCriticAlgorithm
from rlctl.algorithms.base import TABLE_KEYS
from rlctl.algorithms.ppo.defaults import EVERY_GAME, ppo_defaults, suits_ppo
from rlctl.algorithms.ppo.settings import PPONetworkSettings, PPOSettings
from rlctl.algorithms.traits import GameTraits, Suitability
from rlctl.config.layers import RawConfig
from rlctl.config.schema import LearnerSettings
from rlctl.core.columns import Layout
from rlctl.core.decisions import decision_columns
from rlctl.core.settings import BadSetting

if TYPE_CHECKING:
    from rlctl.algorithms.trainer import Trainer
    from rlctl.networks.base import Network


class PPO(ActorCriticAlgorithm):
    settings_type = PPOSettings
    network_settings_type = PPONetworkSettings
    settings: PPOSettings
    network_settings: PPONetworkSettings
    defaults = EVERY_GAME
    takes_axes = True

    @classmethod
    def suitability(cls, traits: GameTraits) -> Suitability:
        otherwise = Suitability.FALLBACK if traits.spec.axes else Suitability.ON_REQUEST
        return Suitability.BEST if suits_ppo(traits) else otherwise

    @classmethod
    def defaults_for(cls, traits: GameTraits) -> RawConfig:
        return ppo_defaults(traits)

    def check_learner(self, settings: LearnerSettings) -> None:
        steps = self.settings.lstm_steps
        if self.network_settings.memory and settings.batch_size % steps:
            raise BadSetting(
                "learner.batch_size", f"learner.batch_size must be a multiple of algo.lstm_steps, which is {steps}"
            )

    def unused_settings(self) -> tuple[str, ...]:
        return TABLE_KEYS

    @property
    def reads_state(self) -> bool:
        return self.network_settings.critic_state

    def layout(self) -> Layout:
        sequence = self.settings.sequence
        state = decision_columns(self.spec, state="all") if self.spec.state_size else ()
        return Layout((*self.policy_columns(), *state), window=sequence + 1, trained_rows=sequence, queue=True)

    def network(self) -> "Network":
        from rlctl.algorithms.ppo.network import PolicyAndValue

        return PolicyAndValue(self.spec, self.network_settings, self.settings.axis_std).flatten()

    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer":
        from rlctl.algorithms.ppo.trainer import PPOTrainer

        return PPOTrainer(network, settings, self.spec, self.settings)


ALGORITHM = PPO
