"""A run's result, and what the user is told about it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rlctl.config.schema import Stop
    from rlctl.storage.run import RunFolder

REWARD_ADVICE = "check that the game gives rewards, and that random play can reach one"
NO_REWARD_YET = f"no reward has come yet, so there is nothing to learn from; {REWARD_ADVICE}"
ALL_PAID_ALIKE = (
    "every game so far has paid all seats alike, though they were taken for rivals; if they are allies, scores and "
    "ratings mislead, so go on with `rlctl train GAME --from RUN --set game.teams=one`"
)


def result_of(run: "RunFolder", stop: "Stop") -> dict[str, Any] | None:
    """The result of the command with that `stop`. Until it has one, the folder keeps an earlier command's."""
    result = run.stored_result()
    return result if result.get("started") == stop.started else None


def lost_ledger(path: Path) -> str:
    return f"{path} is missing or has lost its games, so the league's ratings start anew; the agents are kept"


def warnings(result: Mapping[str, Any]) -> list[str]:
    """What the numbers in a result would not tell at a glance."""
    found = []
    if not result["rewarded"]:
        found.append(f"no reward came in training, so nothing could be learned; {REWARD_ADVICE}")
    if not result["updates"]:
        found.append("training did not help: it ended before the first update, while replay was filling; train longer")
    elif result["improved"] is False:
        found.append(f"training did not help: {_comparison(result)}")
    elif result["improved"] is None and result["score"] is not None:
        found.append("there was time for too few games to tell whether training helped; `rlctl eval` plays more")
    return found


def summary(result: Mapping[str, Any]) -> str:
    """The closing lines of `train` and `resume`."""
    lines = [f"trained for {result['seconds']:.1f} s: {result['steps']:,} steps, {result['updates']:,} updates"]
    if result["score"] is not None:
        against = f" against {result['anchor']}" if result["anchor"] else ""
        lines.append(f"score {_estimate(result)} over {result['games']} fresh games{against}")
    else:
        lines.append("the final games were cut short; `rlctl eval` gives a score")
    if result["improved"] is False:
        lines[-1] += "; training did not help" if result["rewarded"] else "; no reward came, and training did not help"
    if direct := result["head_to_head"]:
        lines.append(
            f"the network that the run began with scores {_estimate(result['baseline'])}; head to head, "
            f"the agent's margin over it is {direct['margin']:+.4g} ± {direct['ci95']:.2g} in {direct['games']} games"
        )
    if (target := result["stop"].get("until_score")) is not None and result["stopped_by"] != "score":
        lines.append(f"stopped before a score of {target:g} was confirmed")
    return "\n".join([*lines, f"agent {result['agent']}"])


def _comparison(result: Mapping[str, Any]) -> str:
    return (
        f"the best agent scores {_estimate(result)}, "
        f"and the network that the run began with scores {_estimate(result['baseline'])}"
    )


def _estimate(scored: Mapping[str, Any]) -> str:
    return f"{scored['score']:.4g} ± {scored['ci95']:.2g}"
