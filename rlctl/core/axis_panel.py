"""The part of the default scene's panel that has a game's analog heads: their sliders, pads and keys."""

import math
from collections.abc import Iterator, Sequence

from rlctl.core import theme
from rlctl.core.actions import Actions
from rlctl.core.scene import Circle, Control, Line, Point, Rectangle, Shape, Slider, Target, Text
from rlctl.core.sliders import KNOB_RADIUS, Travel
from rlctl.core.spec import GameSpec

# Each pair is an axis's keys, toward its low end and toward its high end.
STICK_KEYS = (("left", "right"), ("down", "up"), ("a", "d"), ("s", "w"))
SPARE_KEYS = ("jl", "ki", "fh", "gt", "qe", "uo", "zx", "cv", "bn", "ry", "mp", "12", "34", "56", "78", "90")
WIDTH = 236  # Of a column.
GAP = 28  # Between columns.
SLIDER_HEIGHT = 50
PAD_SIDE = 116
COLUMN_HEIGHT = 400  # Columns are added to stay near this height.
BUTTON_HEIGHT = 32


def stick_keys(spec: GameSpec) -> set[str]:
    """The keys that the first four axes have, whatever other heads there are."""
    return {key for pair in STICK_KEYS[: len(spec.axes)] for key in pair}


class AxisPanel:
    """Lays the axes out from `corner`, in columns. `taken_keys` are those of the discrete heads' options."""

    def __init__(
        self, spec: GameSpec, actions: Actions, corner: Point, taken_keys: set[str], most_columns: int
    ) -> None:
        self.shapes: list[Shape] = []
        self.controls: list[Control] = []
        self.sliders: list[Slider] = []
        self._spec = spec
        self._travels = {number: Travel.of(head.axis) for number, head in enumerate(spec.heads) if head.axis}
        pairs = [*STICK_KEYS, *(tuple(pair) for pair in SPARE_KEYS if taken_keys.isdisjoint(pair))]
        self._keys = dict(zip(self._travels, pairs, strict=False))

        groups = list(_groups(actions))
        heights = [PAD_SIDE + 12 if len(group) == 2 else SLIDER_HEIGHT for group in groups]
        per_column = math.ceil(len(groups) / min(math.ceil(sum(heights) / COLUMN_HEIGHT), most_columns))
        self.columns = math.ceil(len(groups) / per_column)
        left, top = corner
        self.bottom = top
        for index, group in enumerate(groups):
            column, row = divmod(index, per_column)
            y = top + sum(heights[index - row : index])
            add = self._add_pad if len(group) == 2 else self._add_slider
            add(group[0], left + column * (WIDTH + GAP), y)
            self.bottom = max(self.bottom, y + heights[index])
        if not spec.tick_seconds:
            self._add_play_button(left, self.bottom)
            self.bottom += BUTTON_HEIGHT + 10

    def _add_slider(self, head: int, x: float, y: float) -> None:
        slider = Slider(head, Target((x, y + 22), (WIDTH, 22)), readout=(x + WIDTH, y + 10))
        middle = y + 33
        rest = self._travels[head].place_of(slider, self._travels[head].rest)
        self.sliders.append(slider)
        self.shapes.append(Line(((x + KNOB_RADIUS, middle), (x + WIDTH - KNOB_RADIUS, middle)), theme.EDGE, 5))
        self.shapes.append(Line(((rest, middle - 6), (rest, middle + 6)), theme.GREY, 2))
        self._add_keys(head, (x, y + 10))
        self.shapes.append(theme.remark((x + 56, y + 10), self._label(head), max_width=WIDTH - 112))

    def _add_pad(self, first_head: int, x: float, y: float) -> None:
        target = Target((x, y), (PAD_SIDE, PAD_SIDE))
        left = x + PAD_SIDE + 10
        rest = []
        for vertical in (False, True):
            head = first_head + vertical
            top = y + vertical * (PAD_SIDE / 2 + 4)
            slider = Slider(head, target, vertical, readout=(x + WIDTH, top + 34))
            rest.append(self._travels[head].place_of(slider, self._travels[head].rest))
            self.sliders.append(slider)
            self.shapes.append(theme.remark((left, top + 10), self._label(head), max_width=WIDTH - PAD_SIDE - 10))
            self._add_keys(head, (left, top + 34))
        rest_x, rest_y = rest
        self.shapes += [
            Rectangle(target.corner, target.size, theme.RAISED, rounding=8),
            Line(((x + KNOB_RADIUS, rest_y), (x + PAD_SIDE - KNOB_RADIUS, rest_y)), theme.EDGE),
            Line(((rest_x, y + KNOB_RADIUS), (rest_x, y + PAD_SIDE - KNOB_RADIUS)), theme.EDGE),
            Circle((rest_x, rest_y), 2.5, theme.GREY),
        ]

    def _label(self, head: int) -> str:
        travel = self._travels[head]
        return f"{self._spec.heads[head].name}: {travel.low:zg} to {travel.high:zg}"

    def _add_keys(self, head: int, left: Point) -> None:
        # A press takes a step only in a solo game with no clock. With more seats, it must not make a move by itself.
        holds = (False, True) if self._spec.seats == 1 and not self._spec.tick_seconds else (True,)
        for key, direction, offset in zip(self._keys.get(head, ()), (-1, 1), (0, 26), strict=False):
            self.shapes += theme.keycap((left[0] + offset, left[1]), key)
            self.controls += [Control(key, self._spec.heads[head].name, head, direction, held) for held in holds]

    def _add_play_button(self, x: float, y: float) -> None:
        is_solo = self._spec.seats == 1
        label = "Take a step" if is_solo else "Make this move"
        target = Target((x, y), (WIDTH, BUTTON_HEIGHT))
        head = min(self._travels)
        self.shapes.append(Rectangle(target.corner, target.size, theme.mix(theme.PANEL, theme.GOLD, 0.28), rounding=8))
        self.shapes += theme.keycap((x + 6, y + BUTTON_HEIGHT / 2 - 1), "enter")
        self.shapes.append(Text((x + 66, y + BUTTON_HEIGHT / 2), label, 13, theme.WHITE, "left"))
        self.controls.append(Control("enter", label, head, 0, target=target))
        if is_solo:
            self.controls.append(Control("enter", label, head, 0, held=True))


def _groups(actions: Actions) -> Iterator[Sequence[int]]:
    """The heads of each pad or slider. A Box of two or four values has pads, if its pairs are those of the keys."""
    for part in actions.parts:
        if part.kind == "axes":
            heads = range(part.heads.start, part.heads.stop)
            starts_a_pair = (heads.start - len(actions.sizes)) % 2 == 0
            size = 2 if starts_a_pair and len(heads) in (2, 4) else 1
            yield from (heads[index : index + size] for index in range(0, len(heads), size))
