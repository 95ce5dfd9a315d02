"""Minimising the energy of GW-GMRF (eq. 21 to 25) with few factorisations.

A factorisation costs as much as ten steps that reuse one. So each Gauss-Newton step is followed by
quasi-Newton (L-BFGS) steps from the same factor. The search ends only when a true Gauss-Newton
step is small, which also leaves the factor from which the variances come.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from nosework.mapping.energies import Transport
from nosework.mapping.methods import Progress
from nosework.model.errors import NoseworkError
from nosework.solver.cholesky import Cholesky
from nosework.solver.stencil import StencilMatrix

TOLERANCE = 1e-3  # the largest change in any unknown: gas peaking at 1, wind in m/s
STEPS_A_FACTOR = 10
REMEMBERED_STEPS = 10
MOST_FACTORS = 200


@dataclass(frozen=True)
class Energy:
    """½ xᵀ quadratic x − pullᵀ x + ½ |transport's residual − allowed|²."""

    quadratic: StencilMatrix
    pull: np.ndarray
    transport: Transport
    allowed: np.ndarray

    def hessian(self, state: np.ndarray) -> StencilMatrix:
        hessian = self.quadratic.copy()
        hessian.add_squares(*self.transport.jacobian(state))
        return hessian


class _Search:
    def __init__(self, energy: Energy, factor: Cholesky, state: np.ndarray) -> None:
        self._energy, self._factor = energy, factor
        self._history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=REMEMBERED_STEPS)
        self._arrive(state, energy.quadratic @ state - energy.pull)

    def refactorise(self) -> None:
        self._factor.factorise(self._energy.hessian(self.state))
        self._history.clear()

    def step(self, whole: bool = False) -> float:
        """Go to the lowest point along the next direction; returns the largest change."""
        direction = self._direction()
        pushed = self._energy.quadratic @ direction
        linear, square = self._energy.transport.along(self.state, direction)
        # Along a line the energy is a quartic, so its slope is this cubic.
        slope = np.array(
            [
                2 * square @ square,
                3 * linear @ square,
                np.vdot(direction, pushed) + linear @ linear + 2 * self._residual @ square,
                np.vdot(direction, self._gradient),
            ]
        )
        if not np.isfinite(slope).all():
            raise np.linalg.LinAlgError("the energy overflowed")
        if slope[-1] >= 0:  # only rounding is left
            return 0.0
        length = 1.0 if whole and slope @ [1 / 4, 1 / 3, 1 / 2, 1] < 0 else _first_root(slope)
        moved, before = length * direction, self._gradient
        self._arrive(self.state + moved, self._quadratic_gradient + length * pushed)
        turned = self._gradient - before
        curvature = float(np.vdot(moved, turned))
        if curvature > 0:
            self._history.append((moved, turned, curvature))
        return float(abs(direction).max() * max(length, 1))

    def _arrive(self, state: np.ndarray, quadratic_gradient: np.ndarray) -> None:
        transport = self._energy.transport
        self.state, self._quadratic_gradient = state, quadratic_gradient
        self._residual = transport.residual(state) - self._energy.allowed
        self._gradient = quadratic_gradient + transport.gradient(state, self._residual)

    def _direction(self) -> np.ndarray:
        downhill, shares = -self._gradient, []
        for moved, turned, curvature in reversed(self._history):
            shares.append(np.vdot(moved, downhill) / curvature)
            downhill -= shares[-1] * turned
        direction = self._factor.solve(downhill)
        for moved, turned, curvature in self._history:
            direction += (shares.pop() - np.vdot(turned, direction) / curvature) * moved
        return direction


def _first_root(cubic: np.ndarray) -> float:
    """The nearest minimum ahead, so that a step never hops into another valley."""
    if abs(cubic[:2]).max() < 1e-9 * cubic[2]:
        return float(-cubic[3] / cubic[2])
    roots = np.roots(cubic)
    return float(min(roots.real[(roots.imag == 0) & (roots.real > 0)], default=1.0))


def minimise(
    energy: Energy, factor: Cholesky, start: np.ndarray, warm: bool, progress: Progress
) -> np.ndarray:
    """The state of least energy. If `warm`, `factor` holds a Hessian from near `start`."""
    search = _Search(energy, factor, start)
    for count in range(MOST_FACTORS):
        if warm or count:
            for _ in range(STEPS_A_FACTOR if warm or count > 1 else 0):
                if search.step() < TOLERANCE / 2:
                    break
        search.refactorise()
        change = search.step(whole=not (warm or count))
        if change <= TOLERANCE:
            return search.state
        progress(f"step {count + 1}: the map moved by {change:.1g}, and ends at {TOLERANCE:g}")
    raise NoseworkError(
        f"The map did not settle in {MOST_FACTORS} steps. Check that wind is in m/s, or loosen "
        "the tie between gas and wind with --set sigma_gw=1."
    )
