"""Decision: replay holds one row for each decision of a seat, not one for each tick. Two rows make a transition.

A row has what the seat saw and chose, and the `reward` and `discount` that *led to* it since the seat's last row. When
a game ends each seat gets a closing row, with the last observation and no action. Its discount is 0 if the game
terminated or the seat was eliminated, and otherwise the usual one. A seat that is out early keeps its last row open,
and so is credited with what its team earns afterwards.
"""

from collections.abc import Callable

import numpy as np

from rlctl.core.arrays import Array, Floats, Indices
from rlctl.core.columns import Column, Layout, Read
from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.outcome import seat_outcomes
from rlctl.core.player import Choice, Player, View
from rlctl.core.spec import GameSpec

STANDARD_COLUMNS = ("observation", "mask", "action", "decided", "reward", "discount", "outcome", "state")


def decision_columns(spec: GameSpec, **reads: Read) -> tuple[Column, ...]:
    """The standard columns that an algorithm wants, each with the rows of a window that it reads."""
    dtype_and_shape = {
        "observation": (spec.observation_dtype, spec.observation_shape),
        "mask": ("bool", (spec.choices,)),
        "action": ("float64" if spec.axes else "int32", (len(spec.heads),)),
        "decided": ("bool", (len(spec.heads),)),
        "reward": ("float32", ()),
        "discount": ("float32", ()),
        "outcome": ("float32", ()),  # In the closing row of a game with rivals: 1 for a win, and -1 for a loss.
        "state": ("float32", (spec.state_size,)),  # `Game.whole_state`, which comes from the game, past the player.
    }
    return tuple(Column(name, *dtype_and_shape[name], read) for name, read in reads.items())


def reward_sharing(spec: GameSpec, team_spirit: float) -> Floats:
    """The matrix, [seats, seats], that turns the rewards that seats earn into those that they learn from."""
    allied = spec.team_by_seat[:, None] == spec.team_by_seat
    sharing: Floats = (team_spirit * allied / allied.sum(axis=0) + (1 - team_spirit) * np.eye(spec.seats)).astype(
        np.float32
    )
    return sharing


class Recorder:
    """An arena's observer that turns the decisions of player 0, the one in training, into unrolls."""

    def __init__(
        self,
        game: Game,
        layout: Layout,
        max_rows: int,
        discount: float,
        discount_per_tick: bool = False,
        style: Floats | None = None,
        stored: Callable[[Array], Array] = np.asarray,
        player: Player | None = None,
        team_spirit: float = 0,
    ) -> None:
        """`style` has a weight for each of the game's signals, which then take the place of its reward.

        `stored` turns observations into what their column holds. `player` fills its own columns of closing rows.
        `team_spirit` is the weight of the team's mean reward against the seat's own (OpenAI Five, arXiv 1912.06680).
        """
        self.rows = 0  # The rows in the unroll so far.
        self.episodes = 0  # The games that end in those rows.
        self.rewarded = False  # Whether any reward has come yet.
        self._player = player
        self.game = game  # A game with the same spaces may replace it, once every instance has ended.
        self._stored = stored
        self._layout = layout
        self._style = style
        self._sharing = reward_sharing(game.spec, team_spirit) if game.spec.has_allies else None
        self._columns_checked = False
        self._buffer = layout.unroll(max_rows).allocate()[1]
        self._per_tick = discount_per_tick
        self._gamma = np.float32(discount)
        # By slot: the reward and the discount that have built up since its last row.
        self._reward = np.zeros(game.reward.size, np.float32)
        self._discount = np.ones(game.reward.size, np.float32)
        self._playing = np.zeros(game.reward.size, np.bool_)  # Whether a slot has a row in its current game.

    def on_choice(self, player: int, view: View, choice: Choice) -> None:
        if player != 0:
            return
        decided = view.acting if choice.decided is None else choice.decided
        values = {"observation": view.observation, "mask": view.mask, "action": choice.action, "decided": decided}
        values |= choice.columns
        if not self._columns_checked:
            self._check_columns(values, len(view.slots))
        slots = view.slots
        is_decision = decided.any(axis=1)
        if not is_decision.all():
            slots = slots[is_decision]
            values = {name: value[is_decision] for name, value in values.items()}
        self._append(slots, values, closing=False)

    def _check_columns(self, values: dict[str, Array], rows: int) -> None:
        """A declared column that a player leaves out holds 0, so a misspelt name would otherwise pass unnoticed."""
        self._columns_checked = True
        declared = {column.name: column for column in self._layout.columns if column.name not in STANDARD_COLUMNS}
        undeclared = values.keys() - declared.keys() - set(STANDARD_COLUMNS)
        for name, column in declared.items():
            if name not in values and undeclared:
                raise RlctlError(f"the algorithm declares the column {name}, but its player gives {min(undeclared)}")
            if name in values and np.shape(values[name]) != (rows, *column.shape):
                raise RlctlError(
                    f"the algorithm's player gives the column {name} the shape {np.shape(values[name])}, "
                    f"and for {rows} rows it should be {(rows, *column.shape)}"
                )

    def on_step(self, ended: Indices) -> None:
        game = self.game
        style = self._style  # It is shorter than the signals if the game has gained some since the run began.
        reward = game.reward if style is None else game.signals[..., : len(style)] @ style
        reward = (reward if self._sharing is None else reward @ self._sharing).ravel()
        self.rewarded = self.rewarded or bool(reward.any())
        if self._per_tick:
            self._reward += self._discount * reward
            self._discount *= self._gamma
        else:
            self._reward += reward
        if len(ended):
            self._close(ended)

    def _close(self, ended: Indices) -> None:
        """Add a closing row for each seat that has made a decision in one of these games."""
        game = self.game
        playing = self._playing.reshape(game.reward.shape)[ended]
        self.episodes += int(np.count_nonzero(playing.any(axis=1)))
        rows, seats = playing.nonzero()
        instances = ended[rows]
        slots = instances * game.spec.seats + seats
        self._discount[slots[game.terminated[instances] | game.eliminated[instances, seats]]] = 0
        view = View(
            slots, game.observation[instances, seats], game.mask[instances, seats], game.acting[instances, seats]
        )
        last = {"observation": view.observation, "mask": view.mask}
        last["outcome"] = seat_outcomes(game.spec, game.score[ended])[rows, seats]
        if self._player:
            last |= self._player.closing_columns(view)
        self._append(slots, last, closing=True)

    def _append(self, slots: Indices, values: dict[str, Array], closing: bool) -> None:
        rows = slice(self.rows, self.rows + len(slots))
        values["observation"] = self._stored(values["observation"])
        if "state" in self._buffer:
            values["state"] = self._states(slots)
        bookkeeping = {
            "stream": slots,
            "closing": closing,
            # Nothing leads to a game's first row. An instance that waited to start has kept repeating its last reward.
            "reward": np.where(self._playing[slots], self._reward[slots], 0),
            "discount": self._discount[slots],
        }
        for name, column in self._buffer.items():
            column[rows] = values[name] if name in values else bookkeeping.get(name, 0)
        self.rows = rows.stop
        self._reward[slots] = 0
        self._discount[slots] = 1 if self._per_tick else self._gamma
        self._playing[slots] = not closing

    def _states(self, slots: Indices) -> Array:
        """A game that has terminated is not asked for its state, since nothing bootstraps from that."""
        instances, by_slot = np.unique(slots // self.game.spec.seats, return_inverse=True)
        states = np.zeros((len(instances), *self._buffer["state"].shape[1:]), np.float32)
        if (asked := ~self.game.terminated[instances]).any():
            given = self.game.whole_state(instances[asked])
            if given.shape[1:] != states.shape[1:]:
                raise RlctlError(f"the state() of {self.game.spec.name} changes its size, so no critic can read it")
            states[asked] = given
        return states[by_slot]

    @property
    def steps(self) -> int:
        """The rows so far that are decisions, and not closing rows."""
        return self.rows - int(np.count_nonzero(self._buffer["closing"][: self.rows]))

    def take(self) -> tuple[int, Array]:
        """The number of rows so far and their payload. The next unroll starts empty."""
        rows = self.rows
        self.rows = self.episodes = 0
        for name in ("reward", "observation", "state"):
            if name in self._buffer and not np.isfinite(self._buffer[name][:rows]).all():
                raise RlctlError(f"{self.game.spec.name} gave NaN or infinity in its {name}")
        return rows, self._layout.unroll(rows).pack(self._buffer)
