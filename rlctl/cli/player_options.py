"""The flags that name players and their budget, which several commands share."""

import math
import os
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rlctl.cli import options
from rlctl.core.errors import RlctlError

if TYPE_CHECKING:
    from rlctl.core.player import SearchBudget
    from rlctl.evaluation.lineup import Lineup

Player = Annotated[str, Argument(help="A run folder, an agent file, a built-in name or FILE.py:FUNCTION.")]
Versus = Annotated[str | None, Option(metavar="PLAYER", help="The opponent. It takes every seat of the other teams.")]
With = Annotated[str | None, Option("--with", metavar="PLAYER", help="The player's teammates. Default: itself.")]
Role = Annotated[str | None, Option(help="Keep the player to this role. Default: it has each in turn.")]
Games = Annotated[int, Option(min=1, max=1_000_000, help="How many to play.")]
Latency = Annotated[
    float | None, Option(help="Reaction time. Default: an agent's from training; a script gets the same as the agent.")
]
VersusLatency = Annotated[float | None, Option(help="The opponent's, if not --latency-ms.")]
Seed = Annotated[int | None, Option(min=0, help="The same seed gives the same games. Default: random.")]
Seconds = Annotated[float | None, Option(min=0.01, max=3600, help="Thinking time a turn, for players that search.")]
Simulations = Annotated[int | None, Option(min=1, max=10**7, help="Or their simulations a move. Default: their own.")]
EngineLimit = Annotated[float, Option(min=0.01, max=86400, help="Seconds a turn, after which an engine: has lost.")]
EngineSend = Annotated[list[str] | None, Option(metavar="LINE", help="Sent to an engine: first. May be repeated.")]


def search_budget(
    seconds: float | None, simulations: int | None, engine_limit: float = 60, engine_send: list[str] | None = None
) -> "SearchBudget":
    from rlctl.core.player import SearchBudget

    if seconds and simulations:
        raise RlctlError("give --seconds or --simulations, not both")
    if math.isnan(seconds or 0) or math.isnan(engine_limit):
        raise RlctlError("a time must be a number of seconds, not nan")
    return SearchBudget(seconds, simulations, engine_limit, tuple(engine_send or ()))


def use_one_thread() -> None:
    """Limit torch to one thread. Call this before torch is imported.

    Small networks gain nothing from more, and a seed's games must not depend on the number of cores.
    """
    os.environ["OMP_NUM_THREADS"] = "1"


def make_lineup(
    player: str,
    vs: str | None,
    game: str | None,
    latency_ms: float | None,
    vs_latency_ms: float | None,
    seed: int | None,
    sets: list[str] | None,
    budget: "SearchBudget",
    with_: str | None = None,
    role: str | None = None,
) -> "Lineup":
    use_one_thread()
    from rlctl.evaluation.lineup import Lineup

    if vs_latency_ms is not None and not vs:
        raise RlctlError("--vs-latency-ms needs an opponent, named with --vs")
    players = [(player, latency_ms)]
    if vs:
        players.append((vs, latency_ms if vs_latency_ms is None else vs_latency_ms))
    return Lineup(players, game, options.settings(sets), seed, budget, (with_, latency_ms) if with_ else None, role)


def print_notes(lineup: "Lineup") -> None:
    """Print the lineup's warnings. Call this after the games, so that an error in them is the only line printed."""
    for note in lineup.notes:
        print(note, file=sys.stderr)
