"""The typed config of a run."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from rlctl.config.curriculum import Schedule
from rlctl.core.errors import suggest
from rlctl.core.settings import Settings

SOLE_POLICY = "main"
EXPLOITER_PREFIX = "exploiter-"  # No style's name has a hyphen.


def is_exploiter(policy: str) -> bool:
    return policy.startswith(EXPLOITER_PREFIX)


def _known_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise ValueError(f"device should be auto, cpu, cuda or cuda:N, not {device!r}")
    return device


Device = Annotated[str, AfterValidator(_known_device)]


class NetworkSettings(Settings):
    """The `network.*` keys that all algorithms share. An algorithm declares keys of its own in a subclass.

    This class carries those keys as plain data, since configs and agent files are read before their algorithm is known.
    """

    model_config = ConfigDict(extra="allow")

    width: int = Field(128, ge=1, le=4096, description="Units in each hidden layer of the MLP")
    depth: int = Field(2, ge=0, le=16, description="Hidden layers in the MLP")
    layer_norm: bool = Field(True, description="Use LayerNorm in each hidden layer of the MLP")
    convolutions: int = Field(
        0, ge=0, le=32, description="Convolutional layers before the MLP, for a board or an image"
    )
    channels: int = Field(16, ge=1, le=512, description="Channels in each convolutional layer")
    module: str = Field("", description="Your own encoder in place of the convolutions: FILE.py:NAME of a torch module")
    scale_observations: bool = Field(
        True, description="Observation normalization: standardize by the running mean and standard deviation"
    )

    @classmethod
    def parse_declared(cls, network: "NetworkSettings") -> Self:
        """Validate `network` as this class, and refuse any key that it does not declare."""
        settings = cls.parse(network.model_dump(), "network.")
        for name in settings.model_extra or ():
            raise cls.unknown_key(f"network.{name}", "network.")
        return settings


class LearnerSettings(Settings):
    optimizer: Literal["adam", "soap"] = Field(
        "adam", description="adam, or soap: a preconditioned Adam, which takes longer and learns more from an update"
    )
    learning_rate: float = Field(1e-3, gt=0, le=1, description="Learning rate of the optimizer")
    momentum: float = Field(0.9, ge=0, lt=1, description="Adam's beta1. Momentum is a lag, which makes self-play cycle")
    slowing_updates: int = Field(
        0, ge=0, description="Learning-rate decay: the rate is divided by 1 + updates / this; 0 for none"
    )
    batch_size: int = Field(
        256, ge=1, le=65536, description="Batch size: windows (transitions or sequences) in one update"
    )
    burst: int = Field(
        4, ge=1, le=256, description="Updates per message from replay; actors get new weights this often"
    )
    discount: float = Field(0.99, ge=0, le=1, description="Discount factor, gamma")
    discount_per: Literal["decision", "tick"] = Field(
        "decision", description="Whether the discount is applied once per decision or once per tick"
    )
    max_gradient_norm: float = Field(10.0, gt=0, description="Gradient clipping: the largest norm of a gradient")
    scale_rewards: bool = Field(
        True, description="Reward scaling: learn values on a scale taken from the rewards seen (as PopArt)"
    )
    average_updates: int = Field(
        100,
        ge=1,
        description="Weight averaging: agents, and any trust region, use an average over about this many updates",
    )
    average_share: float = Field(
        0.1, gt=0, le=1, description="Early in a run, the average reaches back over only this share of the updates"
    )
    threads: int = Field(0, ge=0, le=256, description="The learner's CPU threads; 0 for half of the cores, up to 4")
    graphs: bool = Field(
        True, description="CUDA graphs: capture a burst of updates once, and then run it in one launch"
    )
    checkpoint_seconds: float = Field(5.0, gt=0, description="Seconds between the learner's checkpoints")


class ReplaySettings(Settings):
    capacity: int | None = Field(
        None,
        ge=100,
        lt=2**31,
        description="Replay buffer size, in rows per policy; unset: 500,000, within 1 GiB and a quarter of the memory",
    )
    warmup: int = Field(2000, ge=1, description="Steps stored in replay before training starts")
    samples_per_insert: float = Field(
        4.0, ge=0.001, le=10_000, description="Replay ratio: rows trained on per step played"
    )
    priority_exponent: float = Field(0.5, ge=0, le=1, description="Prioritized replay's alpha; 0 for uniform sampling")
    importance_exponent: float = Field(
        0.5, ge=0, le=1, description="Prioritized replay's beta, the exponent of the importance weights"
    )
    snapshot_seconds: float = Field(30.0, gt=0, description="Seconds between replay snapshots to disk")


class ActorSettings(Settings):
    games: int = Field(
        64, ge=1, le=65536, description="Parallel environments: the most games that an actor plays at once, per policy"
    )
    unroll: int = Field(4, ge=1, le=4096, description="Unroll length: rows per game in one message to replay")
    branch_share: float = Field(
        0.0, ge=0, lt=1, description="Share of training games that start as a copy of another game in progress"
    )
    device: Device = Field("cpu", description="Where actors run a tree search's network: auto, cpu, cuda or cuda:N")
    hang_seconds: float = Field(
        30.0, ge=1, le=86400, description="Seconds that one tick may take before its actor or evaluator is restarted"
    )

    @property
    def unroll_rows(self) -> int:
        return self.games * self.unroll


class EvaluatorSettings(Settings):
    games: int = Field(
        100,
        ge=2,
        le=100_000,
        description="Games in an evaluation; a slow game may get as few as 16, and a close result more",
    )
    screening_games: int = Field(
        16, ge=2, description="Evaluation games played first, to drop a clearly worse snapshot cheaply"
    )
    share: float = Field(
        0.2, gt=0, le=1, description="Share of the time that the evaluator works; 0.4 or more with --until-score"
    )


class LeagueSettings(Settings):
    """Self-play and ratings, in games with several seats."""

    snapshot_seconds: float = Field(
        30.0, gt=0, description="Seconds between the snapshots that a policy adds to the opponent pool"
    )
    pool_size: int = Field(
        30,
        ge=2,
        le=10_000,
        description="Snapshots kept in the opponent pool, per policy; older ones are thinned evenly",
    )
    shared: bool = Field(True, description="Policies train against each other's snapshots, and not only their own")
    draw: Literal["uniform", "prioritized"] = Field(
        "uniform", description="How opponents are drawn: uniform, or prioritized (PFSP, with weights (1 - win rate)^2)"
    )
    opponents: tuple[str, ...] = Field((), description="Fixed players to train against, beside the pool")
    opponent_share: float = Field(0.2, ge=0, le=1, description="Share of training games against league.opponents")
    mirror_share: float = Field(
        0.0,
        ge=0,
        le=1,
        description="Self-play: of the games not against league.opponents, the share with the policy as its own rival",
    )
    mirror_shares: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(
        {}, description="For a style, a share of its own in place of league.mirror_share"
    )
    partners: tuple[str, ...] = Field((), description="Fixed players to train beside, as teammates")
    partner_share: float = Field(
        0.2,
        ge=0,
        le=1,
        description="Share of training games with a stranger on the team: a snapshot, or a fixed partner",
    )
    team_spirit: float = Field(
        1.0, ge=0, le=1, description="Weight of the team's mean reward in what a seat learns from, against its own"
    )
    loaded: int = Field(2, ge=2, le=64, description="Opponent snapshots that an actor keeps loaded at once, per policy")
    shares: dict[str, Annotated[float, Field(ge=0.01, le=100)]] = Field(
        {}, description="By style: its share of the training steps, relative to the others; 1 unless given"
    )
    fork_steps: int = Field(
        0, ge=0, description="Steps for which one style trains alone, before the others start as copies of it"
    )
    fork_from: str = Field("", description="The style that trains alone until league.fork_steps; empty for the first")
    exploiters: int = Field(
        0, ge=0, le=16, description="Policies that train only to beat a main policy, which then trains against them"
    )
    exploiter_step_share: float = Field(
        0.2, ge=0.01, le=0.9, description="Share of the training steps that all the exploiters get together"
    )
    exploiter_game_share: float = Field(
        0.2,
        ge=0,
        le=1,
        description="Of a main policy's games not against league.opponents, the share against exploiters' snapshots",
    )
    exploiter_start_steps: int = Field(200_000, ge=0, description="The main policies' steps before exploiters start")
    exploiter_win_rate: float = Field(
        0.7, gt=0.5, le=1, description="The win rate at which an exploiter joins the pool, and is reset"
    )
    exploiter_steps: int | None = Field(
        None,
        ge=1,
        description="Steps after which an exploiter is reset anyway; unset: 200,000, or a third of all it has had",
    )
    anchor: str = Field("random", description="The player whose Elo rating is 0, and against whom scores are measured")
    games: int = Field(48, ge=2, le=10_000, description="Games in each rating match")
    simulations: int | None = Field(
        None,
        ge=1,
        le=10**6,
        description="Simulations per move of a searching snapshot in rating matches; unset: the agent's own",
    )


class Config(Settings):
    """`game` and `algo` each hold a `name`, beside the settings of whatever they name."""

    game: dict[str, Any]
    algo: dict[str, Any]
    seed: int = Field(
        0, ge=0, lt=2**63, description="The random seed from which all others derive; drawn at random unless given"
    )
    steps: int | None = Field(None, ge=1, description="Steps after which a run with no stop flag ends; unset: never")
    actors: int = Field(1, ge=0, le=1024, description="Number of local actor processes")
    device: Device = Field(
        "auto", description="The learner's device: auto (a working card, else cpu), cpu, cuda or cuda:N"
    )
    latency_ms: float | None = Field(
        None, ge=0, description="Reaction time (action delay) of every player, in ms; unset: the game's own"
    )
    teacher: str = Field(
        "", description="Kickstarting: a player whom the policy imitates early on, if its algorithm can; empty for none"
    )
    realtime: bool = Field(False, description="Actors step their games in real time, and not as fast as they can")
    network: NetworkSettings = NetworkSettings()
    learner: LearnerSettings = LearnerSettings()
    replay: ReplaySettings = ReplaySettings()
    actor: ActorSettings = ActorSettings()
    evaluator: EvaluatorSettings = EvaluatorSettings()
    league: LeagueSettings = LeagueSettings()
    styles: dict[str, dict[str, float]] = Field(
        {}, description="Each style is a policy whose reward is a weighted sum of the game's signals"
    )
    curriculum: dict[str, Schedule] = Field(
        {}, description="Curriculum: for an option of the game, the values that it takes during training"
    )
    train: tuple[str, ...] = Field((), description="The styles to train; empty for all")

    @model_validator(mode="after")
    def _styles_have_names(self) -> Self:
        for name in self.styles:
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name in ("best", "latest", SOLE_POLICY):
                raise ValueError(f"{name!r} cannot name a style: use a-z, 0-9 and _, and not best, latest or main")
        named = {
            "train": self.train,
            "league.shares": self.league.shares,
            "league.mirror_shares": self.league.mirror_shares,
            "league.fork_from": [self.league.fork_from] if self.league.fork_from else [],
        }
        for key, names in named.items():
            for name in names:
                if name not in self.styles:
                    raise ValueError(f"{key} names {name}, which is not a style{suggest(name, self.styles)}")
        return self

    @property
    def main_policies(self) -> list[str]:
        """The policies that become the run's agents."""
        return list(dict.fromkeys(self.train or self.styles)) or [SOLE_POLICY]

    @property
    def policies(self) -> list[str]:
        """The main policies, and then the exploiters."""
        return [*self.main_policies, *(f"{EXPLOITER_PREFIX}{n + 1}" for n in range(self.league.exploiters))]

    @property
    def trunk(self) -> str:
        """The main policy from which the others are forked."""
        mains = self.main_policies
        return self.league.fork_from if self.league.fork_from in mains else mains[0]

    def starts_as_fork(self, policy: str) -> bool:
        """Whether the policy waits, and starts later from another's weights."""
        return is_exploiter(policy) or (self.league.fork_steps > 0 and policy != self.trunk)

    @property
    def step_shares(self) -> list[float]:
        """Each policy's share of the steps, once all of them train. The shares sum to 1."""
        league = self.league
        weights = [league.shares.get(policy, 1) for policy in self.main_policies]
        for_mains = 1 - league.exploiter_step_share if league.exploiters else 1
        mains = [for_mains * weight / sum(weights) for weight in weights]
        return [*mains, *(league.exploiter_step_share / league.exploiters for _ in range(league.exploiters))]


class Stop(Settings):
    """When one command stops training. The first condition met wins."""

    minutes: float | None = Field(None, gt=0)
    steps: int | None = Field(None, ge=1)
    until_score: float | None = None
    started: float  # When the command started, in seconds since the epoch.

    @property
    def flags(self) -> dict[str, float]:
        """The stop conditions that were given."""
        return self.model_dump(exclude={"started"}, exclude_none=True)
