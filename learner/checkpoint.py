"""The learner's whole state on disk."""

from pathlib import Path

import torch

from rlctl.storage.run import CHECKPOINT

from .policy import Policy


def save(path: Path, policies: list[Policy], seconds: float, starts: int) -> None:
    arrays = {f"{p.name}/{name}": tensor.cpu().numpy() for p in policies for name, tensor in p.trainer.state.items()}
    counters = {p.name: {"steps": p.steps, "episodes": p.episodes, "updates": p.trainer.updates} for p in policies}
    CHECKPOINT.write(path, arrays, {"policies": counters, "seconds": seconds, "starts": starts})


def restore(path: Path, policies: list[Policy]) -> tuple[float, int]:
    """Returns the seconds trained, and how often a learner has started."""
    arrays, data = CHECKPOINT.read(path)
    for policy in policies:
        for name, tensor in policy.trainer.state.items():
            tensor.copy_(torch.from_numpy(arrays[f"{policy.name}/{name}"]))
        counters = data["policies"][policy.name]
        policy.steps, policy.episodes = counters["steps"], counters["episodes"]
        policy.trainer.updates = counters["updates"]
        policy.publish()
    return data["seconds"], data["starts"]
