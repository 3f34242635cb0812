import asyncio
import json
import sys

import aiohttp
import grpc
import psutil
import pytest
from harness import all_gone, refusal, until
from tables import SPEED, PlayStream, served

from rlctl.agents.shipped import shipped_agents
from rlctl.clients.gateway_client import GatewayClient
from rlctl.core.errors import RlctlError
from rlctl.wire.generated import gateway_pb2 as pb

INVITE = "an-invite-for-the-tests"


def over_http(url, **headers):
    async def get():
        async with aiohttp.ClientSession() as session, session.get(url, headers=headers) as response:
            return response.status

    return asyncio.run(get())


def over_websocket(url, *messages, **headers):
    """Send the messages. Returns the close code, or the HTTP status of a refused handshake."""

    async def talk():
        try:
            async with aiohttp.ClientSession() as session, session.ws_connect(url, headers=headers) as socket:
                for message in messages:
                    await socket.send_str(message if isinstance(message, str) else json.dumps(message))
                async for _ in socket:
                    pass
                return socket.close_code
        except aiohttp.WSServerHandshakeError as error:
            return error.status

    return asyncio.run(talk())


@pytest.fixture
def bystander(gateway):
    """A game that must go on, whatever the test sends elsewhere."""
    stream = gateway.start("connect6", "random")
    stream.turn()
    yield
    stream.act(0)
    assert stream.turn(3).tick == 3


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"game": "duell"}, "did you mean duel?"),
        ({"game": "CartPole-v1"}, "has no game"),
        ({"game": "os:getcwd"}, "has no game"),
        ({"game": "duel", "opponent": str(shipped_agents()["balanced"])}, "is not an opponent"),
        ({"game": "connect6", "opponent": "engine:true"}, "is not an opponent"),
        ({"game": "duel", "opponent": "newest"}, "no run of duel is training"),
        ({"game": "snake", "opponent": "random"}, "has no opponent"),
        ({"game": "duel", "seat": 2}, "has 2 seats"),
        ({"game": "duel", "place": "third"}, "no seat or team 'third'"),
        ({"game": "snake", "shared": True}, "cannot be shared"),
        ({"game": "duel", "best_of": 10}, "at most 9"),
        ({"game": "duel", "speed": 100}, "speeds are"),
        ({"game": "duel", "speed": float("nan")}, "speeds are"),
        ({"game": "duel", "person": "x" * 25}, "1 to 24"),
        ({"game": "duel", "person": "a\x1b[2Jb"}, "printable"),
        ({"game": "duel", "person": "a\N{RIGHT-TO-LEFT OVERRIDE}b"}, "printable"),
    ],
)
def test_a_bad_start_is_refused_with_its_cause(gateway, start, message):
    status, details = gateway.connect(start=start).refused()
    assert status == "INVALID_ARGUMENT" and message in details


def test_malformed_oversized_and_flooding_streams_end_and_harm_no_other_game(gateway, bystander):
    assert gateway.connect(proceed={}).refused()[0] == "INVALID_ARGUMENT"
    assert PlayStream(gateway, b"\xff\xff\xff").refused()[0] == "INVALID_ARGUMENT"
    oversized = pb.Command(key={"name": "x" * 2000}).SerializeToString()
    flood = [pb.Command(click={"x": float("nan"), "y": 1e30}).SerializeToString()] * 5000
    for messages, status in (
        ([b"\x0f"], "INVALID_ARGUMENT"),
        ([oversized], "RESOURCE_EXHAUSTED"),
        (flood, "RESOURCE_EXHAUSTED"),
    ):
        stream = gateway.start("connect6", "random")
        ticket = stream.turn().ticket
        for message in messages:
            stream.send(message)
        assert stream.refused()[0] == status
        assert gateway.connect(rejoin=ticket).turn().tick == 0


def test_closed_tables_leave_nothing_behind(gateway):
    def memory_after(games):
        for number in range(games):
            stream = gateway.start("duel", "balanced", person=f"Number {number}")
            stream.phase("READY")
            gateway.leave_all()
        return psutil.Process(gateway.process.pid).memory_info().rss

    resident = PlayStream(
        gateway, pb.Command(start={"game": "duel", "opponent": "balanced"})
    )  # It holds the room open.
    resident.phase("READY")
    before = memory_after(100)
    assert memory_after(400) < before + 3 * 2**20
    resident.leave()


def test_the_websocket_refuses_malformed_and_oversized_commands(gateway, bystander):
    url = f"ws://{gateway.addresses['web']}/play"
    start = {"start": {"game": "snake"}}
    assert over_websocket(url, start, {"leave": {}}) == 1000
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "é"}
    assert over_http(url, **upgrade) == 400
    for malformed in ("{", "[]", "null", '{"start": {"seat": -1}}', '{"start": {"person": "\\ud800"}}', "[" * 1000):
        assert over_websocket(url, malformed) == 4000 + grpc.StatusCode.INVALID_ARGUMENT.value[0]
    assert over_websocket(url, {"start": {"person": "x" * 2000}}) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG


def test_pages_from_another_origin_cannot_connect(gateway):
    web = gateway.addresses["web"]
    leave = ({"start": {"game": "snake"}}, {"leave": {}})
    assert over_websocket(f"ws://{web}/play", *leave, Origin=f"http://{web}") == 1000
    for origin in ("http://elsewhere.test", "http://127.0.0.1:1", "null"):
        assert over_websocket(f"ws://{web}/play", *leave, Origin=origin) == 403
        assert over_http(f"http://{web}/lobby", Origin=origin) == 403
    assert over_websocket(f"ws://{web}/play", *leave, Host="rebound.test", Origin="http://rebound.test") == 403
    assert over_http(f"http://{web}/..%2fservice.py") == 404


def test_an_invite_a_limit_on_tables_and_an_opponent_that_never_answers(tmp_path):
    engine = f"engine:{sys.executable} -c 'while input() != \"quit\": pass'"
    flags = ("--game", "connect6", "--vs", engine, "--max-tables", 3, "--speed", SPEED)
    with served(tmp_path, *flags, RLCTL_INVITE=INVITE) as gateway:
        web = gateway.addresses["web"]
        for address in (gateway.addresses["grpc"], gateway.url.replace(INVITE, "wrong")):
            with pytest.raises(RlctlError, match="needs an invite"):
                GatewayClient(address).lobby()
            assert PlayStream(GatewayClient(address), pb.Command(start={})).refused()[0] == "UNAUTHENTICATED"
        assert [over_http(f"http://{web}/lobby?invite={invite}") for invite in ("", INVITE)] == [401, 200]
        assert over_websocket(f"ws://{web}/play") == 4000 + grpc.StatusCode.UNAUTHENTICATED.value[0]
        assert sys.executable not in str(gateway.lobby())

        stuck = gateway.start("connect6", seat=1)
        stuck.phase("PLAYING")
        stuck.act(0)
        assert stuck.ignored() == "it is not your turn"
        until(lambda: len(psutil.Process(gateway.process.pid).children(recursive=True)) > 1)
        assert gateway.start("connect6", "heuristic").play_out().table.results
        duel = gateway.start("duel")
        duel.phase("READY")
        duel.send(proceed={})
        duel.until(lambda frame: frame.tick >= 10)
        assert gateway.start("snake").refused() == ("RESOURCE_EXHAUSTED", "all 3 tables are in use")

        children = [child.pid for child in psutil.Process(gateway.process.pid).children(recursive=True)]
        gateway.process.kill()
        all_gone(children)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("play", "duel"), "there is no display to open a window on; add --web"),
        (("watch", "hard", "--vs", "easy"), "there is no display to open a window on; add --gif"),
        (("play",), "name a game"),
        (("play", "duel", "--list", "--vs", "mastr"), "did you mean master?"),
        (("play", "duel", "--list", "--gateway", "nonsense"), "HOST:PORT"),
        (("play", "duel", "--spectate", "abc"), "--spectate needs --gateway"),
        (("play", "duel", "--share"), "--share needs --gateway"),
        (("serve", "actor", "--port", 1), "--port is for the gateway"),
    ],
)
def test_the_command_says_what_is_wrong(monkeypatch, arguments, message):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(variable, raising=False)
    assert message in refusal(*arguments)
