"""`rlctl play` in a window: paint the gateway's frames, and send it what the person does."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import closing

from rlctl.clients.analog import AnalogSender
from rlctl.clients.gateway_client import TableStream
from rlctl.clients.window import Click, Key, Window
from rlctl.wire.client import printable
from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.scenes import WAITING_ROOM_LAYER, SceneDecoder

SLOW_LOADING_SECONDS = 6


def play(stream: TableStream, title: str, tell_ticket: bool, tell_link: Callable[[str], None]) -> list[pb.Table]:
    """Play until the window or the table closes. Returns the last state of each series that had a game.

    `tell_link` is given a shared table's link, for the person to send to others.
    """
    decoder = SceneDecoder()
    series: list[pb.Table] = []
    ticket = ""
    link = ""
    showed_game = False  # The other kind of scene is the waiting room, which has another size.
    analog: AnalogSender | None = None
    slow_loading_at = time.monotonic() + SLOW_LOADING_SECONDS
    with closing(Window(title)) as window:
        try:
            while not window.closed and not stream.ended:
                for frame in stream.frames():
                    _update_series(series, frame.table)
                    if scene := decoder.decode(frame):
                        shows_game = WAITING_ROOM_LAYER not in frame.stack
                        if shows_game != showed_game:
                            window.refit()
                        showed_game = shows_game
                        window.show(scene, frame.glide_seconds, decoder.targets)
                        slow_loading_at = math.inf
                    if frame.analog_seconds and not analog:
                        analog = AnalogSender(stream, frame.analog_seconds)
                    if frame.refusal:
                        window.toast(frame.refusal)
                    if frame.link and not link:
                        link = frame.link
                        tell_link(link)
                    if tell_ticket and frame.ticket != ticket:
                        ticket = frame.ticket
                        _note(f"at table {frame.table.id}; should this window die, come back with --rejoin={ticket}")
                if stream.disconnected:
                    window.toast("The connection has dropped. Rejoining…")
                if time.monotonic() > slow_loading_at:
                    slow_loading_at = math.inf
                    _note("still loading; a game's first start also compiles it")
                _send_inputs(window, stream, analog)
        finally:
            stream.leave()
    for frame in stream.frames():
        _update_series(series, frame.table)
    return [table for table in series if table.results]


def _send_inputs(window: Window, stream: TableStream, analog: AnalogSender | None) -> None:
    inputs = window.update()
    for event in inputs:
        if isinstance(event, Key | Click):
            stream.send(_command(event))
    if analog:
        analog.update(inputs, window.has_focus)


def _update_series(series: list[pb.Table], table: pb.Table) -> None:
    """Make `table` the state of the current series. If it has fewer results, a new series has begun."""
    if series and len(table.results) >= len(series[-1].results):
        series.pop()
    series.append(table)


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _command(event: Key | Click) -> pb.Command:
    if isinstance(event, Key):
        return pb.Command(key=pb.Key(name=event.name, down=event.down))
    x, y = event.at
    return pb.Command(click=pb.Point(x=x, y=y))
