"""`rlctl.load`: a trained agent for use in your own program."""

import math
from os import PathLike
from typing import Any

import numpy as np

from rlctl import games
from rlctl.agents.delayed import Delayed
from rlctl.agents.file import AgentFile
from rlctl.agents.lookup import find_agent
from rlctl.agents.run_config import read_config
from rlctl.config.layers import RawConfig
from rlctl.core import spaces
from rlctl.core.actions import Actions
from rlctl.core.arrays import Array, draw_seeds
from rlctl.core.errors import RlctlError
from rlctl.core.player import View
from rlctl.envs import user_code
from rlctl.envs.names import refers_to_code


class Agent:
    """Plays one seat of one game, in the game's own observation and action spaces."""

    def __init__(self, file: AgentFile, game: RawConfig | None = None, add_latency: bool = False) -> None:
        """`game` is the config of a game that is not built in, for an agent that searches on copies of it."""
        spec = file.info.spec
        self.spec = spec
        self._player = file.player(spec.with_source(games.source(game) if game else None), slots=1)
        self.latency_ms = spec.latency_or_default(file.info.latency_ms)
        self._adds_latency = add_latency
        self._held: list[Any] = []
        if add_latency or spec.frames_per_tick > 1:
            self._player = Delayed(self._player, spec, self.latency_ms)
        self._view = View(
            slots=np.zeros(1, np.int64),
            observation=np.zeros((1, *spec.observation_shape), spec.observation_dtype),
            mask=np.ones((1, spec.choices), np.bool_),
            acting=np.ones((1, len(spec.heads)), np.bool_),
        )
        self._flat_observation = self._view.observation.reshape(-1)
        self._can_be_nan = self._flat_observation.dtype.kind == "f"
        self._actions = Actions(spec)
        self._needs_mask = file.algorithm.needs_mask
        self._space = spec.observation_space or {"kind": "numbers"}
        self._observation_holds_mask = [_holds_mask(self._space, seat) for seat in range(spec.seats)]
        # Adapted envs have an action_space.
        self._is_multi_head_game = len(spec.heads) > 1 and bool(spec.choices) and not spec.action_space
        self.reset()
        if spec.tick_seconds:  # The first choice loads compiled code, which would freeze the game for many frames.
            self._choose()
            self.reset()

    def reset(self, seed: int | None = None, seat: int | str | None = None) -> None:
        """Call at the start of each game. `seat`, a number or an agent's name, is needed with `game.show_seat`."""
        spec = self.spec
        if seat not in (None, *range(spec.seats), *spec.seat_names):
            names = f", or called {', '.join(spec.seat_names)}" if spec.seat_names else ""
            raise RlctlError(f"{spec.name} has no seat {seat!r}; they are numbered from 0{names}")
        number = spec.seat_names.index(seat) if isinstance(seat, str) else seat
        self._possible_seats = list(range(spec.seats)) if number is None and spec.shows_seat else [number or 0]
        self._frame = 0
        self._player.reset(self._view.slots, draw_seeds(np.random.default_rng(seed), 1))

    def act(self, observation: Any, mask: Any = None, pending: Any = None) -> Any:
        """The action for `observation`, in the env's own action space. `mask` is true for each legal action.

        Call it on every step of the game. An agent that decides less often repeats its action in between. Under
        latency, `pending` is [5, heads]: the options chosen 1 to 5 ticks ago, or -1 where they have landed. With
        analog heads it is a list of those actions, and None where they have landed. An agent that decides less often
        than every step keeps track of these itself.
        """
        view = self._view
        if mask is None:
            mask = spaces.mask_in(observation)
        if mask is None and self._needs_mask:
            raise RlctlError(
                f"this agent trained with the action mask of {self.spec.name}, and needs it to move legally: "
                'call act(observation, mask=...), with info["action_mask"] or env.action_masks()'
            )
        if isinstance(observation, dict) and not self.spec.observation_space:  # As `make_env` gives a board.
            observation = observation.get("observation")
        view.pending = None if pending is None or not self.spec.tick_seconds else self._validated_pending(pending)
        if len(self._possible_seats) > 1:
            self._infer_seat(observation, mask)
        error = self._try_encode(observation, mask, self._possible_seats[0])
        if error:
            raise RlctlError(f"that is not an observation and mask of {self.spec.name}: {error}")
        # argmax picks a NaN if there is one, and is several times quicker than isnan().any() on a small array.
        if self._can_be_nan and math.isnan(self._flat_observation[self._flat_observation.argmax()]):
            raise RlctlError(f"the observation has NaN, so the agent of {self.spec.name} cannot choose an action")
        if self._is_multi_head_game:  # As in training, a head acts only if it has more than one legal option.
            legal_options = np.add.reduceat(view.mask[0], self._actions.offsets[:-1])
            view.acting[0, : len(legal_options)] = legal_options > 1
            stuck = not view.mask.any()
        else:
            stuck = self._actions.allows_no_action(view.mask[0])
        if stuck:
            raise RlctlError("the mask allows no action")
        return self._actions.of_seat(self._actions.to_env(self._choose()), self._possible_seats[0])

    def _choose(self) -> list[Any]:
        """The number on each head for this frame. One that was chosen on an earlier frame may have become illegal."""
        choice = self._player.act(self._view)
        if choice.landing is None:
            options: list[Any] = choice.action.tolist()[0]
            return options
        if self._adds_latency:
            self._held = choice.landing[0, -1].tolist()
        elif self._frame % self.spec.frames_per_tick == 0:
            self._held = choice.action[0].tolist()
        self._frame += 1
        return self._actions.replace_illegal(list(self._held), self._view.mask[0])

    def _infer_seat(self, observation: Any, mask: Any) -> None:
        """Seats whose spaces differ can be told apart by which space the observation fits."""
        fitting = [seat for seat in self._possible_seats if not self._try_encode(observation, mask, seat)]
        self._possible_seats = fitting or self._possible_seats[:1]  # If none fits, `act` goes on to say why.
        if len(self._possible_seats) > 1:
            calls = " or ".join(f"reset(seat={seat})" for seat in self._possible_seats[:2])
            more = ", and so on" if len(self._possible_seats) > 2 else ""
            raise RlctlError(f"an agent of {self.spec.name} must be told its seat: call {calls}{more}")

    def _validated_pending(self, pending: Any) -> Array:
        """`pending` as `View.pending`, [1, pending_slots, heads]."""
        if self.spec.axes:
            return self._validated_analog_pending(pending)
        options = np.array(pending)
        slots = self.spec.pending_slots
        sizes = [head.learned_size for head in self.spec.heads]
        if options.dtype.kind == "i" and options.size == slots * len(sizes):
            options = options.astype(np.int64).reshape(1, slots, len(sizes))
            if ((options >= -1) & (options < sizes)).all():
                return options
        raise RlctlError(f"pending should be [{slots}, {len(sizes)}]: the agent's own options from 0, or -1")

    def _validated_analog_pending(self, pending: Any) -> Array:
        rows = np.full((self.spec.pending_slots, len(self.spec.heads)), self.spec.no_action)
        try:
            for age, action in enumerate(pending):
                if action is not None:
                    rows[age] = self._actions.from_seat(action, self._possible_seats[0])
        except (ValueError, TypeError, IndexError) as error:
            raise RlctlError(
                f"pending should list up to {len(rows)} of the agent's actions, newest first, with None for one that "
                f"has landed: {error}"
            ) from None
        return rows[None]

    def _try_encode(self, observation: Any, mask: Any, seat: int) -> Exception | None:
        """Fill the view. Returns the error if the observation or the mask does not fit the seat's spaces."""
        if mask is not None and self._observation_holds_mask[seat] and spaces.mask_in(observation) is None:
            observation = {"action_mask": mask, "observation": observation}
        try:
            spaces.encode(self._space, observation, self._flat_observation, seat)
            self._actions.read_mask(mask, seat, self._view.mask[0])
        except (ValueError, TypeError, LookupError) as error:
            return error
        return None


def _holds_mask(space: spaces.Description, seat: int) -> bool:
    """Whether the seat observes a dict of just `action_mask` and `observation`, as in PettingZoo's board games."""
    _, seat_space = spaces.seat_part(space, seat)
    return [part.get("key") for part in seat_space.get("parts", ())] == ["action_mask", "observation"]


def load(
    path: str | PathLike[str], game: str | None = None, network: str | None = None, add_latency: bool = False
) -> Agent:
    """Load an agent file, a run folder's best agent, or a shipped agent: `game`'s, if several have that name.

    A file never runs the code that it names. So name your own `network`, and your own `game` if the agent is to search.
    With `add_latency`, the agent delays its own actions by the latency that it trained with.
    """
    file, run = find_agent(str(path), game)
    game_config = read_config(run).game if run else file.info.game
    if game:
        game_config = game_config | {"name": games.canonical_name(game)}
    trusted = run or game or not refers_to_code(game_config["name"])
    may_copy_game = trusted and not games.built_in(game_config["name"])
    file = file.with_module(user_code.absolute_name(network or ""))
    return Agent(file, game_config if may_copy_game else None, add_latency)
