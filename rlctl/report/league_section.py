"""One run's ratings, cross-table, style profiles and exploiters."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from rlctl.core.arrays import Array
from rlctl.evaluation.intervals import normal_ci95
from rlctl.report.charts import Line, Series, bar_chart, line_chart, time_unit
from rlctl.report.curves_section import colour
from rlctl.report.league import League
from rlctl.report.markup import DASH, Html, estimate, join, note, table, tag, with_aside
from rlctl.report.runs import Run

WIN_RATES_NOTE = "A cell has the row's share of the points against the column, with a draw as half a win."
RETURNS_NOTE = "A cell has the row's mean return against the column. Ratings weigh each game by its margin."
RANKS_NOTE = "A cell says how often the row finished above the column, leaving out ties for a place."
WINNING_RGB = "0, 114, 178"
LOSING_RGB = "213, 94, 0"


def league_section(run: Run, colours: Mapping[str, str]) -> Html:
    heading = tag("h2", f"League: {run.name}")
    league = run.league
    if league is None:
        return join([heading, note("No snapshot has been rated yet."), *_roles(run)])
    style_colours = {style: colour(colours, run, style) for style in league.profiles}
    legend = RANKS_NOTE if league.by_ranks else WIN_RATES_NOTE if league.mean_returns is None else RETURNS_NOTE
    return join(
        [
            heading,
            *(
                note(f"{line[0].upper()}{line[1:]}.")
                for line in run.plan.spec.describe_teams()
                if run.plan.spec.seats > 2
            ),
            _ratings(league, style_colours),
            tag("h3", "Cross-table"),
            note(f"Each style's leading snapshot, and the anchor. {legend} A dash marks two that have not met."),
            _cross_table(league),
            *_role_ratings(league),
            tag("h3", "Style profiles"),
            note("Means per game of each style's leading snapshot, from the games that its column names."),
            _profiles(league, run.plan.spec.tick_seconds),
            *_stat_charts(league, style_colours),
            *_roles(run),
        ]
    )


def _roles(run: Run) -> Iterator[Html]:
    policies = run.summary["policies"]
    if len(policies) > 1:
        yield tag("h3", "Policies")
        rows = ([policy["name"], policy["role"], f"{policy['steps']:,}"] for policy in policies)
        yield table(["Policy", "Role", "Steps"], rows)
    if run.attempts:
        yield tag("h3", "Exploiters' attempts")
        yield note("The attempts whose snapshots are in the pool. A low win rate means that no weakness was found.")
        rows = (
            [name, f"{seconds:,.0f}", f"{steps:,}", DASH if win_rate is None else f"{win_rate:.0%}"]
            for name, seconds, steps, win_rate in run.attempts
        )
        yield table(["Snapshot", "Ended at, seconds", "Steps", "Win rate against its target"], rows)


def _ratings(league: League, colours: Mapping[str, str]) -> Html:
    unit_seconds, label = time_unit(max(snapshots[-1].seconds or 0 for snapshots in league.snapshots.values()))
    lines = []
    for style, snapshots in league.snapshots.items():
        seconds, elo, ci95 = np.array([(rated.seconds or 0, rated.elo, rated.ci95) for rated in snapshots]).T
        lines.append(Line(seconds / unit_seconds, Series(style, colours[style], elo, ci95)))
    title = "Elo rating of each snapshot, with its 95% interval"
    return line_chart(title, label, lines, zero_label=f"{league.anchor} (anchor, at 0)", wide=True)


def _cross_table(league: League) -> Html:
    leaders = [profile.leader for profile in league.profiles.values()]
    ratings = {leader.name: estimate(leader.elo, leader.ci95) for leader in leaders}
    ratings[league.anchor] = with_aside("0", "anchor")
    rows = [
        [name, rating, *(_cross_table_cell(league, name, other) for other in ratings)]
        for name, rating in ratings.items()
    ]
    return table(["Player", "Elo", *ratings], rows)


def _role_ratings(league: League) -> Iterator[Html]:
    if league.role_ratings:
        yield tag("h3", "Elo by role")
        yield note(f"Each role is rated apart, with {league.anchor} in that role at 0.")
        rows = (
            [name, *(estimate(*rated[name]) if name in rated else DASH for rated in league.role_ratings.values())]
            for name in (profile.leader.name for profile in league.profiles.values())
        )
        yield table(["Player", *league.role_ratings], rows)


def _cross_table_cell(league: League, name: str, other: str) -> str:
    if name == other:
        return ""
    games = league.games[frozenset((name, other))]
    if not games:
        return DASH
    if league.mean_returns is not None:
        return with_aside(f"{league.mean_returns[name, other]:+.3g}", f"in {games:,} games")
    share = league.win_rates[name, other]
    shade = f"rgba({WINNING_RGB if share > 0.5 else LOSING_RGB}, {abs(share - 0.5) * 0.6:.2f})"
    return tag("span", with_aside(f"{share:.0%}", f"in {games:,} games"), class_="share", style=f"background: {shade}")


def _profiles(league: League, tick_seconds: float | None) -> Html:
    profiles = list(league.profiles.values())
    length = f"Game length, {'seconds' if tick_seconds else 'ticks'}"
    rows = [
        ["Snapshot", *(profile.leader.name for profile in profiles)],
        ["Games", *(f"{len(profile.ticks):,} against {profile.against or 'all opponents'}" for profile in profiles)],
        [length, *(_mean(profile.ticks * (tick_seconds or 1)) for profile in profiles)],
    ]
    for name in profiles[0].stats:
        if "." not in name:
            rows.append([_heading(name), *(_mean(profile.stats[name]) for profile in profiles)])
    return table(["Style", *league.profiles], rows)


def _stat_charts(league: League, colours: Mapping[str, str]) -> Iterator[Html]:
    """A bar chart for each family of stats that are named PREFIX.LABEL, with the largest stat first."""
    profiles = league.profiles
    for prefix, labels in _stat_families(next(iter(profiles.values())).stats).items():
        magnitudes = {
            name: sum(float(np.abs(profile.stats[name]).mean()) for profile in profiles.values()) for name in labels
        }
        if shown := sorted((name for name in labels if magnitudes[name]), key=lambda name: -magnitudes[name]):
            bars = []
            for style, profile in profiles.items():
                means = np.array([profile.stats[name].mean() for name in shown], float)
                ci95 = np.array([normal_ci95(profile.stats[name]) for name in shown])
                bars.append(Series(style, colours[style], means, ci95))
            title = f"{_heading(prefix)}: mean per game, with its 95% interval"
            yield bar_chart(title, [labels[name] for name in shown], bars)
        if absent := [label for name, label in labels.items() if not magnitudes[name]]:
            yield note(f"{_heading(prefix)}, 0 in all of these games: {', '.join(absent)}.")


def _stat_families(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each prefix, the labels of its stats by their full names."""
    families: dict[str, dict[str, str]] = {}
    for name in names:
        prefix, dot, label = name.partition(".")
        if dot:
            families.setdefault(prefix, {})[name] = label
    return families


def _mean(values: Array) -> Html:
    return estimate(float(values.mean()), normal_ci95(values))


def _heading(stat: str) -> str:
    return (stat[:1].upper() + stat[1:]).replace("_", " ")
