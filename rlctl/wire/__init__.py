"""How services talk: gRPC for control, ZeroMQ for data."""

MAX_MESSAGE_BYTES = 2**28
