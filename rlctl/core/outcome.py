"""Outcome: how the teams of a finished game rank. A team's return is the mean of its seats', and the highest wins."""

from dataclasses import dataclass

import numpy as np

from rlctl.core.arrays import Array, Indices
from rlctl.core.spec import GameSpec

WIN, DRAW, LOSS = 1, 0, -1
TEAM_DECIMALS = 9  # A sum's rounding error depends on the order of its terms, and must not break a tie.


def team_scores(spec: GameSpec, scores: Array) -> Array:
    """From each seat's score, [..., seats], to each team's, [..., teams]."""
    if not spec.teams:
        return scores
    means = [scores[..., list(team.seats)].mean(axis=-1) for team in spec.teams]
    return np.stack(means, axis=-1).round(TEAM_DECIMALS)


def rivals_mean(scores: Array) -> Array:
    """For each team, the mean of the other teams' scores, or its own if it is alone. Both are [..., teams]."""
    teams = scores.shape[-1]
    if teams <= 2:
        return scores[..., ::-1]
    others: Array = (scores.sum(axis=-1, keepdims=True) - scores) / (teams - 1)
    return others


def margins(scores: Array) -> Array:
    """Each team's score less the mean of the others'. `scores` and the result are [..., teams]."""
    lead: Array = scores - rivals_mean(scores)
    return lead


def ranks(scores: Array) -> Indices:
    """Each team's place, from 1. Teams that tie share the better one. `scores` and the result are [..., teams]."""
    places: Indices = 1 + (scores[..., None, :] > scores[..., None]).sum(axis=-1)
    return places


def rank_points(scores: Array) -> Array:
    """The share of the other teams above which each team has finished, with a tie as a half. Both are [..., teams]."""
    net_beaten = np.sign(scores[..., None] - scores[..., None, :]).sum(axis=-1)
    points: Array = (1 + net_beaten / max(scores.shape[-1] - 1, 1)) / 2
    return points


def untied_share(scores: Array) -> Array:
    """The share of the other teams with which each team has not tied. Both are [..., teams]."""
    share: Array = (scores[..., None] != scores[..., None, :]).sum(axis=-1) / max(scores.shape[-1] - 1, 1)
    return share


def outcomes(scores: Array) -> Indices:
    """WIN for first place alone, DRAW for a shared one, and otherwise LOSS. A team with no rival has a draw.

    `scores` and the result are [..., teams].
    """
    first = scores == scores.max(axis=-1, keepdims=True)
    alone = (first.sum(axis=-1, keepdims=True) == 1) & (scores.shape[-1] > 1)
    return np.where(first, np.where(alone, WIN, DRAW), LOSS)


def seat_outcomes(spec: GameSpec, scores: Array) -> Indices:
    """The outcome of each seat's team. `scores` and the result are [..., seats]."""
    by_team = outcomes(team_scores(spec, scores))
    return by_team[..., spec.team_by_seat] if spec.teams else by_team


@dataclass(frozen=True)
class GameRecord:
    """One game with two seats, by seat."""

    players: tuple[str, ...]
    moves: list[int]
    outcome: int  # The first seat's.
    stats: dict[str, Array]
