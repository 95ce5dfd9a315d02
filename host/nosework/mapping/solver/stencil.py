"""Symmetric matrices that couple each cell of a mask to the cells near it."""

from dataclasses import dataclass

import numpy as np

from nosework.core.jit import kernel


class Stencil:
    """The cells of a mask, numbered row by row, and the three by three block round each."""

    centre = 4  # a cell's own place among its `neighbours`

    def __init__(self, mask: np.ndarray) -> None:
        self.rows, self.columns = (np.ascontiguousarray(at) for at in np.nonzero(mask))
        self.size = len(self.rows)
        padded = np.full((mask.shape[0] + 2, mask.shape[1] + 2), -1, np.int32)
        self.numbers = padded[1:-1, 1:-1]  # -1 off the mask
        self.numbers[self.rows, self.columns] = np.arange(self.size)
        span = np.arange(3)
        offsets = (span[:, None] * padded.shape[1] + span).ravel()
        corners = self.rows * padded.shape[1] + self.columns
        self.neighbours = padded.ravel()[corners[:, None] + offsets]

    def neighbour(self, up: int, right: int) -> np.ndarray:
        """For each cell, the number of the cell that many rows and columns on, or -1."""
        return self.neighbours[:, self.centre + up * 3 + right]


@dataclass(frozen=True)
class StencilMatrix:
    """`blocks[c, o]` couples cell c's unknowns to those of its o-th neighbour from the centre on.

    Vectors are arrays of [cell, unknown].
    """

    stencil: Stencil
    blocks: np.ndarray

    @classmethod
    def zeros(cls, stencil: Stencil, unknowns: int) -> "StencilMatrix":
        return cls(stencil, np.zeros((stencil.size, stencil.centre + 1, unknowns, unknowns)))

    def plus_diagonal(self, values: np.ndarray) -> "StencilMatrix":
        total = StencilMatrix(self.stencil, self.blocks.copy())
        total.add_diagonal(values)
        return total

    def add_diagonal(self, values: np.ndarray) -> None:
        np.einsum("cii->ci", self.blocks[:, 0])[...] += values

    def add_squares(self, cells: np.ndarray, unknowns: np.ndarray, slopes: np.ndarray) -> None:
        """Add JᵀJ, where row i of J holds `slopes[t, i]` at unknown `unknowns[t]` of `cells[t, i]`.

        Terms in cell -1 are left out.
        """
        place = self.stencil.rows, self.stencil.columns
        if not _add_squares(self.blocks, *place, cells, unknowns, slopes):
            raise ValueError("a row couples cells more than 1 apart")

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        product = np.zeros(vector.shape)
        # A tuple's length is part of its type, so the kernel's inner loops are unrolled.
        unknowns = (0,) * vector.shape[1]
        _multiply(self.blocks, self.stencil.neighbours, unknowns, vector, product)
        return product


@kernel
def _add_squares(
    blocks: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    cells: np.ndarray,
    unknowns: np.ndarray,
    slopes: np.ndarray,
) -> bool:
    terms, count = cells.shape
    for i in range(count):
        for a in range(terms):
            here = cells[a, i]
            if here < 0:
                continue
            for b in range(terms):
                there = cells[b, i]
                if there < here:
                    continue
                up, right = rows[there] - rows[here], columns[there] - columns[here]
                if up > 1 or abs(right) > 1:
                    return False
                offset = up * 3 + right
                blocks[here, offset, unknowns[a], unknowns[b]] += slopes[a, i] * slopes[b, i]
    return True


@kernel
def _multiply(
    blocks: np.ndarray,
    neighbours: np.ndarray,
    unknowns: tuple[int, ...],
    vector: np.ndarray,
    product: np.ndarray,
) -> None:
    centre = blocks.shape[1] - 1
    for here in range(len(blocks)):
        for offset in range(centre + 1):
            if neighbours[here, centre + offset] < 0:
                continue
            there = np.uint64(neighbours[here, centre + offset])
            for i in range(len(unknowns)):
                total, mirrored = 0.0, vector[here, i] if offset else 0.0
                for j in range(len(unknowns)):
                    total += blocks[here, offset, i, j] * vector[there, j]
                    product[there, j] += blocks[here, offset, i, j] * mirrored
                product[here, i] += total
