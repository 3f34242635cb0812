"""The learning curves of the runs of one game, overlaid."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rlctl.report.charts import MAX_POINTS, Line, Series, line_chart, time_unit
from rlctl.report.events import Curve
from rlctl.report.markup import Html, join, note, tag
from rlctl.report.runs import Run, longest_seconds


class Chart(NamedTuple):
    title: str
    tag_pattern: str  # The curve's TensorBoard tag. With `{policy}` in it, each policy has a line.
    by_time: bool  # Whether the x axis is training time, or else steps.


CHARTS = (
    Chart("Evaluation score, by time", "score/{policy}", by_time=True),
    Chart("Evaluation score, by steps", "score/{policy}", by_time=False),
    Chart("Share of games won, by time", "wins/{policy}", by_time=True),
    Chart("Reward a game, by time", "reward/{policy}", by_time=True),
    Chart("Ticks to win, by time", "ticks_to_win/{policy}", by_time=True),
    Chart("Exploiters' win rate against their targets, by time", "target_wins/{policy}", by_time=True),
    Chart("Training score", "training/score", by_time=False),
    Chart("Loss", "loss/{policy}", by_time=False),
    Chart("Entropy", "entropy/{policy}", by_time=False),
    Chart("Steps a second", "time/steps_per_second", by_time=True),
)


def colour(colours: Mapping[str, str], run: Run, policy: str | None) -> str:
    """A run's or a policy's colour, which is the same on the whole page. A run's only policy has the run's colour."""
    return colours[f"{run.name}\0{policy}" if policy and len(run.plan.config.policies) > 1 else run.name]


def curves_section(game: str, runs: Sequence[Run], colours: Mapping[str, str]) -> Html:
    unit_seconds, time_label = time_unit(longest_seconds(runs))
    charts = []
    for title, pattern, by_time in CHARTS:
        lines = [
            Line(
                curve.seconds / unit_seconds if by_time else curve.steps,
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
        name = pattern.format(policy=policy)
        if name in run.curves:
            yield policy, run.curves[name]


def _label(run: Run, policy: str | None, several_runs: bool) -> str:
    if policy is None or not (run.plan.config.styles or run.plan.config.league.exploiters):
        return run.name
    return f"{run.name}: {policy}" if several_runs else policy


def _remarks(runs: Sequence[Run]) -> Iterator[str]:
    runs_by_anchor: dict[str, list[str]] = {}
    for run in runs:
        if run.plan.spec.has_rivals:
            runs_by_anchor.setdefault(run.plan.config.league.anchor, []).append(run.name)
    for anchor, names in runs_by_anchor.items():
        yield f"Evaluation scores of {', '.join(names)} are against {anchor}."
    if runs_by_anchor:
        yield "Training scores are against opponents that improve too."
    for run in runs:
        if not any(name.startswith("score/") for name in run.curves):
            yield f"{run.name} has no evaluation yet."
    if any(len(curve.values) > MAX_POINTS for run in runs for curve in run.curves.values()):
        yield f"Long curves are averaged down to {MAX_POINTS} points."
