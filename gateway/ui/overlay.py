"""The layer that the gateway draws over a game: names, a status bar, a card with buttons, and the countdown.

It is part of every frame, so no client needs a user interface of its own.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rlctl.core import theme
from rlctl.core.scene import Circle, Layer, Rectangle, Scene, Shape, Target, Text
from rlctl.core.theme import GOLD, GREY, WHITE

# Sizes are in pixels.
STATUS_BAR_HEIGHT = 36  # The bar lies below the game's scene.
CARD_WIDTH = 264
TITLE_HEIGHT = 46
LINE_HEIGHT = 19
BUTTON_HEIGHT = 36
PADDING = 12


class Button(NamedTuple):
    key: str  # The key that also presses the button; empty for none.
    label: str
    opponent: str = ""  # The next series' opponent, if the button changes it.
    speed: float = 0  # The next series' speed, if the button changes it.
    seat: int | None = None  # The seat that the button takes, in a waiting room.
    opens_waiting_room: bool = False


class Caption(NamedTuple):
    """All that an overlay says."""

    status: str
    help: str = ""
    notice: str = ""  # While there is one, it takes the place of the help.
    title: str = ""  # With a title there is a card, which also has `colour`, `lines` and `buttons`.
    colour: str = WHITE
    lines: tuple[str, ...] = ()
    buttons: tuple[Button, ...] = ()
    countdown: int = 0
    may_resign: bool = False


RESIGN = Button("", "Resign")
LEAVE = Button("", "Leave")


class Overlay:
    def __init__(self, scene: Scene, names_by_seat: list[str], caption: Caption) -> None:
        self.buttons: dict[Button, Target] = {}  # Where each button lies, filled in as it is drawn.
        shapes = [*scene.named(names_by_seat).nameplates, *self._status_bar(scene, caption)]
        centre_x, top = scene.notice or (scene.width / 2, scene.height / 4)
        if caption.title:
            shapes += self._card(centre_x - CARD_WIDTH / 2, min(top, scene.height - _card_height(caption)), caption)
        if caption.countdown:
            shapes += _countdown(centre_x, top, caption.countdown)
        self.layer = Layer("gateway", tuple(shapes))

    def _status_bar(self, scene: Scene, caption: Caption) -> Iterator[Shape]:
        width = scene.width
        y = scene.height + STATUS_BAR_HEIGHT / 2
        yield Rectangle((0, scene.height), (width, STATUS_BAR_HEIGHT), theme.PANEL)
        yield Text((14, y), caption.status, 13, WHITE, "left", max_width=0.3 * width - 30)
        words, colour = (caption.notice, GOLD) if caption.notice else (caption.help, GREY)
        yield Text((0.3 * width, y), words, 12, colour, "left", bold=False, max_width=0.7 * width - 190)
        yield from theme.keycap((width - 90, y - 1), "esc", GREY)
        yield theme.remark((width - 49, y), LEAVE.label)
        self.buttons[LEAVE] = Target((width - 96, y - 15), (92, 30))
        if caption.may_resign:
            target = Target((width - 176, y - 12), (72, 24))
            self.buttons[RESIGN] = target
            yield Rectangle(target.corner, target.size, theme.EDGE, rounding=6, stroke=1.5)
            yield Text((width - 140, y), RESIGN.label, 12, GREY, bold=False)

    def _card(self, left: float, top: float, caption: Caption) -> Iterator[Shape]:
        centre_x = left + CARD_WIDTH / 2
        inner_width = CARD_WIDTH - 2 * PADDING
        size = (CARD_WIDTH, _card_height(caption))
        yield from theme.panel((left, top), size, theme.BACKGROUND + "ee", caption.colour)
        yield Text((centre_x, top + 27), caption.title, 24, caption.colour, max_width=inner_width)
        for row, line in enumerate(caption.lines):
            y = top + TITLE_HEIGHT + LINE_HEIGHT * (row + 0.5)
            yield Text((centre_x, y), line, 13, GREY, bold=False, max_width=inner_width)
        for row, button in enumerate(caption.buttons):
            y = top + _text_height(caption) + BUTTON_HEIGHT * row
            target = Target((left + PADDING, y), (inner_width, BUTTON_HEIGHT - 5))
            self.buttons[button] = target
            fill = theme.mix(theme.PANEL, caption.colour, 0.28) if row == 0 else theme.RAISED
            yield from button_shapes(button, target, fill)


def button_shapes(button: Button, target: Target, fill: str) -> Iterator[Shape]:
    (x, y), (width, height), _ = target
    yield Rectangle(target.corner, target.size, fill, rounding=8)
    yield from theme.keycap((x + 6, y + height / 2 - 1), button.key)
    yield Text((x + 66, y + height / 2), button.label, 13, WHITE, "left", max_width=width - 72)


def _text_height(caption: Caption) -> int:
    return TITLE_HEIGHT + LINE_HEIGHT * len(caption.lines) + PADDING


def _card_height(caption: Caption) -> int:
    buttons_height = BUTTON_HEIGHT * len(caption.buttons) + PADDING - 6 if caption.buttons else 0
    return _text_height(caption) + buttons_height


def _countdown(centre_x: float, top: float, number: int) -> Iterator[Shape]:
    centre = (centre_x, top + 56)
    yield Circle(centre, 50, theme.BACKGROUND + "d8")
    yield Circle(centre, 50, GOLD, stroke=3)
    yield Text(centre, str(number), 60, GOLD)
