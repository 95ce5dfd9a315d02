"""Unsymmetric systems with one unknown a cell, whose diagonal dominates: no pivoting is needed.

They are solved for hundreds of right-hand sides at once, in single precision, so the inner loops
run along those. Transport matrices are mostly one-way, and the zeros that this leaves are skipped.
"""

from dataclasses import dataclass

import numpy as np

from nosework.core.jit import kernel
from nosework.mapping.solver.dissection import EliminationTree, dissect
from nosework.mapping.solver.fronts import place_squares
from nosework.mapping.solver.stencil import Stencil

# Couplings that are this much weaker than their pivot are below single precision.
NEGLIGIBLE = 1e-7
# Added to each right-hand side, as values that fade to subnormal numbers are slow on many CPUs.
FLOOR = 1e-20


class Elimination:
    """The order of elimination for a stencil. Any number of threads may factorise with it."""

    def __init__(self, stencil: Stencil) -> None:
        self.stencil, self.tree = stencil, dissect(stencil)
        own, border = np.diff(self.tree.own), np.diff(self.tree.border)
        self._square_at = place_squares(self.tree.children, np.zeros(len(own), bool), border**2)
        self._widest = int((own + border).max())
        self._entries = int((own * (own - 1) // 2 + own * border).sum())

    def factorise(self, rows: np.ndarray) -> "Lu":
        """`rows[c, o]` multiplies the unknown of `stencil.neighbours[c, o]` in equation c."""
        size, entries = self.stencil.size, self._entries
        factor = Lu(
            self.tree.order,
            np.empty(size, np.float32),
            np.zeros((2, size + 1), np.int64),
            np.empty((2, entries), np.int32),
            np.empty((2, entries), np.float32),
        )
        _factorise(
            self.tree,
            self.stencil.neighbours,
            np.ascontiguousarray(rows, float),
            self._square_at,
            np.empty(self._square_at[-1]),
            np.empty(self._widest**2),
            np.empty(self.tree.border[-1], np.int64),
            np.empty(self._widest, np.int64),
            *(factor.pivots, factor.starts, factor.cells, factor.values),
        )
        return factor


@dataclass(frozen=True, eq=False)
class Lu:
    """L D U with unit triangles. Index 0 holds the columns of L, and 1 the rows of U."""

    order: np.ndarray
    pivots: np.ndarray
    starts: np.ndarray
    cells: np.ndarray
    values: np.ndarray

    def solve(self, rhs: np.ndarray, transposed: bool = False) -> np.ndarray:
        """Solve for an array of [cell, right-hand side]."""
        result = np.add(rhs, FLOOR, dtype=np.float32, order="C")
        parts = self.order, self.pivots, self.starts, self.cells, self.values
        _substitute(*parts, int(transposed), result.reshape(-1), result.shape[1])
        return result


@kernel
def _factorise(
    tree: EliminationTree,
    neighbours: np.ndarray,
    rows: np.ndarray,
    square_at: np.ndarray,
    squares: np.ndarray,
    front: np.ndarray,
    border_cells: np.ndarray,
    seated: np.ndarray,
    pivots: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
) -> None:
    last_offset = rows.shape[1] - 1
    for node in range(len(tree.children)):
        first, s = tree.own[node], tree.own[node + 1] - tree.own[node]
        b = tree.border[node + 1] - tree.border[node]
        f = s + b
        for i in range(f * f):
            front[i] = 0.0
        for i in range(s):
            cell = tree.order[first + i]
            for offset in range(last_offset + 1):
                j, other = tree.index_map[first + i, offset], neighbours[cell, offset]
                if j >= 0:
                    seated[j] = other
                    front[j * f + i] = rows[other, last_offset - offset]
                    front[i * f + j] = rows[cell, offset]
        for side in range(2 if tree.children[node, 0] >= 0 else 0):
            child = tree.children[node, side]
            low, high, at = tree.border[child], tree.border[child + 1], square_at[child]
            for i in range(low, high):
                index = tree.parent_index[i]
                seated[index] = border_cells[i]
                for j in range(low, high):
                    front[np.uint64(index * f + tree.parent_index[j])] += squares[np.uint64(at)]
                    at += 1

        for k in range(s):
            pivot = pivots[first + k] = front[k * f + k]
            lower, upper = starts[0, first + k], starts[1, first + k]
            for i in range(k + 1, f):
                across, down = front[k * f + i] / pivot, front[i * f + k] / pivot
                if abs(across) > NEGLIGIBLE:
                    cells[1, upper], values[1, upper] = seated[i], across
                    upper += 1
                if abs(down) > NEGLIGIBLE:
                    cells[0, lower], values[0, lower] = seated[i], down
                    lower += 1
                    here, there = np.uint64(i * f + k + 1), np.uint64(k * f + k + 1)
                    for j in range(np.uint64(f - k - 1)):
                        front[here + j] -= down * front[there + j]
            starts[0, first + k + 1], starts[1, first + k + 1] = lower, upper

        for i in range(b):
            border_cells[tree.border[node] + i] = seated[s + i]
            here, there = np.uint64(square_at[node] + i * b), np.uint64((s + i) * f + s)
            for j in range(np.uint64(b)):
                squares[here + j] = front[there + j]


@kernel
def _substitute(
    order: np.ndarray,
    pivots: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    first_side: int,
    result: np.ndarray,
    width: int,
) -> None:
    side, span, row = first_side, np.uint64(width), np.empty(width, np.float32)
    for position in range(len(order)):
        here = np.uint64(order[position] * width)
        for j in range(span):
            row[j] = result[here + j]
            result[here + j] /= pivots[position]
        for entry in range(starts[side, position], starts[side, position + 1]):
            there, value = np.uint64(cells[side, entry] * width), values[side, entry]
            for j in range(span):
                result[there + j] -= value * row[j]
    side = 1 - side
    for position in range(len(order) - 1, -1, -1):
        here = np.uint64(order[position] * width)
        for j in range(span):
            row[j] = result[here + j]
        for entry in range(starts[side, position], starts[side, position + 1]):
            there, value = np.uint64(cells[side, entry] * width), values[side, entry]
            for j in range(span):
                row[j] -= value * result[there + j]
        for j in range(span):
            result[here + j] = row[j]
