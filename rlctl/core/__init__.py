"""How games are played and recorded, as a few small interfaces. It imports nothing else of rlctl, and no torch.

Read it in this order:

- `spec`, `game`: a Game is a batch of instances with seats, and its GameSpec says what they observe and can do.
- `player`, `latency`: a Player picks actions for many seats at once, and its actions may land late.
- `arena`: the one loop that steps Games and asks Players, for training, matches and live play alike.
- `decisions`, `columns`: how play is recorded as rows, in the columns that an algorithm declares.
- `teams`, `outcome`: which seats play together, and how the teams of a finished game rank.
- `scene`: one frame as shapes and text, with the keys and clicks that it accepts.

The other modules are helpers for spaces, boards, drawing and settings. Skip them at first.

The rest of the system is built on these:

- An algorithm (`algorithms/NAME/`) brings a network, Players, the columns, its losses, and a trainer.
- `actor/` runs an Arena, and sends the rows to `replay_server/`, which samples them by priority.
- `learner/training/` trains on the samples. New weights go back to the actors through the replay server.
- `learner/coordinator/` keeps a pool of past policies, and draws self-play opponents from it, uniformly or by PFSP.
- `evaluator/` plays matches to pick the best agent.
- `gateway/play/` seats a person as a Player, whose keys become actions through a Scene's Controls.

`docs/code-map.md` follows one transition from a game to an update.
"""
