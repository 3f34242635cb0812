"""A gateway's config, and starting the private gateway behind an `rlctl play` window."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rlctl.core.errors import RlctlError
from rlctl.system.process import Interrupt, service_module
from rlctl.wire.registry import Target

WEB_PORT = 8470
GRPC_PORT = 8471
MAX_TABLES = 256
MAX_NAME_LENGTH = 24  # The most characters in a person's name.
MAX_SERIES_GAMES = 9  # The most games in a series.
REJOIN_SECONDS = 120  # How long a table waits for a person who has disconnected.
INVITE_VARIABLE = "RLCTL_INVITE"
SHUTDOWN_SECONDS = 10  # How long a private gateway has to store its last results.


@dataclass(frozen=True)
class GatewayConfig:
    """The flags of `rlctl serve gateway`, or of `rlctl play`."""

    game: str | None = None  # The main game, which the lobby lists first.
    vs: str | None = None  # The default opponent in the main game.
    settings: dict[str, Any] = field(default_factory=dict)  # From `--set`, by dotted key.

    # The latency and the search budget of the main game's opponents. Levels keep their own.
    latency_ms: float | None = None
    seconds: float | None = None
    simulations: int | None = None

    speed: float = 1
    host: str = "127.0.0.1"
    public: str | None = None  # The name by which people reach the gateway, if that is not `host`.
    certificate: Path | None = None  # For the web page only.
    no_tls: bool = False
    metrics: str | None = None
    port: int | None = None  # The web page's. None takes the default port if it is free, and 0 takes any.
    grpc_port: int | None = None  # None and 0 mean what they do for `port`.
    max_tables: int = MAX_TABLES
    wait_seconds: float = REJOIN_SECONDS  # For a person to rejoin, or to move while other people wait.
    private: bool = False  # A private gateway serves one window: it hosts only the main game, and has no web page.


class PrivateGateway:
    """A gateway in a child process, so that painting never delays a tick. It ends when its parent does."""

    def __init__(self, target: Target | None, config: GatewayConfig) -> None:
        job = {"target": target and asdict(target), "config": asdict(config), "path": sys.path}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(job, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,  # Ctrl-C reaches only the window, which then leaves its table cleanly.
        )

    def address(self) -> str:
        """Wait until the gateway is ready, and return its gRPC address."""
        assert self._process.stdout
        report = json.loads(self._process.stdout.readline() or "{}")
        if "grpc" not in report:
            raise RlctlError(report.get("error", "the gateway failed to start"))
        return str(report["grpc"])

    def close(self) -> None:
        with self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(SHUTDOWN_SECONDS)
            self._process.kill()


def _stop_with_parent() -> None:
    os.read(0, 1)  # Standard input is a pipe from the parent, which never writes to it.
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    job = json.loads(sys.argv[1])
    # Standard output carries only the report to the parent. Whatever a game prints goes to standard error.
    report_fd = os.dup(1)
    os.dup2(2, 1)
    sys.path[:] = job["path"]
    threading.Thread(target=_stop_with_parent, daemon=True).start()

    def send_report(report: dict[str, str]) -> None:
        os.write(report_fd, json.dumps(report).encode() + b"\n")

    try:
        target = job["target"] and Target(**job["target"])
        service_module("gateway").serve(target, Interrupt(), GatewayConfig(**job["config"]), send_report)
    except (RlctlError, OSError) as error:
        send_report({"error": str(error)})


if __name__ == "__main__":
    main()
    os._exit(0)  # Unloading torch takes a noticeable time.
