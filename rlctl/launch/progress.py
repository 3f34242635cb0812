"""Training's progress on standard error: a live display on a terminal or in a notebook, and plain lines elsewhere."""

import importlib
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.text import Text

from rlctl.config.schema import Stop
from rlctl.core.errors import RlctlError
from rlctl.core.latency import describe_timing
from rlctl.runs.folder import read_plan
from rlctl.runs.plan import Plan
from rlctl.storage.run import RunFolder
from rlctl.wire.client import LearnerClient
from rlctl.wire.generated import control_pb2 as pb
from rlctl.wire.registry import Target, live_runs

POLL_SECONDS = 0.5
LINE_SECONDS = 5.0
USUAL_START_SECONDS = 4.0
BARS = "▁▂▃▄▅▆▇█"
WIDTH = 60
STARTING = "starting services"


class Progress:
    def __init__(self, plan: Plan, target: Target, stop: Stop, shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, soft_wrap=True)
        self._learner = LearnerClient(target)
        self._stop = stop
        self._recent: deque[pb.Status] = deque(maxlen=6)
        self._scores: list[float] = []
        self._polled = self._printed = 0.0
        self._begun = time.monotonic()
        self.note(
            f"training {plan.spec.name} with {plan.config.algo['name']}, seed {plan.config.seed}, in {target.folder}"
        )
        for line in plan.spec.describe_teams():
            self.note(line)
        if timing := describe_timing(plan.spec, plan.latency_ms):
            self.note(timing)
        self._live = self._cell = None
        starting = Text(STARTING)
        if shown and self._console.is_jupyter:  # rich's own live display would need ipywidgets there.
            self._cell = importlib.import_module("IPython.display").display(starting, display_id=True)
        elif shown and self._console.is_terminal:
            self._live = Live(starting, console=self._console, auto_refresh=False)
            self._live.start(refresh=True)

    def note(self, text: str) -> None:
        self._console.print(text)

    def refresh(self) -> None:
        now = time.monotonic()
        if self._console.quiet or now < self._polled + POLL_SECONDS:
            return
        self._polled = now
        with suppress(RlctlError):  # The learner is starting, or has ended.
            status = self._learner.get_status(timeout=1)
            self._recent.append(status)
            if status.HasField("score"):
                self._scores.append(status.score)
            line = f"{status.seconds:6.0f} s  {self._counts(status)}  {_scores(status)}"
            self._show(self._panel(status), line if status.steps and not status.finishing else None)
        waited = now - self._begun
        if not self._recent and waited > USUAL_START_SECONDS:
            line = f"{STARTING}, {waited:.0f} s; a game's first start compiles its kernels"
            self._show(Text(line), line)

    def _show(self, panel: Group | Text, line: str | None) -> None:
        if self._cell:
            self._cell.update(Padding(panel, 0))
        elif self._live:
            self._live.update(panel, refresh=True)
        elif line and time.monotonic() > self._printed + LINE_SECONDS:
            self._printed = time.monotonic()
            self.note(line)

    def _counts(self, status: pb.Status) -> str:
        first = self._recent[0]
        seconds = max(status.seconds - first.seconds, 1e-3)
        step_rate = max(status.steps - first.steps, 0) / seconds
        update_rate = max(status.updates - first.updates, 0) / seconds
        return f"steps {status.steps:,} ({step_rate:,.0f}/s)  updates {status.updates:,} ({update_rate:,.0f}/s)"

    def _panel(self, status: pb.Status) -> Group:
        roles = Counter(member.role for member in status.services)
        services = ", ".join(f"{count} {role}s" if count > 1 else role for role, count in sorted(roles.items()))
        lines = [
            Text(f"{_phase(status)}, {status.seconds:.0f} s  on {status.device}  ({services})", "bold"),
            Text(f"{self._counts(status)}  replay {status.replay_size:,}"),
            Text.assemble((_sparkline(self._scores), "green"), "  ", _scores(status)),
        ]
        stop = self._stop
        shares = [status.steps / stop.steps] if stop.steps else []
        shares += [(time.time() - stop.started) / 60 / stop.minutes] if stop.minutes else []
        return Group(*lines, *([ProgressBar(1, max(shares), width=WIDTH)] if shares else []))

    def close(self) -> None:
        if self._live:
            self._live.stop()
        self._learner.close()


@contextmanager
def shown_from_a_thread(target: Target, stop: Stop) -> Iterator[None]:
    """Show the progress of a learner in this process. Nothing shows until it is live, so a refusal stays one line."""
    over = threading.Event()

    def show() -> None:
        while os.getpid() not in (entry.pid for entry in live_runs()):
            if over.wait(POLL_SECONDS):
                return
        plan = read_plan(RunFolder(Path(target.folder or "")))
        with closing(Progress(plan, target, stop, shown=True)) as display:
            while not over.wait(POLL_SECONDS):
                display.refresh()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(timeout=2)


def _phase(status: pb.Status) -> str:
    if status.finishing:
        return "scoring the best agent"
    return "training" if status.updates else "filling replay"


def _scores(status: pb.Status) -> str:
    scores = {"score": "score", "best": "best_score"}
    parts = [f"{label} {getattr(status, name):.4g}" for label, name in scores.items() if status.HasField(name)]
    parts += [f"{policy} {elo:+z.0f} Elo" for policy, elo in sorted(status.ratings.items())]
    parts += [f"{status.missed_ticks:,} missed ticks"] if status.missed_ticks else []
    return "  ".join(parts) or "no score yet"


def _sparkline(values: list[float]) -> str:
    shown = values[:: len(values) // (WIDTH // 2) + 1]
    low, high = min(shown, default=0), max(shown, default=0)
    return "".join(BARS[int((value - low) / (high - low or 1) * (len(BARS) - 1))] for value in shown)
