"""The agents that ship with rlctl, as `GAME/NAME.safetensors`."""
