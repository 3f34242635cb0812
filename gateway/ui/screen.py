"""Screen: puts a game's scene and the gateway's overlay together as frames.

Spectators get the scene of the person's own seat, so they can tell the person nothing that is hidden. A shared
table has no spectators, since one of its people could watch another.
"""

from rlctl.core.scene import Collage, Layer, Point, Scene, Target
from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.scenes import SceneEncoder

from .captions import caption_for
from .overlay import STATUS_BAR_HEIGHT, Button, Caption, Overlay
from .state import TableState, TickState
from .waiting_room import WaitingRoom


class Screen:
    """Makes frames for as long as a table's state stays the same.

    The header and the overlay are drawn and serialized once. Protobuf messages merge when their bytes are joined, so
    a tick adds only its own parts.
    """

    def __init__(self, header: pb.Frame, table: TableState, scene: Scene | None, for_spectator: bool) -> None:
        """`header` has the frames' `table` and `ticket`. `scene` is None until the table's first game has loaded."""
        self._header: bytes = header.SerializeToString()
        self._overlay: Overlay | None = None
        self._buttons: dict[Button, Target] = {}
        self._waiting_room: TickState | None = None  # It stands in for the game until one has loaded.
        if scene:
            self._add_overlay(table, scene, caption_for(table, scene.help, for_spectator))
        elif table.is_shared:
            room = WaitingRoom(table)
            self._waiting_room = TickState(room.scene, b"", acting=False, eliminated=False, tick=0, scores=[], due=0)
            self._buttons |= room.buttons
            self._add_overlay(table, room.scene, Caption("Waiting room"))

    def _add_overlay(self, table: TableState, scene: Scene, caption: Caption) -> None:
        canvas = pb.Canvas(width=scene.width, height=scene.height + STATUS_BAR_HEIGHT, background=scene.background)
        glide_seconds = (table.spec.frame_seconds or 0) / table.speed
        self._header += pb.Frame(canvas=canvas, glide_seconds=glide_seconds).SerializeToString()
        self._overlay = Overlay(scene, _names_by_seat(table), caption)
        self._buttons |= self._overlay.buttons

    def button_at(self, point: Point) -> Button | None:
        return next((button for button, target in self._buttons.items() if target.holds(point)), None)

    def button_for_key(self, key: str) -> Button | None:
        return next((button for button in self._buttons if button.key == key), None)

    def frame(
        self,
        encoder: SceneEncoder,
        state: TickState | None,
        knobs: Layer | None,
        refusal: str,
        your_turn: bool,
        clickable: bool,
    ) -> bytes:
        """A serialized `Frame`. With `clickable`, the game's own controls are among its targets."""
        state = state or self._waiting_room
        if not state or not self._overlay:
            return self._header + bytes(pb.Frame(refusal=refusal).SerializeToString())
        targets = [*self._buttons.values()]
        if clickable:
            targets += [control.target for control in state.scene.controls if control.target]
            targets += [slider.target for slider in state.scene.sliders]
        fields = pb.Frame(refusal=refusal, tick=state.tick, your_turn=your_turn, mask=state.mask, due=state.due)
        layers, shifts = state.scene.collage(nameplates=False)  # The overlay has the nameplates, with real names.
        if knobs:
            layers = (*layers, knobs)
            shifts = [*shifts, 0, 0]
        picture = encoder.encode(Collage((*layers, self._overlay.layer), [*shifts, 0, 0]), targets)
        return b"".join((self._header, fields.SerializeToString(), picture))


def _names_by_seat(table: TableState) -> list[str]:
    people_by_seat = {person.seat: person.name for person in table.people if not person.replaced}
    return [people_by_seat.get(seat, table.agent_name) for seat in range(table.spec.seats)]


def preview_frame(scene: Scene) -> bytes:
    """A serialized `Frame` with the scene alone, for a game's picture in the lobby."""
    canvas = pb.Canvas(width=scene.width, height=scene.height, background=scene.background)
    return bytes(pb.Frame(canvas=canvas).SerializeToString()) + SceneEncoder().encode(scene.collage(), [])
