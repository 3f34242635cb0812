"""Connection: one client's stream, as its table sees it."""

import asyncio

from rlctl.wire.scenes import SceneEncoder

from ..limits import LAST_FRAME_SECONDS, StatusError


class Connection:
    """No frames queue up for a client: whenever it can take one, it is sent the newest."""

    def __init__(self, deadline: asyncio.Timeout) -> None:
        """`deadline` encloses the stream's task, which ends when it expires."""
        self.needs_frame = asyncio.Event()
        self.encoder = SceneEncoder()
        self.refusal = ""  # Why a command was ignored, for the next frame.
        self.closing = False
        self.error: StatusError | None = None  # What a closing stream ends with; None for a normal end.
        self._deadline = deadline

    def close(self, error: StatusError | None = None) -> None:
        """End the stream after one more frame."""
        if not self.closing:
            self.closing = True
            self.error = error
            self._deadline.reschedule(asyncio.get_running_loop().time() + LAST_FRAME_SECONDS)
            self.needs_frame.set()
