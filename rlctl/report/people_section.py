"""How people have done against a run's agents, at a gateway."""

from collections.abc import Iterator

from rlctl.league.people import Tally
from rlctl.league.ratings import win_rate_interval
from rlctl.report.markup import DASH, Html, estimate, join, note, table, tag, with_aside
from rlctl.report.runs import Run

MOST_PEOPLE = 50


def people_section(run: Run) -> Html:
    return join(_parts(run))


def _parts(run: Run) -> Iterator[Html]:
    for game, (people, opponents) in run.people.items():
        yield tag("h2", f"People: {run.name}" + ("" if game == run.plan.spec.name else f", {game}"))
        shown = people[:MOST_PEOPLE]
        if not opponents:
            rows = [[each.name, f"{each.games:,}", f"{each.best_score:g}", f"{each.mean_score:.4g}"] for each in shown]
            yield table(["Person", "Games", "Best score", "Mean score"], rows)
            continue
        yield note("On the league's scale, from games against rated opponents. These games move no agent's rating.")
        rows = [[each.name, estimate(*each.rating) if each.rating else DASH, *_counts(each)] for each in shown]
        yield table(["Person", "Elo", "Games", "Won", "Drawn", "Lost"], rows)
        yield tag("h3", "By opponent")
        yield note("In a blind game the person was not told which opponent it was.")
        rows = [[each.name, _share(each), *_counts(each), f"{each.blind_games:,}"] for each in opponents]
        yield table(
            ["Opponent", "Its share of the points", "Games", "People won", "Drawn", "People lost", "Blind"], rows
        )


def _counts(tally: Tally) -> list[str]:
    return [f"{count:,}" for count in (tally.games, tally.wins, tally.draws, tally.losses)]


def _share(tally: Tally) -> Html:
    points = tally.losses + tally.draws / 2
    low, high = win_rate_interval(points, tally.games)
    return with_aside(f"{points / tally.games:.0%}", f"{low:.0%} to {high:.0%}")
