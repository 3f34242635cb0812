"""The page: a summary of the runs, then each game's curves and leagues."""

from collections.abc import Iterator, Mapping, Sequence

from rlctl.report.charts import COLOURS, palette
from rlctl.report.comparison_section import comparison_section
from rlctl.report.curves_section import curves_section
from rlctl.report.groups import Group
from rlctl.report.groups_section import groups_section
from rlctl.report.league_section import league_section
from rlctl.report.markup import DASH, Html, estimate, join, note, table, tag, with_aside
from rlctl.report.people_section import people_section
from rlctl.report.runs import Run

HEAD = Html("""
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { max-width: 1080px; margin: 0 auto; padding: 24px 24px 64px; background: #fff; color: #1c232c;
       font: 15px/1.5 system-ui, sans-serif; }
h1 { font-size: 26px; margin: 8px 0 16px; }
h2 { font-size: 20px; margin: 40px 0 8px; padding-bottom: 6px; border-bottom: 2px solid #1c232c; }
h3 { font-size: 16px; margin: 28px 0 0; }
h1, h2, li, .note { overflow-wrap: anywhere; }
.note, small, figure ul { color: #5b6572; font-size: 13px; }
.note { margin: 6px 0; }
.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 10px; border-bottom: 1px solid #e8ebef; text-align: right; white-space: nowrap; }
thead th { border-color: #c5cbd3; color: #5b6572; font-size: 13px; }
th:first-child { padding-left: 0; text-align: left; }
tbody th { font-weight: 500; }
.share { margin-right: -8px; padding: 4px 8px; border-radius: 4px; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 0 32px; }
figure { display: flex; flex-direction: column; margin: 20px 0 0; break-inside: avoid; }
figcaption { font-size: 14px; font-weight: 600; }
figure ul { display: flex; flex-wrap: wrap; gap: 0 14px; margin: 0 0 auto; padding: 0; list-style: none; }
figure i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px; }
svg { width: 100%; height: auto; }
svg text { font-family: inherit !important; }
</style>
""")
COLUMNS = ("Run", "Game", "Algorithm", "Seed", "Steps", "Updates", "Training seconds", "Final score")


def page(runs: Sequence[Run], groups: Mapping[str, Sequence[Group]]) -> str:
    """The whole HTML document. `groups` has each game's groups, by the game's name."""
    title = f"rlctl report: {runs[0].name if len(runs) == 1 else f'{len(runs)} runs'}"
    multi_seed_games = [game for game in groups if any(group.has_several_seeds for group in groups[game])]
    body = [
        tag("h1", title),
        *(groups_section(groups[game]) for game in multi_seed_games),
        tag("h2", "Each run") if multi_seed_games else "",
        table(COLUMNS, map(_summary_row, runs)),
        note("A final score comes from fresh games when a run ends. Each ± is half the width of a 95% interval."),
    ]
    if repeats := [run.name for game in groups for group in groups[game] for run in group.repeats]:
        body.append(note(f"Left out of means across seeds, for having another run's seed: {', '.join(repeats)}."))
    for game in groups:
        game_runs = [run for run in runs if run.plan.spec.name == game]
        body += _game_sections(game, game_runs, has_mean_curves=game in multi_seed_games)
    return f"<!DOCTYPE html>\n{tag('html', tag('head', HEAD, tag('title', title)), tag('body', *body), lang='en')}\n"


def _game_sections(game: str, runs: Sequence[Run], has_mean_curves: bool) -> Iterator[Html]:
    yield comparison_section(game, runs)
    if has_mean_curves and len(runs) > len(COLOURS):
        yield note(f"For single runs' curves and leagues, report on {len(COLOURS)} runs of {game} or fewer.")
    else:
        colours = palette()
        yield curves_section(game, runs, colours)
        yield from (league_section(run, colours) for run in runs if run.plan.spec.has_rivals)
    yield from map(people_section, runs)


def _summary_row(run: Run) -> list[str]:
    summary = run.summary
    score: str = DASH
    if summary["score"] is not None:
        remark = f", {summary['games']:,} games"
        if run.result["steps"] < summary["steps"]:
            remark += f", as of {run.result['steps']:,} steps"
        score = join([estimate(summary["score"], summary["ci95"]), tag("small", remark)])
    return [
        with_aside(run.name, "live") if summary["live"] else run.name,
        *(str(summary[key]) for key in ("game", "algo", "seed")),
        *(f"{summary[key]:,.0f}" for key in ("steps", "updates", "seconds")),
        score,
    ]
