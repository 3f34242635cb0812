"""PPO's `algo.*` and `network.*` settings."""

from pydantic import Field

from rlctl.algorithms.actor_critic.settings import ActorCriticSettings, RecurrentNetworkSettings


class PPONetworkSettings(RecurrentNetworkSettings):
    critic_state: bool = Field(
        False, description="Centralized critic: show it the game's state(), which the policy never sees"
    )


class PPOSettings(ActorCriticSettings):
    sequence: int = Field(16, ge=1, le=512, description="Horizon: the most decisions that one advantage looks ahead")
    epochs: int = Field(4, ge=1, le=64, description="Passes over each message of learner.burst minibatches")
    clip: float = Field(0.2, gt=0, description="PPO's epsilon: how far the probability ratio may move from 1")
    trace_decay: float = Field(0.8, ge=0, le=1, description="GAE's lambda: how far returns reach")
    entropy: float = Field(0.01, ge=0, description="Weight of the entropy bonus, beside normalized advantages")
    axis_std: float = Field(
        0.7, ge=0.05, le=2.5, description="An axis's first deviation, toward which the entropy bonus draws it back"
    )
    optimism: float = Field(
        0.0, ge=0, le=1, description="At first, a gain counts for this share more, and a loss for this share less"
    )
    optimism_updates: int = Field(3000, ge=1, description="algo.optimism is divided by 1 + updates / this")
    revival: float = Field(
        0.002, ge=0, description="Weight of a cross-entropy toward uniform, which unlike entropy revives unused options"
    )
    annealing_updates: int = Field(
        0, ge=0, description="algo.entropy and algo.revival are divided by sqrt(1 + updates / this); 0 for none"
    )
    magnet: float = Field(0.0, ge=0, description="Weight of the KL pull toward the magnet, the policy's own average")
    lstm_steps: int = Field(16, ge=1, le=512, description="Decisions through which an LSTM's gradients go back")
    value_weight: float = Field(10.0, ge=0, description="Weight of the critic's loss")
