"""The quickest tests of `rlctl check`, which `train` runs before it makes a run's folder."""

import json
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlctl import games
from rlctl.errors import RlctlError

if TYPE_CHECKING:
    from rlctl.config.plan import Plan

PROCESS_NAME = "rlctl check"
PATIENCE_SECONDS = 6.0  # For a game that hangs, or takes long to start. The tests themselves stop sooner.

Findings = dict[str, Any]


def checked(plan: "Plan") -> "Plan":
    """Refuse a game that would spoil learning, and mention its other faults. Returns the plan, with `masked` set."""
    if games.built_in(plan.spec.name):
        return plan
    from rlctl.games.checkup import Checkup

    checkup = Checkup(plan.config.game, seconds=0)
    # A process cannot be forked once it talks gRPC or has a fork server. Those games run in other processes anyway.
    forks = sys.platform == "linux" and "multiprocessing.forkserver" not in sys.modules
    run = _in_a_fork if forks and not games.is_served(plan.spec.name) else _in_a_thread
    findings = run(checkup.run_quickly)
    if findings is None:
        findings = {"mentions": ["it is too slow to be checked before training, or it crashed; try `rlctl check`"]}
    if refusal := findings.get("refusal"):
        raise RlctlError(refusal)
    for words in findings["mentions"]:
        print(f"warning: {plan.spec.name}: {words}", file=sys.stderr)
    return replace(plan, spec=plan.spec.model_copy(update={"masked": findings.get("masked", False)}))


def _in_a_fork(tests: Callable[[], Findings]) -> Findings | None:
    """A game that crashes or hangs takes only the fork with it, and a game's globals stay as they were."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_report, args=(tests, sender), name=PROCESS_NAME)
    with receiver:
        with sender:
            process.start()
        try:
            return json.loads(receiver.recv_bytes()) if receiver.poll(PATIENCE_SECONDS) else None
        except EOFError:
            return None
        finally:
            assert process.pid
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.join()


def _report(tests: Callable[[], Findings], sender: Connection) -> None:
    os.setpgid(0, 0)  # So that the processes which the game starts can be ended with this one.
    signal.signal(signal.SIGALRM, lambda *_: os.killpg(0, signal.SIGKILL))
    signal.alarm(round(2 * PATIENCE_SECONDS))  # In case the launcher is killed first.
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    for stream in (1, 2):
        os.dup2(sys.stdout.fileno(), stream)
    sender.send_bytes(json.dumps(tests()).encode())


def _in_a_thread(tests: Callable[[], Findings]) -> Findings | None:
    results: list[Findings] = []
    thread = threading.Thread(target=lambda: results.append(tests()), daemon=True)
    thread.start()
    thread.join(PATIENCE_SECONDS)
    return results[0] if results else None
