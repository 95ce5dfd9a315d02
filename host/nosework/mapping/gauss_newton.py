"""Minimising the energy of GW-GMRF (eq. 21 to 25) with few factorisations.

A factorisation costs as much as seven steps that reuse one. So each Gauss-Newton step is followed
by quasi-Newton (L-BFGS) steps from the same factor. The search ends when it settles close to where
that factor was made, so the variances can come from it too.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.mapping.energies import Transport
from nosework.mapping.methods import Progress
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import StencilMatrix

TOLERANCE = 1e-3  # the largest change in any unknown: gas peaking at 1, wind in m/s
STEPS_A_FACTOR = 12
WARM_STEPS = 4  # on the last update's factor, before making a new one
# How far the state may end from where the Hessian was taken. Standard deviations err by about a
# tenth of this.
COLD_DRIFT, WARM_DRIFT = 0.005, 0.05
REMEMBERED_STEPS = 10
MOST_FACTORS = 200


@dataclass(frozen=True)
class Energy:
    """½ xᵀ (prior + precision) x − pullᵀ x + ½ |transport's residual − allowed|²."""

    prior: StencilMatrix
    precision: np.ndarray
    pull: np.ndarray
    transport: Transport
    allowed: np.ndarray

    def quadratic(self, vector: np.ndarray) -> np.ndarray:
        return self.prior @ vector + self.precision * vector

    def hessian(self, state: np.ndarray) -> StencilMatrix:
        hessian = self.prior.plus_diagonal(self.precision)
        hessian.add_squares(*self.transport.jacobian(state))
        return hessian


class _Search:
    def __init__(self, energy: Energy, factor: Cholesky, state: np.ndarray) -> None:
        self._energy, self._factor = energy, factor
        self._history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=REMEMBERED_STEPS)
        self._arrive(state, energy.quadratic(state) - energy.pull)

    def refactorise(self) -> None:
        self._factor.factorise(self._energy.hessian(self.state))
        self._history.clear()

    def settle(self, most_steps: int) -> bool:
        return any(self.step() <= TOLERANCE for _ in range(most_steps))

    def step(self, whole: bool = False) -> float:
        """Go to the lowest point along the next direction; returns the largest change."""
        direction = self._direction()
        pushed = self._energy.quadratic(direction)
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
    if warm:
        search.settle(WARM_STEPS)
    else:
        # Gas and wind are each fitted alone first. A shorter step could pick another valley.
        search.refactorise()
        search.step(whole=True)
    for count in range(1, MOST_FACTORS + 1):
        search.refactorise()
        linearised_at = search.state
        settled = search.settle(STEPS_A_FACTOR)
        drift = abs(search.state - linearised_at).max()
        if settled and drift <= (WARM_DRIFT if warm else COLD_DRIFT):
            return search.state
        progress(f"step {count}: the map moved by {drift:.2g}")
    raise NoseworkError(
        f"The map did not settle in {MOST_FACTORS} steps. Check that wind is in m/s, or loosen "
        "the tie between gas and wind with --set sigma_gw=1."
    )
