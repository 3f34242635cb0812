"""Scripts for both roles of mpe2's simple_tag, with its default options. Vectors are complex numbers, x + y * 1j."""

import cmath
import itertools
import math

import numpy as np

from rlctl.core.arrays import Array

# The env's own constants.
STEP_SECONDS = 0.1
SPEED_KEPT = 0.75  # In a step
PUSHES = (0, -1, 1, -1j, 1j)  # By action
HUNTER_ACCELERATION, HUNTER_SPEED, HUNTER_RADIUS = 3.0, 1.0, 0.075
PREY_ACCELERATION, PREY_SPEED, PREY_RADIUS = 4.0, 1.3, 0.05
OBSTACLE_RADIUS = 0.2
BOUND = 0.9  # The prey is fined for each coordinate beyond this.

# The scripts' settings. No other values that were tried did clearly better against the other script.
LEAD_PER_DISTANCE, MAX_LEAD_SECONDS = 1.0, 0.6  # How far ahead of the prey a hunter aims
PLAN_STEPS = (2, 4)  # The prey's plan is two pushes, held for this many steps each.
FEAR, FEAR_RANGE = 10.0, 0.1  # A hunter costs the prey FEAR * exp(-distance / FEAR_RANGE) a step.
CHASE_SPEED = 0.6  # The hunters' speed in the prey's model


def vectors(observation: Array) -> list[complex]:
    pairs: list[complex] = np.ascontiguousarray(observation, np.float32).view(np.complex64).tolist()
    return pairs


def accelerate(velocity: complex, acceleration: complex, max_speed: float) -> complex:
    velocity = SPEED_KEPT * velocity + STEP_SECONDS * acceleration
    return velocity / max(abs(velocity) / max_speed, 1)


def way_round(target: complex, obstacles: list[complex]) -> complex:
    """A hunter's direction to `target`, or along the tangent of the first obstacle in the way. All are relative."""
    heading = cmath.phase(target)
    for obstacle in sorted(obstacles, key=abs):
        half_angle = math.asin(min((OBSTACLE_RADIUS + HUNTER_RADIUS) / abs(obstacle), 1))
        off_centre = cmath.phase(target / obstacle)
        if abs(off_centre) < half_angle and abs(obstacle) * math.cos(half_angle) < abs(target):
            heading = cmath.phase(obstacle) + math.copysign(half_angle, off_centre)
            break
    return cmath.rect(1, heading)


def hunter(observation: Array) -> int:
    """It steers for where the prey is going, round the obstacles."""
    velocity, _, *obstacles, _, _, prey, prey_velocity = vectors(observation)
    lead_seconds = min(STEP_SECONDS + LEAD_PER_DISTANCE * abs(prey), MAX_LEAD_SECONDS)
    target = prey + lead_seconds * prey_velocity - STEP_SECONDS * velocity  # A push moves it only from the next step.
    wanted = HUNTER_SPEED * way_round(target, obstacles)
    errors = [abs(accelerate(velocity, HUNTER_ACCELERATION * push, HUNTER_SPEED) - wanted) for push in PUSHES]
    return errors.index(min(errors))


def fine(coordinate: float) -> float:
    """What the env takes from the prey in a step, for one coordinate."""
    size = abs(coordinate)
    return 10 * max(size - BOUND, 0) if size < 1 else math.exp(2 * size - 2)


def plan_cost(
    plan: tuple[complex, ...], place: complex, velocity: complex, obstacles: list[complex], hunters: list[complex]
) -> float:
    """The prey's fines and its nearness to the hunters, if they run straight at it while it follows `plan`."""
    cost = 0.0
    for push, steps in zip(plan, PLAN_STEPS, strict=True):
        for _ in range(steps):
            place += STEP_SECONDS * velocity
            velocity = accelerate(velocity, PREY_ACCELERATION * push, PREY_SPEED)
            for obstacle in obstacles:
                if abs(place - obstacle) < OBSTACLE_RADIUS + PREY_RADIUS:
                    place = obstacle + cmath.rect(OBSTACLE_RADIUS + PREY_RADIUS, cmath.phase(place - obstacle))
            hunters = [each + cmath.rect(STEP_SECONDS * CHASE_SPEED, cmath.phase(place - each)) for each in hunters]
            cost += fine(place.real) + fine(place.imag)
            cost += sum(FEAR * math.exp(-abs(place - each) / FEAR_RANGE) for each in hunters)
    return cost


def prey(observation: Array) -> int:
    """It tries every plan in a rough model of the game, and starts on the one that costs least."""
    velocity, place, *offsets = vectors(observation)
    others = [place + offset for offset in offsets]
    plans = itertools.product(PUSHES, repeat=len(PLAN_STEPS))
    best = min(plans, key=lambda plan: plan_cost(plan, place, velocity, others[:2], others[2:]))
    return PUSHES.index(best[0])
