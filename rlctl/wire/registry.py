"""Finding a learner: by flag, else from the environment, else in the user's registry of live runs."""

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

ADDRESS_VARIABLE = "RLCTL_LEARNER"
SECRET_VARIABLE = "RLCTL_SECRET"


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
    except psutil.NoSuchProcess:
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
    partial = _file(entry.folder).with_suffix(".partial")
    partial.touch(mode=0o600)
    partial.write_text(json.dumps(asdict(entry)))
    partial.replace(_file(entry.folder))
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
            if not address.rpartition(":")[2].isdigit():
                raise RlctlError(f"a learner's address is HOST:PORT, not {address!r}")
            return cls(address=address)
        match live_runs():
            case []:
                raise NotLive("no run is live; start one with `rlctl train`")
            case [only]:
                return cls(folder=only.folder)
            case several:
                raise RlctlError(f"several runs are live, so name one: {', '.join(e.folder for e in several)}")

    def locate(self) -> tuple[str, str]:
        """The learner's address and the run's secret."""
        if self.address and (secret := os.environ.get(SECRET_VARIABLE)):
            return self.address, secret.strip()
        address = (self.address or "").replace("localhost:", "127.0.0.1:")
        for entry in live_runs():
            if entry.folder == self.folder or entry.address == address:
                return entry.address, entry.secret
        if self.address:
            raise NotLive(f"none of your live runs has a learner at {self.address}, and {SECRET_VARIABLE} is not set")
        raise NotLive(f"{self.folder} is not live; continue it with `rlctl resume`")
