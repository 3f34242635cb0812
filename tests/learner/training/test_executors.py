"""The tests marked `gpu` need CUDA. The others hold the trainers to a CUDA graph's rules, on the CPU."""

from pathlib import Path

import pytest
import torch
from control_games import Pad, Steer
from odd_games import name
from pipeline import Pipeline
from team_games import Secret
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from toy_games import Counting

from rlctl.core.errors import RlctlError
from rlctl.learner.training import checkpoint
from rlctl.learner.training.executors import GraphExecutor
from rlctl.learner.training.policy import Policy
from rlctl.storage.run import RunFolder

aten = torch.ops.aten
SMALL = {"learner__batch_size": 8, "learner__burst": 2, "actor__games": 8, "actor__unroll": 4}
BOARD = {"game__size": 7, "league__anchor": "random"}
RUNS = {
    "ddqn": (name(Counting), {"algo__target_refresh": 3, "learner__slowing_updates": 5}),
    "dqn, squared": (name(Counting), {"algo": "dqn", "algo__loss": "squared", "algo__cut_returns": False}),
    "sac": (name(Steer), {"algo": "sac", "latency_ms": 100, "algo__mixed_precision": False}),
    "ppo, hybrid": (name(Pad), {"algo__magnet": 0.1, "algo__epochs": 1, "algo__mixed_precision": False}),
    "pixels": ("snake-pixels", {}),
    "board": ("connect6-dqn", BOARD),
    "acer": ("duel", {"algo__sequence": 4, "algo__imitation_updates": 2}),
    "ppo": (name(Counting), {"algo": "ppo", "algo__sequence": 4}),
    "ppo, state and soap": (
        name(Secret),
        {"learner__optimizer": "soap", "network__critic_state": True, "algo__mixed_precision": False},
    ),
    "search": ("connect6", BOARD | {"algo__horizon": 2}),
    "search on copies": (
        f"{Path(__file__).parents[3]}/examples/knights.py:Knights",
        {"algo__horizon": 2, "algo__mirrors": []},
    ),
}
each_run = pytest.mark.parametrize("run", RUNS)
CPU = torch.device("cpu")
CUDA = torch.device("cuda")


def filled_pipeline(run, **settings):
    """A pipeline with rows in its table, and the same random weights in all of its trainer's networks."""
    game, run_settings = RUNS[run]
    pipeline = Pipeline(game, **SMALL | run_settings | settings)
    pipeline.play(8)
    pipeline.scramble()
    for network in pipeline.policy.trainer.networks:
        network.flat.copy_(pipeline.policy.trainer.network.flat)
    return pipeline


def copy_through_checkpoint(policy, plan, device, folder):
    checkpoint.save(RunFolder(folder), [policy], seconds=0, starts=1)
    copy = Policy(policy.name, plan, device)
    checkpoint.restore(RunFolder(folder), [copy])
    return copy


def aliased(tree):
    """Tensors over the same memory, whose shapes no later in-place operation changes."""
    return tree_map_only(torch.Tensor, torch.Tensor.detach, tree)


class Tape(TorchDispatchMode):
    """A stand-in for a CUDA graph: it captures operations with their scalars and their memory, but no Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, arguments=(), named=None):
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags)
        if operation is aten.index.Tensor:
            waits = any(index is not None and index.dtype == torch.bool for index in arguments[1])
        assert not waits, f"{operation} would make the host wait"
        assert operation is not aten.lift_fresh.default, "a tensor was made of the host's numbers"
        result = operation(*arguments, **named or {})
        assert not any(torch.is_tensor(leaf) and leaf.is_meta for leaf in tree_leaves(result)), "made with no device"
        self.calls.append((operation, *aliased((arguments, named or {}, result))))
        return result

    def launch(self):
        for operation, arguments, named, captured in self.calls:
            with torch.set_grad_enabled(operation is aten.mkldnn_rnn_layer.default):  # Else it keeps no workspace.
                result = operation(*aliased(arguments), **aliased(named))
            for old, new in zip(tree_leaves(captured), tree_leaves(result), strict=True):
                if torch.is_tensor(old) and old.data_ptr() != new.data_ptr():
                    old.data.copy_(new)


def tape_executor(trainer, tapes):
    """A GraphExecutor on the CPU. Each graph that it captures is added to `tapes`."""

    def capture(burst):
        before = {key: tensor.clone() for key, tensor in trainer.state.items()}
        with torch.random.fork_rng(), torch.device("meta"), Tape() as tape:
            td_errors = burst()
        for key, tensor in before.items():  # A real capture runs no kernel, so its effects are undone.
            trainer.state[key].copy_(tensor)
        tapes.append(tape)
        return tape.launch, td_errors

    return GraphExecutor(trainer, lambda burst: burst(), capture)


def assert_same_training(pipeline, one, other, messages, **tolerance):
    for number in range(messages):
        batch = pipeline.sample()
        td_errors = []
        if "reward" in batch:
            batch["reward"] *= 2**number  # So that the value scale keeps changing.
        for policy in (one, other):
            torch.manual_seed(number)
            td_errors.append(policy.train(batch))
        torch.testing.assert_close(*td_errors, **tolerance)
        torch.testing.assert_close(one.metrics, other.metrics, **tolerance)
    assert one.trainer.updates == other.trainer.updates


@each_run
def test_launching_a_captured_burst_trains_as_running_it_eagerly_does(run, tmp_path):
    pipeline = filled_pipeline(run)
    tapes = []
    graphed = copy_through_checkpoint(pipeline.policy, pipeline.plan, CPU, tmp_path)
    graphed.executor = tape_executor(graphed.trainer, tapes)
    assert_same_training(pipeline, pipeline.policy, graphed, 10, rtol=0, atol=0)
    torch.testing.assert_close(graphed.trainer.state, pipeline.policy.trainer.state, rtol=0, atol=0)
    assert 1 <= len(tapes) <= 3


def test_only_a_search_acts_on_a_gpu():
    with pytest.raises(RlctlError, match=r"actor\.device is for a search, and ddqn has none"):
        Pipeline("snake", actor__device="cuda")


@pytest.mark.gpu
@each_run
def test_each_loss_and_its_gradient_agree_with_the_cpu_s(run, tmp_path):
    pipeline = filled_pipeline(run, learner__burst=1, **{"algo__augment": False} if run == "board" else {})
    on_gpu = copy_through_checkpoint(pipeline.policy, pipeline.plan, CUDA, tmp_path)
    assert_same_training(pipeline, pipeline.policy, on_gpu, 1, rtol=0.05, atol=0.05)
    gradients = [policy.trainer.state["momentum"].cpu() for policy in (pipeline.policy, on_gpu)]
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99


@pytest.mark.gpu
@each_run
def test_a_cuda_graph_trains_as_eager_torch_does(run, tmp_path):
    settings = {"learner__learning_rate": 1e-5} | ({"algo__augment": False} if run == "board" else {})
    pipeline = filled_pipeline(run, **settings)
    eager_plan = filled_pipeline(run, learner__graphs=False, **settings).plan
    policies = [copy_through_checkpoint(pipeline.policy, plan, CUDA, tmp_path) for plan in (pipeline.plan, eager_plan)]
    assert_same_training(pipeline, *policies, 10, rtol=0.02, atol=0.02)
    assert torch.cosine_similarity(*(policy.trainer.state["momentum"] for policy in policies), dim=0) > 0.99


@pytest.mark.gpu
@each_run
def test_a_checkpoint_moves_to_the_gpu_and_back_unchanged(run, tmp_path):
    pipeline = filled_pipeline(run)
    pipeline.policy.train(pipeline.sample())
    on_gpu = copy_through_checkpoint(pipeline.policy, pipeline.plan, CUDA, tmp_path)
    torch.testing.assert_close(on_gpu.trainer.state, pipeline.policy.trainer.state, rtol=0, atol=0, check_device=False)
    for _ in range(4):
        on_gpu.train(pipeline.sample())
    back = copy_through_checkpoint(on_gpu, pipeline.plan, CPU, tmp_path)
    torch.testing.assert_close(back.trainer.state, on_gpu.trainer.state, rtol=0, atol=0, check_device=False)
    back.train(pipeline.sample())
    assert back.trainer.updates == 6 * back.trainer.burst_updates


@pytest.mark.gpu
def test_a_search_on_the_gpu_finds_the_cpu_s_values():
    rows = []
    for device in ("cpu", "cuda"):
        pipeline = Pipeline("connect6", **SMALL | BOARD, actor__device=device)
        pipeline.scramble()
        rows.append(pipeline.play())
    assert rows[0]["searched"][:8] == pytest.approx(rows[1]["searched"][:8], abs=0.05)
