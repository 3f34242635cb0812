"""A game of Snake as a scene."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from rlctl.scene import Circle, Control, Point, Polygon, Rectangle, Scene, Shape, Text

if TYPE_CHECKING:
    from rlctl.games.snake import Snake

BOARD, MARGIN, HEADER = 400, 16, 48  # Pixels.
BACKGROUND, WALL, SQUARES = "#10131c", "#596585", ("#202637", "#252c40")
WHITE, RED, LEAF = "#f2f4fa", "#ff5d5d", "#7ee081"
TAIL_RGB, HEAD_RGB = np.array((38, 128, 104)), np.array((126, 224, 129))
CONTROLS = (
    Control("left", "turn left", 0, 0),
    Control("up", "straight on", 0, 1),
    Control("right", "turn right", 0, 2),
)


def _centre(cell: int, size: int) -> Point:
    row, column = divmod(cell, size + 2)
    return MARGIN + (column - 0.5) * BOARD / size, HEADER + (row - 0.5) * BOARD / size


def _board(size: int) -> Iterator[Shape]:
    side = BOARD / size
    yield Rectangle((MARGIN - 5, HEADER - 5), (BOARD + 10, BOARD + 10), WALL, rounding=5)
    yield Rectangle((MARGIN, HEADER), (BOARD, BOARD), SQUARES[0])
    for row in range(size):
        for column in range(row % 2, size, 2):
            yield Rectangle((MARGIN + column * side, HEADER + row * side), (side, side), SQUARES[1])


def _snake(body: list[Point], side: float) -> Iterator[Shape]:
    """`body` runs from the tail to the head."""
    half = 0.38 * side
    for number, ((x0, y0), (x1, y1)) in enumerate(pairwise(body), 1):
        rgb = TAIL_RGB + (HEAD_RGB - TAIL_RGB) * number // (len(body) - 1)
        corner, extent = (min(x0, x1) - half, min(y0, y1) - half), (abs(x1 - x0) + 2 * half, abs(y1 - y0) + 2 * half)
        yield Rectangle(corner, extent, "#" + bytes(rgb.tolist()).hex(), rounding=0.7 * half)
    (neck_x, neck_y), (x, y) = body[-2:]
    for across in (-0.18, 0.18):
        yield Circle((x + across * (y - neck_y), y - across * (x - neck_x)), 0.09 * side, BACKGROUND)


def draw(game: "Snake", instance: int) -> Scene:
    snake, board = game.snakes[instance], game.boards[instance]
    size = round(len(board) ** 0.5) - 2
    side, length = BOARD / size, int(snake["length"])
    stays = board - snake["clock"]
    cells = ((stays > 0) & (stays <= length)).nonzero()[0]
    shapes = [*_board(size), *_snake([_centre(int(cell), size) for cell in cells[stays[cells].argsort()]], side)]
    filled = length == size * size
    if not filled:
        x, y = _centre(int(snake["apple"]), size)
        leaf = ((x, y - 0.25 * side), (x + 0.05 * side, y - 0.48 * side), (x + 0.27 * side, y - 0.42 * side))
        shapes += [Circle((x, y), 0.33 * side, RED), Polygon(leaf, LEAF)]
    shapes.append(Text((MARGIN, HEADER / 2), f"Length {length} of {size * size}", 20, WHITE, "left"))
    if game.terminated[instance]:
        words, colour = ("BOARD FILLED", LEAF) if filled else ("GAME OVER", RED)
        shapes.append(Text((MARGIN + BOARD, HEADER / 2), words, 20, colour, "right"))
    return Scene(BOARD + 2 * MARGIN, HEADER + BOARD + MARGIN, BACKGROUND, tuple(shapes), CONTROLS)
