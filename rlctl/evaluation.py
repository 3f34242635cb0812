"""`rlctl eval` and `rlctl watch`: named players, seated in their game."""

import functools
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from rlctl import games, matches
from rlctl.players.named import Entrant, common_game
from rlctl.scene import Scene


class Lineup:
    """`players` has each one's name and latency in ms. With no seed, one is drawn."""

    def __init__(
        self,
        players: Sequence[tuple[str, float | None]],
        game: str | None,
        settings: Mapping[str, Any],
        seed: int | None,
    ) -> None:
        entrants = [Entrant.find(name) for name, _ in players]
        self.game, self.spec = games.inspect(common_game(entrants, game, settings))
        self.seed = secrets.randbelow(2**31) if seed is None else seed
        self._makers = [entrant.maker(self.spec.name, ms) for entrant, (_, ms) in zip(entrants, players, strict=True)]

    def evaluate(self, count: int) -> dict[str, Any]:
        results = matches.play(functools.partial(games.make, self.game), self._makers, count, self.seed)
        return {"game": self.spec.name, "seed": self.seed, **results.summary()}

    def scenes(self) -> Iterator[Scene]:
        """One game, tick by tick."""
        with closing(games.make(self.game, 1)) as game:
            arena = matches.Round(game, self._makers, np.random.default_rng(self.seed)).arena
            yield game.scene(0)
            while arena.running[0]:
                arena.tick()
                yield game.scene(0)
