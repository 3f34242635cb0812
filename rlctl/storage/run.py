"""A run's folder."""

import fcntl
import importlib.metadata
import itertools
import platform
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rlctl.core.errors import RlctlError
from rlctl.storage import contents
from rlctl.storage.atomic import replacing
from rlctl.storage.files import Damaged, Format, read_json
from rlctl.storage.migrations import agent, checkpoint, manifest, replay

MANIFEST = Format("rlctl run", 4, contents.MANIFEST, manifest.MIGRATIONS)
AGENT = Format("rlctl agent", 4, contents.AGENT, agent.MIGRATIONS)
CHECKPOINT = Format("rlctl checkpoint", 2, contents.CHECKPOINT, checkpoint.MIGRATIONS)
REPLAY_SNAPSHOT = Format("rlctl replay snapshot", 2, contents.REPLAY_SNAPSHOT, replay.MIGRATIONS)
LIBRARIES = ("rlctl", "torch", "numpy", "numba", "gymnasium", "grpcio", "pyzmq", "safetensors")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(cls, out: Path | None, plan: Mapping[str, Any], start: bytes | None = None) -> "RunFolder":
        """`plan` is the data of a Plan, and `start` is the agent file that the run starts from."""
        run = cls((out or unused_folder(plan["spec"]["name"])).resolve())
        if run.manifest.exists():
            raise RlctlError(f"{out} already holds a run; continue it with `rlctl resume {out}`, or pick another --out")
        if run.path.is_file():
            raise RlctlError(f"{out} is a file; pick another --out")
        for path in (
            run.path / "agents",
            run.secret_file,
            run.start_agent,
            run.victim,
            run.checkpoint,
            run.previous_checkpoint,
            run.replay_snapshot,
            run.result,
            run.pool,
            run.ledger,
        ):
            if path.exists():
                raise RlctlError(f"{out} already holds {path.name}, which a run would overwrite; pick another --out")
        (run.path / "agents").mkdir(parents=True)  # Of two commands that race for one folder, the second fails here.
        if start:
            with replacing(run.start_agent) as partial:
                partial.write_bytes(start)
        versions = {"python": platform.python_version()} | {
            name: importlib.metadata.version(name) for name in LIBRARIES
        }
        MANIFEST.write_json(run.manifest, {"libraries": versions, **plan})
        return run

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        run = cls(path.resolve())
        if not run.manifest.is_file():
            raise RlctlError(f"{path} is not a run folder: it has no {run.manifest.name}")
        return run

    def stored_plan(self) -> dict[str, Any]:
        stored: dict[str, Any] = MANIFEST.read_json(self.manifest)
        return stored

    def stored_result(self) -> dict[str, Any]:
        """Empty unless the run has ended in order."""
        return read_json(self.result, contents.result) if self.result.exists() else {}

    def lock(self, role: str, patience: float = 2.0) -> IO[Any]:
        """Take the role's lock, until the returned file is closed or the process ends.

        `patience` is how many seconds to wait for it, since a process that was just killed may still hold it.
        """
        (self.path / "locks").mkdir(exist_ok=True)
        file = (self.path / "locks" / role).open("w")
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return file
            except BlockingIOError:
                if time.monotonic() > deadline:
                    file.close()
                    raise RlctlError(f"{self.path} is live, and already has a {role}") from None
                time.sleep(0.05)

    def agent(self, name: str) -> Path:
        return self.path / "agents" / f"{name}.safetensors"

    def checkpoint_data(self) -> Any:
        """The counters of the last checkpoint."""
        with self.last_checkpoint() as path:
            return CHECKPOINT.peek(path) if path else {"policies": {}, "seconds": 0}

    def progress(self) -> dict[str, Any]:
        """The `steps`, `updates` and `seconds` of the last checkpoint."""
        saved = self.checkpoint_data()
        counts = {name: sum(policy[name] for policy in saved["policies"].values()) for name in ("steps", "updates")}
        return {**counts, "seconds": saved["seconds"]}

    @contextmanager
    def last_checkpoint(self) -> Iterator[Path | None]:
        """Yields the newest checkpoint, if there is one. If reading it shows damage, the error says how to go on."""
        checkpoints = [path for path in (self.checkpoint, self.previous_checkpoint) if path.exists()]
        try:
            yield checkpoints[0] if checkpoints else None
        except Damaged as error:
            advice = f"; remove it to go on from {checkpoints[1].name}" if len(checkpoints) > 1 else ""
            raise RlctlError(f"{error}{advice}") from None

    def best_score(self) -> float | None:
        return AGENT.read(best)[1]["score"] if (best := self.agent("best")).exists() else None

    def snapshot(self, name: str) -> Path:
        return self.pool / f"{name}.safetensors"

    @property
    def pool(self) -> Path:
        return self.path / "pool"

    @property
    def ledger(self) -> Path:
        return self.path / "league.sqlite"

    @property
    def events(self) -> Path:
        return self.path / "tensorboard"

    @property
    def manifest(self) -> Path:
        return self.path / "run.json"

    @property
    def secret_file(self) -> Path:
        return self.path / "secret"

    @property
    def start_agent(self) -> Path:
        return self.path / "start.safetensors"

    @property
    def victim(self) -> Path:
        """The agent that `rlctl exploit` trains against."""
        return self.path / "victim.safetensors"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def previous_checkpoint(self) -> Path:
        return self.path / "checkpoint.previous.safetensors"

    @property
    def replay_snapshot(self) -> Path:
        return self.path / "replay.safetensors"

    @property
    def result(self) -> Path:
        return self.path / "result.json"


def unused_folder(game: str) -> Path:
    """Make a new folder in `runs/`."""
    stem = re.sub(r"\W+", "-", game.rpartition("/")[2])
    for number in itertools.count(1):
        try:
            (folder := Path("runs", f"{stem}-{number}")).mkdir(parents=True)
            return folder
        except FileExistsError:
            continue
    raise AssertionError
