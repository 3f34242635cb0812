"""`rlctl eval`: named players, played and summed up."""

import functools
import secrets
from collections.abc import Mapping
from typing import Any

from rlctl import games, matches
from rlctl.players.named import Entrant, common_game


def evaluate(
    player: str, game: str | None, count: int, latency_ms: float | None, seed: int | None, settings: Mapping[str, Any]
) -> dict[str, Any]:
    entrant = Entrant.find(player)
    table = common_game([entrant], game, settings)
    seed = secrets.randbelow(2**31) if seed is None else seed
    if entrant.agent:
        import torch

        torch.set_num_threads(1)
    makers = [entrant.maker(table["name"], latency_ms)]
    results = matches.play(functools.partial(games.make, table), makers, count, seed)
    return {"game": table["name"], "seed": seed, **results.summary()}
