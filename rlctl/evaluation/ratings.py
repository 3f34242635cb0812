"""Bradley-Terry ratings on the Elo scale, fitted to all games at once, so that their order does not matter.

A player's *strength* is its rating in logits: it expects sigmoid(strength - opponent's strength) points a game. A fit
is the maximum a posteriori under a normal prior, and its intervals come from the Laplace approximation.

A game of more than two teams counts as a result against each rival team, by who finished above whom. Such *rank
breaking* estimates the strengths of the Plackett-Luce model.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rlctl.core.arrays import Array, Indices
from rlctl.evaluation.intervals import Z_95

ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_STD = 2000 / ELO_PER_LOGIT  # This weak prior only keeps a rating finite if its player won or lost every game.
PERSON_PRIOR_STD = 700 / ELO_PER_LOGIT  # People get a firmer prior, since they play few games.
MAX_NEWTON_STEPS = 200
TOLERANCE = 1e-8  # A fit has converged when no strength would change by this much.


class Pairing(NamedTuple):
    """All games between two players, counted from the first player's side."""

    first: str
    second: str
    wins: int
    draws: int
    losses: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2


class Returns(NamedTuple):
    """A pairing's final scores. A game's margin is the first player's return less the second's."""

    first: str
    second: str
    games: int
    first_mean: float
    second_mean: float
    mean_squared_margin: float | None  # Over the games that were not drawn; None if all were.

    def swapped(self) -> "Returns":
        return Returns(self.second, self.first, self.games, self.second_mean, self.first_mean, self.mean_squared_margin)


class Points(NamedTuple):
    first: str
    second: str
    games: int
    points: float  # The first player's, from 0 to `games`.

    def swapped(self) -> "Points":
        return Points(self.second, self.first, self.games, self.games - self.points)


class Rating(NamedTuple):
    elo: float
    ci95: float  # Half the interval's width, relative to the anchor.


def usual_margin(mean_squared_margin: float) -> float:
    """The margin that counts as one whole win: the root mean square over decisive games, or 1 if there were none."""
    return math.sqrt(mean_squared_margin) or 1


def margin_points(margin: float, usual: float) -> float:
    """1 for a win by the `usual` margin, 0.5 for a draw, and linear in the margin."""
    return (1 + margin / usual) / 2


def points_by_margin(pairings: Sequence[Returns]) -> list[Points]:
    """Points that are linear in the margin, so that one large win makes up for many small losses.

    A whole point is a win by the largest root-mean-square margin of any pairing. That keeps every pairing's points
    between none and all, and gives 1, 0.5 and 0 where all wins are of one size.
    """
    usual = usual_margin(max((pairing.mean_squared_margin or 0 for pairing in pairings), default=0))
    points = []
    for pairing in pairings:
        per_game = margin_points(pairing.first_mean - pairing.second_mean, usual)
        points.append(Points(pairing.first, pairing.second, pairing.games, pairing.games * per_game))
    return points


def fit(results: Iterable[Pairing | Points], anchor: str) -> dict[str, Rating]:
    """Rate every player, by Newton's method. The anchor is rated 0, and a draw is half a win."""
    pairings = [pairing for pairing in results if pairing.first != pairing.second]
    names = [anchor, *sorted({name for pairing in pairings for name in (pairing.first, pairing.second)} - {anchor})]
    index = {name: number for number, name in enumerate(names)}
    first = np.array([index[pairing.first] for pairing in pairings], np.int64)
    second = np.array([index[pairing.second] for pairing in pairings], np.int64)
    games = np.array([pairing.games for pairing in pairings])
    points = np.array([pairing.points for pairing in pairings])
    strength = np.zeros(len(names))  # The anchor comes first, and stays at 0.
    for _ in range(MAX_NEWTON_STEPS):
        gradient, precision = _log_posterior_derivatives(strength, first, second, games, points)
        step = np.linalg.solve(precision, gradient)
        largest = np.abs(step).max(initial=0)
        if largest < TOLERANCE:
            break
        strength[1:] += step / max(largest, 1)  # A step of more than one logit could overshoot.
    stds = [0, *np.sqrt(np.diag(np.linalg.inv(precision)))]
    return {
        name: Rating(float(ELO_PER_LOGIT * logits), float(Z_95 * ELO_PER_LOGIT * std))
        for name, logits, std in zip(names, strength, stds, strict=True)
    }


def _log_posterior_derivatives(
    strength: Array, first: Indices, second: Indices, games: Array, points: Array
) -> tuple[Array, Array]:
    """The gradient, [players - 1], and the negated Hessian, [players - 1, players - 1], leaving out the anchor.

    `strength` is [players], and the other arguments are [pairings].
    """
    expected = 1 / (1 + np.exp(strength[second] - strength[first]))
    gradient = -strength / PRIOR_STD**2
    information = np.zeros((len(strength), len(strength)))  # The Fisher information of each pair's games.
    for player, opponent, sign in ((first, second, 1), (second, first, -1)):
        np.add.at(gradient, player, sign * (points - games * expected))
        np.add.at(information, (player, opponent), games * expected * (1 - expected))
    precision = np.diag(information.sum(axis=1) + PRIOR_STD**-2) - information
    return gradient[1:], precision[1:, 1:]


def fit_against_known(players: Indices, opponent_elo: Array, games: Array, points: Array) -> list[Rating]:
    """Rate players, numbered from 0, whose opponents' ratings are fixed.

    Every argument is [rows]. A row holds one player's games against opponents of one rating.
    """
    strength = np.zeros(players.max(initial=-1) + 1)
    for _ in range(MAX_NEWTON_STEPS):
        expected = 1 / (1 + np.exp(opponent_elo / ELO_PER_LOGIT - strength[players]))
        gradient = np.bincount(players, points - games * expected) - strength / PERSON_PRIOR_STD**2
        precision = np.bincount(players, games * expected * (1 - expected)) + PERSON_PRIOR_STD**-2
        step = gradient / precision
        if np.abs(step).max(initial=0) < TOLERANCE:
            break
        strength += np.clip(step, -1, 1)
    ci95s = Z_95 * ELO_PER_LOGIT / np.sqrt(precision)
    return [Rating(float(ELO_PER_LOGIT * logits), float(ci95)) for logits, ci95 in zip(strength, ci95s, strict=True)]


def win_rates(pairings: Iterable[Pairing | Points]) -> dict[tuple[str, str], float]:
    """Each player's share of the points against each opponent that it has met."""
    points: defaultdict[tuple[str, str], float] = defaultdict(float)
    for pairing in pairings:
        points[pairing.first, pairing.second] += pairing.points
        points[pairing.second, pairing.first] += pairing.games - pairing.points
    return {(player, opponent): won / (won + points[opponent, player]) for (player, opponent), won in points.items()}


def mean_returns(pairings: Sequence[Returns]) -> dict[tuple[str, str], float]:
    """Each player's mean return against each opponent that it has met."""
    totals: defaultdict[tuple[str, str], float] = defaultdict(float)
    for pairing in pairings:
        totals[pairing.first, pairing.second] += pairing.games * pairing.first_mean
        totals[pairing.second, pairing.first] += pairing.games * pairing.second_mean
    games = games_between(pairings)
    # A player who has met itself has had both sides of each game.
    return {pair: total / games[frozenset(pair)] / (3 - len(set(pair))) for pair, total in totals.items()}


def games_between(pairings: Iterable[Pairing | Points | Returns]) -> Counter[frozenset[str]]:
    games: Counter[frozenset[str]] = Counter()
    for pairing in pairings:
        games[frozenset((pairing.first, pairing.second))] += pairing.games
    return games
