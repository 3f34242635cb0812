"""How each stored format is brought from one version to the next.

A table gives, by version, the function that turns that version's arrays and data into the next one's. A version with no
entry reads as it is: the next one only added fields, whose defaults keep the old behaviour. A migration must also work
with no arrays, since `Format.peek` and JSON files have none.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlctl.arrays import Array
from rlctl.storage.files import Content, Migrations

OLD_SCALER = "old_scaler"  # In a checkpoint's data: its weight vectors still need `checkpoint_vector`.


def _new_scaler(count: Array, mean: Array, gain: Array) -> dict[str, Array]:
    """Version 2's buffers, in their order, with the outputs of version 1's: no offset, and a flat tail."""
    return {
        "count": np.full_like(mean, count.item()),
        "mean": mean,
        "offset": np.zeros_like(mean),
        "gain": gain,
        "tail_slope": np.zeros_like(mean),
    }


def _replace_agent_scaler(arrays: dict[str, Array], data: Any) -> Content:
    arrays = dict(arrays)
    for name in [name for name in arrays if re.fullmatch(r"(seats\.\d+\.)?scaler\.variance", name)]:
        prefix = name.removesuffix("variance")
        del arrays[name]
        scaler = _new_scaler(*(arrays[prefix + part] for part in ("count", "mean", "gain")))
        arrays |= {prefix + part: array for part, array in scaler.items()}
    return arrays, data


def _mark_old_scaler(arrays: dict[str, Array], data: Any) -> Content:
    """Only the run's network can tell where in a flat vector the normalizer lies, so the learner finishes this."""
    return arrays, data | {OLD_SCALER: True}


def checkpoint_vector(vector: Array, scalers: Mapping[int, int]) -> Array:
    """A version 1 weight vector in today's layout. `scalers` has each normalizer's size, by its start there."""
    for start, size in sorted(scalers.items()):
        before, count, mean, _variance, gain, after = np.split(vector, start + np.cumsum([0, 1, size, size, size]))
        vector = np.concatenate([before, *_new_scaler(count, mean, gain).values(), after])
    return vector


def _give_rows_places(arrays: dict[str, Array], data: Any) -> Content:
    """In version 1 the rows lay in the ring itself, so a row's place was its position in the ring."""
    added = {}
    for name, priorities in arrays.items():
        if name.endswith("/priority"):
            table = name.removesuffix("/priority")
            added[f"{table}/order"] = np.arange(len(priorities), dtype=np.int32)
            added[f"{table}/free"] = np.zeros(0, np.int32)
    return arrays | added, data


AGENT: Migrations = {1: _replace_agent_scaler}
CHECKPOINT: Migrations = {1: _mark_old_scaler}
MANIFEST: Migrations = {}
REPLAY_SNAPSHOT: Migrations = {1: _give_rows_places}
