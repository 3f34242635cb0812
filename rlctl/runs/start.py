"""What `--from` hands down beside weights: the task that the agent was trained for."""

from dataclasses import dataclass, field
from pathlib import Path

from rlctl.agents.entrant import scripts
from rlctl.agents.file import AgentFile
from rlctl.agents.lookup import run_holding
from rlctl.agents.run_config import read_config
from rlctl.agents.shipped import shipped_agents
from rlctl.config.layers import RawConfig
from rlctl.config.schema import Config
from rlctl.core.errors import RlctlError
from rlctl.envs.names import options_of
from rlctl.runs.folder import read_plan
from rlctl.runs.plan import Plan
from rlctl.storage.run import RunFolder

ONE_GAME_ONLY = ("game", "styles", "train", "curriculum")  # These sections mean nothing in another game.


@dataclass(frozen=True)
class Start(AgentFile):
    """The agent that a new run starts from.

    Its `task` has the settings that say what is to be learned. Those that say how, such as the learning rate, are not
    handed down.
    """

    task: RawConfig = field(default_factory=dict)

    @classmethod
    def of(cls, agent: AgentFile, run: RunFolder | None) -> "Start":
        """`run` is the folder that the user named, if they named one. Only then may the task name code."""
        task = _task_of_file(agent)
        if run:
            task |= _task_of_run(read_config(run), agent.info.spec.seats)
        elif owner := run_holding(Path(agent.source)):
            task |= _task_of_run(read_plan(owner).config, agent.info.spec.seats)
            _keep_built_in_players(task.get("league", {}), agent.info.spec.name)
        return cls(agent.info, agent.arrays, agent.source, agent.module, agent.original_arrays, task)

    def task_in(self, game: str, chosen: RawConfig) -> RawConfig:
        """The part of the task that applies to `game`, and that would not undo the user's `chosen` settings."""
        if Path(game).name != Path(self.info.spec.name).name:  # A game's file may have moved.
            return {key: value for key, value in self.task.items() if key not in ONE_GAME_ONLY}
        task = dict(self.task)
        if "styles" in chosen:
            task.pop("train", None)
        if schedules := task.get("curriculum"):
            chosen_schedules = chosen["curriculum"] if isinstance(chosen.get("curriculum"), dict) else {}
            overridden = {*chosen["game"], *chosen_schedules}
            task["curriculum"] = {
                option: schedule for option, schedule in schedules.items() if option not in overridden
            }
        return task


def _task_of_file(agent: AgentFile) -> RawConfig:
    if (
        Path(agent.source).suffix.lower() == ".json"
    ):  # A JSON agent holds only the options that its observations depend on.
        return {}
    latency = {} if agent.info.latency_ms is None else {"latency_ms": agent.info.latency_ms}
    return {"game": options_of(agent.info.game), **latency}


def _task_of_run(config: Config, seats: int) -> RawConfig:
    """A curriculum that ends is a way to learn. One with no end is part of the task."""
    task: RawConfig = config.model_dump(
        include={"styles": True, "train": True, "learner": {"discount", "discount_per"}}
    )
    task["curriculum"] = {
        option: schedule.model_dump() for option, schedule in config.curriculum.items() if not schedule.cycles
    }
    if seats > 1:
        task["league"] = config.league.model_dump(include={"anchor", "opponents", "opponent_share", "partners"})
    return task


def _keep_built_in_players(league: RawConfig, game: str) -> None:
    """Naming an agent file never runs code, so of its run's players only rlctl's own are kept."""
    built_in = {*scripts(game), *shipped_agents(game)}
    if league:
        for key in ("opponents", "partners"):
            league[key] = [name for name in league[key] if name.lower() in built_in]
        if league["anchor"].lower() not in built_in:
            del league["anchor"]


def check_continues_as(agent: AgentFile, plan: Plan) -> None:
    """Refuse a plan whose network the agent's weights do not fit."""
    agent.check_plays(plan.spec)
    if plan.spec.shows_seat != agent.info.spec.shows_seat:
        value = str(agent.info.spec.shows_seat).lower()
        raise RlctlError(f"game.show_seat must stay {value} to start from {agent.source}")
    if plan.spec.role_by_seat.tolist() != agent.info.spec.role_by_seat.tolist():
        raise RlctlError(f"game.roles must stay as they were to start from {agent.source}")
    if plan.spec.state_size and agent.info.spec.state_size not in (0, plan.spec.state_size):
        raise RlctlError(f"the state() of {plan.spec.name} has another size than the critic of {agent.source} reads")
    if type(agent.algorithm) is not type(plan.algorithm):
        raise RlctlError(f"{agent.source} is a {agent.info.algo['name']} agent, not {plan.config.algo['name']}")
    if agent.info.network.module:
        _ = agent.with_module(plan.config.network.module).network  # Loading checks that the weights fit the module.
    planned = plan.config.network.model_dump(mode="json")
    # The algorithm fills in the defaults of any keys that the file lacks.
    trained = agent.algorithm.network_settings.model_dump(mode="json") | {"module": agent.info.network.module}
    for key, value in trained.items():
        may_differ = key == "module" and value  # The module's file may have moved.
        if planned[key] != value and not may_differ:
            raise RlctlError(f"network.{key} must stay {value} to start from {agent.source}")
