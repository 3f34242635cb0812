"""`rlctl eval` and `rlctl watch`: named players, seated in their game."""

import functools
import secrets
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rlctl import games
from rlctl.agents.matchup import find_entrants, match_latencies, option_notes, with_clock_for
from rlctl.core.player import DEFAULT_BUDGET, SearchBudget
from rlctl.core.scene import Scene
from rlctl.evaluation import matches
from rlctl.storage.outputs import check_file


class Lineup:
    """The players that a command names, and the game that they will play.

    `players` has each one's name, and its latency in ms or None for the default: first the player, and then any
    opponent. A `partner` is on the player's team, and `role` keeps the player to one role. With no seed, one is drawn.
    """

    def __init__(
        self,
        players: Sequence[tuple[str, float | None]],
        game: str | None,
        settings: Mapping[str, Any],
        seed: int | None,
        budget: SearchBudget = DEFAULT_BUDGET,
        partner: tuple[str, float | None] | None = None,
        role: str | None = None,
    ) -> None:
        self._sides = len(players)
        self._role = role
        players = [*players, partner] if partner else players
        self._names = [name for name, _ in players]
        entrants, game_config = find_entrants(self._names, game, settings)
        self.game, self.spec = games.inspect(with_clock_for(game_config, [ms for _, ms in players]))
        self.notes = option_notes(entrants, self.game, settings)
        self.seed = secrets.randbelow(2**31) if seed is None else seed
        self._latencies = match_latencies(entrants, [ms for _, ms in players], self.spec)
        makers = [
            entrant.maker(self.spec.name, ms, budget) for entrant, ms in zip(entrants, self._latencies, strict=True)
        ]
        self.makers = makers[: self._sides]
        self._partner = makers[-1] if partner else None

    @property
    def latencies(self) -> dict[str, float]:
        """Each side's latency in ms, under the keys of the commands' JSON."""
        keys = [*("latency_ms", "vs_latency_ms")[: self._sides], "with_latency_ms"]
        return dict(zip(keys, self._latencies, strict=False))

    def latency_lines(self) -> list[str]:
        """A line that gives each side's latency; none for a game with no clock."""
        sides = (f"{ms:g} ms for {name}" for name, ms in zip(self._names, self._latencies, strict=True))
        return [f"latency: {', '.join(sides)}"] if self.spec.tick_seconds else []

    def check_output(self, path: Path, file_type: str, *other_inputs: Path | None) -> None:
        """Refuse a path that could overwrite one of the command's inputs, or a file of another type."""
        check_file(path, file_type, [self._names, self.game, other_inputs])

    def evaluate(
        self, count: int, save: Path | None = None, openings: Path | None = None, opening_moves: int | None = None
    ) -> dict[str, Any]:
        """Play `count` games, and sum them up. `save` and `openings` are files of game records."""
        if save:
            self.check_output(save, "sgf", openings)
        records = games.record_format(self.spec.name) if save or openings else None
        starts = records.read_openings(openings, self.game, opening_moves) if records and openings else ()
        make_game = functools.partial(games.make, self.game)
        results = matches.play(
            make_game,
            self.makers,
            count,
            self.seed,
            openings=starts,
            by_frame=True,
            partner=self._partner,
            role=self._role,
        )
        if records and save:
            records.write(save, self.game, results.records(self._names))
        return {"game": self.spec.name, "seed": self.seed, **self.latencies, **results.summary()}

    def scenes(self, linger: Callable[[], object] = lambda: None, every: int = 1) -> Generator[Scene, None, None]:
        """One game's scenes, `every` frames apart. `linger` is called after the last, while the game is still open."""
        names = [Path(name).name.removesuffix(".safetensors") for name in self._names]
        rng = np.random.default_rng(self.seed)
        with (
            closing(games.make(self.game, 1)) as game,
            closing(
                matches.Batch(game, self.makers, rng, by_frame=True, partner=self._partner, role=self._role)
            ) as batch,
        ):
            names = [names[player] for player in batch.seating[0]]
            yield game.scene(0).named(names)
            while batch.arena.running[0]:
                batch.arena.tick()
                if batch.arena.ticks[0] % every == 0 or not batch.arena.running[0]:
                    yield game.scene(0).named(names)
            linger()
