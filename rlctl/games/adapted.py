"""What the adapters for Gymnasium and PettingZoo share: their options, their spec, and a seat's view and action."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium import Space
from pydantic import Field

from rlctl import games
from rlctl.arrays import Array, Flags, Seeds
from rlctl.config.base import BadSetting, Settings
from rlctl.errors import RlctlError
from rlctl.games import actions, gym_scene, probing, spaces
from rlctl.games.base import Game, GameSpec
from rlctl.scene import Scene

MAX_OBSERVATION_SIZE = 2**17
FALLBACK_STEP_LIMIT = 10_000  # A greedy agent can walk in circles for ever.
OPENING_SHARE, LONGEST_OPENING = 1 / 8, 6  # Of a random game's moves.
NO_LEGAL_ACTION = "gave an action mask with no legal action, in a game that goes on"
SIGNALS = {1: ("reward", "tick"), 2: ("reward", "opponent_reward", "win", "tick")}  # By the number of seats.


class Fault(RlctlError):
    """A game has given what cannot be trained on. `kind` is its name in `rlctl check`."""

    def __init__(self, kind: str, words: str) -> None:
        super().__init__(words)
        self.kind = kind


class Options(Settings):
    """The adapters' own. An env's `metadata` may give them too."""

    max_episode_steps: int | None = Field(None, ge=1, strict=True, description="A game is cut after this many steps")
    tick_seconds: float | None = Field(None, ge=0, le=60, description="A step's length on the clock; 0 for no clock")
    idle_action: int | list[Any] | None = Field(None, description="What a seat does while no action has landed")
    opening_moves: int | None = Field(None, ge=0, le=1000, description="Random first moves, in turns with no chance")
    show_seat: bool = Field(False, description="Agents are told their seat, as well as their observation")
    open_frames: bool | None = Field(None, description="In turns, people who play see its frames: they hide nothing")
    signals: tuple[str, ...] = Field((), description="Numbers in a step's info that styles can weigh")

    def over(self, metadata: Mapping[str, Any] | None) -> "Options":
        hints = {key: value for key, value in (metadata or {}).items() if key in Options.model_fields}
        return Options.parse(hints | self.model_dump(exclude_unset=True), "metadata.")


def make_spec(name: str, seen: Sequence[Space[Any]], done: Sequence[Space[Any]], options: Options) -> GameSpec:
    """From each seat's observation and action spaces."""
    fields, by_seat = actions.describe(name, done), [spaces.describe(space) for space in seen]
    alike = all(each == by_seat[0] for each in by_seat) and all(each == done[0] for each in done)
    space = by_seat[0] if alike and not options.show_seat else spaces.by_seat(by_seat)
    if not 0 < space["size"] <= MAX_OBSERVATION_SIZE:
        raise RlctlError(
            f"{name} has {space['size']:,} values in an observation; the limit is {MAX_OBSERVATION_SIZE:,}"
        )
    leaves = [leaf for _, leaf in spaces.leaves(space)]
    flags = list(map(spaces.is_flags, leaves))
    small = all(flag or leaf["kind"] == "bytes" for flag, leaf in zip(flags, leaves, strict=True))
    spec = GameSpec(
        name=name,
        seats=len(seen),
        observation_shape=(space["size"],),
        observation_dtype="uint8" if small else "float64" if any(map(spaces.needs_float64, leaves)) else "float32",
        observation_scaled=all(flags),
        observation_space=space,
        tick_seconds=options.tick_seconds or None,
        stats=("truncated",),
        signals=(*SIGNALS[len(seen)], *options.signals),
        **fields,
    )
    if options.idle_action is None:
        return spec
    try:
        idle = actions.Actions(spec).options(options.idle_action)
    except ValueError as error:
        raise BadSetting("game.idle_action", f"game.idle_action: {error}, {done[0]}") from None
    heads = tuple(head.model_copy(update={"idle": option}) for head, option in zip(spec.heads, idle, strict=True))
    return spec.model_copy(update={"heads": heads})


class Translator:
    """Between one seat's observation, mask and action as its env has them, and rows of a Game's arrays."""

    def __init__(self, spec: GameSpec) -> None:
        self.actions = actions.Actions(spec)
        self.masked = spec.action_space is not None  # Until then, every mask is known to be all true.
        self.witness: Callable[[Any, int], None] | None = None  # Is shown each observation, with its seat.
        self._spec = spec
        self._space = spec.observation_space or {}

    def see(self, observation: Any, info: Any, seat: int, seen: Array, legal: Flags, acts: bool) -> None:
        """Fills `seen` and `legal`."""
        mask = spaces.mask_in(observation, info)
        if self.witness:
            self.witness(observation, seat)
        try:
            spaces.encode(self._space, observation, seen, seat)
            if mask is None and not self.masked:
                return
            self.masked = True
            self.actions.read_mask(mask, seat, legal)
        except (ValueError, TypeError, LookupError) as error:
            raise Fault("misfit", f"{self._spec.name} gave what does not fit its spaces: {error!r}") from None
        if acts and self.actions.stuck(legal):
            raise Fault("empty_mask", f"{self._spec.name} {NO_LEGAL_ACTION}")

    def made_legal(self, options: list[int], legal: Flags) -> list[int]:
        """An option that has become illegal on its way gives way to the idle one, or else to the first legal one."""
        for number, (head, place) in enumerate(zip(self._spec.heads, self.actions.places, strict=False)):
            if not legal[place + options[number]]:
                options[number] = head.idle if legal[place + head.idle] else int(legal[place:][: head.size].argmax())
        return options

    def action(self, options: list[int], legal: Flags) -> Any:
        return self.actions.own(self.made_legal(options, legal) if self.masked else options)


def env_seeds(seeds: Seeds) -> list[int]:
    """Small enough for every library."""
    return list((seeds >> np.uint64(33)).tolist())


class Adapted(Game):
    """Shown by its own frames, if it has any."""

    def __init__(self, spec: GameSpec, count: int, envs: list[Any], options: Options) -> None:
        super().__init__(spec, count)
        self.envs = envs
        self._options = options
        self._translator = Translator(spec)
        self._limit = options.max_episode_steps or FALLBACK_STEP_LIMIT
        self.signals[..., spec.signals.index("tick")] = 1

    @property
    def limit(self) -> int:
        """A game is cut after this many steps."""
        return self._limit

    def own_space(self, seat: int) -> Any:
        """The seat's observation space, as the env has it."""
        env = self.envs[0]
        if agents := getattr(env, "possible_agents", None):
            return env.observation_space(agents[seat])
        return getattr(env, "single_observation_space", env.observation_space)

    def watch(self, witness: Callable[[Any, int], None]) -> None:
        """Show it each observation as the env gives it, with its seat. So none may take a short cut."""
        self._translator.witness, self._translator.masked = witness, True

    def _observe(self, i: int, seat: int, observation: Any, info: Any, acts: bool) -> None:
        self._translator.see(observation, info, seat, self.observation[i, seat], self.mask[i, seat], acts)

    def _random_opening(self, rng: np.random.Generator) -> list[int]:
        """For turns. A move that is not legal when its turn comes is replaced, as one that comes late is."""
        if (moves := self._options.opening_moves) == 0 or len(self.spec.heads) > 1:
            return []
        if (lengths := probing.lengths_without_chance(self.spec)) is None:
            return []
        if moves is None:
            moves = min(round(OPENING_SHARE * statistics.mean(lengths)), LONGEST_OPENING)
        return probing.opening(self.spec, moves, rng)

    def _frame(self, instance: int) -> gym_scene.Frame | None:
        env, table = self.envs[instance], self.spec.table
        try:
            return gym_scene.render(env)
        except AttributeError:  # It prepares to draw only if it is made with a mode. So it borrows from one that is.
            if not table:
                raise
            with closing(games.make(table | {"render_mode": env.unwrapped.render_mode}, 1)) as ready:
                assert isinstance(ready, Adapted)
                vars(env.unwrapped).update(vars(ready.envs.pop().unwrapped) | vars(env.unwrapped))
            return gym_scene.render(env)

    def picture(self, instance: int, seat: int) -> Scene:
        frame = self._frame(instance)
        return (frame and gym_scene.draw(frame)) or super().picture(instance, seat)

    def close(self) -> None:
        for env in self.envs:
            env.close()
