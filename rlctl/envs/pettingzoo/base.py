"""What the adapters for PettingZoo's two APIs share. An agent is a seat, in the order of `possible_agents`."""

import operator
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rlctl.core.arrays import Array, Indices, Seeds
from rlctl.core.spec import GameSpec
from rlctl.envs.adapter import signals
from rlctl.envs.adapter.base import Adapter
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.adapter.rows import Row
from rlctl.envs.adapter.spec import TRUNCATED_STAT
from rlctl.envs.adapter.translator import env_seeds, scalar
from rlctl.envs.faults import Fault

ByAgent = Mapping[Any, Any]
Options = list[list[Any]]  # [seats, heads]

PLAIN_NUMBERS = {int, float}


class PettingZooGame(Adapter):
    """Each instance is one env. An episode goes on while any agent does. `i` is an instance's index."""

    serial = True

    def __init__(self, spec: GameSpec, envs: list[Any], options: AdapterOptions) -> None:
        super().__init__(spec, len(envs), envs, options)
        self._agents = tuple(envs[0].possible_agents)
        self._seats = {agent: seat for seat, agent in enumerate(self._agents)}
        self._zero_by_agent = dict.fromkeys(self._agents, 0.0)
        self._zero_by_seat = [0.0] * spec.seats
        self._steps = [0] * len(envs)
        self._any_terminated = [False] * len(envs)  # Whether an agent has terminated in the last step.
        space = spec.observation_space or {}
        self._rows = [
            [Row(space, seat, self.observation[i, seat], self.mask[i, seat]) for seat in range(spec.seats)]
            for i in range(len(envs))
        ]
        # A step's results wait here for `_write_steps`, since one write for the batch is quicker than one for each env.
        self._rewards: dict[int, list[float]] = {}  # By instance, unless they are all 0.
        self._ended: list[int] = []
        self._wrote_rewards = False

    def option_names(self) -> Sequence[Sequence[str]]:
        """From `metadata["action_names"]`: a list of names, or one such list for each head. Others are ignored."""
        names = list((getattr(self.envs[0], "metadata", None) or {}).get("action_names") or ())
        by_head = names if all(isinstance(part, list | tuple) for part in names) else [names]
        fits = [len(part) for part in by_head] == [head.size for head in self.spec.discrete_heads]
        return [list(map(str, part)) for part in by_head] if fits else ()

    def whole_state(self, instances: Indices) -> Array:
        try:
            return np.array([np.ravel(self.envs[i].state()) for i in instances.tolist()], np.float32)
        except NotImplementedError:
            return super().whole_state(instances)
        except (TypeError, ValueError) as error:
            raise Fault("misfit", f"the state() of {self.spec.name} should be an array of one size: {error}") from None

    def _reset(self, instances: Indices, seeds: Seeds) -> None:
        self.terminated[instances] = self.truncated[instances] = self.eliminated[instances] = False
        self.score[instances] = self.stats[instances] = self.observation[instances] = 0
        signals.clear_outcomes(self, instances)
        for i, seed in zip(instances.tolist(), env_seeds(seeds), strict=True):
            self._steps[i] = 0
            self._any_terminated[i] = False
            self._reset_env(i, seed)

    def _step(self, actions: Array) -> None:
        ended = (self.terminated | self.truncated).tolist()
        for i, options in enumerate(self._needed_actions(actions).tolist()):
            if not ended[i]:
                self._step_env(i, options)
        self._write_steps()

    def _needed_actions(self, actions: Array) -> Array:
        """The part of [instances, seats, heads] that `_step_env` takes, with a row for each instance."""
        return actions

    @abstractmethod
    def _reset_env(self, i: int, seed: int) -> None: ...

    @abstractmethod
    def _step_env(self, i: int, options: list[Any]) -> None: ...

    def _observe_agent(self, i: int, seat: int, observation: Any, info: Any, acts: bool) -> None:
        row = self._rows[i][seat]
        translator = self._translator
        method_mask = self._mask_reader(self.envs[i], self._agents[seat]) if self._mask_reader and acts else None
        if translator.hook or not row.write(observation):
            translator.encode(observation, info, seat, row.observation, row.mask, acts, method_mask)
        else:
            translator.encode_mask(observation, info, seat, row.mask, acts, method_mask)

    def _seat_of(self, agent: Any) -> int:
        if agent not in self._seats:
            raise Fault("misfit", f"{self.spec.name} has the agent {agent!r:.80}, which is not in its possible_agents")
        return self._seats[agent]

    def _numbers_by_seat(self, by_agent: ByAgent, what: str) -> list[float]:
        """Nobody may change the result."""
        try:
            if by_agent == self._zero_by_agent:  # Most are, and this is quick however many seats there are.
                return self._zero_by_seat
        except ValueError:  # It holds an array, which is refused below.
            pass
        values = [by_agent.get(agent, 0) for agent in self._agents]
        if PLAIN_NUMBERS.issuperset(map(type, values)):
            return values
        return [float(scalar(value, self.spec.name, what)) for value in values]

    def _flagged_agents(self, flags: ByAgent) -> set[Any]:
        """The agents that are set in `flags`, which is an env's terminations or its truncations."""
        if not any(flags.values()):
            return set()
        return {agent for agent, flag in flags.items() if flag and scalar(flag, self.spec.name, "flag")}

    def _note_terminated(self, i: int, terminated: set[Any]) -> None:
        self._any_terminated[i] = bool(terminated)
        for agent in terminated:
            if agent in self._seats:  # Some envs also flag a key for all agents.
                self.eliminated[i, self._seats[agent]] = True

    def _is_out_of_steps(self, i: int) -> bool:
        """The comparison comes first only because it is quicker."""
        return self._steps[i] >= self.step_limit and self._reached_step_limit(self._steps[i])

    def _note_step(self, i: int, rewards: list[float], infos: ByAgent, done: bool) -> None:
        if rewards is not self._zero_by_seat and any(rewards):
            earlier = self._rewards.get(i)  # Those of the tick's earlier frames.
            self._rewards[i] = list(map(operator.add, earlier, rewards)) if earlier else rewards
        if self._options.signals:
            self._write_info_signals(i, infos)
        if done:
            self._ended.append(i)

    def _write_steps(self) -> None:
        """An episode that has ended counts as terminated if an agent did so in its last step, else as truncated."""
        if self._rewards or self._wrote_rewards:  # Most steps of a board game leave zeros as they are.
            self._wrote_rewards = bool(self._rewards)
            rewards = np.zeros(self.score.shape)
            if self._rewards:
                rewards[list(self._rewards)] = list(self._rewards.values())
                self._rewards = {}
            self.reward[:] = rewards
            self.score += rewards
            signals.write_rewards(self, signals.ALL_INSTANCES, self.reward)
        if self._ended:
            ended = np.array(self._ended)
            terminated = np.array([self._any_terminated[i] for i in self._ended])
            self._ended = []
            signals.write_outcomes(self, ended)
            self.acting[ended] = False
            self.terminated[ended] = terminated
            self.truncated[ended] = ~terminated
            self.stats[ended, :, TRUNCATED_STAT] = ~terminated[:, None]

    def step_each(self, actions_by_frame: Iterable[Array]) -> None:
        super().step_each(actions_by_frame)
        self._wrote_rewards = True

    def _write_info_signals(self, i: int, infos: ByAgent) -> None:
        for column, key in enumerate(self._options.signals, self._first_info_signal):
            values = {agent: infos.get(agent, {}).get(key, 0) for agent in self._agents}
            self.signals[i, :, column] = self._numbers_by_seat(values, key)
