import copy

import pytest
import torch
from pipeline import Pipeline
from toy_games import Counting, name

from rlctl.algorithms.soap import Eigenbases
from rlctl.learner.training import checkpoint
from rlctl.learner.training.policy import Policy
from rlctl.storage.run import RunFolder


def test_the_flat_optimizer_equals_torchs_adam_with_clipping():
    pipeline = Pipeline(name(Counting), learner__max_gradient_norm=0.5, learner__scale_rewards=False)
    pipeline.scramble()
    trainer = pipeline.policy.trainer
    twin = copy.deepcopy(trainer.network).flatten()
    adam = torch.optim.Adam(twin.parameters(), lr=trainer.settings.learning_rate)
    for inputs in torch.randn(10, 32, 2):
        trainer.prepare({})
        trainer.optimize(trainer.network(inputs).square().sum())
        adam.zero_grad()
        twin(inputs).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 0.5)
        adam.step()
    assert (trainer.network.flat - twin.flat).abs().mean() < 1e-5


def test_soaps_rotation_decorrelates_a_matrixs_gradient_and_can_be_undone():
    bases = Eigenbases([torch.empty(5), torch.empty(12, 16)])
    gradient = torch.randn(5 + 12 * 16, generator=torch.Generator().manual_seed(0))
    bases.observe(gradient)
    bases.refresh()
    rotated = bases.rotate(gradient.clone())
    matrix = rotated[5:].view(12, 16)
    for covariance in (matrix @ matrix.T, matrix.T @ matrix):
        torch.testing.assert_close(covariance, covariance.diag().diag(), atol=1e-3, rtol=0)
    assert rotated[:5].equal(gradient[:5])
    torch.testing.assert_close(bases.rotate_back(rotated), gradient)


def test_observations_are_standardized_over_all_batches_and_constants_are_ignored():
    normalizer = Pipeline(name(Counting)).policy.trainer.network.normalizer
    batches = torch.stack([torch.randn(8, 100) + 1000 + torch.arange(8)[:, None], torch.full((8, 100), 7.0)], dim=2)
    for batch in batches:
        normalizer.observe(batch)
    scaled = normalizer(batches)
    assert scaled[..., 0].mean().item() == pytest.approx(0, abs=1e-3)
    assert scaled[..., 0].std().item() == pytest.approx(1, abs=1e-2)
    assert not scaled[..., 1].any()


def test_changing_the_value_scale_changes_no_value():
    pipeline = Pipeline(name(Counting))
    pipeline.scramble()
    network, inputs = pipeline.policy.trainer.network, torch.randn(4, 2)
    before = network(inputs)
    network.set_value_scale(40)
    torch.testing.assert_close(network(inputs) * network.value_unit, before)


@pytest.mark.parametrize(("algo", "optimizer"), [("ddqn", "adam"), ("acer", "adam"), ("ppo", "adam"), ("ppo", "soap")])
def test_training_goes_on_from_a_checkpoint_as_if_never_stopped(tmp_path, algo, optimizer):
    pipeline = Pipeline(name(Counting), algo=algo, learner__optimizer=optimizer)
    pipeline.play(5)
    original, restored = pipeline.policy, Policy("main", pipeline.plan, torch.device("cpu"))
    original.steps, original.episodes = 123, 45
    for _ in range(3):
        original.train(pipeline.next_batch())
    checkpoint.save(RunFolder(tmp_path), [original], seconds=6.5, starts=2)
    assert checkpoint.restore(RunFolder(tmp_path), [restored]) == (6.5, 2)
    batch = pipeline.next_batch()
    for policy in (original, restored):
        torch.manual_seed(0)  # PPO shuffles its minibatches.
        policy.train(batch)
    assert (restored.steps, restored.episodes, restored.trainer.updates) == (123, 45, original.trainer.updates)
    torch.testing.assert_close(restored.trainer.state, original.trainer.state, rtol=0, atol=0)
