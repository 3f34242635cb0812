"""The colours and small parts that scenes share, so that every game looks like one product."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from rlctl.core.scene import Circle, Point, Rectangle, Shape, Text

BACKGROUND = "#0d1019"
PANEL = "#171c2b"
RAISED = "#232a40"
EDGE = "#39435f"
WHITE = "#f2f4fa"
GREY = "#a3adc8"
DIM = "#66718f"
BLUE = "#4da3ff"
RED = "#ff5d5d"
GREEN = "#7ee081"
GOLD = "#ffd84d"
# Colours that are easy to tell apart, by the names that a team may have.
PALETTE = {
    "blue": BLUE,
    "red": RED,
    "yellow": GOLD,
    "green": GREEN,
    "purple": "#c58cff",
    "cyan": "#5fe0d6",
    "white": WHITE,
    "orange": "#ff9e57",
}

KEY_SIDE = 22
KEY_SIGNS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}


def mix(one: str, other: str, share: float) -> str:
    """The colour that lies `share` of the way from one to the other."""
    channels = zip(bytes.fromhex(one[1:7]), bytes.fromhex(other[1:7]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


def team_colours(names: Sequence[str]) -> list[str]:
    """A team that is named for a colour has that one. The others take the rest in turn."""
    names = [name.lower() for name in names]
    spare = cycle([colour for name, colour in PALETTE.items() if name not in names] or [GREY])
    return [PALETTE.get(name) or next(spare) for name in names]


def panel(corner: Point, size: Point, colour: str = PANEL, edge: str = RAISED) -> Iterator[Shape]:
    yield Rectangle(corner, size, colour, rounding=10)
    yield Rectangle(corner, size, edge, rounding=10, stroke=1.5)


def heading(at: Point, words: str) -> Shape:
    return Text(at, words.upper(), 11, DIM, "left")


def remark(at: Point, words: str, colour: str = GREY, max_width: float = 0) -> Shape:
    return Text(at, words, 12, colour, "left", bold=False, max_width=max_width)


def key_width(key: str) -> float:
    return KEY_SIDE if len(KEY_SIGNS.get(key, key)) == 1 else 12 + 7.5 * len(key)


def keycap(left: Point, key: str, colour: str = WHITE) -> Iterator[Shape]:
    """A picture of a keyboard's key. `left` is the middle of its left side."""
    x, y = left
    width = key_width(key)
    yield Rectangle((x, y - KEY_SIDE / 2 + 2), (width, KEY_SIDE), mix(colour, BACKGROUND, 0.55), rounding=5)
    yield Rectangle((x, y - KEY_SIDE / 2), (width, KEY_SIDE - 1), colour, rounding=5)
    yield Text((x + width / 2, y), KEY_SIGNS.get(key, key.capitalize()), 12, BACKGROUND)


def gamepad_button(centre: Point, key: str) -> Iterator[Shape]:
    yield Circle(centre, 10, GREY, stroke=1.5)
    yield Text(centre, key.removeprefix("pad_").upper(), 10, GREY)


def key_cross(top: Point, keys: tuple[str, ...]) -> Iterator[Shape]:
    """The keys for up, left, down and right as they lie on a keyboard. `top` is the centre of the first."""
    step = KEY_SIDE + 4
    for key, (across, down) in zip(keys, ((0, 0), (-1, 1), (0, 1), (1, 1)), strict=True):
        yield from keycap((top[0] - KEY_SIDE / 2 + across * step, top[1] + down * step), key)


def shadowed(at: Point, words: str, height: float, colour: str) -> Iterator[Shape]:
    """Text that stays readable on any background."""
    yield Text((at[0] + 1.5, at[1] + 1.5), words, height, "#000000" + colour[7:])
    yield Text(at, words, height, colour)
