import numpy as np
import pytest
import torch
from boards import after, clustered_game
from pipeline import Pipeline

from rlctl.agents.random_player import RandomPlayer
from rlctl.algorithms.search.losses import lambda_return
from rlctl.core.errors import RlctlError
from rlctl.evaluation import matches
from rlctl.games.connect6.moves import view_of
from rlctl.networks.symmetry import square_symmetries, transform_batch
from rlctl.runs.resolve import resolve


def test_a_lambda_return_mixes_searched_values_and_the_outcome():
    values = torch.tensor([[0.2], [0.6], [-1.0], [-1.0]])
    assert lambda_return(values, 0.5).item() == pytest.approx(0.5 * 0.2 + 0.25 * 0.6 - 0.25)


def test_a_transformed_window_keeps_its_action_on_the_same_stone():
    board = torch.arange(36, dtype=torch.uint8).view(6, 6)
    batch = {
        "observation": board.expand(2, 8, 3, 6, 6).contiguous(),
        "mask": (board.flatten() != 7).expand(2, 8, 36),
        "action": torch.full((1, 8, 1), 1, dtype=torch.int32),
    }
    transformed = transform_batch(batch, square_symmetries(6, torch.device("cpu")))
    cells = transformed["observation"][1, :, 2].flatten(1)
    assert len({tuple(row.tolist()) for row in cells}) == 8
    assert (cells.gather(1, transformed["action"][0]) == 1).all()
    assert (transformed["mask"][0] == (cells != 7)).all()


def test_with_a_network_per_seat_each_seat_trains_only_its_own():
    network = resolve("connect6", {"algo": "dqn", "game.size": 7, "network.per_seat": True}).algorithm.network()
    white = torch.from_numpy(view_of(after("DD", size=7)).observation)
    network(network.normalizer(white)).sum().backward()
    assert [bool(seat.values.bias.grad.any()) for seat in network.seats] == [False, True]


def test_dqn_mcts_explores_with_moves_that_win():
    algorithm = resolve(
        "connect6", {"algo": "dqn-mcts", "game.size": 9, "algo.epsilon_start": 1, "algo.epsilon_end": 1}
    ).algorithm
    game = after("BE AA AE CE DE AI II EE FE EI AC", size=9)
    choice = algorithm.behaviour_policy(algorithm.network(), 1).act(view_of(game))
    assert choice.columns["explored"].all()
    assert game.observation[0, 0, 4].ravel()[choice.action[0, 0]] == 6


def trained(pipeline, rounds, unrolls=1):
    for _ in range(rounds):
        pipeline.play(unrolls)
        if pipeline.table.can_sample:
            pipeline.policy.train(pipeline.sample())
    return pipeline.policy.agent(0)


@pytest.mark.parametrize("per_seat", [False, True])
def test_dqn_learns_by_self_play_to_take_a_win(per_seat):
    pipeline = Pipeline("connect6", algo="dqn", game__size=11, network__per_seat=per_seat)
    views = [view_of(game) for seed in range(30) for game in clustered_game(seed)]
    winnable = [view for view in views if view.observation[0, 4].max() == 6]

    def wins_taken(agent):
        player = agent.player(pipeline.plan.spec, 1)
        return np.mean([view.observation[0, 4].ravel()[player.act(view).action[0, 0]] == 6 for view in winnable])

    assert wins_taken(pipeline.policy.agent(0)) < 0.1
    agent = trained(pipeline, 300)
    assert wins_taken(agent) > 0.5
    assert matches.play(pipeline.plan.make_game, [agent.player, RandomPlayer], 100, 0).mean > 0.9


def test_search_learns_to_foresee_what_its_searches_find():
    settings = {"actor__games": 32, "algo__simulations": 12, "algo__quick_simulations": 4, "learner__batch_size": 64}
    pipeline = Pipeline("connect6", algo__horizon=4, **settings)
    untrained = pipeline.policy.agent(0)
    rows = pipeline.play()
    assert rows["improved"].sum(1)[~rows["closing"]].round(3).tolist().count(1) > 10
    assert not (rows["improved"] * (np.arange(24) >= rows["candidates"][:, None])).any()
    agent = trained(pipeline, 150)
    fresh = pipeline.play(unrolls=20)
    fresh = {name: column[fresh["candidates"] == 24] for name, column in fresh.items()}

    def errors(agent):
        logits, values = agent.network.guide(fresh["features"])
        log_policy = torch.from_numpy(logits).log_softmax(1).numpy()
        return np.array([-(fresh["improved"] * log_policy).sum(1).mean(), ((values - fresh["searched"]) ** 2).mean()])

    assert (errors(agent) < errors(untrained) * (1, 0.9)).all()


@pytest.mark.parametrize(
    ("game", "settings", "cause"),
    [
        ("snake", {"algo": "search"}, "search works with connect6, not with snake"),
        ("snake", {"algo": "dqn-mcts"}, "dqn-mcts works with connect6"),
        ("snake", {"network.per_seat": True}, "seats differ"),
        ("snake", {"network.convolutions": 2}, "shows a vector"),
        ("connect6", {"league.anchor": "engine:sh"}, "never runs a command"),
    ],
)
def test_what_cannot_work_is_refused(game, settings, cause):
    with pytest.raises(RlctlError, match=cause):
        resolve(game, settings)
