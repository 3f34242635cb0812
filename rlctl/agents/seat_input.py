"""Letting an agent that was trained with `game.show_seat` play a game without it, and the other way round."""

import numpy as np

from rlctl.core import spaces
from rlctl.core.arrays import Indices, Seeds
from rlctl.core.player import Choice, Player, SearchBudget, View
from rlctl.core.spec import GameSpec


def as_seen_by(agent: GameSpec, game: GameSpec) -> GameSpec:
    """`game` with `game.show_seat` as the agent had it. The same object, if that changes nothing."""
    space = game.observation_space
    if agent.shows_seat == game.shows_seat or not space:
        return game
    if agent.shows_seat:
        space = spaces.by_seat([space] * game.seats)
    elif len(space["parts"]) == 2:  # One observation space for all seats, and then the one-hot seat.
        space = space["parts"][0]
    else:  # The seats have spaces of their own.
        return game
    spec = game.model_copy(update={"observation_space": space, "observation_shape": (space["size"],)})
    return spec.with_source(game.source and game.source.with_options(show_seat=agent.shows_seat))


class SeatInput(Player):
    """Adds the seat to each observation, or takes it off. `spec` is the game as `player` sees it."""

    def __init__(self, player: Player, spec: GameSpec) -> None:
        super().__init__(len(player.random_states))
        self.acts_every_tick = player.acts_every_tick
        self._player = player
        self._spec = spec

    def reset(self, slots: Indices, seeds: Seeds) -> None:
        self._player.reset(slots, seeds)

    def set_budget(self, budget: SearchBudget) -> None:
        self._player.set_budget(budget)

    def act(self, view: View) -> Choice:
        spec = self._spec
        if spec.shows_seat:
            seats = np.eye(spec.seats, dtype=view.observation.dtype)[view.slots % spec.seats]
            observation = np.hstack([view.observation, seats])
        else:
            observation = view.observation[:, : spec.observation_size].copy()
        return self._player.act(View(view.slots, observation, view.mask, view.acting, view.pending))

    def close(self) -> None:
        self._player.close()
