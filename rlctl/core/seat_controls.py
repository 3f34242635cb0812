"""The part of a game's action that one seat controls. It is the whole action, unless seats' action spaces differ."""

from rlctl.core.actions import Actions
from rlctl.core.spec import GameSpec


def own_heads(spec: GameSpec, seat: int) -> list[int]:
    """The numbers of the heads that the seat uses, in order."""
    part_by_seat = (spec.action_space or {}).get("part_by_seat")
    if not part_by_seat:
        return list(range(len(spec.heads)))
    parts = (part for part in Actions(spec).parts if part.path[0] == part_by_seat[seat])
    return [head for part in parts for head in range(part.heads.start, part.heads.stop)]


def own_spec(spec: GameSpec, seat: int) -> GameSpec:
    """The spec that the game would have if every seat had this seat's action space. Its heads are `own_heads`."""
    space = spec.action_space or {}
    if "sizes" in space:
        head = spec.heads[0].model_copy(update={"size": space["sizes"][seat]})
        return spec.model_copy(update={"heads": (head,), "action_space": None})
    if "part_by_seat" in space:
        heads = tuple(spec.heads[head] for head in own_heads(spec, seat))
        return spec.model_copy(update={"heads": heads, "action_space": space["parts"][space["part_by_seat"][seat]]})
    return spec
