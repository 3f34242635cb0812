"""PettingZoo's agent-environment-cycle (AEC) envs, whose agents take turns, as a Game."""

import operator
from dataclasses import replace
from typing import Any

import numpy as np

from rlctl.core.arrays import Array
from rlctl.core.scene import Scene
from rlctl.core.spec import GameSpec
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.pettingzoo import click_targets
from rlctl.envs.pettingzoo.base import ByAgent, PettingZooGame


class AecGame(PettingZooGame):
    """A step updates the observation of the seat that moves next, or of every seat if the episode is truncated."""

    def __init__(self, spec: GameSpec, envs: list[Any], options: AdapterOptions) -> None:
        super().__init__(spec, envs, options)
        self._movers = [0] * len(envs)
        self._acting_by_mover = list(np.eye(spec.seats, dtype=np.bool_)[:, :, None].repeat(len(spec.heads), 2))
        self._env_fills_rewards = False  # Whether a reward has ever been seen in `env.rewards`.

    def _reset_env(self, i: int, seed: int) -> None:
        env = self.envs[i]
        env.reset(seed=seed)
        self._give_turn(i, env.agent_selection, env.infos)

    def _step(self, actions: Array) -> None:
        super()._step(actions)
        if self.spec.seats > 2:
            self.eliminated &= ~self.acting[..., 0]  # An agent may come back.

    def _needed_actions(self, actions: Array) -> Array:
        return actions[np.arange(self.count), self._movers]

    def _step_env(self, i: int, options: list[Any]) -> None:
        """`options` has the mover's, one for each head."""
        self._steps[i] += 1
        env = self.envs[i]
        seat = self._movers[i]
        cumulative_before = None if self._env_fills_rewards else self._cumulative_rewards(env)
        env.step(self._translator.env_action(options, self._rows[i][seat].mask, seat))
        rewards = self._step_rewards(env, seat, cumulative_before)
        infos = env.infos
        live_agents = env.agents
        self._any_terminated[i] = False
        if any(env.terminations.values()) or any(env.truncations.values()):
            terminated = self._flagged_agents(env.terminations)
            done_agents = terminated | self._flagged_agents(env.truncations)
            self._note_terminated(i, terminated)
            live_agents = [agent for agent in live_agents if agent not in done_agents]
        done = not live_agents or self._is_out_of_steps(i)
        if not done:
            if env.agent_selection not in live_agents:
                self._step_done_agents(env)
            self._give_turn(i, env.agent_selection, env.infos)
        elif not self._any_terminated[i]:  # Nothing bootstraps from a terminal observation, so none is made.
            for agent in env.agents:
                self._observe_seat(i, self._seat_of(agent), infos, acts=False)
        self._note_step(i, rewards, infos, done)

    def _step_done_agents(self, env: Any) -> None:
        """The AEC API wants a last step, with no action, of each agent that is done."""
        for _ in self._agents:
            agent = env.agent_selection
            if agent in env.agents and not (env.terminations.get(agent) or env.truncations.get(agent)):
                return
            env.step(None)

    def _give_turn(self, i: int, agent: Any, infos: ByAgent) -> None:
        seat = self._movers[i] = self._seat_of(agent)
        self.acting[i] = self._acting_by_mover[seat]
        self._observe_agent(i, seat, self.envs[i].observe(agent), infos.get(agent), True)

    def _observe_seat(self, i: int, seat: int, infos: ByAgent, acts: bool) -> None:
        agent = self._agents[seat]
        observation = self.envs[i].observe(agent)
        if observation is not None or acts:
            self._observe_agent(i, seat, observation, infos.get(agent), acts)

    def _cumulative_rewards(self, env: Any) -> list[float]:
        """What `last()` would give each seat: its rewards since it last moved."""
        return self._numbers_by_seat(getattr(env, "_cumulative_rewards", {}), "reward")

    def _step_rewards(self, env: Any, mover: int, cumulative_before: list[float] | None) -> list[float]:
        """Each seat's reward for the last step. Some envs clear `rewards` in `step`, and pay only through `last()`."""
        rewards = self._numbers_by_seat(env.rewards, "reward")
        if cumulative_before is None or (rewards is not self._zero_by_seat and any(rewards)):
            self._env_fills_rewards = True
            return rewards
        cumulative = self._cumulative_rewards(env)
        if cumulative_before is self._zero_by_seat:
            return cumulative
        gains = list(map(operator.sub, cumulative, cumulative_before))
        gains[mover] = cumulative[mover]  # A step restarts the mover's sum.
        return gains

    def state(self) -> Any:
        """Only what the next step needs, since copying states is much of a tree search's work."""
        arrays = self.score.tobytes(), self.mask.tobytes()
        return self.envs[0], self._steps[0], self._any_terminated[0], self._movers[0], *arrays

    def resume(self, state: Any) -> None:
        self.envs[0], self._steps[0], self._any_terminated[0], self._movers[0], score, mask = state
        self.score.data.cast("B")[:] = score
        if mask:  # A memoryview with no elements cannot be cast.
            self.mask.data.cast("B")[:] = mask
        self.terminated[0] = self.truncated[0] = False

    def opening(self, rng: np.random.Generator) -> list[int]:
        return self._random_opening(rng)

    def picture(self, instance: int, seat: int) -> Scene:
        self._refresh_observation(instance, seat)
        return super().picture(instance, seat)

    def picture_for(self, instance: int, seat: int) -> Scene:
        self._refresh_observation(instance, seat)
        picture = super().picture_for(instance, seat)
        needs_targets = self.spec.seats > 1 and not picture.controls and self.acting[instance].any()
        if needs_targets and self._players_may_see_render():
            return replace(picture, controls=click_targets.controls(self.spec))
        return picture

    def _refresh_observation(self, instance: int, seat: int) -> None:
        """A seat's observation is stale while it is not its turn."""
        env = self.envs[instance]
        if self._agents[seat] in env.agents:
            self._observe_seat(instance, seat, env.infos, acts=bool(self.acting[instance, seat, 0]))
