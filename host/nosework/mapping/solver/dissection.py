"""Nested dissection: cut the mask along short straight lines, again and again, into a tree."""

from typing import NamedTuple

import numpy as np

from nosework.core.jit import kernel
from nosework.mapping.solver.stencil import Stencil

# Below this, one dense front costs less than the calls for three smaller ones.
LEAF_CELLS = 9


class EliminationTree(NamedTuple):
    """Nodes come after their children. A node's front is its own cells, then its border.

    The border is the cells of its ancestors that touch its subtree. Cells go by their position
    in `order`.
    """

    order: np.ndarray  # the stencil's cell numbers, as they are eliminated
    own: np.ndarray  # node i owns positions own[i] to own[i + 1]
    children: np.ndarray  # [node, 2]; -1 in a leaf
    border: np.ndarray  # node i's border is entries border[i] to border[i + 1] of `parent_index`
    parent_index: np.ndarray  # where each border cell sits in the parent's front
    index_map: np.ndarray  # [position, offset]: where that neighbour sits in the front, or -1


def dissect(stencil: Stencil) -> EliminationTree:
    order = np.arange(stencil.size)
    most = 2 * stencil.size + 1
    starts, children = np.zeros(most, np.int64), np.full((most, 2), -1)
    places = np.array([stencil.rows, stencil.columns])
    tally = np.zeros((2, max(stencil.numbers.shape)), np.int64)
    count = _cut(places, LEAF_CELLS, tally, order, starts, children)
    # Nodes were made parents first.
    own = np.append(starts[count - 1 :: -1], stencil.size)
    children = np.where(children[:count] < 0, -1, count - 1 - children[:count])[::-1].copy()

    position = np.full(stencil.size + 1, -1, np.int32)
    position[order] = np.arange(stencil.size)
    index_map = position[stencil.neighbours[order]]
    border = np.zeros(count + 1, np.int64)
    return EliminationTree(
        order, own, children, border, _index_fronts(own, children, border, index_map), index_map
    )


@kernel
def _cut(
    places: np.ndarray,
    leaf: int,
    tally: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    children: np.ndarray,
) -> int:
    """Sort each part of `order` into one side, the other side and the cut between them."""
    scratch = np.empty_like(order)
    parts = [(0, len(order), -1, 0)]
    count = 0
    while parts:
        low, high, parent, side = parts.pop()
        node, size = count, high - low
        count += 1
        if parent >= 0:
            children[parent, side] = node
        starts[node] = low
        if size <= leaf:
            continue

        best, axis, line, before, after = np.inf, -1, 0, 0, 0
        for way in range(2):
            first, last = tally.shape[1], 0
            for i in range(low, high):
                at = places[way, order[i]]
                tally[way, at] += 1
                first, last = min(first, at), max(last, at)
            below = 0
            for at in range(first + 1, last):
                below += tally[way, at - 1]
                cut = tally[way, at]
                above = size - below - cut
                # A short cut, such as a doorway, is worth some imbalance.
                cost = (cut + 1) / (below * above) ** 1.5
                if cost < best:
                    best, axis, line, before, after = cost, way, at, below, above
            for at in range(first, last + 1):
                tally[way, at] = 0
        if axis < 0:
            continue

        one, other, middle = low, low + before, low + before + after
        starts[node] = middle
        parts.append((one, other, node, 0))
        parts.append((other, middle, node, 1))
        for i in range(low, high):
            at = places[axis, order[i]]
            if at < line:
                scratch[one], one = order[i], one + 1
            elif at > line:
                scratch[other], other = order[i], other + 1
            else:
                scratch[middle], middle = order[i], middle + 1
        for i in range(low, high):
            order[i] = scratch[i]
    return count


@kernel
def _index_fronts(
    own: np.ndarray, children: np.ndarray, border: np.ndarray, index_map: np.ndarray
) -> np.ndarray:
    """Find every border, and turn positions there and in `index_map` into indices of a front."""
    size = len(index_map)
    borders = np.empty(4 * size, np.int64)
    seen_by, index = np.zeros(size, np.int64), np.empty(size, np.int64)
    end = 0
    for node in range(len(children)):
        low, high, start = own[node], own[node + 1], end
        if len(borders) < end + size:
            shorter, borders = borders, np.empty(2 * len(borders), np.int64)
            for i in range(end):
                borders[i] = shorter[i]
        touched = index_map[low:high].ravel()
        for side in range(3):
            child = children[node, side] if side < 2 else -1
            first, last = (border[child], border[child + 1]) if child >= 0 else (0, 0)
            for i in range(first, last if side < 2 else len(touched)):
                cell = borders[i] if side < 2 else touched[i]
                if cell < high or seen_by[cell] == node + 1:
                    continue
                seen_by[cell] = node + 1
                at = end
                while at > start and borders[at - 1] > cell:
                    borders[at], at = borders[at - 1], at - 1
                borders[at], end = cell, end + 1
        border[node + 1] = end

        for cell in range(low, high):
            index[cell] = cell - low
        for i in range(start, end):
            index[borders[i]] = high - low + i - start
        for child in children[node]:
            if child >= 0:
                for i in range(border[child], border[child + 1]):
                    borders[i] = index[borders[i]]
        for cell in range(low, high):
            for offset in range(index_map.shape[1]):
                other = index_map[cell, offset]
                index_map[cell, offset] = index[other] if other >= cell else -1
    return borders[:end]
