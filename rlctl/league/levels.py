"""Difficulty levels: a built-in player at a set strength, with a measured rating."""

import tomllib
from pathlib import Path

from rlctl.config.base import Settings
from rlctl.players.base import Terms
from rlctl.players.named import Entrant, scripts, shipped
from rlctl.storage.agent import AgentFile


class Level(Settings):
    player: str
    about: str
    latency_ms: float | None = None
    seconds: float | None = None
    simulations: int | None = None

    @property
    def terms(self) -> Terms:
        return Terms(self.seconds, self.simulations)


class Ladder(Settings):
    anchor: str = ""
    levels: dict[str, Level] = {}  # noqa: RUF012
    elo: dict[str, float] = {}  # noqa: RUF012  # Of levels and of built-in players, with the game's usual options.


def ladder(game: str) -> Ladder:
    return Ladder.parse(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).get(game, {}))


def built_in_players(game: str) -> dict[str, Entrant]:
    """The game's shipped agents and its scripts. No file in the working directory can stand in for one."""
    return {name: Entrant(name, AgentFile.read(path)) for name, path in shipped(game).items()} | {
        name: Entrant(name) for name in scripts(game)
    }
