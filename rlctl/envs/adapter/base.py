"""Adapter: the base of every Game that wraps envs. It sees to time limits, openings and rendering."""

import functools
import statistics
import sys
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import closing
from typing import Any

import numpy as np

from rlctl.core import default_scene
from rlctl.core.arrays import Array, Indices, Seeds
from rlctl.core.game import Game
from rlctl.core.scene import Scene
from rlctl.core.spec import GameSource, GameSpec
from rlctl.envs.adapter import frames, gymnasium_spaces, old_api, signals, wrappers
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.adapter.translator import ObservationHook, Translator
from rlctl.envs.probes import information, random_play

FALLBACK_STEP_LIMIT = 10_000  # A greedy agent can walk in circles for ever.
MAX_PROBED_STEP_LIMIT = 110_000  # The longest time limit that random play looks for.
OPENING_SHARE = 1 / 8  # The default opening's length, as a share of a random game's.
MAX_DEFAULT_OPENING = 6


@functools.cache
def _warn_once(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


class Adapter(Game):
    """A subclass implements `_reset` and `_step`. `envs` is empty if the envs live in another program."""

    def __init__(self, spec: GameSpec, count: int, envs: list[Any], options: AdapterOptions) -> None:
        super().__init__(spec, count)
        self.envs = envs
        self.perfect_information = options.perfect_information
        self.leaves_pace_open = options.decision_seconds is None
        self.leaves_teams_open = options.teams is None
        self._options = options
        self._translator = Translator(spec)
        self._mask_reader = wrappers.mask_reader(envs[0]) if envs else None
        self._first_info_signal = len(signals.standard(spec.seats))
        signals.write_tick(self)

        # An env that has a time limit truncates its episodes itself, so `step_limit` need only not come first.
        env_limit = wrappers.time_limit(envs[0]) if envs else None
        self.step_limit = options.max_episode_steps or max((env_limit or 0) * spec.seats, FALLBACK_STEP_LIMIT)
        # With no time limit, `step_limit` is only a guard against episodes that never end.
        self.has_time_limit = bool(options.max_episode_steps or env_limit)
        self._probed_time_limit = False

    def reset(self, instances: Indices, seeds: Seeds) -> None:
        try:
            self._reset(instances, seeds)
        except old_api.SYMPTOMS:
            self._refuse_old_api()
            raise

    def step(self, actions: Array) -> None:
        try:
            self._step(actions)
        except old_api.SYMPTOMS:
            self._refuse_old_api()
            raise

    def step_each(self, actions_by_frame: Iterable[Array]) -> None:
        super().step_each(actions_by_frame)
        signals.write_tick(self)

    @abstractmethod
    def _reset(self, instances: Indices, seeds: Seeds) -> None: ...

    @abstractmethod
    def _step(self, actions: Array) -> None: ...

    def _refuse_old_api(self) -> None:
        if self.envs:
            old_api.refuse_if_used(self.spec.name, self.envs[0])

    def _observe(
        self, instance: int, seat: int, observation: Any, info: Any, acts: bool, method_mask: Any = None
    ) -> None:
        self._translator.encode(
            observation, info, seat, self.observation[instance, seat], self.mask[instance, seat], acts, method_mask
        )

    def _reached_step_limit(self, steps: Any) -> Any:
        """`steps` is one episode's length so far, or an array of them. The result has the same shape.

        The first episode to reach the fallback limit starts a probe for a longer limit of the env's own.
        """
        if not (self.has_time_limit or self._probed_time_limit) and np.max(steps) >= self.step_limit:
            self._probe_time_limit()
        return steps >= self.step_limit

    def _probe_time_limit(self) -> None:
        self._probed_time_limit = True
        source = self.spec.source
        ending = source and random_play.time_limit(source, MAX_PROBED_STEP_LIMIT, random_play.TIME_LIMIT_SECONDS)
        if ending and ending.steps >= self.step_limit:
            self.step_limit = MAX_PROBED_STEP_LIMIT
            self.has_time_limit = True
        else:
            _warn_once(
                f"games of {self.spec.name} are cut after {self.step_limit:,} steps, as no time limit of its "
                "own was found; for another, --set game.max_episode_steps=N"
            )

    def _random_opening(self, rng: np.random.Generator) -> list[int]:
        """The `opening` of a turn-based game. A move that is illegal when its turn comes is replaced by a legal one."""
        moves = self._opening_moves
        return random_play.opening(self.spec, moves, rng) if moves else []

    @functools.cached_property
    def _opening_moves(self) -> int:
        moves = self._options.opening_moves
        if moves == 0 or not self.spec.has_one_choice:
            return 0
        lengths = random_play.deterministic_game_lengths(self.spec)
        if lengths is None:  # The game's own randomness makes its games differ.
            return 0
        return moves or min(round(OPENING_SHARE * statistics.mean(lengths)), MAX_DEFAULT_OPENING)

    @property
    def gave_mask(self) -> bool:
        """Whether an env has given an action mask so far."""
        return self._translator.env_gave_mask

    def env_observation_space(self, seat: int) -> Any:
        """The seat's Gymnasium space, less `game.drop_keys`."""
        env = self.envs[0]
        if agents := getattr(env, "possible_agents", None):
            space = env.observation_space(agents[seat])
        else:
            space = getattr(env, "single_observation_space", env.observation_space)
        return gymnasium_spaces.without(space, self._options.drop_keys)

    def set_observation_hook(self, hook: ObservationHook) -> None:
        """Call `hook` with every observation, before it is encoded."""
        self._translator.hook = hook
        self._translator.uses_masks = True  # This turns off the fast paths, which bypass the translator.

    def picture(self, instance: int, seat: int) -> Scene:
        """The env's own render, if it has one."""
        frame = self._render(instance)
        return (frame and frames.to_scene(frame)) or super().picture(instance, seat)

    def picture_for(self, instance: int, seat: int) -> Scene:
        """An env renders one frame for all seats, which may show what this seat is not meant to know."""
        if self._players_may_see_render():
            return self.picture(instance, seat)
        return default_scene.observed(self.spec, self.observation[instance, seat])

    def _players_may_see_render(self) -> bool:
        """A solo game renders for its one player, so its render is shown unless it declares hidden state."""
        if self._options.open_frames is not None:
            return self._options.open_frames
        if self.perfect_information is not None:
            return self.perfect_information
        return self.spec.seats == 1 or information.has_perfect_information(self.spec)

    def _render(self, instance: int) -> frames.Frame | None:
        env = self.envs[instance]
        try:
            return frames.render(env)
        except AttributeError:
            if not self.spec.source:
                raise
            _borrow_render_state(env, self.spec.source)
            return frames.render(env)

    def close(self) -> None:
        for env in self.envs:
            env.close()


def _borrow_render_state(env: Any, source: GameSource) -> None:
    """Some envs set up rendering only if made with a `render_mode`. Give `env` the attributes that such a one has."""
    with closing(source.with_options(render_mode=env.unwrapped.render_mode).make(1)) as game:
        lender = game.envs.pop()  # Taken out so that it stays open, as `env` will use its screen.
        vars(env.unwrapped).update(vars(lender.unwrapped) | vars(env.unwrapped))
