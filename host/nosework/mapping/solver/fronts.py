"""The dense work on a range of a tree's fronts.

A front with s own and b border unknowns is [[A, Bᵀ], [B, C]]. With A = LLᵀ, it keeps the panel
[L⁻¹; −BA⁻¹], which makes each later pass one matrix product, and hands its parent the square
C − BA⁻¹Bᵀ. Both are column-major, and only a square's lower half is used.
"""

from typing import NamedTuple

import numpy as np

from nosework.core.jit import kernel
from nosework.mapping.solver.dissection import EliminationTree
from nosework.mapping.solver.lapack import (
    LEFT,
    LOWER,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    gemm,
    gemv,
    potrf,
    symm,
    syrk,
    trmm,
    trtri,
)


class Storage(NamedTuple):
    unknowns: int
    widest: int  # the most unknowns in a front
    panel_at: np.ndarray
    panels: np.ndarray
    square_at: np.ndarray
    squares: np.ndarray


@kernel
def place_squares(children: np.ndarray, shared: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Offsets that reuse memory between subtrees which run in turn; the last is the total."""
    count = len(children)
    below, at = np.zeros(count, np.int64), np.zeros(count + 1, np.int64)
    for node in range(count):
        one, other = children[node, 0], children[node, 1]
        if one >= 0:
            deeper = below[one] + below[other] if shared[node] else max(below[one], below[other])
            below[node] = sizes[one] + sizes[other] + deeper
    at[count] = below[count - 1]
    free = np.zeros(count, np.int64)
    for node in range(count - 1, -1, -1):
        one, other = children[node, 0], children[node, 1]
        if one >= 0:
            at[one], at[other] = free[node], free[node] + sizes[one]
            free[one] = at[other] + sizes[other]
            free[other] = free[one] + (below[one] if shared[node] else 0)
    return at


@kernel
def _extend_add(
    tree: EliminationTree,
    store: Storage,
    node: int,
    panel: np.ndarray,
    square: np.ndarray,
    runs: np.ndarray,
    upwards: np.bool_,  # a plain True or False would be compiled once each
) -> None:
    """Add the children's squares into a front, or copy the front's entries out into them."""
    k = store.unknowns
    s = k * (tree.own[node + 1] - tree.own[node])
    b = k * (tree.border[node + 1] - tree.border[node])
    for side in range(2 if tree.children[node, 0] >= 0 else 0):
        child = tree.children[node, side]
        index_map = tree.parent_index[tree.border[child] : tree.border[child + 1]]
        theirs, size = store.squares[store.square_at[child] :], k * len(index_map)
        # A border is a few straight lines, so its indices come in a few unbroken runs.
        count = 0
        for i in range(len(index_map)):
            if i == 0 or index_map[i] != index_map[i - 1] + 1 or k * index_map[i] == s:
                runs[count, 0], runs[count, 1] = k * i, k * (index_map[i] - i)
                count += 1
        runs[count, 0] = size
        for run in range(count):
            shift = runs[run, 1]
            in_panel = runs[run, 0] + shift < s
            ours = panel if in_panel else square
            for j in range(runs[run, 0], runs[run + 1, 0]):
                column = (j + shift) * (s + b) if in_panel else (j + shift - s) * b - s
                for lower in range(run, count):
                    top = max(runs[lower, 0], j)
                    # Unsigned indices spare the check for negative ones, so these vectorise.
                    here, there = (
                        np.uint64(column + top + runs[lower, 1]),
                        np.uint64(j * size + top),
                    )
                    length = np.uint64(runs[lower + 1, 0] - top)
                    if upwards:
                        for step in range(length):
                            ours[here + step] += theirs[there + step]
                    else:
                        for step in range(length):
                            theirs[there + step] = ours[here + step]


@kernel
def factorise(
    tree: EliminationTree,
    store: Storage,
    blocks: np.ndarray,
    neighbours: np.ndarray,
    failed: np.ndarray,
    first: int,
    last: int,
) -> None:
    k, centre = store.unknowns, blocks.shape[1] - 1
    runs, info = np.empty((store.widest + 1, 2), np.int64), np.zeros(1, np.int32)
    for node in range(first, last):
        s = k * (tree.own[node + 1] - tree.own[node])
        b = k * (tree.border[node + 1] - tree.border[node])
        f = s + b
        panel = store.panels[store.panel_at[node] : store.panel_at[node + 1]]
        square = store.squares[store.square_at[node] : store.square_at[node] + b * b]
        for i in range(len(panel)):
            panel[i] = 0.0
        for i in range(len(square)):
            square[i] = 0.0
        for position in range(tree.own[node], tree.own[node + 1]):
            cell, column = tree.order[position], k * (position - tree.own[node])
            for offset in range(2 * centre + 1):
                row = k * tree.index_map[position, offset]
                if row < 0:
                    continue
                for j in range(k):
                    for i in range(j if offset == centre else 0, k):
                        panel[(column + j) * f + row + i] = (
                            blocks[cell, offset - centre, j, i]
                            if offset >= centre
                            else blocks[neighbours[cell, offset], centre - offset, i, j]
                        )
        _extend_add(tree, store, node, panel, square, runs, np.bool_(True))
        if s == 0:
            continue
        potrf((LOWER, s, panel, f, info))
        if info[0]:
            failed[0] = True
            return
        trtri((LOWER, PLAIN, s, panel, f, info))
        if b:
            under = panel[s:]
            trmm((RIGHT, LOWER, TRANSPOSED, PLAIN, b, s, 1.0, panel, f, under, f))
            syrk((LOWER, PLAIN, b, s, -1.0, under, f, 1.0, square, b))
            trmm((RIGHT, LOWER, PLAIN, PLAIN, b, s, -1.0, panel, f, under, f))


@kernel
def substitute(
    tree: EliminationTree,
    store: Storage,
    values: np.ndarray,
    carried: np.ndarray,
    width: int,
    upwards: bool,
    first: int,
    last: int,
) -> None:
    """One half of a solve, in place, on `values` of [position, unknown, right-hand side].

    `carried` has the same rows for every border cell, through which parents and children talk.
    """
    k = store.unknowns
    row = k * width
    front, product = np.empty(store.widest * width), np.empty(store.widest * width)
    for step in range(last - first):
        node = first + step if upwards else last - 1 - step
        ours = values[row * tree.own[node] : row * tree.own[node + 1]]
        edge = carried[row * tree.border[node] : row * tree.border[node + 1]]
        s, f = len(ours) // width, (len(ours) + len(edge)) // width
        panel, tail = store.panels[store.panel_at[node] :], front[len(ours) :]
        for i in range(len(ours)):
            front[i] = ours[i]
        for i in range(len(edge)):
            tail[i] = 0.0 if upwards else edge[i]

        if s and not upwards:
            if width == 1:
                gemv((TRANSPOSED, f, s, 1.0, panel, f, front, 1, 0.0, ours, 1))
            else:
                gemm((PLAIN, PLAIN, width, s, f, 1.0, front, width, panel, f, 0.0, ours, width))
            for i in range(len(ours)):
                front[i] = ours[i]
        for side in range(2 if tree.children[node, 0] >= 0 else 0):
            child = tree.children[node, side]
            for entry in range(tree.border[child], tree.border[child + 1]):
                here, there = np.uint64(row * tree.parent_index[entry]), np.uint64(row * entry)
                for part in range(np.uint64(row)):
                    if upwards:
                        front[here + part] += carried[there + part]
                    else:
                        carried[there + part] = front[here + part]
        if upwards:
            for i in range(len(ours)):
                product[i], front[i] = front[i], 0.0
            if s and width == 1:
                gemv((PLAIN, f, s, 1.0, panel, f, product, 1, 1.0, front, 1))
            elif s:
                gemm(
                    (
                        PLAIN,
                        TRANSPOSED,
                        width,
                        f,
                        s,
                        1.0,
                        product,
                        width,
                        panel,
                        f,
                        1.0,
                        front,
                        width,
                    )
                )
            for i in range(len(ours)):
                ours[i] = front[i]
            for i in range(len(edge)):
                edge[i] = tail[i]


@kernel
def invert(
    tree: EliminationTree, store: Storage, result: np.ndarray, first: int, last: int
) -> None:
    """Takahashi's recurrence: a front's part of the inverse follows from its border's part."""
    k, largest = store.unknowns, 0
    for node in range(first, last):
        largest = max(largest, store.panel_at[node + 1] - store.panel_at[node])
    inverse, corner = np.empty(largest), np.empty(largest)
    runs = np.empty((store.widest + 1, 2), np.int64)
    for node in range(last - 1, first - 1, -1):
        s = k * (tree.own[node + 1] - tree.own[node])
        b = k * (tree.border[node + 1] - tree.border[node])
        f = s + b
        panel, square = store.panels[store.panel_at[node] :], store.squares[store.square_at[node] :]
        for j in range(s):
            for i in range(j * f, j * f + s):
                inverse[np.uint64(i)] = panel[np.uint64(i)]
        if s and b:
            symm((LEFT, LOWER, b, s, 1.0, square, b, panel[s:], f, 0.0, inverse[s:], f))
        if s:
            gemm((TRANSPOSED, PLAIN, s, s, f, 1.0, panel, f, inverse, f, 0.0, corner, s))
        for j in range(s):
            for i in range(j, s):
                inverse[np.uint64(j * f + i)] = corner[np.uint64(j * s + i)]
        for position in range(tree.own[node], tree.own[node + 1]):
            at = k * (position - tree.own[node])
            for j in range(k):
                for i in range(k):
                    result[tree.order[position], j, i] = corner[(at + j) * s + at + i]
        _extend_add(tree, store, node, inverse, square, runs, np.bool_(False))
