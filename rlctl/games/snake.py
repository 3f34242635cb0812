"""Snake on a walled square board, as a compiled kernel. `docs/games.md` gives the rules and the observation."""

import numpy as np
from pydantic import Field, model_validator

from rlctl.arrays import Array, Flags, Floats, Indices, Seeds
from rlctl.compiled import below, kernel
from rlctl.config.base import Settings
from rlctl.games.base import Game, GameSpec, Head
from rlctl.scene import Scene

LEFT, STRAIGHT, RIGHT = 0, 1, 2
ROW_STEP = (-1, 0, 1, 0)  # By heading: up, right, down, left.
COLUMN_STEP = (0, 1, 0, -1)

SIGHT = 2  # Cells seen on each side of the head.
MOVE_FEATURES = 6
BOARD_FEATURES = 12
VIEW_CELLS = (2 * SIGHT + 1) ** 2
OBSERVATION_SIZE = VIEW_CELLS + 3 * MOVE_FEATURES + BOARD_FEATURES

# A board has a rim of wall, and its cells are numbered row by row. Each holds the tick at which it is free again,
# so the tail moves by itself as the clock runs, and the clock stands still while the snake grows.
WALL = 2**30
SNAKE = np.dtype([(name, np.int32) for name in ("head", "heading", "length", "apple", "clock", "hunger", "steps")])
RULES = np.dtype(
    [(name, np.int32) for name in ("size", "hunger_steps", "max_episode_steps")]
    + [(name, np.float32) for name in ("apple_reward", "loss_reward", "step_reward")]
)


class Options(Settings):
    size: int = Field(10, ge=5, le=32, description="Cells along a side of the board")
    apple_reward: float = Field(1.0, description="Reward for an apple")
    loss_reward: float = Field(-1.0, description="Reward for hitting a wall or the body, or for starving")
    step_reward: float = Field(0.0, description="Reward for any other step")
    hunger_tours: int = Field(2, ge=1, le=1000, description="The snake starves after this many steps per board cell")
    max_episode_steps: int = Field(0, ge=0, lt=WALL, description="Steps after which a game is cut; 0 for no limit")

    @model_validator(mode="after")
    def _dying_never_pays(self) -> "Options":
        starving = min(self.step_reward, 0) * self.hunger_tours * self.size**2
        if self.loss_reward > starving:
            raise ValueError(
                f"dying early would pay: game.loss_reward must be {starving:g} or less, "
                "which is what game.step_reward can add up to before the snake starves"
            )
        return self


@kernel
def _offset(heading: int, size: int) -> int:
    return ROW_STEP[heading & 3] * (size + 2) + COLUMN_STEP[heading & 3]


@kernel
def _place_apple(snake: np.void, board: Array, size: int, states: Seeds, i: int) -> None:
    skip = below(states, i, size * size - snake["length"])
    for cell in range(len(board)):
        if board[cell] <= snake["clock"]:
            if skip == 0:
                snake["apple"] = cell
                return
            skip -= 1


@kernel
def _describe_move(snake: np.void, board: Array, size: int, first: int, scratch: Array, out: Floats) -> None:
    """Flood the room that the head would be in at cell `first`, and say what is there."""
    clock = snake["clock"] + 1
    if board[first] > clock:
        out[:] = 0
        return
    distance, queue = scratch[0], scratch[1]
    distance[:] = 0
    distance[first], queue[0] = 1, first
    done, room, wait = 0, 1, snake["length"]  # `wait`: ticks until some body cell beside this room is free.
    while done < room:
        cell = queue[done]
        done += 1
        for beside in (cell - 1, cell + 1, cell - size - 2, cell + size + 2):
            if board[beside] > clock:
                wait = min(wait, board[beside] - clock)
            elif distance[beside] == 0:
                distance[beside], queue[room] = distance[cell] + 1, beside
                room += 1
    to_apple = distance[snake["apple"]]
    out[0] = 1
    out[1] = room / (size * size - snake["length"] + 1)
    out[2] = wait <= 1
    out[3] = min(room / wait, 2) / 2
    out[4] = to_apple > 0
    out[5] = 2 / (1 + to_apple) if to_apple else 0


@kernel
def _observe(snake: np.void, board: Array, rules: np.void, scratch: Array, out: Floats) -> None:
    size, head, heading = rules["size"], snake["head"], snake["heading"]
    row, column = divmod(head, size + 2)
    down, across = ROW_STEP[heading], COLUMN_STEP[heading]
    at = 0
    for ahead in range(SIGHT, -SIGHT - 1, -1):
        for right in range(-SIGHT, SIGHT + 1):
            seen_row = min(max(row + ahead * down + right * across, 0), size + 1)
            seen_column = min(max(column + ahead * across - right * down, 0), size + 1)
            stays = board[seen_row * (size + 2) + seen_column] - snake["clock"]
            out[at] = 0 if stays <= 0 else -1 if stays > snake["length"] else 0.5 + 0.5 * stays / snake["length"]
            at += 1
    for turn in (LEFT, STRAIGHT, RIGHT):
        first = head + _offset(heading + turn - 1, size)
        _describe_move(snake, board, size, first, scratch, out[at : at + MOVE_FEATURES])
        at += MOVE_FEATURES
    tail = head
    for cell in range(len(board)):
        if board[cell] == snake["clock"] + 1:
            tail = cell
    for place in (np.int64(snake["apple"]), np.int64(tail)):
        rows, columns = place // (size + 2) - row, place % (size + 2) - column
        ahead, right = rows * down + columns * across, rows * across - columns * down
        out[at], out[at + 1], out[at + 2], out[at + 3] = np.sign(ahead), np.sign(right), ahead / size, right / size
        at += 4
    rows_to_centre, columns_to_centre = (size + 1) / 2 - row, (size + 1) / 2 - column
    out[at] = 2 * (rows_to_centre * down + columns_to_centre * across) / size
    out[at + 1] = 2 * (rows_to_centre * across - columns_to_centre * down) / size
    out[at + 2] = snake["length"] / (size * size)
    out[at + 3] = snake["hunger"] / rules["hunger_steps"]


@kernel
def _reset(
    instances: Indices, snakes: Array, boards: Array, all_rules: Array, states: Seeds, observation: Floats
) -> None:
    rules = all_rules[0]
    size = rules["size"]
    scratch = np.empty((2, boards.shape[1]), np.int32)
    for i in instances:
        snake, board = snakes[i], boards[i]
        for cell in range(len(board)):
            row, column = divmod(cell, size + 2)
            board[cell] = 0 if 1 <= row <= size and 1 <= column <= size else WALL
        snake["head"] = (size // 2 + 1) * (size + 3)
        snake["heading"] = below(states, i, 4)
        snake["length"], snake["clock"], snake["hunger"], snake["steps"] = 2, 0, 0, 0
        board[snake["head"]] = 2
        board[snake["head"] - _offset(snake["heading"], size)] = 1
        _place_apple(snake, board, size, states, i)
        _observe(snake, board, rules, scratch, observation[i, 0])


@kernel
def _move(snake: np.void, board: Array, rules: np.void, turn: int, states: Seeds, i: int) -> tuple[float, bool]:
    """One step of one snake. Returns its reward, and whether the game is over."""
    size = rules["size"]
    heading = (snake["heading"] + turn - 1) & 3
    cell = snake["head"] + _offset(heading, size)
    snake["steps"] += 1
    if board[cell] > snake["clock"] + 1:
        return rules["loss_reward"], True
    snake["head"], snake["heading"] = cell, heading
    if cell != snake["apple"]:
        snake["clock"] += 1
        snake["hunger"] += 1
        board[cell] = snake["clock"] + snake["length"]
        starved = snake["hunger"] >= rules["hunger_steps"]
        return rules["loss_reward"] if starved else rules["step_reward"], starved
    snake["length"] += 1
    snake["hunger"] = 0
    board[cell] = snake["clock"] + snake["length"]
    filled = snake["length"] == size * size
    if not filled:
        _place_apple(snake, board, size, states, i)
    return rules["apple_reward"], filled


@kernel
def _step(
    actions: Indices,
    snakes: Array,
    boards: Array,
    all_rules: Array,
    states: Seeds,
    observation: Floats,
    reward: Floats,
    terminated: Flags,
    truncated: Flags,
    score: Array,
    stats: Array,
) -> None:
    rules = all_rules[0]
    scratch = np.empty((2, boards.shape[1]), np.int32)
    for i in range(len(snakes)):
        if terminated[i] or truncated[i]:
            continue
        snake, board = snakes[i], boards[i]
        reward[i, 0], terminated[i] = _move(snake, board, rules, actions[i, 0, 0], states, i)
        truncated[i] = not terminated[i] and snake["steps"] == rules["max_episode_steps"]
        score[i, 0] = snake["length"] - 2
        stats[i, 0, 0] = snake["length"]
        stats[i, 0, 1] = snake["length"] == rules["size"] ** 2
        stats[i, 0, 2] = snake["hunger"] >= rules["hunger_steps"]
        _observe(snake, board, rules, scratch, observation[i, 0])


class Snake(Game):
    def __init__(self, count: int, options: Options) -> None:
        spec = GameSpec(
            name="snake",
            heads=(Head(name="turn", size=3, idle=STRAIGHT),),
            observation_shape=(OBSERVATION_SIZE,),
            observation_scaled=True,
            tick_seconds=0.1,
            stats=("length", "filled", "starved"),
        )
        super().__init__(spec, count)
        self.snakes = np.zeros(count, SNAKE)
        self.boards = np.zeros((count, (options.size + 2) ** 2), np.int32)
        rules = options.model_dump() | {"hunger_steps": options.hunger_tours * options.size**2}
        self.hunger_steps: int = rules["hunger_steps"]
        self._random_states = np.zeros(count, np.uint64)
        self._state = (
            self.snakes,
            self.boards,
            np.array([tuple(rules[name] for name in RULES.names or ())], RULES),
            self._random_states,
            self.observation,
        )

    def reset(self, instances: Indices, seeds: Seeds) -> None:
        self._random_states[instances] = seeds
        self.terminated[instances] = self.truncated[instances] = False
        self.score[instances] = 0
        _reset(instances, *self._state)

    def step(self, actions: Indices) -> None:
        _step(actions, *self._state, self.reward, self.terminated, self.truncated, self.score, self.stats)

    def scene(self, instance: int) -> Scene:
        from rlctl.games.snake_scene import draw

        return draw(self, instance)

    def scene_for(self, instance: int, seat: int) -> Scene:
        from rlctl.games.snake_scene import draw_with_controls

        return draw_with_controls(self, instance)


make = Snake
