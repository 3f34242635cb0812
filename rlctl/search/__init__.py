"""Tree search for turn-based games with two seats: plain UCT, and search guided by a network."""
