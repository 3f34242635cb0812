"""`rlctl eval` and `rlctl watch`: named players, seated in their game."""

import functools
import secrets
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rlctl import games, matches
from rlctl.players.base import OWN_TERMS, Terms
from rlctl.players.named import gather
from rlctl.scene import Scene
from rlctl.storage.outputs import check_file


class Lineup:
    """`players` has each one's name and latency in ms. With no seed, one is drawn."""

    def __init__(
        self,
        players: Sequence[tuple[str, float | None]],
        game: str | None,
        settings: Mapping[str, Any],
        seed: int | None,
        terms: Terms = OWN_TERMS,
    ) -> None:
        self._names = [name for name, _ in players]
        entrants, table = gather(self._names, game, settings)
        self.game, self.spec = games.inspect(table)
        self.seed = secrets.randbelow(2**31) if seed is None else seed
        self.makers = [
            entrant.maker(self.spec.name, ms, terms) for entrant, (_, ms) in zip(entrants, players, strict=True)
        ]

    def check_output(self, path: Path, file_type: str, *other_inputs: Path | None) -> None:
        check_file(path, file_type, [self._names, self.game, other_inputs])

    def evaluate(
        self, count: int, save: Path | None = None, openings: Path | None = None, opening_moves: int | None = None
    ) -> dict[str, Any]:
        """`save` and `openings` are files of game records."""
        if save:
            self.check_output(save, "sgf", openings)
        records = games.offer(self.spec.name, "RECORDS", "SGF") if save or openings else None
        starts = records.read_openings(openings, self.game, opening_moves) if records and openings else ()
        make = functools.partial(games.make, self.game)
        results = matches.play(make, self.makers, count, self.seed, openings=starts)
        if records and save:
            records.write(save, self.game, results.records(self._names))
        return {"game": self.spec.name, "seed": self.seed, **results.summary()}

    def scenes(self, linger: Callable[[], object] = lambda: None) -> Generator[Scene, None, None]:
        """One game, tick by tick. `linger` is called after the last, while the game is still open."""
        names = [Path(name).name.removesuffix(".safetensors") for name in self._names]
        with (
            closing(games.make(self.game, 1)) as game,
            closing(matches.Round(game, self.makers, np.random.default_rng(self.seed)).arena) as arena,
        ):
            yield game.scene(0).named(names)
            while arena.running[0]:
                arena.tick()
                yield game.scene(0).named(names)
            linger()
