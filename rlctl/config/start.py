"""What `--from` hands down beside weights: the task that the agent was trained for."""

from dataclasses import dataclass, field
from pathlib import Path

from rlctl.config.layers import Table
from rlctl.config.schema import Config
from rlctl.games import options_of
from rlctl.players.named import run_holding, scripts, shipped
from rlctl.storage.agent import AgentFile
from rlctl.storage.run import RunFolder

ONE_GAME_ONLY = ("game", "styles", "train", "curriculum")  # These mean nothing in another game.


@dataclass(frozen=True)
class Start(AgentFile):
    """The agent that a new run starts from.

    Its `task` has the settings that say what is to be learned. Those that say how, such as the learning rate, are not
    handed down.
    """

    task: Table = field(default_factory=dict)

    @classmethod
    def of(cls, agent: AgentFile, run: RunFolder | None) -> "Start":
        """`run` is the folder that the user named, if they named one. Only then may the task name code."""
        task = _task_of_file(agent)
        if run:
            task |= _task_of_run(run.plan().relocated().config, agent.info.spec.seats)
        elif home := run_holding(Path(agent.source)):
            task |= _task_of_run(home.plan().config, agent.info.spec.seats)
            _keep_built_in_players(task.get("league", {}), agent.info.spec.name)
        return cls(agent.info, agent.arrays, agent.source, agent.module, task)

    def task_in(self, game: str, chosen: Table) -> Table:
        """The part of the task that applies to `game`, and that would not undo the user's `chosen` settings."""
        if Path(game).name != Path(self.info.spec.name).name:  # A game's file may have moved.
            return {key: value for key, value in self.task.items() if key not in ONE_GAME_ONLY}
        task = dict(self.task)
        if "styles" in chosen:
            task.pop("train", None)
        if schedules := task.get("curriculum"):
            taken = {*chosen["game"], *(chosen["curriculum"] if isinstance(chosen.get("curriculum"), dict) else ())}
            task["curriculum"] = {option: schedule for option, schedule in schedules.items() if option not in taken}
        return task


def _task_of_file(agent: AgentFile) -> Table:
    if Path(agent.source).suffix.lower() == ".json":  # It holds only the options that its observations depend on.
        return {}
    latency = {} if agent.info.latency_ms is None else {"latency_ms": agent.info.latency_ms}
    return {"game": options_of(agent.info.game), **latency}


def _task_of_run(config: Config, seats: int) -> Table:
    """A curriculum that ends is a way to learn. One with no end is part of the task."""
    task: Table = config.model_dump(include={"styles": True, "train": True, "learner": {"discount", "discount_per"}})
    task["curriculum"] = {option: each.model_dump() for option, each in config.curriculum.items() if not each.cycles}
    if seats > 1:
        task["league"] = config.league.model_dump(include={"anchor", "opponents", "opponent_share"})
    return task


def _keep_built_in_players(league: Table, game: str) -> None:
    """Naming an agent file never runs code, so of its run's players only rlctl's own are kept."""
    built_in = {*scripts(game), *shipped(game)}
    if league:
        league["opponents"] = [name for name in league["opponents"] if name.lower() in built_in]
        if league["anchor"].lower() not in built_in:
            del league["anchor"]
