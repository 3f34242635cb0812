"""Person: someone who has a seat at a table, whether or not they are connected just now."""

import hmac
import secrets
import time

from rlctl.core.spec import GameSpec

from ..ui.state import TickState
from .connection import Connection
from .human_input import HumanInput


def is_token(given: str, token: str) -> bool:
    """Compare in constant time. An empty token matches nothing."""
    return bool(token) and hmac.compare_digest(given.encode(errors="replace"), token.encode())


class Person:
    def __init__(self, name: str, seat: int, spec: GameSpec) -> None:
        self.name = name
        self.ticket = secrets.token_urlsafe(16)  # Secret, to rejoin with.
        self.first_seat = seat  # In a series' first game.
        self.seat = seat  # In the game that is on the screen.
        self.human_input = HumanInput(spec)
        self.connection: Connection | None = None  # None while they are disconnected.
        self.last_active_at = time.monotonic()  # When they last sent a command, connected or disconnected.
        self.is_playing = False  # Whether a game is on in which they have no result yet.
        self.has_seen_game = False  # Whether they have been connected at any time in that game.
        self.is_replaced = False  # Whether the agent has their seat.
        self.has_left = False
        self.last_tick_state: TickState | None = None  # Their view of the last game, once it has ended or they left.

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - self.last_active_at

    def mark_active(self) -> None:
        self.last_active_at = time.monotonic()
