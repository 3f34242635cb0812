import numpy as np
from pettingzoo.test import parallel_api_test, parallel_seed_test

from examples import soccer
from examples.soccer import AGENTS, Disc, Soccer, script

OPPOSITE = dict(zip(AGENTS, AGENTS[2:] + AGENTS[:2], strict=True))


def test_soccer_is_a_seeded_parallel_env():
    parallel_api_test(Soccer(), num_cycles=2000)
    parallel_seed_test(Soccer)


def test_the_state_and_the_frame_have_their_declared_forms():
    game = Soccer()
    seen, _ = game.reset(seed=0)
    assert game.state_space.contains(game.state())
    assert all(game.observation_space(agent).contains(seen[agent]) for agent in AGENTS)
    frame = game.render()
    assert frame.dtype == np.uint8 and frame.shape[2] == 3


def test_a_seat_sees_the_same_game_from_either_end(monkeypatch):
    monkeypatch.setattr(soccer, "KICK_ERROR", 0)
    for seed in range(10):
        game, mirrored = Soccer(), Soccer()
        seen, _ = game.reset(seed=seed)
        mirrored.reset(seed=seed)
        mirrored.players = [Disc(player.place.conjugate()) for player in game.players[2:] + game.players[:2]]
        for _ in range(150):
            actions = {agent: script(seen[agent]) for agent in AGENTS}
            seen, rewards, *_ = game.step(actions)
            mirrored_seen, mirrored_rewards, *_ = mirrored.step({OPPOSITE[agent]: actions[agent] for agent in AGENTS})
            assert rewards == {agent: mirrored_rewards[OPPOSITE[agent]] for agent in AGENTS}
            if any(rewards.values()):  # The next kick-off is random.
                break
            np.testing.assert_allclose(
                [seen[agent] for agent in AGENTS], [mirrored_seen[OPPOSITE[agent]] for agent in AGENTS], atol=1e-5
            )


def test_two_scripts_beat_two_random_players_and_share_the_reward():
    rng = np.random.default_rng(0)
    game = Soccer()
    for seed in range(20):
        team, rivals = ("red", "blue") if seed % 2 else ("blue", "red")
        seen, _ = game.reset(seed=seed)
        returns = np.zeros(4)
        while game.agents:
            if game.frames % 3 == 0:
                actions = dict(zip(AGENTS, rng.integers([3, 3, 2], size=(4, 3)), strict=True))
            scripted = {agent: script(seen[agent]) for agent in AGENTS if agent.startswith(team)}
            seen, rewards, *_ = game.step(actions | scripted)
            returns += [rewards[agent] for agent in AGENTS]
        lead = game.goals[team] - game.goals[rivals]
        assert lead > 0
        assert returns.tolist() == [lead if agent.startswith(team) else -lead for agent in AGENTS]
