"""OpenSpiel's C++ UCT with random rollouts, on an empty 19x19 board of six in a row. Run by the peers' interpreter."""

import json
import time

import pyspiel

SIMULATIONS = 5_000

game = pyspiel.load_game("gomoku", {"size": 19, "connect": 6})
bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 1.0, SIMULATIONS, 1000, True, 0, False)
started = time.process_time()
bot.step(game.new_initial_state())
print(json.dumps({"rate": SIMULATIONS / (time.process_time() - started)}))
