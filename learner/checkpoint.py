"""The learner's whole state on disk."""

import shutil

import torch

from rlctl.storage.atomic import replacing
from rlctl.storage.run import CHECKPOINT, RunFolder

from .policy import Policy


def save(run: RunFolder, policies: list[Policy], seconds: float, starts: int) -> None:
    arrays = {f"{p.name}/{name}": tensor.cpu().numpy() for p in policies for name, tensor in p.trainer.state.items()}
    counters = {p.name: {"steps": p.steps, "episodes": p.episodes, "updates": p.trainer.updates} for p in policies}
    if run.checkpoint.exists():
        with replacing(run.previous_checkpoint) as partial:
            shutil.copyfile(run.checkpoint, partial)
    CHECKPOINT.write(run.checkpoint, arrays, {"policies": counters, "seconds": seconds, "starts": starts})


def restore(run: RunFolder, policies: list[Policy]) -> tuple[float, int]:
    """Returns the seconds trained, and how often a learner has started."""
    with run.last_checkpoint() as path:
        if not path:
            return 0, 0
        arrays, data = CHECKPOINT.read(path)
    for policy in policies:
        for name, tensor in policy.trainer.state.items():
            tensor.copy_(torch.from_numpy(arrays[f"{policy.name}/{name}"]))
        counters = data["policies"][policy.name]
        policy.steps, policy.episodes = counters["steps"], counters["episodes"]
        policy.trainer.updates = counters["updates"]
        policy.publish()
    return data["seconds"], data["starts"]
