"""Exact tactics: threats, the stones that block them, and wins by a sequence of double threats.

A threat is a window with four or five stones of one colour and none of the other: one turn fills it. A turn whose
threats take two stones to block leaves the opponent no free stone, and one whose threats take three has won.
"""

import numpy as np

from rlctl.compiled import count_bits, kernel, lowest
from rlctl.games.connect6.lines import (
    CELL_AT,
    CELLS,
    LINE_OF,
    LINES,
    PLACE_OF,
    cover,
    live,
    put,
    room,
    take_back,
)

NONE = -1
MOST_THREATS, MOST_TURNS, MOST_CELLS, MOST_FRAMES = 48, 32, 96, 16
SPARE_STONES = 4  # Places tried for a stone that the threats of its turn do not need.

THREATS = np.dtype([("count", np.int64), ("gaps", np.int64, (MOST_THREATS, 2))])  # Five stones: the same gap twice.
CELL_LIST = np.dtype([("count", np.int64), ("cells", np.int64, MOST_CELLS), ("has", np.uint8, CELLS)], align=True)
# One turn of the attacker, and the defender's replies to it.
FRAME = np.dtype(
    [
        *((name, np.int64) for name in ("turn_count", "turn", "reply_count", "reply", "limit")),
        ("turns", np.int64, (MOST_TURNS, 3)),  # Two cells, the first NONE if it was placed already, and a promise.
        ("replies", np.int64, (4, 2)),
    ]
)
HUNT = np.dtype(
    [
        ("frames", FRAME, MOST_FRAMES),
        *((name, np.int64) for name in ("opened", "length")),  # Frames opened in all; turns of the last winning line.
        ("spares", np.int64, SPARE_STONES),  # The best first, each as promise * CELLS + cell. NONE until needed.
        *((name, THREATS) for name in ("own", "theirs")),
        *((name, CELL_LIST) for name in ("firsts", "seconds")),
    ],
    align=True,
)


@kernel
def _note_threats(board: np.void, line: int, colour: int, windows: int, filled: int, threats: np.void) -> None:
    """`filled` has the bit of a place on the line that is about to get a stone, or is 0."""
    while windows and threats["count"] < MOST_THREATS:
        gaps = room(board, line, colour, windows & -windows) & ~filled
        threats["gaps"][threats["count"], 0] = CELL_AT[line, lowest(gaps)]
        threats["gaps"][threats["count"], 1] = CELL_AT[line, lowest(gaps & (gaps - 1) or gaps)]
        threats["count"] += 1
        windows &= windows - 1


@kernel
def find_threats(board: np.void, colour: int, threats: np.void) -> None:
    threats["count"] = 0
    for line in range(LINES):
        windows = live(board, line, colour, 4) | live(board, line, colour, 5)
        if windows:
            _note_threats(board, line, colour, windows, 0, threats)


@kernel
def _foresee_threats(board: np.void, cell: int, colour: int, threats: np.void) -> None:
    """Add those that a stone on `cell` will make. One that grows to five is then listed twice, which does no harm."""
    for direction in range(4):
        line = LINE_OF[cell, direction]
        windows = (live(board, line, colour, 3) | live(board, line, colour, 4)) & cover(cell, direction)
        if windows:
            _note_threats(board, line, colour, windows, 1 << int(np.int64(PLACE_OF[cell, direction])), threats)


@kernel
def _put_noting(board: np.void, cell: int, colour: int, threats: np.void) -> None:
    _foresee_threats(board, cell, colour, threats)
    put(board, cell, colour)


@kernel
def _unblocked(threats: np.void, one: int, other: int) -> int:
    """The first threat that stones on those two cells leave, or NONE."""
    for k in range(threats["count"]):
        a, b = threats["gaps"][k, 0], threats["gaps"][k, 1]
        if a != one and a != other and b != one and b != other:
            return k
    return NONE


@kernel
def blocks_needed(threats: np.void, placed: int) -> int:
    """0, 1, 2, or 3 for more than a turn has, beside a stone on `placed`, which may be NONE."""
    first = _unblocked(threats, placed, NONE)
    if first == NONE:
        return 0
    fewest = 3
    for side in range(2):
        cell = threats["gaps"][first, side]
        second = _unblocked(threats, placed, cell)
        if second == NONE:
            return 1
        for other in range(2 * (placed == NONE)):
            if _unblocked(threats, cell, threats["gaps"][second, other]) == NONE:
                fewest = 2
    return fewest


@kernel
def clear(cells: np.void) -> None:
    for k in range(cells["count"]):
        cells["has"][cells["cells"][k]] = False
    cells["count"] = 0


@kernel
def add(cells: np.void, cell: int) -> None:
    if not cells["has"][cell] and cells["count"] < MOST_CELLS:
        cells["has"][cell], cells["cells"][cells["count"]] = True, cell
        cells["count"] += 1


@kernel
def _add_places(cells: np.void, line: int, places: int) -> None:
    while places:
        add(cells, CELL_AT[line, lowest(places)])
        places &= places - 1


@kernel
def _add_room(board: np.void, colour: int, stones: int, cells: np.void) -> None:
    """Add the empty cells of all live windows with that many stones."""
    for line in range(LINES):
        windows = live(board, line, colour, stones)
        if windows:
            _add_places(cells, line, room(board, line, colour, windows))


@kernel
def _promise(board: np.void, cell: int, colour: int) -> int:
    """How much a stone would add for later turns. A line on which it threatens will be blocked, so it adds nothing."""
    total = 0
    for direction in range(4):
        line, windows = LINE_OF[cell, direction], cover(cell, direction)
        windows *= live(board, line, colour, 3) & windows == 0
        total += 4 * count_bits(live(board, line, colour, 2) & windows)
        total += count_bits(live(board, line, colour, 1) & windows)
    return total


@kernel
def _find_spare_stones(board: np.void, colour: int, hunt: np.void) -> None:
    cells, spares = hunt["seconds"], hunt["spares"]
    clear(cells)
    _add_room(board, colour, 2, cells)
    spares[:] = 0
    for k in range(cells["count"]):
        ranked = _promise(board, cells["cells"][k], colour) * CELLS + cells["cells"][k]
        for place in range(SPARE_STONES):
            spares[place], ranked = max(spares[place], ranked), min(spares[place], ranked)


@kernel
def _keep_turn(frame: np.void, first: int, second: int, promise: int) -> None:
    """Keep the most promising, in order."""
    turns, place = frame["turns"], min(frame["turn_count"], MOST_TURNS - 1)
    for k in range(frame["turn_count"]):
        if turns[k, 0] == second and turns[k, 1] == first:
            return
    frame["turn_count"] = place + 1
    while place and turns[place - 1, 2] < promise:
        for part in range(3):
            turns[place, part] = turns[place - 1, part]
        place -= 1
    turns[place, 0], turns[place, 1], turns[place, 2] = first, second, promise


@kernel
def _list_seconds(board: np.void, colour: int, first: int, singles: int, hunt: np.void) -> None:
    """The stones that may complete a double threat, after `first`, whose threats are in `hunt["own"]`.

    `hunt["firsts"]` starts with `singles` cells that threaten on their own. Each pair of them is listed once.
    """
    seconds, theirs, made = hunt["seconds"], hunt["theirs"], blocks_needed(hunt["own"], NONE)
    threat = _unblocked(theirs, first, NONE)
    if made >= 2 and threat == NONE and hunt["spares"][0] == NONE:
        _find_spare_stones(board, colour, hunt)
    clear(seconds)
    if threat != NONE:
        for side in range(2):
            if _unblocked(theirs, first, theirs["gaps"][threat, side]) == NONE:
                add(seconds, theirs["gaps"][threat, side])
        return
    if first == NONE or theirs["count"]:
        _add_room(board, colour, 3, seconds)
    else:
        for direction in range(4):
            line = LINE_OF[first, direction]
            _add_places(
                seconds, line, room(board, line, colour, live(board, line, colour, 3) & cover(first, direction))
            )
        for k in range(singles - 1, -1, -1):
            if not made or hunt["firsts"]["cells"][k] == first:
                break
            add(seconds, hunt["firsts"]["cells"][k])
    for k in range(SPARE_STONES * (made >= 2)):
        if hunt["spares"][k] >= CELLS and not board["taken"][hunt["spares"][k] % CELLS]:
            add(seconds, hunt["spares"][k] % CELLS)


@kernel
def _try_seconds(board: np.void, colour: int, first: int, promise: int, hunt: np.void, frame: np.void) -> bool:
    """Keep the turns that make a double threat. Returns True, with that turn first, if one makes a triple."""
    own, made = hunt["own"], hunt["own"]["count"]
    for k in range(hunt["seconds"]["count"]):
        second = hunt["seconds"]["cells"][k]
        _foresee_threats(board, second, colour, own)
        needed = blocks_needed(own, NONE) if own["count"] > 1 else 0
        own["count"] = made
        if needed == 2:
            _keep_turn(frame, first, second, promise + _promise(board, second, colour))
        if needed == 3:
            frame["turn"], frame["turns"][0, 0], frame["turns"][0, 1] = 0, first, second
            return True
    return False


@kernel
def _open(board: np.void, colour: int, left: int, hunt: np.void, frame: np.void) -> bool:
    """List the turns that block `hunt["theirs"]` and make a double threat. Returns whether one makes a triple."""
    hunt["opened"] += 1
    frame["turn_count"], frame["turn"], frame["reply_count"], hunt["spares"][0] = 0, NONE, 0, NONE
    firsts, singles = hunt["firsts"], 0
    if left == 1:
        find_threats(board, colour, hunt["own"])
        _list_seconds(board, colour, NONE, singles, hunt)
        return _try_seconds(board, colour, NONE, 0, hunt, frame)
    clear(firsts)
    if hunt["theirs"]["count"]:
        for side in range(2):
            if not board["taken"][hunt["theirs"]["gaps"][0, side]]:  # The threat may have grown to five since.
                add(firsts, hunt["theirs"]["gaps"][0, side])
    else:
        _add_room(board, colour, 3, firsts)
        singles = firsts["count"]
        for line in range(LINES):
            twos = live(board, line, colour, 2)
            twos &= twos >> 2  # Two stones in the middle four of eight cells.
            if twos:
                _add_places(firsts, line, room(board, line, colour, twos) & room(board, line, colour, twos << 2))
    for k in range(firsts["count"]):
        first, hunt["own"]["count"] = firsts["cells"][k], 0
        promise = _promise(board, first, colour)
        _put_noting(board, first, colour, hunt["own"])
        _list_seconds(board, colour, first, singles, hunt)
        won = _try_seconds(board, colour, first, promise, hunt, frame)
        take_back(board, first, colour)
        if won:
            return True
    return False


@kernel
def _attack(board: np.void, colour: int, own: np.void, frame: np.void) -> None:
    """Play the frame's turn, and list every pair of stones that blocks it."""
    first, second = frame["turns"][frame["turn"], 0], frame["turns"][frame["turn"], 1]
    if first == NONE:
        put(board, second, colour)
        find_threats(board, colour, own)
    else:
        own["count"] = 0
        _put_noting(board, first, colour, own)
        _put_noting(board, second, colour, own)
    frame["reply"] = frame["reply_count"] = 0
    for side in range(1 + (own["gaps"][0, 0] != own["gaps"][0, 1])):
        one = own["gaps"][0, side]
        threat = _unblocked(own, one, NONE)
        for other in range(1 + (own["gaps"][threat, 0] != own["gaps"][threat, 1])):
            if _unblocked(own, one, own["gaps"][threat, other]) == NONE:
                frame["replies"][frame["reply_count"], 0] = one
                frame["replies"][frame["reply_count"], 1] = own["gaps"][threat, other]
                frame["reply_count"] += 1


@kernel
def wins_by_threats(board: np.void, colour: int, left: int, budget: int, hunt: np.void) -> bool:
    """Whether `colour`, which cannot win this turn, has a sequence of double threats that ends in a triple.

    True is a proof, and the first frame's turn starts it. False may mean that `budget` frames were too few.
    """
    frames, depth, hunt["opened"], hunt["length"] = hunt["frames"], 0, 0, 1
    frames[0]["limit"] = budget
    find_threats(board, 1 - colour, hunt["theirs"])
    won = _open(board, colour, left, hunt, frames[0])
    while True:
        frame = frames[depth]
        spent = hunt["opened"] >= frame["limit"] or depth + 1 == MOST_FRAMES
        if won or spent or frame["turn"] + 1 == frame["turn_count"]:
            if depth == 0:
                return won
            depth -= 1
            frame = frames[depth]
            for side in range(2):
                take_back(board, frame["replies"][frame["reply"], side], 1 - colour)
            if not won or frame["reply"] + 1 == frame["reply_count"]:
                for side in range(2):
                    if frame["turns"][frame["turn"], side] != NONE:
                        take_back(board, frame["turns"][frame["turn"], side], colour)
                continue
            frame["reply"] += 1
        else:
            frame["turn"] += 1
            _attack(board, colour, hunt["own"], frame)
        hunt["theirs"]["count"] = 0
        for side in range(2):
            _put_noting(board, frame["replies"][frame["reply"], side], 1 - colour, hunt["theirs"])
        depth += 1
        # No one turn may use up the budget: a later one may win much sooner.
        frames[depth]["limit"] = hunt["opened"] + 1 + (frame["limit"] - hunt["opened"]) * 2 // 3
        won = _open(board, colour, 2, hunt, frames[depth])
        if won:
            hunt["length"] = depth + 1
