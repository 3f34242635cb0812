"""The duel's constants, and the records that its kernels share. Lengths are metres, and times are ticks.

Compiled code keeps the constants that it was compiled with: after changing one, delete this package's `__pycache__`.
"""

import math

import numpy as np

SKILL_COUNT = 44
OPTIONS = SKILL_COUNT + 1
NO_OP = 0
SKILL_HEAD, MOVE_HEAD = 0, 1

TICK_SECONDS = 0.1
TIME_LIMIT = 1800
ARENA_RADIUS = 9.0
BODY_GAP = 1.0  # Fighters cannot walk closer than this.
START_GAP = (5.0, 11.0)
MAX_HP = 800
MAX_SP = 100.0
START_SP = 50.0
SP_PER_TICK = 0.4
COMBO_TICKS = 6  # How long after a skill's recovery its follow-ups stay open.
LOCK_SLACK = 1.0  # A skill may start this far out of its reach, and hope.
BACK_DAMAGE = 1.5
RUN_SPEED, SIDE_SPEED, BACK_SPEED = 0.45, 0.35, 0.28
CASTING_PACE, SLOWED_PACE = 0.7, 0.5
WIN_REWARD = 10.0
HP_REWARD = 10.0  # For a whole bar.

ROLES = ("damage", "control", "resistance", "escape", "dash")
DAMAGE, CONTROL, RESISTANCE, ESCAPE, DASH = range(len(ROLES))

# A status is a bit, so that a prerequisite is a set of them.
FREE, STUN, GROGGY, DOWN = 1, 2, 4, 8
STATUSES = {"stun": STUN, "groggy": GROGGY, "down": DOWN}
ANYTHING = -1


def _record(**names_by_type: str) -> list[tuple[str, str]]:
    return [(name, kind) for kind, names in names_by_type.items() for name in names.split()]


SKILL = np.dtype(
    _record(
        int64="after",
        int32="usable_in target role windup recovery cooldown damage heal inflicts duration slow guard counter",
        float32="sp_cost sp_gain min_range lock_range range reach width push travel sidestep absorb",
        bool="mobile pierce",
    ),
    align=True,
)

# Fields that end in `_at` or `_until` are ticks of the game's clock, so nothing has to count down.
FIGHTER = np.dtype(
    [
        *_record(
            float64="x y step_x step_y line_x line_y aim_x aim_y facing_x facing_y speed_ahead speed_right gap sp",
            int32="clock hp taken healed skill early_skill strikes_at free_at status status_until slow_until",
        ),
        *_record(int32="guard_until counter hit_at hit_for resisted_at", float32="absorb", bool="turned on_target"),
        ("ready_at", "int32", OPTIONS),
    ],
    align=True,
)

MOVE = np.dtype(_record(float64="ahead right speed", bool="faces_travel"), align=True)
STAND, TOWARD, AWAY, LEFT, RIGHT, RUN_AWAY = range(6)
LEARNED_MOVES = 6


def _move(degrees: int | None, faces_travel: bool) -> tuple[float, float, float, bool]:
    """`degrees` turns clockwise from the line to the opponent."""
    if degrees is None:
        return 0, 0, 0, faces_travel
    ahead, right = (round(part(math.radians(degrees)), 12) for part in (math.cos, math.sin))
    guarded = float(np.interp(ahead, (-1, 0, 1), (BACK_SPEED, SIDE_SPEED, RUN_SPEED)))
    return ahead, right, RUN_SPEED if faces_travel else guarded, faces_travel


MOVES = np.array(
    [_move(degrees, False) for degrees in (None, 0, 180, -90, 90)]
    + [_move(180, True)]
    + [_move(degrees, False) for degrees in (-45, 45, -135, 135)]
    + [_move(degrees, True) for degrees in (None, 0, -90, 90, -45, 45, -135, 135)],
    MOVE,
)

TICKS_UNIT = 10.0  # Observed times are in seconds,
LENGTH_UNIT = ARENA_RADIUS  # lengths in radii,
NEAR = 4.0  # and close range has a finer scale of its own.

# What anyone at the screen sees of a fighter.
LOOKS = np.dtype(
    [
        *_record(float32="hp stun groggy down status_left guard_left counters slowed turned"),
        ("role", "float32", len(ROLES)),
        *_record(float32="reach narrow on_target windup_left recovery_left speed_ahead speed_right wall"),
    ]
)
OBSERVATION = np.dtype(
    [
        ("own", LOOKS),
        ("foe", LOOKS),
        *_record(float32="sp combo_left distance near centre_ahead centre_right time_left hp_lead"),
        ("cooldowns", "float32", SKILL_COUNT),
    ]
)
OBSERVATION_SIZE = OBSERVATION.itemsize // np.dtype(np.float32).itemsize

SIGNALS = np.dtype(_record(float32="win own_hp opponent_hp tick distance"))
STATS = np.dtype([*_record(float64="distance damage_dealt damage_taken timed_out"), ("uses", "float64", SKILL_COUNT)])
