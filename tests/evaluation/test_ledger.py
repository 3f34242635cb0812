import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from rlctl import games
from rlctl.agents.matchup import find_entrants
from rlctl.core.errors import RlctlError
from rlctl.evaluation.ledger import Ledger
from rlctl.evaluation.ratings import fit
from rlctl.evaluation.tournament import tournament

METADATA = {"anchor": "folding", "stats": ["truncated"]}
PATH = Path("ledger.sqlite")


def play(ledger, game, first, second, count):
    entrants, game_config = find_entrants(
        [f"scored_games:{first}", f"scored_games:{second}"], f"scored_games:{game}", {}
    )
    game_config, spec = games.inspect(game_config)
    makers = {name: entrant.maker(spec.name) for name, entrant in zip((first, second), entrants, strict=True)}
    return ledger.play(ledger.schedule(first, second, count, 0), partial(games.make, game_config), makers.get)


def as_version_1(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DROP TABLE IF EXISTS returns; DROP TABLE IF EXISTS places; PRAGMA user_version = 1;")


def test_a_tournament_ranks_the_player_who_takes_chips_above_the_one_who_wins_hands():
    players = ["scored_games:folding", "scored_games:betting"]
    result = tournament(players, "scored_games:Stakes", 400, None, 1, {}, None, print)
    assert result["pairings"][0]["wins"] > 2 * result["pairings"][0]["losses"]
    assert list(result["ratings"]) == players[::-1]
    rating = result["ratings"]["scored_games:betting"]
    assert rating["elo"] > rating["ci95"]


def test_a_game_of_win_draw_and_loss_keeps_its_elo_whatever_a_win_pays():
    with closing(Ledger(None, METADATA)) as ledger:
        play(ledger, "EvenShowdown", "blundering", "folding", 100)
        assert ledger.rate() == fit(ledger.pairings(), "folding")


def test_a_match_that_was_cut_short_is_kept_but_not_rated():
    with closing(Ledger(PATH, METADATA)) as ledger:
        match = ledger.schedule("lucky", "folding", 48, 0)
        with closing(sqlite3.connect(PATH)) as db, db:
            db.executemany("INSERT INTO games VALUES (?, ?, 1, 2, ?)", [(match.id, n, bytes(8)) for n in range(3)])
        assert list(ledger.rate()) == ["folding"]
        assert (ledger.unfinished(), ledger.pairings()[0].wins) == ([match], 3)


def test_games_stored_without_returns_are_kept_and_are_played_again_once_margins_vary():
    with closing(Ledger(PATH, METADATA)) as ledger:
        play(ledger, "Stakes", "betting", "folding", 200)
        stored = ledger.pairings()
    as_version_1(PATH)
    with closing(Ledger(PATH)) as ledger:
        assert (ledger.pairings(), ledger.unfinished()) == (stored, [])
        assert ledger.rate()["betting"].elo < 0
        play(ledger, "Stakes", "blundering", "folding", 100)
        assert [match.first for match in ledger.unfinished()] == ["betting"]
        play(ledger, "Stakes", "betting", "folding", 200)
        assert (ledger.pairings()[:1], ledger.unfinished()) == (stored, [])
        assert ledger.rate()["betting"].elo > 0


@pytest.mark.parametrize("length", [0, 1, 100, 4096, -4096, -1])
def test_an_emptied_or_truncated_ledger_is_refused_and_left_as_it_is(length):
    with closing(Ledger(PATH, METADATA)) as ledger:
        play(ledger, "Stakes", "betting", "folding", 20)
    rest = PATH.read_bytes()[:length]
    PATH.write_bytes(rest)
    with pytest.raises(RlctlError, match=f"cannot read {PATH}: .*restore it from a backup, or remove it"):
        Ledger(PATH, METADATA)
    assert PATH.read_bytes() == rest
