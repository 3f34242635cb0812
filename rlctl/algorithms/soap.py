"""SOAP (arXiv 2409.11321): Adam, run for each weight matrix in the eigenbasis of its gradients' covariances."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

BETA2 = 0.99  # Adam's usual 0.999 would remember variances from a basis long gone.
COVARIANCE_DECAY = 0.98
REFRESH_UPDATES = 16
MIN_SIDE = 8  # A thinner matrix has little to gain.
MAX_SIDE = 512  # A larger one's eigenvectors take too long.


class Side(NamedTuple):
    """The rows or the columns of a matrix. Both tensors are [size, size]."""

    covariance: Tensor
    basis: Tensor


class Matrix(NamedTuple):
    start: int  # In the flat vector.
    rows: Side
    columns: Side

    def within(self, flat: Tensor) -> Tensor:
        rows = len(self.rows.basis)
        return flat[self.start :][: rows * len(self.columns.basis)].view(rows, -1)


class Eigenbases:
    """Rotates flat vectors in place. Whatever is not a matrix of a suitable size stays as it is, and so gets Adam."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self._matrices = []
        start = 0
        for parameter in parameters:
            if parameter.dim() == 2 and min(parameter.shape) > MIN_SIDE and max(parameter.shape) <= MAX_SIDE:
                identities = (torch.eye(size, device=parameter.device) for size in parameter.shape)
                self._matrices.append(Matrix(start, *(Side(torch.zeros_like(eye), eye) for eye in identities)))
            start += parameter.numel()

    def _sides(self) -> Iterator[Side]:
        for matrix in self._matrices:
            yield from (matrix.rows, matrix.columns)

    @property
    def state(self) -> dict[str, Tensor]:
        sides = enumerate(self._sides())
        return {f"{name}-{number}": tensor for number, side in sides for name, tensor in side._asdict().items()}

    def observe(self, gradient: Tensor) -> None:
        for matrix in self._matrices:
            part = matrix.within(gradient)
            matrix.rows.covariance.addmm_(part, part.T, beta=COVARIANCE_DECAY)
            matrix.columns.covariance.addmm_(part.T, part, beta=COVARIANCE_DECAY)

    def refresh(self) -> None:
        """Find the bases anew. This waits for the device, so it cannot run in a CUDA graph."""
        for side in self._sides():
            side.basis.copy_(torch.linalg.eigh(side.covariance.double()).eigenvectors)

    def rotate(self, flat: Tensor) -> Tensor:
        for matrix in self._matrices:
            part = matrix.within(flat)
            torch.mm(matrix.rows.basis.T @ part, matrix.columns.basis, out=part)
        return flat

    def rotate_back(self, flat: Tensor) -> Tensor:
        for matrix in self._matrices:
            part = matrix.within(flat)
            torch.mm(matrix.rows.basis @ part, matrix.columns.basis.T, out=part)
        return flat
