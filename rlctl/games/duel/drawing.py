"""A duel as a scene: the arena, the two fighters, and their bars."""

import math
import struct
from collections.abc import Iterator, Sequence

from rlctl import theme
from rlctl.arrays import Array
from rlctl.games.duel import figures, layout
from rlctl.games.duel.figures import BODY, LINGER, SCALE, SEAT_COLOURS, Fighter, Look
from rlctl.scene import Circle, Layer, Line, Polygon, Rectangle, Scene, Shape, Text, layer
from rlctl.theme import BACKGROUND, WHITE

WIDTH, HEIGHT = 580, 596
MIDDLE = 330  # The arena's centre, from the top.
MARGIN, CLOCK_ROOM = 14, 52
SECOND = round(1 / layout.TICK_SECONDS)  # In ticks.

NAMES = ("BLUE", "RED")
FLOOR, MARKING, WALL, SP_COLOUR = "#222940", "#2e3756", "#4b5778", "#e6c75f"


@layer("arena")
def _arena() -> Iterator[Shape]:
    def around(turns: float, distance: float) -> tuple[float, float]:
        return distance * math.cos(turns * math.tau), distance * math.sin(turns * math.tau)

    radius = layout.ARENA_RADIUS * SCALE + BODY
    yield Circle((0, 0), radius + 9, WALL)
    yield Circle((0, 0), radius + 2, "#141928")
    yield Circle((0, 0), radius - 3, FLOOR)
    yield Circle((0, 0), radius * 2 / 3, "#252d47")
    for share in (1 / 3, 2 / 3):
        yield Circle((0, 0), radius * share, MARKING, stroke=2)
    for spoke in range(24):
        turns = spoke / 24
        yield Line((around(turns, radius * (2 if spoke % 2 else 1) / 3), around(turns, radius - 4)), MARKING, 1.5)
        yield Line((around(turns, radius + 2), around(turns, radius + 9)), "#2a3148", 2)
    yield Polygon(tuple(around(tip / 16, 18 if tip % 2 else 34 if tip % 4 else 58) for tip in range(16)), MARKING)
    for post in range(8):
        at = around((post + 0.5) / 8, radius + 7)
        yield Circle(at, 19, "#ff9d4218")
        yield Circle(at, 9, "#2a3148")
        yield Circle(at, 5, "#ffb55e")


def _bar(seat: int, width: int, top: float, height: float, share: float, colour: str) -> Shape:
    """It empties toward the clock."""
    side = 1 if seat else -1
    near = width / 2 + side * CLOCK_ROOM
    far, slant = near + side * share * (width / 2 - CLOCK_ROOM - MARGIN - 6), side * height / 3
    return Polygon(((near, top), (far, top), (far + slant, top + height), (near + slant, top + height)), colour)


@layer("lost {0}", glides=True)
def _lost(seat: int, width: int, hp_before: int) -> Iterator[Shape]:
    yield _bar(seat, width, 32, 19, 1, theme.RAISED)
    yield _bar(seat, width, 32, 19, max(hp_before - 3, 0) / layout.MAX_HP, WHITE if hp_before > 3 else theme.RAISED)


@layer("hp {0}", glides=True)
def _hp(seat: int, width: int, hp: int) -> Iterator[Shape]:
    yield _bar(seat, width, 32, 19, hp / layout.MAX_HP, SEAT_COLOURS[seat] if hp else theme.RAISED)
    yield _bar(seat, width, 32, 6, hp / layout.MAX_HP, "#ffffff38" if hp else theme.RAISED)
    yield Text((width / 2 + CLOCK_ROOM * (2 * seat - 1), 18), str(hp), 14, WHITE, "left" if seat else "right")


@layer("sp {0}", glides=True)
def _sp(seat: int, width: int, sp: int) -> Iterator[Shape]:
    yield _bar(seat, width, 56, 7, 0.5, theme.RAISED)
    yield _bar(seat, width, 56, 7, 0.5 * sp / layout.MAX_SP, SP_COLOUR)
    at = width / 2 + (2 * seat - 1) * (width / 4 + CLOCK_ROOM / 2)
    yield Text((at, 60), f"SP {sp}", 11, SP_COLOUR, "left" if seat else "right")


@layer("clock")
def _clock(middle: float, seconds: int) -> Iterator[Shape]:
    yield from theme.panel((middle - 42, 18), (84, 42))
    yield Text((middle, 39), f"{seconds // 60}:{seconds % 60:02}", 24, WHITE if seconds > 10 else theme.RED)


def _record_format() -> struct.Struct:
    """Unpacking a record's bytes is several times quicker than asking numpy for its fields."""
    codes, end, fields = "=", 0, layout.FIGHTER.fields
    assert fields
    for name in Fighter._fields:
        kind, offset = fields[name][:2]
        codes, end = f"{codes}{offset - end}x{kind.char}", offset + kind.itemsize
    return struct.Struct(f"{codes}{layout.FIGHTER.itemsize - end}x")


RECORD = _record_format()


def read(records: Array) -> list[Fighter]:
    return list(map(Fighter._make, RECORD.iter_unpack(records.tobytes())))


def stage(fighters: Sequence[Fighter], looks: Sequence[Look | None], width: int, viewer: int | None) -> list[Layer]:
    """`looks` has each option of the skill head. A `viewer` sees no SP but their own."""
    middle, now = width / 2, fighters[0].clock
    seen = [
        (me, seat, looks[me.skill], (middle + SCALE * me.x, MIDDLE + SCALE * me.y)) for seat, me in enumerate(fighters)
    ]
    layers = [_arena().at((middle, MIDDLE))]
    for each in seen:
        layers += figures.ground(*each, own=each[1] == viewer)
    for each in seen:
        layers += figures.figure(*each)
    for seat, me in enumerate(fighters):
        lost = me.hit_for if now - me.hit_at <= LINGER // 2 else 0
        layers += _lost(seat, width, min(me.hp + lost, layout.MAX_HP)), _hp(seat, width, me.hp)
        if viewer in (None, seat):
            layers.append(_sp(seat, width, int(me.sp)))
    layers.append(_clock(middle, -((now - layout.TIME_LIMIT) // SECOND)))
    for each in seen:
        layers += figures.callouts(*each)
    return layers


def nameplates(width: int) -> tuple[Text, ...]:
    room = width / 2 - 2 * CLOCK_ROOM - MARGIN
    return (
        Text((MARGIN + 6, 18), NAMES[0], 16, SEAT_COLOURS[0], "left", max_width=room),
        Text((width - MARGIN - 6, 18), NAMES[1], 16, SEAT_COLOURS[1], "right", max_width=room),
    )


def ending(fighters: Sequence[Fighter]) -> str:
    return "TIME" if all(me.hp for me in fighters) else "K.O."


def draw(records: Array, looks: Sequence[Look | None], ended: bool) -> Scene:
    """`records` is one instance's two `FIGHTER` records."""
    blue, red = fighters = read(records)
    shapes: list[Shape | Layer] = [*stage(fighters, looks, WIDTH, None)]
    if ended:
        winner = int(red.hp > blue.hp)
        words, colour = ("DRAW", WHITE) if blue.hp == red.hp else (f"{NAMES[winner]} WINS", SEAT_COLOURS[winner])
        shapes.append(Rectangle((0, 90), (WIDTH, 60), BACKGROUND + "d0"))
        shapes.append(Text((WIDTH / 2, 120), f"{ending(fighters)}  {words}", 34, colour))
    return Scene(WIDTH, HEIGHT, BACKGROUND, tuple(shapes), nameplates=nameplates(WIDTH))
