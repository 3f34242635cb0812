"""A pygame window that shows scenes, and gives keys, clicks and drags in the scene's coordinates."""

import os
import string
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rlctl.clients.motion import interpolate
from rlctl.clients.painter import paint, paint_shapes
from rlctl.core import theme
from rlctl.core.errors import RlctlError
from rlctl.core.scene import Point, Rectangle, Scene, Target, Text

import pygame  # isort: skip  # This must follow the painter, which turns off pygame's banner.

FRAMES_PER_SECOND = 60
DESKTOP_SHARE = 0.88  # The most of the desktop's width or height that a new window takes.
UNSCALED_DESKTOP_HEIGHT = 900  # On a taller desktop, a new window is scaled up in proportion.
TOAST_SECONDS = 2.5
KEY_NAMES = {
    pygame.K_UP: "up",
    pygame.K_DOWN: "down",
    pygame.K_LEFT: "left",
    pygame.K_RIGHT: "right",
    pygame.K_SPACE: "space",
    pygame.K_RETURN: "enter",
    pygame.K_KP_ENTER: "enter",
    pygame.K_LSHIFT: "shift",
    pygame.K_RSHIFT: "shift",
} | {ord(letter): letter for letter in string.ascii_lowercase}
# Any other key is named by its place on a US keyboard, since some layouts have no Latin letters or unshifted digits.
SCANCODE_NAMES = dict(enumerate(string.ascii_lowercase + "1234567890", pygame.KSCAN_A))


class Key(NamedTuple):
    name: str
    down: bool


class Click(NamedTuple):
    at: Point


class Move(NamedTuple):
    """The pointer has moved with its button down."""

    to: Point


class Release:
    """The pointer's button is up, or the window has lost the focus."""


Input = Key | Click | Move | Release


def require_display(advice: str) -> None:
    """Raise RlctlError if there is no screen. SDL would quietly draw to none, which is fine only if asked for."""
    requested_driver = os.environ.get("SDL_VIDEODRIVER")
    if requested_driver or sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        with suppress(pygame.error):
            pygame.display.init()
            if requested_driver or pygame.display.get_driver() not in ("dummy", "offscreen"):
                return
    raise RlctlError(f"there is no display to open a window on; {advice}")


class _Glide(NamedTuple):
    """The smooth motion from what was on screen to the newest scene."""

    source: Scene
    scene: Scene
    started_at: float
    seconds: float

    def progress(self) -> float:
        return min((time.monotonic() - self.started_at) / self.seconds, 1) if self.seconds else 1

    def at(self, progress: float) -> Scene:
        return interpolate(self.source, self.scene, progress)


class Window:
    """The window opens with its first scene, and Esc closes it."""

    def __init__(self, title: str) -> None:
        self.closed = False
        self._title = title
        self._clock = pygame.time.Clock()
        self._glide: _Glide | None = None
        self._targets: Sequence[Target] = ()
        self._toast = ""
        self._toast_until = 0.0
        self._painted_state: object = None  # Painting is skipped while this would stay the same.

    @property
    def has_focus(self) -> bool:
        return pygame.key.get_focused()

    def show(self, scene: Scene, glide_seconds: float = 0, targets: Sequence[Target] = ()) -> None:
        if self._glide:
            source = self._glide.at(self._glide.progress())
        else:
            self._open(scene)
            source = scene
        self._glide = _Glide(source, scene, time.monotonic(), glide_seconds)
        self._targets = targets

    def refit(self) -> None:
        """Take the size of the next scene that is shown."""
        os.environ.setdefault("SDL_VIDEO_CENTERED", "1")  # A window that grew from its corner could leave the screen.
        self._glide = None

    def toast(self, message: str) -> None:
        """Show a message across the top for a moment."""
        self._toast = message
        self._toast_until = time.monotonic() + TOAST_SECONDS

    def update(self) -> list[Input]:
        """Paint, wait for the screen's next frame, and return what the person has done meanwhile."""
        if self._glide:
            self._paint(self._glide)
        self._clock.tick(FRAMES_PER_SECOND)
        inputs: list[Input] = []
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                self.closed = True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                if name := KEY_NAMES.get(event.key) or SCANCODE_NAMES.get(getattr(event, "scancode", 0)):
                    inputs.append(Key(name, event.type == pygame.KEYDOWN))
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT and self._glide:
                inputs.append(Click(_to_scene(event.pos, self._glide.scene)))
            elif event.type == pygame.MOUSEMOTION and event.buttons[0] and self._glide:
                inputs.append(Move(_to_scene(event.pos, self._glide.scene)))
            elif event.type == pygame.WINDOWFOCUSLOST or (
                event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT
            ):
                inputs.append(Release())
            elif event.type == pygame.WINDOWEXPOSED:
                self._painted_state = None
        return inputs

    def close(self) -> None:
        pygame.display.quit()

    def _open(self, scene: Scene) -> None:
        width, height = pygame.display.get_desktop_sizes()[0]
        preferred_scale = max(height / UNSCALED_DESKTOP_HEIGHT, 1)
        scale = min(DESKTOP_SHARE * width / scene.width, DESKTOP_SHARE * height / scene.height, preferred_scale)
        pygame.display.set_caption(self._title)
        pygame.display.set_mode((round(scene.width * scale), round(scene.height * scale)), pygame.RESIZABLE)
        pygame.key.stop_text_input()  # Otherwise, holding a letter brings up its accents.

    def _hovered_target(self, scene: Scene) -> Target | None:
        if not pygame.mouse.get_focused():
            return None
        pointer = _to_scene(pygame.mouse.get_pos(), scene)
        return next((target for target in self._targets if target.holds(pointer)), None)

    def _paint(self, glide: _Glide) -> None:
        scene = glide.scene
        hovered = self._hovered_target(scene)
        toast = self._toast if time.monotonic() < self._toast_until else ""
        viewport, scale = _viewport(scene)
        progress = glide.progress()
        screen = pygame.display.get_surface()
        state = (glide.started_at, progress, hovered, toast, viewport)
        if not screen or state == self._painted_state:
            return
        self._painted_state = state
        screen.fill(scene.background)
        surface = paint(glide.at(progress), screen.subsurface(viewport.clip(screen.get_rect())), scale)
        if hovered:
            _paint_hover(surface, hovered, scale)
        if toast:
            text = Text((scene.width / 2, 16), toast, 14, theme.BACKGROUND, max_width=scene.width - 20)
            paint_shapes(surface, (Rectangle((0, 0), (scene.width, 32), theme.GOLD), text), scale=scale)
        pygame.display.flip()


def _viewport(scene: Scene) -> tuple[pygame.Rect, float]:
    """Where the scene lies in the window, and its scale."""
    window = pygame.Rect((0, 0), pygame.display.get_window_size())
    viewport = pygame.Rect(0, 0, scene.width, scene.height).fit(window)
    return viewport, max(viewport.width, 1) / scene.width


def _to_scene(pixel: Point, scene: Scene) -> Point:
    """Convert a point from the window's coordinates to the scene's."""
    x, y = pixel
    viewport, scale = _viewport(scene)
    return (x - viewport.x) / scale, (y - viewport.y) / scale


def _paint_hover(surface: pygame.Surface, target: Target, scale: float) -> None:
    x, y = target.corner
    width, height = target.size
    glow = (Rectangle((-width / 2, -height / 2), target.size, "#ffffff22", rounding=8),)
    paint_shapes(surface, target.preview or glow, (x + width / 2, y + height / 2), scale)
