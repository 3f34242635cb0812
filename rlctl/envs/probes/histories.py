"""Each seat's decisions in some random episodes, in order, and what came before and after each of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlctl.core.arrays import Array, Flags, Indices
from rlctl.core.game import Game
from rlctl.core.spec import GameSpec
from rlctl.envs.probes import random_play

MAX_EPISODE_STEPS = 120
REPEAT_PROBABILITY = 0.6  # A seat that keeps its action for a while gets further than one that dithers.


@dataclass(frozen=True)
class Histories:
    """A row is a decision. A *history* is one seat's rows of one episode, which are consecutive."""

    episode: Indices
    time: Indices  # The rows of its history that come before it.
    remaining: Indices  # Those that come after it.
    observation: Array  # [rows, values]
    mask: Flags  # [rows, choices]
    action: Flags  # One-hot, [rows, options]; see `random_play.coarse_options`.
    other_action: Flags  # The same for the other seat, if it acted at the same time.
    reward: Array  # Summed until the seat's next decision.
    terminal: Flags  # The episode ended by its rules before the seat's next decision.

    def earlier(self, values: Array, rows: int) -> Array:
        """`values`, [rows, ...], as they were that many rows before, or at the start of the history."""
        return values.take(np.arange(len(values)) - np.minimum(self.time, rows), axis=0)

    def sum_before(self, values: Array) -> Array:
        """The sum of `values`, [rows, ...], over the earlier rows of each row's history."""
        sums = values.cumsum(axis=0, dtype=np.float64) - values
        return np.asarray(sums - self.earlier(sums, len(values)))

    def sum_after(self, values: Array, rows: int) -> Array:
        """The sum of `values`, [rows, ...], over at most that many later rows of each row's history."""
        sums = values.cumsum(axis=0, dtype=np.float64)
        return np.asarray(sums[np.arange(len(values)) + np.minimum(self.remaining, rows)] - sums)

    def latest(self, flags: Flags) -> Indices:
        """The latest row of its history, up to each row, that is set in `flags`, [rows]; or -1."""
        rows = np.arange(len(flags))
        latest = np.maximum.accumulate(np.where(flags, rows, -1))
        return np.where(latest >= rows - self.time, latest, -1)


class _Step(NamedTuple):
    episode: int
    observation: Array
    mask: Flags
    acting: Flags
    actions: Array
    score: Array


def play(game: Game, totals: Iterable[int]) -> Iterator[Histories]:
    """Play one instance at random, and yield all the play so far after each total of steps, or at the deadline.

    A step is an agent's tick, which may be several of the game's frames.
    """
    rng = np.random.default_rng(0)
    deadline = random_play.Deadline()
    played: list[_Step] = []
    final_scores: list[Array] = []
    terminated = []
    for total in totals:
        while not played or (len(played) < total and not deadline.passed):
            played += _episode(game, len(final_scores), rng, deadline)
            final_scores.append(game.score[0].copy())
            terminated.append(bool(game.terminated[0]))
        yield _by_seat(game.spec, played, np.array(final_scores), np.array(terminated))


def _episode(game: Game, episode: int, rng: np.random.Generator, deadline: random_play.Deadline) -> Iterator[_Step]:
    random_play.start(game, episode)
    for draws in _draws(game, rng):
        actions = random_play.drawn_actions(game, draws[None])
        arrays = (game.observation, game.mask, game.acting, actions, game.score)
        yield _Step(episode, *(array[0].copy() for array in arrays))
        game.step_frames(actions[None].repeat(game.spec.frames_per_tick, axis=0))
        if random_play.is_over(game) or deadline.passed:
            return


def _draws(game: Game, rng: np.random.Generator) -> Array:
    """Random numbers for an episode's actions, [steps, seats, draws]. A seat often keeps those of its last step.

    In a turn-based game it never does, since earlier moves would then give away another seat's next one.
    """
    seats = game.spec.seats
    draws = rng.random((MAX_EPISODE_STEPS, seats, random_play.draws_per_action(game.spec)), np.float32)
    if len(random_play.acting_seats(game)) < seats:
        return draws
    fresh = rng.random((MAX_EPISODE_STEPS, seats)) >= REPEAT_PROBABILITY
    drawn_at = np.maximum.accumulate(fresh * np.arange(MAX_EPISODE_STEPS)[:, None])
    return np.asarray(draws[drawn_at, np.arange(seats)])


def _by_seat(spec: GameSpec, played: list[_Step], final_scores: Array, terminated: Flags) -> Histories:
    """`final_scores` is [episodes, seats], and `terminated` is [episodes]."""
    episodes, observations, masks, acting, actions, scores = map(np.array, zip(*played, strict=True))
    sizes = random_play.coarse_sizes(spec)
    one_hot = np.zeros((*masks.shape[:2], sum(sizes)), np.bool_)
    np.put_along_axis(one_hot, random_play.coarse_options(spec, actions) + np.cumsum([0, *sizes[:-1]]), acting, axis=2)
    seat, step = np.nonzero(acting.any(axis=2).T)
    episode = episodes[step]
    _, first_rows, lengths = np.unique(seat * len(terminated) + episode, return_index=True, return_counts=True)
    time = np.arange(len(step)) - first_rows.repeat(lengths)
    remaining = lengths.repeat(lengths) - 1 - time
    score = scores[step, seat]
    return Histories(
        episode=episode,
        time=time,
        remaining=remaining,
        observation=observations[step, seat].reshape(len(step), spec.observation_size).astype(np.float32),
        mask=masks[step, seat],
        action=one_hot[step, seat],
        other_action=one_hot[step, seat - 1] & (spec.seats > 1),
        reward=np.where(remaining > 0, np.roll(score, -1), final_scores[episode, seat]) - score,
        terminal=(remaining == 0) & terminated[episode],
    )
