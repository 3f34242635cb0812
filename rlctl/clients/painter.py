"""Painting a scene on a pygame surface. It needs no display."""

import os
from functools import cache

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # pygame prints a banner on import.

import pygame

from rlctl.scene import Circle, Polygon, Rectangle, Scene, Shape, Text

OPAQUE = 255
SHADOW = pygame.Color(0, 0, 0)
FONT_SIZE_PER_PIXEL = 1.35  # pygame's own font draws smaller than the size that it is asked for.


@cache
def _font(height: int) -> pygame.font.Font:
    return pygame.font.Font(None, round(height * FONT_SIZE_PER_PIXEL))


def _write(surface: pygame.Surface, text: Text, colour: pygame.Color) -> pygame.Rect:
    if not pygame.font.get_init():
        _font.cache_clear()  # Fonts do not outlive `pygame.quit`.
        pygame.font.init()
    anchor = {"left": "midleft", "center": "center", "right": "midright"}[text.align]
    for ink, offset in ((SHADOW, 1), (colour, 0)):  # The shadow keeps text readable on a shape of its own colour.
        image = _font(round(text.height)).render(text.text, True, ink)
        image.set_alpha(colour.a)
        area = surface.blit(image, image.get_rect(**{anchor: text.at}).move(offset, offset))
    return area


def _draw(surface: pygame.Surface, shape: Shape, colour: pygame.Color) -> pygame.Rect:
    """Returns the area that changed."""
    match shape:
        case Rectangle(corner, size, _, rounding):
            return pygame.draw.rect(surface, colour, (corner, size), border_radius=round(rounding))
        case Circle(centre, radius, _, stroke):
            return pygame.draw.circle(surface, colour, centre, radius, round(stroke))
        case Polygon(points, _, stroke) if stroke:
            return pygame.draw.lines(surface, colour, True, points, round(stroke))
        case Polygon(points):
            return pygame.draw.polygon(surface, colour, points)
        case Text():
            return _write(surface, shape, colour)


def paint(scene: Scene, surface: pygame.Surface | None = None) -> pygame.Surface:
    """Paint on `surface`, or on a new one of the scene's size, and return it."""
    if surface is None:
        surface = pygame.Surface((scene.width, scene.height))
    surface.fill(scene.background)
    glass = pygame.Surface(surface.get_size(), pygame.SRCALPHA)  # `pygame.draw` does not blend, but a blit does.
    for shape in scene.shapes:
        colour = pygame.Color(shape.colour)
        if colour.a == OPAQUE or isinstance(shape, Text):
            _draw(surface, shape, colour)
        else:
            area = _draw(glass, shape, colour)
            surface.blit(glass, area, area)
            glass.fill((0, 0, 0, 0), area)
    return surface


def rgb_bytes(scene: Scene) -> bytes:
    """The painted scene, row by row, three bytes a pixel."""
    return pygame.image.tobytes(paint(scene), "RGB")
