"""One game, moved a stone at a time with every move checked: for records, and for talking to other programs."""

from collections.abc import Iterable

import numpy as np

from rlctl.errors import RlctlError
from rlctl.games.connect6.game import Connect6, Options


def replayed(moves: Iterable[int], options: Options) -> Connect6:
    """A batch of one game, after those stones."""
    game = Connect6(1, options.model_copy(update={"mask": True}))
    game.reset(np.zeros(1, np.int64), np.zeros(1, np.uint64))
    for cell in moves:
        place(game, cell)
    return game


def place(game: Connect6, cell: int) -> None:
    if game.terminated[0]:
        raise RlctlError("illegal move: the game is over")
    game.step(np.full((1, 2, 1), cell))
