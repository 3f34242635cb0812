"""Starting real gateways, and playing at their tables over gRPC."""

import json
import os
import queue
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import grpc
import pytest
from harness import COMMAND

from rlctl.clients.gateway_client import GatewayClient
from rlctl.core.scene import Text
from rlctl.launch.gateway import GatewayConfig, PrivateGateway
from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.invites import Link
from rlctl.wire.scenes import SceneDecoder

SPEED = 8  # Of the tests' gateways, so that whole duels take seconds.


def program(name):
    """The path of a program that the test needs. Without it, the test fails in CI and is skipped elsewhere."""
    path = shutil.which(name)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert path, f"{name} is not installed"
    return path


def documented_client(address, game, **environment):
    """What the client in the docs prints, when it is run in a folder where rlctl cannot be imported."""
    root = Path(__file__).parents[2]
    folder = Path("documented")
    if not folder.exists():
        folder.mkdir()
        (folder / "client.py").write_text(
            (root / "docs/gateway.md").read_text().split("```python\n")[1].split("```")[0]
        )
        (folder / "rlctl.py").write_text("raise ImportError")
        compiler = ["-m", "grpc_tools.protoc", f"-I{root / 'protos'}", "--python_out=.", "--grpc_python_out=."]
        subprocess.run([sys.executable, *compiler, "gateway.proto"], check=True, cwd=folder)
    command = [sys.executable, "client.py", address, game]
    return subprocess.check_output(command, text=True, timeout=120, cwd=folder, env=os.environ | environment)


class TableClient(GatewayClient):
    """A gateway's client that opens streams."""

    def __init__(self, address_or_link):
        super().__init__(address_or_link)
        self.streams = []

    def connect(self, **first_command):
        self.streams.append(PlayStream(self, pb.Command(**first_command)))
        return self.streams[-1]

    def start(self, game, opponent="", **more):
        return self.connect(start={"game": game, "opponent": opponent, **more})

    def join(self, link, person, place=""):
        return self.connect(join={"token": Link.parse(link).table, "person": person, "place": place})

    def game(self, name):
        return next(game for game in self.lobby().games if game.name == name)

    def table_of(self, person):
        return next((table for table in self.lobby().tables if table.person == person), None)

    def leave_all(self):
        while self.streams:
            self.streams.pop().leave()


class RunningGateway(TableClient):
    """A gateway's process, and a client of it."""

    def __init__(self, process):
        self.process = process
        self.addresses = json.loads(process.stdout.readline())
        self.url = self.addresses["link"]
        super().__init__(self.url)


@contextmanager
def served_privately(**config):
    """Run a gateway with one game and no page, which starts sooner than `served`."""
    gateway = PrivateGateway(None, GatewayConfig(**config, grpc_port=0, private=True))
    with closing(gateway), closing(TableClient(gateway.address())) as client:
        yield client


@contextmanager
def served(state, *arguments, command=("serve", "gateway", "--grpc-port", 0), log=None, **environment):
    """Run a gateway whose state folder is under `state`."""
    argv = [*COMMAND, *map(str, (*command, "--port", 0, "--json", *arguments))]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RLCTL_")}
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=log, env=inherited | {"XDG_STATE_HOME": str(state), **environment}
    ) as child:
        try:
            with closing(RunningGateway(child)) as gateway:
                yield gateway
        finally:
            child.terminate()


class PlayStream:
    """One `Play` stream. `frame` and `scene` are the last that were read."""

    def __init__(self, gateway, first_command, seconds=150):
        self._commands = queue.SimpleQueue()
        self._commands.put(first_command)
        self._decoder = SceneDecoder()
        # The typed stub could not send the malformed bytes that some tests need.
        play = gateway.channel.stream_stream("/rlctl.play.Gateway/Play", self._serialized, pb.Frame.FromString)
        self.call = play(iter(self._commands.get, None), metadata=gateway.metadata, timeout=seconds)
        self.frame = self.scene = None

    @staticmethod
    def _serialized(command):
        return command if isinstance(command, bytes) else command.SerializeToString()

    def send(self, raw=None, **command):
        self._commands.put(raw or pb.Command(**command))

    def act(self, *options):
        self.send(action={"options": options})

    def until(self, condition):
        """Read frames until one meets the condition, and return it."""
        for frame in self.call:
            self.frame = frame
            self.scene = self._decoder.decode(frame)
            if condition(frame):
                return frame
        raise AssertionError("the stream ended first")

    def phase(self, name):
        """The next frame in that phase."""
        return self.until(lambda frame: frame.table.phase == pb.Table.Phase.Value(name))

    def turn(self, tick=0):
        """The next frame, from that tick on, that wants an action or ends the game."""
        return self.until(
            lambda f: f.table.phase in (pb.Table.BETWEEN, pb.Table.OVER) or (f.your_turn and f.tick >= tick)
        )

    def play_out(self):
        """Finish a turn-based game, always taking the first legal option."""
        frame = self.turn()
        while frame.your_turn:
            self.act(frame.mask.index(1))
            frame = self.turn(frame.tick + 1)
        return frame

    def ignored(self):
        """The reason in the next frame that reports an ignored command."""
        return self.until(lambda frame: frame.refusal).refusal

    def refused(self):
        """The status and the message with which the stream ends."""
        with pytest.raises(grpc.RpcError) as error:
            self.until(lambda frame: False)
        return error.value.code().name, error.value.details()

    def layer(self, name):
        return next(layer for layer in self.scene.layers() if layer.name == name)

    def words(self):
        return [shape.text for layer in self.scene.layers() for shape in layer.shapes if isinstance(shape, Text)]

    def drop(self):
        """Disconnect without leaving the table."""
        self.call.cancel()
        self._commands.put(None)

    def leave(self):
        self.send(leave={})
        self._commands.put(None)
        with suppress(grpc.RpcError):
            self.frame = [self.frame, *self.call][-1]
