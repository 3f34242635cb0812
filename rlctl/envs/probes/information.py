"""Whether a game with several seats has perfect information. The guess errs towards saying that it has not."""

from typing import Any

import numpy as np

from rlctl.core.arrays import Array
from rlctl.core.game import Game
from rlctl.core.spec import GameSource, GameSpec
from rlctl.envs.probes import random_play
from rlctl.envs.probes.copying import replicate, same_state

TRIED_MOVES = 800
MIN_TRIED_MOVES = 100  # A game that is too slow for even this many is assumed to hide moves.
MAX_ALTERNATIVES = 16  # The moves that are compared in one position.
MAX_TURN_STEPS = 16  # The steps that are followed while another seat waits.


def has_perfect_information(spec: GameSpec) -> bool:
    """Randomness may deal what only one seat sees, and even in a deterministic game a move may be secret."""
    return random_play.is_deterministic(spec) and not hides_moves(spec)


@random_play.cached_per_game
def hides_moves(source: GameSource) -> bool:
    """Whether two moves of one seat can lead to different states that look the same to another seat."""
    rng = np.random.default_rng(0)
    tried = 0
    seed = 0
    with random_play.one_instance(source) as game:
        deadline = random_play.Deadline()
        random_play.start(game, seed)
        while tried < TRIED_MOVES and not deadline.passed:
            if random_play.is_over(game):
                seed += 1
                random_play.start(game, seed)
            try:
                state = replicate(game.state())
            except Exception:  # The moves of a game that cannot be copied cannot be compared.
                return True
            actions = random_play.random_actions(game, rng)
            # All alternatives are drawn first, since trying one changes `game`.
            alternatives = {seat: _alternatives(game, seat, actions, rng) for seat in random_play.acting_seats(game)}
            for seat, moves in alternatives.items():
                other = (seat + 1 + tried % (game.spec.seats - 1)) % game.spec.seats
                if _any_indistinguishable(game, state, moves, other, deadline):
                    return True
                tried += len(moves)
            game.resume(state)
            game.step(actions)
            tried += 1
    return tried < MIN_TRIED_MOVES


def _alternatives(game: Game, seat: int, actions: Array, rng: np.random.Generator) -> list[Array]:
    """Copies of `actions`, [1, seats, heads], each with another legal option or value on one of the seat's heads."""
    head = int(rng.choice(game.acting[0, seat].nonzero()[0]))
    if game.spec.heads[head].axis:
        options = np.array([random_play.random_actions(game, rng)[0, seat, head] for _ in range(MAX_ALTERNATIVES)])
    else:
        first = game.spec.head_offsets[head]
        legal = game.mask[0, seat, first : first + game.spec.heads[head].size].nonzero()[0]
        options = rng.permutation(legal)[:MAX_ALTERNATIVES]
    moves = np.repeat(actions[None], len(options), axis=0)
    moves[:, 0, seat, head] = options
    return list(moves)


def _any_indistinguishable(
    game: Game, state: Any, moves: list[Array], opponent: int, deadline: random_play.Deadline
) -> bool:
    """Whether two of the moves from `state` differ in a way that `opponent` cannot see when it next acts."""
    state_by_view: dict[bytes, Any] = {}
    for actions in moves:
        game.resume(replicate(state))
        game.step(actions)
        for step in range(MAX_TURN_STEPS):
            if random_play.is_over(game) or opponent in random_play.acting_seats(game) or deadline.passed:
                break
            game.step(random_play.random_actions(game, np.random.default_rng(step)))
        if deadline.passed:
            return False
        if opponent in random_play.acting_seats(game):
            reached = game.state()
            first_with_this_view = state_by_view.setdefault(random_play.view_bytes(game, opponent), reached)
            if not same_state(first_with_this_view, reached):
                return True
    return False
