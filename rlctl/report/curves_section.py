"""The learning curves of the runs of one game, overlaid."""

from collections.abc import Iterator, Mapping, Sequence

from rlctl.report.charts import MOST_POINTS, Line, Series, line_chart, time_unit
from rlctl.report.events import Curve
from rlctl.report.markup import Html, join, note, tag
from rlctl.report.runs import Run, longest_seconds

# A title, a tag, and whether it is drawn against time or else against steps.
CHARTS = (
    ("Evaluation score, by time", "score/{policy}", True),
    ("Evaluation score, by steps", "score/{policy}", False),
    ("Share of games won, by time", "wins/{policy}", True),
    ("Reward a game, by time", "reward/{policy}", True),
    ("Ticks to win, by time", "ticks_to_win/{policy}", True),
    ("Training score", "training/score", False),
    ("Loss", "loss/{policy}", False),
    ("Entropy", "entropy/{policy}", False),
    ("Steps a second", "time/steps_per_second", True),
)


def colour(colours: Mapping[str, str], run: Run, policy: str | None) -> str:
    """The same on the whole page. A run of one policy shares that policy's."""
    return colours[f"{run.name}\0{policy}" if policy and len(run.plan.config.policies) > 1 else run.name]


def curves_section(game: str, runs: Sequence[Run], colours: Mapping[str, str]) -> Html:
    seconds, time_label = time_unit(longest_seconds(runs))
    charts = []
    for title, pattern, by_time in CHARTS:
        lines = [
            Line(
                curve.seconds / seconds if by_time else curve.steps,
                Series(_label(run, policy, len(runs) > 1), colour(colours, run, policy), curve.values),
            )
            for run in runs
            for policy, curve in _curves(run, pattern)
        ]
        if lines:
            charts.append(line_chart(title, time_label if by_time else "steps", lines))
    remarks = note(" ".join(_remarks(runs)))
    return join([tag("h2", f"Learning curves: {game}"), remarks, tag("div", *charts, class_="charts")])


def _curves(run: Run, pattern: str) -> Iterator[tuple[str | None, Curve]]:
    for policy in run.plan.config.policies if "{policy}" in pattern else [None]:
        if (name := pattern.format(policy=policy)) in run.curves:
            yield policy, run.curves[name]


def _label(run: Run, policy: str | None, several: bool) -> str:
    if policy is None or not run.plan.config.styles:
        return run.name
    return f"{run.name}: {policy}" if several else policy


def _remarks(runs: Sequence[Run]) -> Iterator[str]:
    opponents: dict[str, list[str]] = {}
    for run in runs:
        if run.plan.spec.seats > 1:
            opponents.setdefault(run.plan.config.league.anchor, []).append(run.name)
    for anchor, names in opponents.items():
        yield f"Evaluation scores of {', '.join(names)} are against {anchor}."
    if opponents:
        yield "Training scores are against opponents that improve too."
    for run in runs:
        if not any(name.startswith("score/") for name in run.curves):
            yield f"{run.name} has no evaluation yet."
    if any(len(curve.values) > MOST_POINTS for run in runs for curve in run.curves.values()):
        yield f"Long curves are averaged down to {MOST_POINTS} points."
