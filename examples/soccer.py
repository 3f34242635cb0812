"""Soccer for two teams of two, at 30 frames a second. A match lasts 20 seconds, and a golden goal breaks a tie."""

import cmath
import math
import random

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from PIL import Image, ImageDraw, ImageFont

# Places and velocities are complex numbers, x + y * 1j, from the centre spot. Red's goal is at the bottom, y = -END.
FPS = 30
SIDE, END, POST = 0.7, 1.0, 0.45  # Where the side walls, the end walls and the goal posts are
VERGE = 0.12  # The walls stop only the ball. Players can go this far past them, to get behind it.
BALL, PLAYER = 0.045, 0.07  # Radii
REACH = BALL + PLAYER + 0.04  # A player can kick a ball whose centre is this near.
RUN_SPEED, KICK_SPEED = 0.7, 3.0  # The ball is faster than any player, so passing and covering pay.
KICK_ERROR = 0.05  # The standard deviation of a kick's direction, in radians
WALL_BOUNCE, BODY_BOUNCE = 0.8, 0.3  # The share of its speed that the ball keeps in a collision
ROLL = 0.97  # The share that it keeps in a frame
FULL_TIME, TIME_LIMIT = 20, 60  # Seconds. A match that is still level at the limit is a draw.
AGENTS = ("red_0", "red_1", "blue_0", "blue_1")
FORWARD = (1, 1, -1, -1)  # Each seat's direction of attack along y
RUNS = [[RUN_SPEED * complex(x, y) / (math.hypot(x, y) or 1) for y in (-1, 0, 1)] for x in (-1, 0, 1)]
STATE_SIZE = 22


def clamp(value, limit):
    return -limit if value < -limit else limit if value > limit else value


def view(state, seat):
    """What a seat sees of the state, as if its own goal were at the bottom.

    First come six numbers each for itself, its teammate, the two rivals and the ball: place, velocity, and place
    relative to the viewer. Then come its team's lead in goals, and the clock, which is 1 at full time.
    """
    forward = FORWARD[seat]
    own_x, own_y = state[4 * seat : 4 * seat + 2]
    seen = []
    for disc in (seat, seat ^ 1, seat ^ 2, seat ^ 3, 4):
        x, y, vx, vy = state[4 * disc : 4 * disc + 4]
        seen += [x, forward * y, vx, forward * vy, x - own_x, forward * (y - own_y)]
    lead, clock = state[-2:]
    return [*seen, forward * lead, clock]


# A view is linear in the state, so one matrix product gives all four: [seats, observation size, state size].
VIEWS = np.array([view(np.eye(STATE_SIZE), seat) for seat in range(4)], np.float32)


class Disc:
    def __init__(self, place):
        self.place = place
        self.velocity = 0j


class Soccer(ParallelEnv):
    def __init__(self):
        self.possible_agents = list(AGENTS)
        self.metadata = {
            "render_fps": FPS,
            "render_modes": ["rgb_array"],
            "perfect_information": True,
            "idle_action": [1, 1, 0],
            "action_names": [["left", "still", "right"], ["back", "still", "forward"], ["no kick", "kick"]],
        }
        self.observation_spaces = {agent: spaces.Box(-np.inf, np.inf, shape=(VIEWS.shape[1],)) for agent in AGENTS}
        self.action_spaces = {agent: spaces.MultiDiscrete([3, 3, 2]) for agent in AGENTS}
        self.state_space = spaces.Box(-np.inf, np.inf, shape=(STATE_SIZE,))

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        self.rng = random.Random(seed)
        self.agents = list(AGENTS)
        self.goals = {"red": 0, "blue": 0}
        self.frames = 0
        self.kick_off()
        return self.observations(), {agent: {} for agent in AGENTS}

    def step(self, actions):
        """Play one frame. A goal pays 1 to both players of the team that scores it, and -1 to the other two."""
        self.frames += 1
        near_ball = []
        for agent, player, forward in zip(AGENTS, self.players, FORWARD, strict=True):
            action = actions[agent]
            self.move_player(player, RUNS[action[0]][action[1]], forward)
            if 0 < abs(self.ball.place - player.place) < REACH:
                near_ball.append((player, action[2]))
        if near_ball:
            self.touch_ball(near_ball)
        self.move_ball()
        goal = (self.ball.place.imag > END) - (self.ball.place.imag < -END)
        if goal:
            self.goals["red" if goal > 0 else "blue"] += 1
            self.kick_off()
        over = self.frames >= (FULL_TIME if self.goals["red"] != self.goals["blue"] else TIME_LIMIT) * FPS
        if over:
            self.agents = []
        rewards = {"red_0": goal, "red_1": goal, "blue_0": -goal, "blue_1": -goal}
        infos = {"red_0": {}, "red_1": {}, "blue_0": {}, "blue_1": {}}
        return self.observations(), rewards, dict.fromkeys(AGENTS, over), dict.fromkeys(AGENTS, False), infos

    def state(self):
        """The place and velocity of each player and of the ball, then red's lead in goals, and the clock."""
        pairs = []
        for disc in (*self.players, self.ball):
            pairs += disc.place, disc.velocity
        pairs.append(complex(self.goals["red"] - self.goals["blue"], self.frames / (FULL_TIME * FPS)))
        return np.array(pairs, np.complex64).view(np.float32)

    def observations(self):
        seen = VIEWS @ self.state()
        return {"red_0": seen[0], "red_1": seen[1], "blue_0": seen[2], "blue_1": seen[3]}

    def kick_off(self):
        """Put the ball on the halfway line, and each player somewhere in its own half."""
        uniform = self.rng.uniform
        self.ball = Disc(complex(uniform(-0.4, 0.4), 0))
        self.players = [Disc(complex(uniform(-0.5, 0.5), -forward * uniform(0.25, 0.7))) for forward in FORWARD]

    def move_player(self, player, run, forward):
        """Players pass through each other."""
        player.velocity = run if forward > 0 else run.conjugate()
        place = player.place + player.velocity / FPS
        if abs(place.real) > SIDE + VERGE or abs(place.imag) > END + VERGE:
            place = complex(clamp(place.real, SIDE + VERGE), clamp(place.imag, END + VERGE))
        player.place = place

    def touch_ball(self, near_ball):
        """A kick sends the ball straight away from the player. Touches act at once, so that no seat comes first."""
        ball = self.ball
        kicks, shift, bounce = [], 0j, 0j
        for player, is_kicking in near_ball:
            distance = abs(ball.place - player.place)
            normal = (ball.place - player.place) / distance
            if is_kicking:
                kicks.append(normal)
            if distance < BALL + PLAYER:
                closing_speed = ((player.velocity - ball.velocity) / normal).real
                shift += (BALL + PLAYER - distance) * normal
                bounce += (1 + BODY_BOUNCE) * max(closing_speed, 0) * normal
        ball.place += shift
        if kicks:
            ball.velocity = sum(kicks) * cmath.rect(KICK_SPEED, self.rng.gauss(0, KICK_ERROR))
        else:
            ball.velocity += bounce
        ball.velocity /= max(abs(ball.velocity) / KICK_SPEED, 1)

    def move_ball(self):
        velocity = ROLL * self.ball.velocity
        place = self.ball.place + velocity / FPS
        if abs(place.real) > SIDE - BALL:
            place = complex(clamp(place.real, SIDE - BALL), place.imag)
            velocity = complex(math.copysign(WALL_BOUNCE * velocity.real, -place.real), velocity.imag)
        if abs(place.imag) > END - BALL and abs(place.real) > POST:
            place = complex(place.real, clamp(place.imag, END - BALL))
            velocity = complex(velocity.real, math.copysign(WALL_BOUNCE * velocity.imag, -place.imag))
        self.ball.place = place
        self.ball.velocity = velocity

    def render(self):
        scale, rim = 250, VERGE + PLAYER  # Pixels a unit of length, and the width of the pitch's surround
        colours = {"red": "#e5484d", "blue": "#2f7de1"}
        image = Image.new("RGB", (round(2 * (SIDE + rim) * scale), round(2 * (END + rim) * scale)), "#1f4d32")
        draw = ImageDraw.Draw(image)
        font = ImageFont.load_default(22)

        def pixel(place):
            return (SIDE + rim + place.real) * scale, (END + rim - place.imag) * scale

        def box(place, half_width, half_height):
            corner = complex(-half_width, half_height)
            return *pixel(place + corner), *pixel(place - corner)

        draw.rectangle(box(0, SIDE, END), "#3a8a55", outline="#d5ecd9", width=2)
        draw.rectangle(box(0, SIDE, 0.002), "#d5ecd9")
        draw.ellipse(box(0, 0.2, 0.2), outline="#d5ecd9", width=2)
        for team, back in (("red", -1j), ("blue", 1j)):
            goal = back * (END + 0.06)
            draw.rectangle(box(goal, POST, 0.06), outline=colours[team], width=4)
            draw.text(pixel(goal - SIDE), f"{team} {self.goals[team]}", "white", font, anchor="lm")
        seconds_left = math.ceil(FULL_TIME - self.frames / FPS)
        clock = f"{seconds_left} s" if seconds_left > 0 else "overtime" if self.agents else "full time"
        draw.text(pixel(complex(SIDE + 0.05, END + 0.06)), clock, "white", font, anchor="rm")
        for agent, player in zip(AGENTS, self.players, strict=True):
            team, number = agent.split("_")
            draw.ellipse(box(player.place, PLAYER, PLAYER), colours[team], outline="#151a24", width=2)
            draw.text(pixel(player.place), number, "white", font, anchor="mm")
        draw.ellipse(box(self.ball.place, BALL, BALL), "white", outline="#151a24", width=2)
        return np.asarray(image)


def script(observation):
    """A scripted player. If it is nearer the ball than its teammate, it goes to shoot. Otherwise it covers the goal."""
    pairs = np.ascontiguousarray(observation, np.float32).view(np.complex64).tolist()
    me, teammate, *rivals, ball = pairs[:15:3]
    ball_velocity = pairs[13]
    ahead = ball + ball_velocity * min(abs(ball - me), abs(ball - teammate), 0.4)  # About where the ball can be met
    ahead = complex(clamp(ahead.real, SIDE - BALL), clamp(ahead.imag, END - BALL))
    if abs(ahead - me) <= abs(ahead - teammate):
        gap = place_to_shoot(me, ahead, rivals) - me
    else:
        gap = place_to_cover(ball, ball_velocity) - me
    slack = max(0.4 * abs(gap), RUN_SPEED / FPS / 2)  # This picks the nearest of the eight directions.
    dx, dy = ((part > slack) - (part < -slack) for part in (gap.real, gap.imag))
    return [dx + 1, dy + 1, int(is_good_kick(ball, ball - me))]


def place_to_shoot(me, ball, rivals):
    """The next place on the way to a shot at the side of the goal that the rivals' last player leaves open."""
    keeper = max(rivals, key=lambda rival: rival.imag)
    shot = complex(math.copysign(0.6 * POST, -keeper.real), END) - ball
    shot /= abs(shot)
    angle = cmath.phase((ball - me) / shot)  # 0 when the player is right behind the ball
    if abs(angle) < 0.25:
        return ball
    return ball - shot * cmath.rect(REACH, angle - clamp(angle, 0.9))  # Go round the ball.


def place_to_cover(ball, velocity):
    """In the path of a shot, or else on the line from the middle of the goal to the ball."""
    goal = -END * 1j
    place = goal + 0.35 * (ball - goal)
    if velocity.imag < -0.5:
        return complex(clamp(crossing(ball, velocity, place.imag), POST), place.imag)
    return place


def is_good_kick(ball, direction):
    """A shot on target, or a clearance from the player's own half."""
    if direction.imag <= 0:
        return False
    return ball.imag < 0 or abs(crossing(ball, direction, END)) < POST - BALL


def crossing(place, direction, y):
    """The x at which a straight path reaches `y`."""
    return place.real + direction.real * (y - place.imag) / direction.imag
