"""Where a person's keys and clicks become actions, by the controls of the scene that the person was shown."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from rlctl.core.scene import Control, Layer, Point, Scene, Slider
from rlctl.core.sliders import knobs
from rlctl.core.spec import GameSpec

from ..limits import CommandIgnored
from .axis_input import AxisInput, Drag

MAX_KEYS = 8  # The most keys that can be held down, and the most presses that can be queued.
INPUT_BUFFER_SECONDS = 0.6  # In a game with a clock, how long a press waits for its option to become legal.


@dataclass(slots=True)
class _Press:
    key_or_point: str | Point  # A key's name, or the place of a click.
    ticks_left: int

    def find_control(self, controls: Sequence[Control]) -> Control | None:
        pressed = self.key_or_point
        if isinstance(pressed, str):
            return next((control for control in controls if control.key == pressed and not control.held), None)
        return next((control for control in controls if control.target and control.target.holds(pressed)), None)


@lru_cache(1024)
def _chord_keys(chord: str) -> frozenset[str]:
    """The keys of a chord such as `w+d`."""
    return frozenset(chord.split("+"))


class HumanInput:
    """Collects input as it arrives, and gives it to the game as one action for each tick.

    People send keys, clicks, sticks and drags. Programs may send whole actions, which take precedence.
    """

    def __init__(self, spec: GameSpec) -> None:
        self.idle_action: list[float] = spec.idle_action.tolist()
        self.held_keys: set[str] = set()
        self.arrived = asyncio.Event()  # Set by each press or action, to wake a game with no clock.
        self._heads = spec.discrete_heads
        self._axes = AxisInput(spec) if spec.axes else None
        self._has_clock = bool(spec.tick_seconds)
        self._is_solo = spec.seats == 1
        self._mask_offsets = spec.head_offsets
        self._buffer_ticks = spec.frames_in(INPUT_BUFFER_SECONDS) if spec.tick_seconds else 0
        self._tapped_keys: set[str] = set()  # A key that went down since the last tick counts once, even if it is up.
        self._presses: deque[_Press] = deque(maxlen=MAX_KEYS)
        self._actions: deque[list[float]] = deque(maxlen=1 if spec.tick_seconds else MAX_KEYS)

    @property
    def is_held(self) -> bool:
        """Whether a key, a stick or a knob is being held."""
        return bool(self.held_keys or (self._axes and self._axes.is_held))

    def on_key(self, name: str, down: bool) -> None:
        if not down:
            self.held_keys.discard(name)
        elif name not in self.held_keys and len(self.held_keys) < MAX_KEYS:
            self.held_keys.add(name)
            if len(self._tapped_keys) >= MAX_KEYS:
                self._tapped_keys.clear()
            self._tapped_keys.add(name)
            self._queue_press(name)

    def on_click(self, point: Point) -> None:
        self._queue_press(point)

    def on_slider_click(self, point: Point, sliders: Sequence[Slider]) -> bool:
        """Returns whether the click was on a slider. If it was not, it has done nothing."""
        is_on_slider = bool(self._axes and self._axes.on_click(point, sliders))
        if is_on_slider:
            self.arrived.set()
        return is_on_slider

    def on_analog(self, sticks: Sequence[float], drag: Drag | None, sliders: Sequence[Slider]) -> None:
        if not self._axes:
            raise CommandIgnored("this game has no analog heads")
        was_held = self.is_held
        self._axes.on_analog(sticks, drag, sliders)
        if self.is_held != was_held:  # Waking the game for each small move would put its next repeat off for ever.
            self.arrived.set()

    def on_action(self, options: Sequence[int], mask: bytes, values: Sequence[float] = ()) -> None:
        """Queue an option for each discrete head and a value for each analog one, or raise CommandIgnored."""
        axes = len(self.idle_action) - len(self._heads)
        if len(values) != axes:
            raise CommandIgnored(f"an action has {axes} values in this game, not {len(values)}")
        if len(options) != len(self._heads):
            raise CommandIgnored(f"an action has {len(self._heads)} options in this game, not {len(options)}")
        for index, (head, option) in enumerate(zip(self._heads, options, strict=True)):
            if option >= head.size:
                raise CommandIgnored(f"{head.name} has the options 0 to {head.size - 1}, not {option}")
            if not self._is_legal(mask, index, option):
                raise CommandIgnored(f"{head.name} {option} is not legal now")
        self._actions.append([*options, *(self._axes.checked(values) if self._axes else ())])
        self.arrived.set()

    def clear_queued(self) -> None:
        """Drop the input that has yet to act. Keys that are held stay held."""
        self._actions.clear()
        self._presses.clear()
        self._tapped_keys.clear()
        if self._axes:
            self._axes.forget_clicks()

    def start_game(self, seat: int = 0) -> None:
        self.clear_queued()
        if self._axes:
            self._axes.start_game(seat)

    def release_all(self) -> None:
        """Let go of everything, as for a person who has disconnected."""
        self.held_keys.clear()
        self.clear_queued()
        if self._axes:
            self._axes.release()

    def knobs(self, scene: Scene, mask: bytes) -> Layer | None:
        """The picture of the values that the analog heads would play now. None if the scene has no sliders."""
        if not (self._axes and scene.sliders):
            return None
        values = self._axes.values(self._held_controls(self.held_keys, scene.controls, mask))
        return knobs(scene.sliders, self._axes.travels, values)

    def next_action(self, controls: Sequence[Control], mask: bytes, use_held_keys: bool = True) -> list[float] | None:
        """Consume input for one tick. Returns a legal action, or None if the person has asked for nothing legal."""
        while self._actions:
            action = self._actions.popleft()
            if all(self._is_legal(mask, head, int(option)) for head, option in enumerate(action)):
                return action
        keys_down = self.held_keys | self._tapped_keys
        self._tapped_keys.clear()
        pressed = self._pop_legal_press(controls, mask) if self._presses else None
        if self._axes:
            # With no clock, each tap is a press with a step of its own, so it must not count in another's.
            held = self._held_controls(keys_down if self._has_clock else self.held_keys, controls, mask)
            return self._analog_action(self._axes, held, pressed, mask, use_held_keys)
        active = self._held_controls(keys_down, controls, mask) if use_held_keys and keys_down else []
        if pressed:
            active.append(pressed)
        return self._action_of(active) if active else None

    def _analog_action(
        self, axes: AxisInput, held: list[Control], pressed: Control | None, mask: bytes, use_held_keys: bool
    ) -> list[float] | None:
        """Whatever is held counts in any step. But in a turn against an opponent, holding alone makes no move."""
        holding_acts = use_held_keys and (self._has_clock or self._is_solo)
        if not (pressed or axes.was_clicked or (holding_acts and (held or axes.is_held))):
            return None
        active = [*held, pressed] if pressed else held
        options = self._action_of(active)[: len(self._heads)]
        values = axes.values(active)
        axes.forget_clicks()
        return axes.with_legal_options([*options, *values.values()], mask)

    def _action_of(self, active: Sequence[Control]) -> list[float]:
        """On each head, the last control wins."""
        option_by_head = {control.head: control.option for control in active}
        return [option_by_head.get(head, idle) for head, idle in enumerate(self.idle_action)]

    def _queue_press(self, key_or_point: str | Point) -> None:
        self._presses.append(_Press(key_or_point, self._buffer_ticks))
        self.arrived.set()

    def _held_controls(self, keys_down: set[str], controls: Sequence[Control], mask: bytes) -> list[Control]:
        """The legal controls whose keys are down. The longest chords come last, so that they win."""
        suffixes = tuple(keys_down)
        active = [
            control
            for control in controls
            if control.held
            and control.key.endswith(suffixes)  # This is only for speed: it rules most controls out cheaply.
            and _chord_keys(control.key) <= keys_down
            and self._is_legal(mask, control.head, control.option)
        ]
        active.sort(key=lambda control: len(_chord_keys(control.key)))
        return active

    def _pop_legal_press(self, controls: Sequence[Control], mask: bytes) -> Control | None:
        """Presses act in order, one for each tick. If none is legal yet, only the newest stays queued."""
        blocked = None
        while self._presses:
            press = self._presses.popleft()
            if control := press.find_control(controls):
                if self._is_legal(mask, control.head, control.option):
                    return control
                blocked = press
        if blocked and blocked.ticks_left:
            self._presses.append(_Press(blocked.key_or_point, blocked.ticks_left - 1))
        return None

    def _is_legal(self, mask: bytes, head: int, option: int) -> bool:
        return head >= len(self._heads) or bool(mask[self._mask_offsets[head] + option])
