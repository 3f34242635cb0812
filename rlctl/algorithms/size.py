"""Refusing a network whose weights would not fit in one message."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rlctl.config.schema import NetworkSettings
from rlctl.core.errors import RlctlError
from rlctl.core.spec import GameSpec
from rlctl.wire import MAX_MESSAGE_BYTES

if TYPE_CHECKING:
    from rlctl.networks.base import Network

WEIGHT_BYTES = 4
HEADER_BYTES = 2**20  # What an agent file may hold beside its weights.
MAX_WEIGHTS_BYTES = MAX_MESSAGE_BYTES - HEADER_BYTES
ESTIMATE_MARGIN = 8  # `estimate_weights` is never too low by more than this factor.


class _TooLarge(Exception):
    pass


def estimate_weights(spec: GameSpec, settings: NetworkSettings, recurrent_size: int = 0) -> int:
    """The weights of an encoder, an MLP and perhaps an LSTM, to within a small factor."""
    inputs = spec.observation_size * (settings.channels if settings.convolutions else 1)
    width = max(settings.width, recurrent_size) if settings.depth else spec.choices + recurrent_size
    dense = width * (inputs + spec.choices + (settings.depth + 4) * width)
    return max(len(spec.roles), 1) * dense + 9 * settings.convolutions * settings.channels**2


def check_size(build: Callable[[], "Network"], estimated_weights: int | None) -> None:
    """A network that is estimated to be small is not built, which saves the second that importing torch takes."""
    if estimated_weights is not None and estimated_weights * WEIGHT_BYTES <= MAX_MESSAGE_BYTES / ESTIMATE_MARGIN:
        return
    if not _fits(build):
        raise RlctlError(
            f"the network is too large to send to actors, since a message holds at most {MAX_MESSAGE_BYTES >> 20} MiB: "
            "lower network.width, network.depth, network.memory or network.channels, or shrink your network.module"
        )


def _fits(build: Callable[[], "Network"]) -> bool:
    """Weights are counted as their layers are made, so a huge network is refused before it fills the memory."""
    import torch

    sizes: dict[int, int] = {}  # By `id`, since layers may share weights.

    def count(module: torch.nn.Module, name: str, weights: torch.Tensor | None) -> None:
        if weights is not None and not torch.nn.parameter.is_lazy(weights):
            sizes[id(weights)] = weights.numel() * WEIGHT_BYTES
        if sum(sizes.values()) > MAX_WEIGHTS_BYTES:
            raise _TooLarge

    with torch.nn.modules.module.register_module_parameter_registration_hook(count):
        try:
            return build().flat.nbytes <= MAX_WEIGHTS_BYTES
        except _TooLarge:
            return False
        except RuntimeError as error:
            if "can't allocate memory" not in str(error):
                raise
            return False
