"""How each stored format is brought from one version to the next.

A table gives, by version, the function that turns that version's arrays and data into the next one's. A version with no
entry reads as it is: the next one only added fields, whose defaults keep the old behaviour. A migration must also work
with no arrays, since `Format.peek` and JSON files have none.
"""

from typing import Any

import numpy as np

from rlctl.arrays import Array
from rlctl.storage.files import Content, Migrations


def _give_rows_places(arrays: dict[str, Array], data: Any) -> Content:
    """In version 1 the rows lay in the ring itself, so a row's place was its position in the ring."""
    added = {}
    for name, priorities in arrays.items():
        if name.endswith("/priority"):
            table = name.removesuffix("/priority")
            added[f"{table}/order"] = np.arange(len(priorities), dtype=np.int32)
            added[f"{table}/free"] = np.zeros(0, np.int32)
    return arrays | added, data


AGENT: Migrations = {}
CHECKPOINT: Migrations = {}
MANIFEST: Migrations = {}
REPLAY_SNAPSHOT: Migrations = {1: _give_rows_places}
