"""The runs of a game with rivals, side by side."""

from collections.abc import Sequence

from rlctl.evaluation.intervals import win_rate_interval
from rlctl.report.markup import DASH, Html, join, note, table, tag, with_aside
from rlctl.report.runs import Run

TAIL_DIVISOR = 10  # A run's loss is the mean over the last tenth of its curve.


def comparison_section(game: str, runs: Sequence[Run]) -> Html:
    scored = [run for run in runs if run.summary["against_anchor"]]
    if not scored:
        return join([])
    length = "Ticks to win" if scored[0].plan.spec.tick_seconds else "Moves to win"
    columns = ("Run", "Algorithm", "Against", "Wins", "Losses", "Reward", "Loss", length, "Time to win")
    return join(
        [
            tag("h2", f"Comparison: {game}"),
            table(columns, map(_row, scored)),
            note(
                "From each run's final games against its anchor. Reward is the mean of a game. The length of a win "
                "counts all seats, and its time is the agent's own CPU time. Each algorithm has its own kind of loss."
            ),
        ]
    )


def _row(run: Run) -> list[str]:
    metrics = run.summary["against_anchor"]
    games = run.summary["games"]
    low, high = win_rate_interval(metrics["wins"] * games, games)
    losses = [curve.values for name, curve in run.curves.items() if name.startswith("loss/")]
    final_losses = [values[-(1 + len(values) // TAIL_DIVISOR) :].mean() for values in losses]
    has_wins = "ticks_to_win" in metrics
    return [
        run.name,
        run.summary["algo"],
        run.plan.config.league.anchor,
        with_aside(f"{metrics['wins']:.1%}", f"{low:.0%}{DASH}{high:.0%}"),
        f"{metrics['losses']:.1%}",
        f"{metrics['reward']:.3g}",
        f"{sum(final_losses) / len(final_losses):.3g}" if final_losses else DASH,
        f"{metrics['ticks_to_win']:.1f}" if has_wins else DASH,
        f"{1000 * metrics['seconds_to_win']:,.1f} ms" if has_wins else DASH,
    ]
