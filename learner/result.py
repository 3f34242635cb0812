"""Writing `result.json` at the end of a run."""

from typing import Any

from rlctl.runs import result as run_result
from rlctl.storage.files import write_json
from rlctl.system import notes
from rlctl.wire.generated import control_pb2 as pb

from .coordinator.alerts import Alerts
from .coordinator.state import RunState


def write_result(state: RunState, alerts: Alerts, stopped_by: str) -> None:
    """Also prints the result's warnings."""
    final = state.best_agents.final
    result = {
        "run": str(state.run.path),
        "agent": str(state.run.agent("best")),
        "steps": state.steps,
        "updates": state.updates,
        "seconds": state.seconds,
        "stop": state.stop.flags,
        "started": state.stop.started,
        "stopped_by": stopped_by,
        "score": final.score if final else None,
        "ci95": final.ci95 if final else None,
        "games": final.games if final else 0,
        "anchor": state.plan.config.league.anchor if state.plan.spec.has_rivals else None,
        "against_anchor": dict(final.metrics) if final else {},
        **_comparison_with_baseline(final),
        "rewarded": alerts.rewarded,
        "missed_ticks": int(state.members.counts["missed_ticks"]),
    }
    if not state.updates:
        result["improved"] = False
    warnings = run_result.warnings(result)
    for warning in warnings:
        notes.warn(warning)
    if alerts.ledger_lost:  # This warning was printed when the loss was noticed.
        warnings.append(run_result.lost_ledger(state.run.ledger))
    write_json(state.run.result, result | {"warnings": warnings})


def _comparison_with_baseline(final: pb.Evaluation | None) -> dict[str, Any]:
    """The baseline is the network that the run began with. Whatever the evaluator did not measure is None."""
    comparison: dict[str, Any] = {"improved": None, "baseline": None, "head_to_head": None}
    if not final or not final.HasField("baseline"):
        return comparison
    baseline = final.baseline
    comparison["baseline"] = {"score": baseline.score, "ci95": baseline.ci95, "games": baseline.games}
    if baseline.HasField("improved"):
        comparison["improved"] = baseline.improved
    if baseline.HasField("head_to_head"):
        match = baseline.head_to_head
        comparison["head_to_head"] = {"margin": match.margin, "ci95": match.ci95, "games": match.games}
    return comparison
