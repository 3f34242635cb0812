"""HostedGame: one of the games that people can choose at a gateway, with the opponents that they can play in it."""

import os
import secrets
import zlib
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rlctl import games
from rlctl.agents.entrant import ENGINE_PREFIX, Entrant
from rlctl.agents.matchup import without_pace
from rlctl.core.arrays import draw_seeds
from rlctl.core.errors import RlctlError, suggest
from rlctl.core.game import Game
from rlctl.core.latency import delay_frames
from rlctl.core.player import DEFAULT_BUDGET, SearchBudget
from rlctl.envs.names import options_of
from rlctl.evaluation.levels import read_ladder
from rlctl.launch.gateway import GatewayConfig
from rlctl.runs.plan import Plan

from .opponents import (
    AGENT,
    BLIND,
    FILE_PREFIX,
    LEVEL,
    NEWEST,
    RUN,
    RUN_PREFIX,
    Opponent,
    built_in_opponents,
    opponent_latency_ms,
)

PROBED_STARTS = 16
GROUPING_OPTIONS = ("teams", "roles")  # They change no rule, so they give a game no leaderboard of its own.


class HostedGame:
    def __init__(self, game_config: Mapping[str, Any], config: GatewayConfig, run_plan: Plan | None = None) -> None:
        """`run_plan` is that of the run whose agents `set_run_opponents` will add."""
        self.game_config, self.spec = games.inspect(game_config)
        self.name = _without_folders(self.spec.name)
        self.description = games.BUILT_IN.get(self.name, "The host's own game")
        self.has_clock = bool(self.spec.tick_seconds)
        self._run_plan = run_plan
        self._requested_latency_ms = config.latency_ms
        self._budget = SearchBudget(config.seconds, config.simulations)

        variant = self._variant()
        self.leaderboard_name = " ".join([self.name, *variant])  # Each variant has its own leaderboard.
        delay_frames(self.spec, config.latency_ms or 0)  # This refuses a latency that the game cannot have.

        self._fixed_opponents: dict[str, Opponent] = {}  # All but the run's, which change as it trains.
        if self.spec.seats > 1:
            anchor_elo = None if variant else self._anchor_elo()
            for opponent in built_in_opponents(self.spec, config.latency_ms, self._budget, anchor_elo):
                self._fixed_opponents[opponent.name] = opponent
        self.opponents = dict(self._fixed_opponents)
        self.default_opponent = next(iter(self.opponents), "")

    def _variant(self) -> list[str]:
        """What tells this game from others of its name, such as options that are not the defaults."""
        module = games.built_in(self.name)
        defaults = module.Options().model_dump(mode="json") if module else {}
        given = options_of(without_pace(self.game_config, self.spec))
        options = sorted((key, value) for key, value in given.items() if key not in GROUPING_OPTIONS)
        variant = [f"{key}={_without_folders(value)}" for key, value in options if defaults.get(key) != value]
        if self.name != self.spec.name and not self._run_plan:  # Files in different folders may have the same name.
            variant.append(f"{zlib.crc32(os.fsencode(self.spec.name)):08x}")
        return variant

    def _anchor_elo(self) -> float | None:
        """The measured rating of the built-in player that counts as 0. None if the measured ratings do not apply."""
        measured = read_ladder(self.name)
        if not self._run_plan:
            return measured.elo.get(measured.anchor)
        if self._run_plan.latency_ms != self.spec.latency_ms:
            return None
        return measured.elo.get(self._run_plan.config.league.anchor)

    def make(self, instances: int) -> Game:
        return games.make(self.game_config, instances)

    @cached_property
    def starts_at_random(self) -> bool:
        """Whether what the seats first see depends on the seed, as with dealt cards."""
        starts = set()
        with closing(self.make(1)) as game:
            for seed in draw_seeds(np.random.default_rng(0), PROBED_STARTS):
                game.reset(np.zeros(1, np.int64), np.array([seed]))
                starts.add(game.observation.tobytes() + game.mask.tobytes() + game.acting.tobytes())
        return len(starts) > 1

    def add_opponent(self, entrant: Entrant) -> str:
        """List a player that the host has named. Returns its name in the lobby, which gives no path or command away."""
        name = "engine" if entrant.name.startswith(ENGINE_PREFIX) else FILE_PREFIX + Path(entrant.name).stem
        if entrant.agent:
            entrant.agent.check_plays(self.spec)
        entrant.maker(self.spec.name)  # This refuses a player that cannot be made, before anyone chooses it.
        latency_ms = opponent_latency_ms(entrant, self._requested_latency_ms, self.spec)
        opponent = Opponent(name, AGENT, "The host's choice", lambda: entrant, None, latency_ms, self._budget)
        self._fixed_opponents[name] = opponent
        self.opponents[name] = opponent
        return name

    def set_run_opponents(self, opponents: Iterable[Opponent]) -> None:
        """Replace the run's agents. They keep their ratings only if they play here as they did in the league."""
        plan = self._run_plan
        assert plan
        latency_ms = plan.latency_ms if self._requested_latency_ms is None else self._requested_latency_ms
        ratings_apply = (
            self.game_config == plan.config.game and latency_ms == plan.latency_ms and self._budget == DEFAULT_BUDGET
        )
        updated = dict(self._fixed_opponents)
        for opponent in opponents:
            elo = opponent.elo if ratings_apply else None
            updated[opponent.name] = replace(opponent, latency_ms=latency_ms, budget=self._budget, elo=elo)
        self.opponents = updated  # This runs on a thread, so the event loop must never see the dict half filled.

    def blind_candidates(self) -> list[Opponent]:
        """The styles from which a blind series draws its opponent: the run's, or else the shipped ones."""
        for group in (RUN, AGENT):
            styles = [opponent for opponent in self.opponents.values() if opponent.is_style and opponent.group == group]
            if len(styles) > 1:
                return styles
        return []

    def resolve_opponent(self, name: str) -> str:
        """The listed name that `name` stands for. Case and the prefix `run:` are optional, and empty is the default."""
        if self.spec.seats == 1:
            if name:
                raise RlctlError(f"{self.name} has one seat, so it has no opponent")
            return ""
        name = name.lower().removeprefix(f"{self.name.lower()}/") or self.default_opponent
        listed = {listed_name.lower(): listed_name for listed_name in list(self.opponents)}
        if self.blind_candidates():
            listed[BLIND] = BLIND
        asks_for_newest = name.removeprefix(RUN_PREFIX) == NEWEST
        spellings = [name, RUN_PREFIX + name]
        if asks_for_newest:  # A run with several policies lists the newest weights of each.
            spellings += [spelling for spelling in listed if spelling.startswith(RUN_PREFIX + NEWEST)]
        for spelling in spellings:
            if spelling in listed:
                return listed[spelling]
        if name == BLIND:
            raise RlctlError(f"a blind series needs two or more trained agents of {self.name} to draw from")
        if asks_for_newest:
            raise RlctlError(f"no run of {self.name} is training at this gateway, so there are no newest weights")
        raise RlctlError(f"{name[:40]!r} is not an opponent in {self.name}{suggest(name, listed, 'see `--list`')}")

    def pick_opponent(self, name: str) -> Opponent | None:
        """The opponent for a new series: a random style for `blind`, and None in a game with one seat."""
        name = self.resolve_opponent(name)
        return secrets.choice(self.blind_candidates()) if name == BLIND else self.opponents.get(name)

    def shown_latency_ms(self, opponent: Opponent | None) -> float | None:
        """None where latency has no meaning: with no opponent, or no clock."""
        return opponent.latency_ms if opponent and self.has_clock else None

    def adjacent_level(self, name: str, step: int) -> str | None:
        """The level that is `step` harder than the opponent `name`. None if there is none, or `name` is no level."""
        levels = [opponent.name for opponent in self.opponents.values() if opponent.group == LEVEL]
        if name not in levels:
            return None
        index = levels.index(name) + step
        return levels[index] if 0 <= index < len(levels) else None


def _without_folders(value: object) -> str:
    """Clients must not learn the host's folders, so an absolute path is cut to its last part."""
    path = Path(str(value))
    return path.name if path.is_absolute() else str(value)
