"""AxisInput: the values that a person's keys, pointer and sticks give to a game's analog heads."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from rlctl.core.actions import Actions
from rlctl.core.scene import Control, Point, Slider
from rlctl.core.seat_controls import own_heads
from rlctl.core.sliders import Travel
from rlctl.core.spec import GameSpec

from ..limits import CommandIgnored

STICK_AXES = 4  # A gamepad has two sticks.
RIGHT_STICK_WORDS = re.compile("aim|look|camera", re.IGNORECASE)  # Such axes sort first, but players expect them last.
LARGEST_WHOLE = 2**53  # Beyond this, a float may round to a number that is outside an integer type.

Drag = tuple[Point, Point]  # Where the pointer was pressed, and where it is now.


class AxisInput:
    """On each axis, the pointer comes before the keys, and the keys before the stick. All dicts are by head."""

    def __init__(self, spec: GameSpec) -> None:
        self.travels = {number: Travel.of(head.axis) for number, head in enumerate(spec.heads) if head.axis}
        self._spec = spec
        # Either the pointer plays as a key does, or it sets values that stay until the person takes the step.
        self._pointer_plays = bool(spec.tick_seconds) or spec.seats == len(spec.heads) == 1
        self._heads = spec.heads
        self._actions = Actions(spec)
        self._dtypes = {
            head: part.dtype for part in self._actions.parts for head in range(part.heads.start, part.heads.stop)
        }
        self._set: dict[int, float] = {}
        self._clicked: dict[int, float] = {}  # These count for one action.
        self._dragged: dict[int, float] = {}
        self._sticks: tuple[float, ...] = ()
        self.start_game(seat=0)

    @property
    def _deflections(self) -> dict[int, float]:
        """Of the sticks' axes that are off centre."""
        return {head: by for head, by in zip(self._stick_heads, self._sticks, strict=False) if by}

    @property
    def is_held(self) -> bool:
        return bool(self._dragged or self._deflections)

    @property
    def was_clicked(self) -> bool:
        return bool(self._clicked)

    def on_click(self, point: Point, sliders: Sequence[Slider]) -> bool:
        """Returns whether the click was on a slider."""
        values = self._pointed((point, point), sliders)
        (self._clicked if self._pointer_plays else self._set).update(values)
        return bool(values)

    def on_analog(self, sticks: Sequence[float], drag: Drag | None, sliders: Sequence[Slider]) -> None:
        """Replace the state of the sticks and the pointer, or raise CommandIgnored."""
        if len(sticks) not in (0, STICK_AXES):
            raise CommandIgnored(f"sticks has {STICK_AXES} numbers or none, not {len(sticks)}")
        for deflection in sticks:
            if not -1 <= deflection <= 1:
                raise CommandIgnored(f"a stick goes from -1 to 1, not to {deflection:g}")
        values = self._pointed(drag, sliders) if drag else {}
        if self._pointer_plays:
            self._dragged = values
        else:
            self._set |= values
        self._sticks = tuple(sticks)

    def forget_clicks(self) -> None:
        self._clicked.clear()

    def start_game(self, seat: int) -> None:
        """Forget the values that were set, and give the sticks to the seat's own axes."""
        self._set.clear()
        axes = [head for head in own_heads(self._spec, seat) if head in self.travels]
        self._stick_heads = sorted(axes, key=lambda head: bool(RIGHT_STICK_WORDS.match(self._heads[head].name)))

    def release(self) -> None:
        self._dragged.clear()
        self._sticks = ()

    def values(self, active: Iterable[Control]) -> dict[int, float]:
        """Every axis's value, given the controls whose keys are down."""
        pushes = {(control.head, control.option) for control in active if control.head in self.travels}
        by_keys = {head: ((head, 1) in pushes) - ((head, -1) in pushes) for head, direction in pushes if direction}
        deflected = {head: self.travels[head].deflected(by) for head, by in (self._deflections | by_keys).items()}
        given = self._set | deflected | self._clicked | self._dragged
        return {head: self._rounded(head, given.get(head, travel.rest)) for head, travel in self.travels.items()}

    def checked(self, values: Sequence[float]) -> list[float]:
        """A program's values, one for each axis, as the game will get them. Raises CommandIgnored for a bad one."""
        rounded = [self._rounded(head, value) for head, value in zip(self.travels, values, strict=True)]
        for head, value in zip(self.travels, rounded, strict=True):
            try:
                self._actions.check_value(head, value, self._heads[head].name)
            except ValueError as error:
                raise CommandIgnored(str(error)) from None
        return rounded

    def with_legal_options(self, action: list[float], mask: bytes) -> list[float]:
        """A person may move an axis and choose no option, while a head's idle option is illegal."""
        return self._actions.replace_illegal(action, np.frombuffer(mask, np.bool_))

    def _rounded(self, head: int, value: float) -> float:
        """In the env's own precision, which its bounds have too. A value that is too large for it becomes infinite."""
        dtype = self._dtypes[head]
        if dtype.kind != "f":
            return value * math.inf if abs(value) > LARGEST_WHOLE else float(np.round(value))
        with np.errstate(over="ignore"):
            return float(dtype.type(value))

    def _pointed(self, drag: Drag, sliders: Sequence[Slider]) -> dict[int, float]:
        """The values of the sliders on which a drag began."""
        start, end = drag
        if not all(map(math.isfinite, (*start, *end))):
            raise CommandIgnored("a point's x and y must be finite")
        pressed = (slider for slider in sliders if slider.target.holds(start))
        return {slider.head: self.travels[slider.head].value_at(slider, end) for slider in pressed}
