"""The learner's side of the data plane: batches in; errors and new weights out."""

import time

from rlctl.wire import data_pb2 as pb
from rlctl.wire.columns import errors_packing
from rlctl.wire.sockets import EMPTY, Dealer

from .state import RunState

IDLE_SECONDS = 0.5


class Feed:
    """ZeroMQ's own thread receives the next batch while this one is trained on."""

    def __init__(self, state: RunState, replay: Dealer) -> None:
        self._state = state
        self._replay = replay
        self._batch = state.plan.layout.batch(state.plan.windows_per_message)
        self._errors = errors_packing(state.plan.windows_per_message)
        self._heard = -IDLE_SECONDS

    def train_on_next_batch(self) -> None:
        self._replay.follow(self._state.roster.address_of("replay"))
        if not (message := self._replay.receive(seconds=0.01)):
            self._remind_replay()
            return
        envelope, payload = message
        about, policy = envelope.batch, self._state.policies[envelope.policy]
        self._state.note_steps(policy, about.new_steps, about.new_episodes)
        demand, answer = pb.Demand(epoch=about.epoch, sequence=about.sequence), EMPTY
        if about.windows:
            batch = self._batch.view(payload)
            errors = policy.train(batch)
            self._send_weights(envelope.policy)
            if errors is not None and self._state.plan.config.replay.priority_exponent:
                demand.windows, answer = about.windows, self._errors.pack({"key": batch["key"], "error": errors})
        self._replay.send(pb.Envelope(policy=envelope.policy, demand=demand), answer)
        self._heard = time.monotonic()

    def _remind_replay(self) -> None:
        """A replay server that has just started has no weights, and does not know of the learner."""
        if self._replay.address and time.monotonic() > self._heard + IDLE_SECONDS:
            for index in range(len(self._state.policies)):
                self._send_weights(index)
            self._replay.send(pb.Envelope(demand=pb.Demand()))
            self._heard = time.monotonic()

    def _send_weights(self, index: int) -> None:
        policy = self._state.policies[index]
        about = pb.Weights(updates=policy.trainer.updates, episodes=policy.episodes)
        self._replay.send(pb.Envelope(policy=index, weights=about), policy.weights)
