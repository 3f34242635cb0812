"""How each stored format is brought from one version to the next.

A table gives, by version, the function that turns that version's arrays and data into the next one's. A version with no
entry reads as it is: the next one only added fields, whose defaults keep the old behaviour. A migration must also work
with no arrays, since `Format.peek` and JSON files have none.
"""

from rlctl.storage.files import Migrations

AGENT: Migrations = {}
CHECKPOINT: Migrations = {}
MANIFEST: Migrations = {}
REPLAY_SNAPSHOT: Migrations = {}
