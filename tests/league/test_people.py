import sqlite3
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest

from rlctl import games
from rlctl.errors import RlctlError
from rlctl.league.levels import built_in_players, ladder
from rlctl.league.people import Scorebook
from rlctl.matches import play
from rlctl.wire.control_pb2 import PersonsGame


def played(person, outcomes, elo=0.0):
    return [
        PersonsGame(id=f"{person} {elo} {n}", game="g", person=person, opponent="o", opponent_elo=elo, outcome=outcome)
        for n, outcome in enumerate(outcomes)
    ]


def test_a_persons_rating_finds_their_strength_and_a_game_counts_once(tmp_path):
    book, rng = Scorebook(tmp_path / "new"), np.random.default_rng(0)
    assert book.people("g") == [] and not book.path.exists()
    for elo in (-300, 0, 400):
        outcomes = np.where(rng.random(500) < 1 / (1 + 10 ** ((elo - 150) / 400)), 1, -1).tolist()
        book.record(played("steady", outcomes, elo) * 2)
    book.record(played("lucky", [1]) + played("unrated'; --", [1, 0, 1], None))
    steady, lucky, unrated = book.people("g")
    assert steady.games == 1500 and abs(steady.rating.elo - 150) < steady.rating.ci95 < 30
    assert lucky.rating.elo > steady.rating.elo
    assert unrated[:5] == ("unrated'; --", 3, 2, 1, 0) and unrated.rating is None
    assert [(each.name, each.games) for each in book.opponents("g")] == [("o", 1504)]


def test_a_newer_or_damaged_file_is_named(tmp_path):
    book = Scorebook(tmp_path)
    with closing(sqlite3.connect(book.path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(RlctlError, match="format version 2"):
        book.record(played("p", [1]))
    book.path.write_text("not a database" * 100)
    with pytest.raises(RlctlError, match=r"cannot read .*people\.sqlite"):
        book.people("g")


@pytest.mark.parametrize("game", ["duel", "connect6"])
def test_the_stated_ratings_of_the_levels_are_well_apart(game):
    steps = ladder(game)
    assert {level.player for level in steps.levels.values()} <= built_in_players(game).keys()
    assert all(steps.elo[harder] > steps.elo[easier] + 100 for easier, harder in pairwise(steps.levels))


def test_each_level_of_the_duel_beats_the_one_below():
    players = built_in_players("duel")
    makers = [players[level.player].maker("duel", level.latency_ms) for level in ladder("duel").levels.values()]
    for easier, harder in pairwise(makers):
        results = play(lambda count: games.make({"name": "duel"}, count), [harder, easier], 100, seed=0)
        assert (results.outcomes > 0).mean() > 0.6
