"""JSON files, and the container behind agents, checkpoints and replay snapshots.

The container is a safetensors file whose metadata holds `format`, `version`, `data` (JSON) and a CRC-32 of the rest.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from rlctl.arrays import Array
from rlctl.errors import RlctlError
from rlctl.storage.atomic import replacing


class Damaged(RlctlError):
    """A stored file does not hold what was written."""


def write_json(path: Path, data: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(data, indent=2) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise Damaged(f"{path} is damaged: {error}") from None


def _checksum(arrays: Mapping[str, Array], data: str) -> str:
    crc = zlib.crc32(data.encode())
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(array.reshape(-1).view(np.uint8).data, zlib.crc32(name.encode(), crc))
    return str(crc)


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    def _metadata(self, arrays: Mapping[str, Array], data: Any) -> dict[str, str]:
        text = json.dumps(data)
        return {"format": self.name, "version": str(self.version), "data": text, "crc32": _checksum(arrays, text)}

    def to_bytes(self, arrays: Mapping[str, Array], data: Any) -> bytes:
        return safetensors.numpy.save(dict(arrays), self._metadata(arrays, data))

    def write(self, path: Path, arrays: Mapping[str, Array], data: Any) -> None:
        """The arrays must be contiguous. They are written as they lie, with no copy."""
        with replacing(path) as partial:
            try:
                safetensors.numpy.save_file(dict(arrays), partial, self._metadata(arrays, data))
            except safetensors.SafetensorError as error:
                raise OSError(str(error).rpartition("I/O error: ")[2]) from None

    def from_bytes(self, content: bytes, source: object) -> tuple[dict[str, Array], Any]:
        with self._naming_damage(source):
            arrays = safetensors.numpy.load(content)
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        return self._checked(arrays, header.get("__metadata__"), source)

    def read(self, path: Path) -> tuple[dict[str, Array], Any]:
        with self._naming_damage(path), safetensors.safe_open(path, "numpy") as file:
            return self._checked(file.get_tensors(), file.metadata(), path)

    def peek(self, path: Path) -> Any:
        """The data alone, unchecked."""
        with self._naming_damage(path), safetensors.safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["data"])

    @contextmanager
    def _naming_damage(self, source: object) -> Iterator[None]:
        try:
            yield
        except (safetensors.SafetensorError, TypeError, KeyError, ValueError) as error:
            raise Damaged(f"{source} is damaged, or is not an {self.name}: {error}") from None

    def _checked(
        self, arrays: dict[str, Array], metadata: Mapping[str, str] | None, source: object
    ) -> tuple[dict[str, Array], Any]:
        if not metadata or metadata.get("format") != self.name:
            raise RlctlError(f"{source} is not an {self.name}")
        if metadata.get("version") != str(self.version):
            raise RlctlError(
                f"{source} has format version {metadata.get('version')}; this rlctl reads {self.version}: upgrade it"
            )
        if metadata.get("crc32") != _checksum(arrays, metadata.get("data", "")):
            raise Damaged(f"{source} is damaged: its checksum does not match")
        return arrays, json.loads(metadata["data"])
