"""A game of Connect6 as a scene."""

from typing import TYPE_CHECKING

from rlctl.games.connect6.rules import seat_of
from rlctl.scene import Circle, Point, Polygon, Scene, Shape

if TYPE_CHECKING:
    from rlctl.games.connect6.game import Connect6

BOARD = 600  # Pixels.
WOOD, GRID, STONES = "#d9b36c", "#5a4420", ("#14161c", "#f2f4fa")


def draw(game: "Connect6", instance: int) -> Scene:
    step = BOARD / (game.size + 1)

    def point(row: int, column: int) -> Point:
        return (column + 1) * step, (row + 1) * step

    shapes: list[Shape] = []
    for k in range(game.size):
        shapes.append(Polygon((point(k, 0), point(k, game.size - 1)), GRID, 1))
        shapes.append(Polygon((point(0, k), point(game.size - 1, k)), GRID, 1))
    for number, cell in enumerate(game.history(instance)):
        shapes.append(Circle(point(*divmod(cell, game.size)), 0.45 * step, STONES[seat_of(number)]))
    return Scene(BOARD, BOARD, WOOD, tuple(shapes))
