"""PettingZoo's parallel envs, whose agents act at the same time, as a Game."""

from collections.abc import Sequence
from typing import Any

from rlctl.core import spaces
from rlctl.core.arrays import Array
from rlctl.envs.adapter.rows import RowBatch
from rlctl.envs.pettingzoo.base import ByAgent, Options, PettingZooGame

Step = Sequence[ByAgent]  # What an env's `step` returns: observations, rewards, terminations, truncations and infos.


class ParallelGame(PettingZooGame):
    """An agent acts next if it is among the env's `agents`, is not done, and has just been given an observation."""

    def _reset_env(self, i: int, seed: int) -> None:
        observations, infos = self.envs[i].reset(seed=seed)
        self._observe_all(i, observations, infos, done_agents=set())

    def _step(self, actions: Array) -> None:
        if self._reads_every_frame:
            super()._step(actions)
        else:
            self._play_frames(actions[None])

    def step_frames(self, actions: Array) -> None:
        if self._reads_every_frame:
            self.step_each(actions)
        else:
            self._play_frames(actions)

    @property
    def _reads_every_frame(self) -> bool:
        """Whether a frame's masks, signals or observations matter even if nobody decides on it."""
        translator = self._translator
        return bool(translator.env_gave_mask or translator.hook or self._options.signals or translator.seats_differ)

    def _step_env(self, i: int, options: Options) -> None:
        acting = self.acting[i, :, 0].tolist()
        actions = {
            agent: self._translator.env_action(options[seat], self._rows[i][seat].mask, seat)
            for seat, agent in enumerate(self._agents)
            if acting[seat]
        }
        self._steps[i] += 1
        self._read_step(i, self.envs[i].step(actions))

    def _read_step(self, i: int, step: Step) -> bool:
        """Returns whether the episode is over."""
        observations, rewards, terminations, truncations, infos = step
        terminated = self._flagged_agents(terminations)
        self._note_terminated(i, terminated)
        any_live = self._observe_all(i, observations, infos, done_agents=terminated | self._flagged_agents(truncations))
        done = not any_live or self._is_out_of_steps(i)
        self._note_step(i, self._numbers_by_seat(rewards, "reward"), infos, done)
        return done

    def _play_frames(self, actions: Array) -> None:
        """The inner loop is the cost of every frame. It leaves all but the uneventful ones to `_read_step`."""
        ended = (self.terminated | self.truncated).tolist()
        all_acting = (self.acting[:, :, 0].sum(axis=1) == len(self._agents)).tolist()
        seats = len(self._agents)
        zeros = dict.fromkeys(self._agents, 0)  # Comparing with this is quicker than `any`, and most frames equal it.
        batch = RowBatch(self.spec.observation_space or {}, self._agents)
        for i, actions_by_frame in enumerate(zip(*self._env_actions(actions), strict=True)):
            if ended[i]:
                continue
            env = self.envs[i]
            steps = self._steps[i]
            uneventful = all_acting[i] and steps + len(actions_by_frame) < self.step_limit
            for env_actions in actions_by_frame:
                step = env.step(env_actions.copy() if uneventful else self._of_acting_agents(i, env_actions))
                observations, rewards, terminations, truncations, infos = step
                steps += 1
                flagged = (terminations != zeros and any(terminations.values())) or (
                    truncations != zeros and any(truncations.values())
                )
                if flagged or not uneventful or len(env.agents) != seats or len(observations) < seats:
                    uneventful = False
                    self._steps[i] = steps
                    if self._read_step(i, step):
                        break
                elif rewards != zeros:
                    self._note_step(i, self._numbers_by_seat(rewards, "reward"), infos, done=False)
            if uneventful:
                self._steps[i] = steps
                has_mask = any(infos.values()) and spaces.mask_in(*infos.values()) is not None
                if has_mask or not batch.add(i, observations):
                    self._observe_all(i, observations, infos, done_agents=set())
        batch.flush(self.observation)
        self._write_steps()

    def _env_actions(self, actions: Array) -> list[list[dict[Any, Any]]]:
        """From [frames, instances, seats, heads] to what each env's `step` takes, by frame and then by instance."""
        if not self._translator.actions.is_one_discrete:  # An env may change an array in place, so frames share none.
            by_step = self._by_agent(actions)
            return [by_step[start : start + self.count] for start in range(0, len(by_step), self.count)]
        by_frame: list[list[dict[Any, Any]]] = []
        for frame, options in enumerate(actions):
            is_held = frame and (options == actions[frame - 1]).all()
            by_frame.append(by_frame[-1] if is_held else self._by_agent(options))
        return by_frame

    def _by_agent(self, actions: Array) -> list[dict[Any, Any]]:
        """From [..., seats, heads] to a flat list of the agents' actions."""
        seats = len(self._agents)
        by_slot = self._translator.actions.to_env_each(actions.reshape(-1, actions.shape[-1]))
        if seats > 2:
            return [
                dict(zip(self._agents, by_slot[at : at + seats], strict=True)) for at in range(0, len(by_slot), seats)
            ]
        first, last = self._agents[0], self._agents[-1]  # A literal is several times as quick as `dict(zip())`.
        pairs = zip(by_slot[::seats], by_slot[seats - 1 :: seats], strict=True)
        return [{first: one, last: other} for one, other in pairs]

    def _of_acting_agents(self, i: int, env_actions: dict[Any, Any]) -> dict[Any, Any]:
        acting = self.acting[i, :, 0].tolist()
        return {agent: env_actions[agent] for agent, acts in zip(self._agents, acting, strict=True) if acts}

    def _observe_all(self, i: int, observations: ByAgent, infos: ByAgent, done_agents: set[Any]) -> bool:
        """Returns whether any agent is still in the game."""
        live_seats = {self._seat_of(agent) for agent in self.envs[i].agents if agent not in done_agents}
        acting = [False] * len(self._agents)
        for seat, agent in enumerate(self._agents):
            if (observation := observations.get(agent)) is not None:
                acting[seat] = seat in live_seats
                self._observe_agent(i, seat, observation, infos.get(agent), acting[seat])
        self.acting[i].T[:] = acting
        self.eliminated[i] &= ~self.acting[i, :, 0]  # An agent may come back.
        return bool(live_seats)
