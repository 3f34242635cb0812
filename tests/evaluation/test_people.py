import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rlctl.core.errors import RlctlError
from rlctl.evaluation.people import ABANDONED, PeopleDatabase
from rlctl.wire.generated.control_pb2 import HumanGame


def played(person, outcomes, elo=0.0):
    return [
        HumanGame(id=f"{person} {elo} {n}", game="g", person=person, opponent="o", opponent_elo=elo, outcome=outcome)
        for n, outcome in enumerate(outcomes)
    ]


def as_version_2(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("ALTER TABLE games DROP COLUMN other_people; PRAGMA user_version = 2;")


def as_version_1(path):
    as_version_2(path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("ALTER TABLE games DROP COLUMN abandoned; PRAGMA user_version = 1;")


def test_a_persons_rating_finds_their_strength_and_a_game_counts_once(tmp_path):
    store = PeopleDatabase(tmp_path / "new")
    rng = np.random.default_rng(0)
    assert store.people("g") == [] and not store.path.exists()
    for elo in (-300, 0, 400):
        outcomes = np.where(rng.random(500) < 1 / (1 + 10 ** ((elo - 150) / 400)), 1, -1).tolist()
        store.record(played("steady", outcomes, elo) * 2)
    store.record(played("lucky", [1]) + played("unrated'; --", [1, 0, 1], None))
    steady, lucky, unrated = store.people("g")
    assert steady.games == 1500 and abs(steady.rating.elo - 150) < steady.rating.ci95 < 30
    assert lucky.rating.elo > steady.rating.elo
    assert unrated[:5] == ("unrated'; --", 3, 2, 1, 0) and unrated.rating is None
    assert [(tally.name, tally.games) for tally in store.opponents("g")] == [("o", 1504)]


GAMES = st.tuples(
    st.sampled_from(["Ann", "Bo", "Cy", "Di"]),
    st.sampled_from([None, -2774.0, -886.0, 0.0, 348.0, 2486.0]),  # The opponent's rating.
    st.sampled_from([1, 0, -1, -1]),
    st.integers(-5, 5),  # The score.
)


@settings(max_examples=40)
@given(st.lists(GAMES, max_size=12))
@example(
    [("Ann", -886.0, 1, 1), ("Bo", -886.0, -1, -1), ("Cy", None, 1, 1), ("Di", 348.0, -1, 0), ("Di", 2486.0, -1, 0)]
)
def test_no_loss_raises_a_rank_and_a_newcomer_who_loses_enters_last(history):
    with tempfile.TemporaryDirectory() as folder:
        store = PeopleDatabase(Path(folder))
        before = []
        for number, (person, elo, outcome, score) in enumerate(history):
            game = {"person": person, "opponent_elo": elo, "outcome": outcome, "score": score}
            store.record([HumanGame(id=str(number), game="g", opponent="o", **game)])
            after = [tally.name for tally in store.people("g")]
            assert [name for name in after if name != person] == [name for name in before if name != person]
            rank_before = [*before, person].index(person)
            if outcome < 0:
                assert after.index(person) >= rank_before
            if outcome > 0 and elo is None:
                assert after.index(person) <= rank_before
            before = after


def test_whoever_has_won_is_above_whoever_has_only_lost(tmp_path):
    store = PeopleDatabase(tmp_path)
    store.record(played("quitter", [-1] * 3, 716) + played("unrated", [1], None) + played("winner", [-1, -1, 1], -886))
    assert [tally.name for tally in store.people("g")] == ["winner", "unrated", "quitter"]


def test_with_many_games_the_floor_is_the_low_end_of_the_usual_interval(tmp_path):
    store = PeopleDatabase(tmp_path)
    store.record(played("steady", [1, 1, -1] * 200, 100))
    (steady,) = store.people("g")
    assert steady.elo_floor == pytest.approx(steady.rating.elo - steady.rating.ci95, abs=4)


@pytest.mark.parametrize(("game", "length"), [("dodge", 1000), ("dodge max_episode_steps=50 width=3", 50)])
def test_a_game_of_dodge_that_an_older_release_stored_unfinished_is_no_best_score(tmp_path, game, length):
    store = PeopleDatabase(tmp_path)
    stored = [("quitter", 0, 2), ("stayer", -1, length - 1), ("stayer", -9, length)]
    store.record(
        HumanGame(id=str(number), game=game, person=person, score=score, ticks=ticks)
        for number, (person, score, ticks) in enumerate(stored)
    )
    as_version_1(store.path)
    leaderboard = [(tally.name, tally.games, tally.draws, tally.best_score) for tally in store.people(game)]
    assert leaderboard == [("stayer", 2, 2, -9), ("quitter", 1, 1, None)]


def test_an_abandoned_solo_game_has_no_score_in_either_version_but_a_lost_match_has(tmp_path):
    store = PeopleDatabase(tmp_path)
    left = {"person": "p", "outcome": ABANDONED, "score": 5}
    store.record([HumanGame(id="1", game="solo", **left), HumanGame(id="2", game="match", opponent="o", **left)])

    def best_scores():
        return [store.people(game)[0].best_score for game in ("solo", "match")]

    assert best_scores() == [None, 5]
    as_version_1(store.path)
    assert best_scores() == [None, 5]
    store.record([HumanGame(id="3", game="solo", person="p", score=2)])
    assert best_scores() == [2, 5]


def test_games_with_other_people_count_as_played_but_move_no_rating_also_in_a_version_2_file(tmp_path):
    store = PeopleDatabase(tmp_path)
    store.record(played("p", [1, -1], 100))
    before = store.people("g"), store.opponents("g")
    as_version_2(store.path)
    assert (store.people("g"), store.opponents("g")) == before

    store.record([HumanGame(id="1", game="g", person="p", opponent="o", opponent_elo=900, outcome=1, other_people=1)])
    ([alone], opponents), (now,) = before, store.people("g")
    assert (now.games, now.wins, now.rating, now.elo_floor) == (3, 2, alone.rating, alone.elo_floor)
    assert store.opponents("g") == opponents


def test_a_cooperative_game_that_an_older_release_stored_with_rivals_is_ranked_by_score(tmp_path):
    store = PeopleDatabase(tmp_path)
    old = {"game": "g", "opponent": "o"}
    store.record([HumanGame(id="1", person="left", outcome=ABANDONED, **old)])
    store.record(
        [HumanGame(id="2", person="old", score=-9, **old), HumanGame(id="3", game="g", person="new", score=-5)]
    )
    assert [(tally.name, tally.best_score) for tally in store.people("g")] == [("new", -5), ("old", -9), ("left", None)]
    assert not store.opponents("g")


def test_a_newer_or_damaged_file_is_named(tmp_path):
    store = PeopleDatabase(tmp_path)
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("PRAGMA user_version = 4")
    with pytest.raises(RlctlError, match="format version 4"):
        store.record(played("p", [1]))
    store.path.write_text("not a database" * 100)
    with pytest.raises(RlctlError, match=r"cannot read .*people\.sqlite"):
        store.people("g")
