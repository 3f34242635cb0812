"""Encoding scenes into a gateway's frames, and decoding them. A stream carries only the layers that have changed."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal

from rlctl.core.scene import (
    Circle,
    Collage,
    Layer,
    Line,
    Picture,
    Point,
    Polygon,
    Rectangle,
    Scene,
    Shape,
    Target,
    Text,
)
from rlctl.wire.generated import gateway_pb2 as pb

ALIGNS: tuple[Literal["center", "left", "right"], ...] = ("center", "left", "right")  # By `Shape.Align`.
WAITING_ROOM_LAYER = "waiting room"  # A frame with this layer shows a shared table's seats, and no game.


def _encode_shape(shape: Shape) -> pb.Shape:
    match shape:
        case Rectangle(corner, size, colour, rounding, stroke):
            return pb.Shape(kind=pb.Shape.RECTANGLE, points=corner + size, size=rounding, colour=colour, stroke=stroke)
        case Circle(centre, radius, colour, stroke):
            return pb.Shape(kind=pb.Shape.CIRCLE, points=centre, size=radius, colour=colour, stroke=stroke)
        case Polygon(points, colour, stroke) | Line(points, colour, stroke):
            kind = pb.Shape.LINE if isinstance(shape, Line) else pb.Shape.POLYGON
            return pb.Shape(kind=kind, points=chain(*points), colour=colour, stroke=stroke)
        case Text(at, text, height, colour, align, bold, width):
            return pb.Shape(
                kind=pb.Shape.TEXT,
                points=at,
                size=height,
                colour=colour,
                text=text,
                align=align.upper(),
                bold=bold,
                max_width=width,
            )
        case Picture(corner, size, png):
            return pb.Shape(kind=pb.Shape.PICTURE, points=corner + size, png=png)


def _pairs(numbers: Sequence[float]) -> tuple[Point, ...]:
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def _decode_shape(shape: pb.Shape) -> Shape:
    points = _pairs(shape.points)
    match shape.kind:
        case pb.Shape.RECTANGLE:
            corner, size = points
            return Rectangle(corner, size, shape.colour, shape.size, shape.stroke)
        case pb.Shape.CIRCLE:
            return Circle(points[0], shape.size, shape.colour, shape.stroke)
        case pb.Shape.TEXT:
            return Text(
                points[0], shape.text, shape.size, shape.colour, ALIGNS[shape.align], shape.bold, shape.max_width
            )
        case pb.Shape.PICTURE:
            corner, size = points
            return Picture(corner, size, shape.png)
        case pb.Shape.LINE:
            return Line(points, shape.colour, shape.stroke)
        case _:
            return Polygon(points, shape.colour, shape.stroke)


def _encode_layer(layer: Layer) -> list[bytes]:
    """Two serialized `Frame`s: the layer's entry in `stack`, and its entry in `layers`. The layer caches them."""
    message = pb.Layer(name=layer.name, shapes=map(_encode_shape, layer.shapes), glides=layer.glides)
    stack_entry = pb.Frame(stack=[layer.name]).SerializeToString()
    contents = pb.Frame(layers=[message]).SerializeToString()
    layer.encoded[:] = stack_entry, contents  # In place, since the layer's shifted copies share this list.
    return layer.encoded


def _encode_targets(targets: Iterable[Target]) -> bytes:
    """Consecutive targets with the same preview form one group, so that the preview is sent once."""
    pointing = pb.Pointing()
    preview = None
    for target in targets:
        if target.preview != preview:
            preview = target.preview
            group = pointing.targets.add(preview=map(_encode_shape, preview))
        group.areas.extend(target.corner + target.size)
    return bytes(pb.Frame(pointing=pointing).SerializeToString())


def _decode_targets(pointing: pb.Pointing) -> list[Target]:
    targets = []
    for group in pointing.targets:
        pairs = _pairs(group.areas)
        preview = tuple(map(_decode_shape, group.preview))
        targets += [Target(corner, size, preview) for corner, size in zip(pairs[::2], pairs[1::2], strict=True)]
    return targets


class SceneEncoder:
    """Encodes the scenes of one stream, and remembers what its client already has.

    Protobuf messages merge when their bytes are joined, so each layer is serialized only once for all streams.
    """

    def __init__(self) -> None:
        self._client_layers: set[bytes] = set()
        self._client_targets: Sequence[Target] = []

    def encode(self, picture: Collage, targets: Sequence[Target]) -> bytes:
        """A serialized `Frame` with `stack`, `shifts`, and whatever has changed of `layers` and `pointing`."""
        # This runs for every game on every tick. Slicing one flat list keeps the loops over layers out of Python.
        encoded = [*chain.from_iterable([layer.encoded or _encode_layer(layer) for layer in picture.layers])]
        stack_entries = encoded[::2]
        layers = set(encoded[1::2])
        parts = [*stack_entries, pb.Frame(shifts=picture.shifts).SerializeToString(), *(layers - self._client_layers)]
        self._client_layers = layers
        if targets != self._client_targets:
            self._client_targets = targets
            parts.append(_encode_targets(targets))
        return b"".join(parts)


class SceneDecoder:
    """Decodes the frames of one stream, which must all be given to it in order."""

    def __init__(self) -> None:
        self.targets: list[Target] = []
        self._layers: dict[str, Layer] = {}

    def decode(self, frame: pb.Frame) -> Scene | None:
        """None for a frame with no picture."""
        if not frame.HasField("canvas"):
            return None
        for layer in frame.layers:
            self._layers[layer.name] = Layer(layer.name, tuple(map(_decode_shape, layer.shapes)), layer.glides)
        self._layers = {name: self._layers[name] for name in frame.stack}
        if frame.HasField("pointing"):
            self.targets = _decode_targets(frame.pointing)
        layers = (self._layers[name].at(shift) for name, shift in zip(frame.stack, _pairs(frame.shifts), strict=True))
        return Scene(frame.canvas.width, frame.canvas.height, frame.canvas.background, tuple(layers))
