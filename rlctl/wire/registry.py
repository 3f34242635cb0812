"""Finding a learner: by flag, else from the environment, else among the user's live runs and containers."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from rlctl.errors import RlctlError
from rlctl.storage.atomic import replacing
from rlctl.wire import containers
from rlctl.wire.addresses import LOOPBACK, join, split
from rlctl.wire.secret import SECRET_FILE_VARIABLE, SECRET_VARIABLE, given_secret

ADDRESS_VARIABLE = "RLCTL_LEARNER"


@dataclass(frozen=True)
class Entry:
    folder: str
    address: str
    pid: int
    secret: str = field(repr=False)

    @property
    def live(self) -> bool:
        return process_lives(self.pid) and _is_locked(Path(self.folder, "locks", "learner"))


def process_lives(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, OverflowError):
        return False


def _is_locked(path: Path) -> bool:
    """Tells a learner from an unrelated process that was later given its pid."""
    with suppress(FileNotFoundError), path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def state_folder() -> Path:
    """What rlctl keeps for this user, outside any run."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "rlctl")


def _home() -> Path:
    return state_folder() / "live"


def _file(folder: str) -> Path:
    return _home() / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.json"


@contextmanager
def registered(entry: Entry) -> Iterator[None]:
    _home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(_file(entry.folder), mode=0o600) as partial:
        partial.write_text(json.dumps(asdict(entry)))
    try:
        yield
    finally:
        _file(entry.folder).unlink(missing_ok=True)


def live_runs() -> list[Entry]:
    entries = []
    for path in sorted(_home().glob("*.json")):
        with suppress(FileNotFoundError, ValueError):  # The run has just ended, or its machine lost power.
            entries.append(Entry(**json.loads(path.read_text())))
    return [entry for entry in entries if entry.live]


class NotLive(RlctlError):
    """No learner answers, for now."""


@dataclass(frozen=True)
class Target:
    """One run's learner. A folder is looked up afresh each time, so a learner that moves is found again."""

    folder: str | None = None
    address: str | None = None

    @classmethod
    def choose(cls, run: Path | None = None, learner: str | None = None) -> "Target":
        if run and learner:
            raise RlctlError("give --run or --learner, not both")
        if run:
            return cls(folder=str(run.resolve()))
        if address := learner or os.environ.get(ADDRESS_VARIABLE):
            host, port = split(address, "a learner's address")
            return cls(address=join(LOOPBACK if host.lower() == "localhost" else host, port))
        found = [cls(folder=entry.folder) for entry in live_runs()] or [cls(address=a) for a in containers.learners()]
        if not found:
            raise NotLive("no run is live; start one with `rlctl train`")
        if len(found) > 1:
            names = ", ".join(each.folder or f"--learner {each.address}" for each in found)
            raise RlctlError(f"several runs are live, so name one: {names}")
        return found[0]

    def locate(self) -> tuple[str, str]:
        """The learner's address and the run's secret."""
        if self.address and (secret := given_secret()):
            return self.address, secret
        for entry in live_runs():
            if entry.folder == self.folder or entry.address == self.address:
                return entry.address, entry.secret
        if not self.address:
            raise NotLive(f"{self.folder} is not live; continue it with `rlctl resume`")
        if container := containers.learners().get(self.address):
            return self.address, containers.secret_in(container)
        raise NotLive(
            f"none of your live runs has a learner at {self.address}, "
            f"and neither {SECRET_VARIABLE} nor {SECRET_FILE_VARIABLE} is set"
        )
