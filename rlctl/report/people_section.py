"""How people have done against a run's agents, at a gateway."""

from collections.abc import Iterator, Sequence

from rlctl.evaluation.intervals import win_rate_interval
from rlctl.evaluation.people import Tally
from rlctl.report.markup import DASH, Html, estimate, join, note, table, tag, with_aside
from rlctl.report.runs import Run

MAX_PEOPLE = 50


def people_section(run: Run) -> Html:
    parts = []
    for game, (people, opponents) in run.people.items():
        parts.append(tag("h2", f"People: {run.name}" + ("" if game == run.plan.spec.name else f", {game}")))
        shown = people[:MAX_PEOPLE]
        has_rivals = any(person.has_rivals for person in people)
        parts += _rating_leaderboard(shown) if has_rivals else _score_leaderboard(shown)
        if opponents:
            parts += _by_opponent(opponents)
    return join(parts)


def _score_leaderboard(people: Sequence[Tally]) -> Iterator[Html]:
    rows = [
        [person.name, f"{person.games:,}", _number(person.best_score, "g"), _number(person.mean_score, ".4g")]
        for person in people
    ]
    yield note("Only finished games have a score.")
    yield table(["Person", "Games", "Best score", "Mean score"], rows)


def _rating_leaderboard(people: Sequence[Tally]) -> Iterator[Html]:
    yield note(
        "On the league's scale, from one-on-one games against rated agents. These games move no agent's rating. "
        "People are ranked by the low end of their rating's exact 95% interval, once they have a win or a draw."
    )
    rows = []
    for person in people:
        rating = estimate(*person.rating) if person.rating else DASH
        rows.append([person.name, _number(person.elo_floor, "z,.0f"), rating, *_counts(person)])
    yield table(["Person", "At least", "Elo", "Games", "Won", "Drawn", "Lost"], rows)


def _by_opponent(opponents: Sequence[Tally]) -> Iterator[Html]:
    yield tag("h3", "By opponent")
    yield note("Games with other people are left out. In a blind game the person was not told which opponent it was.")
    rows = [[tally.name, _opponent_share(tally), *_counts(tally), f"{tally.blind_games:,}"] for tally in opponents]
    yield table(["Opponent", "Its share of the points", "Games", "People won", "Drawn", "People lost", "Blind"], rows)


def _number(value: float | None, format_spec: str) -> str:
    return DASH if value is None else format(value, format_spec)


def _counts(tally: Tally) -> list[str]:
    return [f"{count:,}" for count in (tally.games, tally.wins, tally.draws, tally.losses)]


def _opponent_share(tally: Tally) -> Html:
    points = tally.losses + tally.draws / 2
    low, high = win_rate_interval(points, tally.games)
    return with_aside(f"{points / tally.games:.0%}", f"{low:.0%} to {high:.0%}")
