"""Analyse a stencil once; then factorise, solve and invert as often as its values change."""

from functools import cached_property, partial

import numpy as np

from nosework.mapping.solver import fronts
from nosework.mapping.solver.dissection import dissect
from nosework.mapping.solver.schedule import Schedule, usable_threads
from nosework.mapping.solver.stencil import Stencil, StencilMatrix

# Right-hand sides go this many at a time, which bounds the memory of a solve.
BATCH = 32


class Cholesky:
    """The factor of a `StencilMatrix`. Its results do not depend on the number of threads."""

    def __init__(self, stencil: Stencil, unknowns: int, threads: int | None = None) -> None:
        self._stencil = stencil
        self._tree = tree = dissect(stencil)
        own, border = unknowns * np.diff(tree.own), unknowns * np.diff(tree.border)
        operations = own * (own + border).astype(float) ** 2
        self._schedule = Schedule(tree.children, operations, threads or usable_threads())
        panel_at = np.append(0, np.cumsum(own * (own + border)))
        square_at = fronts.place_squares(tree.children, self._schedule.shared, border**2)
        self._store = fronts.Storage(
            unknowns,
            int((own + border).max()),
            panel_at,
            np.empty(panel_at[-1]),
            square_at,
            np.empty(square_at[-1]),
        )
        self._position = np.empty_like(tree.order)
        self._position[tree.order] = np.arange(stencil.size)
        self.factorised = False

    def factorise(self, matrix: StencilMatrix) -> None:
        """Replace the factor. Raises LinAlgError unless the matrix is positive definite."""
        if matrix.stencil is not self._stencil or matrix.blocks.shape[2] != self._store.unknowns:
            raise ValueError("the matrix is not of the shape that was analysed")
        self.factorised = False
        failed = np.zeros(1, bool)
        given = matrix.blocks, self._stencil.neighbours, failed
        self._schedule.upwards(partial(fronts.factorise, self._tree, self._store, *given))
        if failed[0]:
            raise np.linalg.LinAlgError("the matrix is not positive definite")
        self.factorised = True

    def solve(self, rhs: np.ndarray) -> np.ndarray:
        """Solve for an array of [cell, unknown], or of [cell, unknown, right-hand side]."""
        return self._substitute(rhs, halves=(True, False))

    def draw(self, noise: np.ndarray) -> np.ndarray:
        """Turn white noise, shaped as for `solve`, into noise whose covariance is the inverse."""
        return self._substitute(noise, halves=(False,))

    def log_determinant(self) -> float:
        self._check_factorised()
        return -2 * float(np.log(self._store.panels[self._pivots]).sum())

    def inverse_diagonal(self) -> np.ndarray:
        """Each cell's block of the inverse, as [cell, unknown, unknown]."""
        self._check_factorised()
        unknowns = self._store.unknowns
        result = np.empty((self._stencil.size, unknowns, unknowns))
        self._schedule.downwards(partial(fronts.invert, self._tree, self._store, result))
        return result

    @cached_property
    def _pivots(self) -> np.ndarray:
        """Where the panels keep the reciprocals of the factor's diagonal."""
        tree, store = self._tree, self._store
        own, border = store.unknowns * np.diff(tree.own), store.unknowns * np.diff(tree.border)
        within = np.arange(own.sum()) - np.repeat(store.unknowns * tree.own[:-1], own)
        return np.repeat(store.panel_at[:-1], own) + within * np.repeat(own + border + 1, own)

    def _substitute(self, rhs: np.ndarray, halves: tuple[bool, ...]) -> np.ndarray:
        self._check_factorised()
        tree, store = self._tree, self._store
        if rhs.shape[:2] != (self._stencil.size, store.unknowns):
            raise ValueError(f"a right-hand side of the shape {rhs.shape} does not fit")
        if rhs.ndim == 3 and rhs.shape[2] > BATCH:
            batches = (rhs[:, :, at : at + BATCH] for at in range(0, rhs.shape[2], BATCH))
            return np.dstack([self._substitute(batch, halves) for batch in batches])
        values = np.ascontiguousarray(rhs.take(tree.order, 0), float)
        width = rhs.shape[2] if rhs.ndim == 3 else 1
        carried = np.empty(tree.border[-1] * store.unknowns * width)
        substitute = partial(fronts.substitute, tree, store, values.reshape(-1), carried, width)
        for upwards in halves if width else ():
            run = self._schedule.upwards if upwards else self._schedule.downwards
            run(partial(substitute, upwards))
        return values.take(self._position, 0)

    def _check_factorised(self) -> None:
        if not self.factorised:
            raise ValueError("no matrix has been factorised")
