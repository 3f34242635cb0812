"""A gateway's tie to a run, live or not: its agents, its newest weights, and its evaluator. Every call blocks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import grpc

from rlctl.errors import RlctlError
from rlctl.league.ledger import peek_standings
from rlctl.players.named import Entrant
from rlctl.storage.agent import AgentFile
from rlctl.storage.run import AGENT, RunFolder
from rlctl.wire import control_pb2 as pb
from rlctl.wire.client import LearnerClient, credentials, open_channel, this_process
from rlctl.wire.control_pb2_grpc import EvaluatorStub
from rlctl.wire.registry import Target

from .opponents import RUN, SNAPSHOT, Opponent

PREFIX, NEWEST = "run:", "newest"


class RunLink:
    """Unlike the other services, a gateway outlives its run's training, and rejoins when that is resumed."""

    def __init__(self, target: Target) -> None:
        self._learner = LearnerClient(target)
        self._member = this_process("gateway")
        self._orders: pb.Orders | None = None  # None unless the run is training.
        self.folder = RunFolder.open(Path(target.folder or self._ask_for_folder()))
        self.plan = self.folder.plan().relocated()

    def _ask_for_folder(self) -> str:
        run: pb.Run = self._learner.call("Describe", self._member)
        self._member.run_id = run.id
        if not RunFolder(Path(run.folder)).manifest.exists():
            raise RlctlError(
                f"the run at {self._learner.target.address} has its folder, {run.folder}, on another machine or in a "
                "container; play at its own gateway, with `rlctl play --gateway`"
            )
        return run.folder

    def beat(self, addresses: Mapping[str, str]) -> None:
        self._member.addresses.update(addresses)
        try:
            if not self._learner.call("GetStatus").finishing:
                self._member.id = self._member.id or self._learner.call("Join", self._member).id
                self._orders = self._learner.call("Heartbeat", pb.Beat(member=self._member))
            elif self._orders:
                self._orders = None
                self._learner.call("Leave", self._member)
        except RlctlError:
            self._orders = None

    def opponents(self) -> Iterator[Opponent]:
        """With the league's ratings. The newest weights have none, so they borrow their last snapshot's."""
        standings, config = peek_standings(self.folder.ledger), self.plan.config
        elo = {standing.name: standing.elo for standing in standings}
        for policy in config.policies if self._orders else ():
            last = max((s for s in standings if s.policy == policy), key=lambda s: s.seconds or 0, default=None)
            name = PREFIX + NEWEST + (f"-{policy}" if len(config.policies) > 1 else "")
            yield Opponent(name, RUN, "Still in training", partial(self._newest, policy), last.elo if last else None)
        for path in sorted(self.folder.agent("best").parent.glob("*.safetensors")):
            with suppress(RlctlError, OSError):
                rating, is_style = elo.get(AGENT.peek(path).get("snapshot")), path.stem in config.styles
                yield Opponent(
                    PREFIX + path.stem, RUN, "The run's", partial(self._read, path), rating, is_style=is_style
                )
        for path in sorted(self.folder.pool.glob("*.safetensors")):
            yield Opponent(PREFIX + path.stem, SNAPSHOT, "From the pool", partial(self._read, path), elo.get(path.stem))

    def _read(self, path: Path) -> Entrant:
        return Entrant(path.stem, AgentFile.read(path).with_module(self.plan.config.network.module))

    def _newest(self, policy: str) -> Entrant:
        snapshot = self._learner.call("GetSnapshot", pb.SnapshotName(name="latest", policy=policy))
        return Entrant(NEWEST, AgentFile.from_bytes(snapshot.agent).with_module(self.plan.config.network.module))

    def hand_in(self, games: Sequence[pb.PersonsGame]) -> bool:
        """Whether an evaluator took them."""
        if address := self._orders and self._orders.evaluator_address:
            access = self._learner.access
            with suppress(grpc.RpcError), open_channel(address, access) as line:
                secret = [credentials(access.secret)]
                EvaluatorStub(line).RecordGames(pb.PeoplesGames(games=games), timeout=4, metadata=secret)
                return True
        return False

    def close(self) -> None:
        if self._orders:
            with suppress(RlctlError):
                self._learner.call("Leave", self._member, timeout=1)
        self._learner.close()
