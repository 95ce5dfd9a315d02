"""GW-GMRF, and G-GMRF, which is its three energies of gas alone."""

import numpy as np

from nosework.core.plan import Plan
from nosework.mapping import energies
from nosework.mapping.energies import GAS, WIND_X, WIND_Y, Lattice, Transport
from nosework.mapping.gauss_newton import Energy, minimise
from nosework.mapping.ledger import Evidence
from nosework.mapping.methods import Estimate, Progress
from nosework.mapping.parameters import Parameters
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import StencilMatrix

MOST_WARM_UPDATES = 9
CELLS_A_WARM_UPDATE = 1000  # small maps can afford a fresh start every time
GROWTH_FOR_A_FRESH_START = 1.25


class _Field:
    """The energies that depend on the plan alone, and the solver for that plan."""

    unknowns: int
    seeks_source = False

    def __init__(self, plan: Plan, parameters: Parameters) -> None:
        self._parameters = parameters
        self._lattice = lattice = Lattice(plan)
        self._factor = Cholesky(lattice.stencil, self.unknowns)
        self._prior = StencilMatrix.zeros(lattice.stencil, self.unknowns)
        self._prior.add_diagonal(energies.default(lattice, parameters.sigma_d))
        for rows in energies.regularisation(lattice, GAS, parameters.sigma_gr):
            self._prior.add_squares(*rows)

    def _observe(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """The readings' precision, and the pull of the readings and of the default."""
        precision = energies.observations(evidence, self._parameters)[:, : self.unknowns]
        pull = precision * evidence.mean[:, : self.unknowns]
        if evidence.default.any():
            pull += self._prior @ evidence.default[:, : self.unknowns].copy()
        return precision, pull


class GasGmrf(_Field):
    unknowns = 1
    tunable: tuple[str, ...] = ("sigma_gr", "gas_ageing")
    parameters = frozenset({*tunable, "sigma_gz", "sigma_d", "mask_variance"})

    def update(self, evidence: Evidence, progress: Progress) -> Estimate:
        precision, pull = self._observe(evidence)
        self._factor.factorise(self._prior.plus_diagonal(precision))
        variance = self._factor.inverse_diagonal()[:, GAS, GAS]
        return Estimate({"gas": self._factor.solve(pull)[:, GAS], "gas_var": variance})


class GasWindGmrf(_Field):
    unknowns = 3
    tunable: tuple[str, ...] = (
        *GasGmrf.tunable,
        *("sigma_wz", "sigma_wr", "sigma_wc", "sigma_wo", "sigma_gw", "wind_ageing"),
    )
    parameters = GasGmrf.parameters | frozenset(tunable)

    def __init__(self, plan: Plan, parameters: Parameters) -> None:
        super().__init__(plan, parameters)
        lattice = self._lattice
        for axis in (WIND_X, WIND_Y):
            for rows in energies.regularisation(lattice, axis, parameters.sigma_wr):
                self._prior.add_squares(*rows)
        self._prior.add_squares(*energies.conservation(lattice, parameters.sigma_wc))
        self._prior.add_diagonal(energies.obstacles(lattice, parameters.sigma_wo))
        self._transport = Transport(lattice, parameters.sigma_gw)
        self._last: np.ndarray | None = None  # with gas in its own unit, as the peak may change
        self._warm_updates = 0
        self._cells_seen = 0

    def update(self, evidence: Evidence, progress: Progress) -> Estimate:
        allowed = self._transport.residual(evidence.default)
        energy = Energy(self._prior, *self._observe(evidence), self._transport, allowed)
        scales = np.array([evidence.scale, 1, 1])
        last, self._last = self._last, None  # an update that fails leaves nothing to start from
        if self._due_a_fresh_start(evidence):
            last = None
        start = evidence.default if last is None else last / scales
        state = minimise(energy, self._factor, start, last is not None, progress)
        self._last = state * scales
        progress("finding the variances")
        covariance = self._factor.inverse_diagonal()
        grids = {
            "gas": state[:, GAS],
            "gas_var": covariance[:, GAS, GAS],
            "wind": state[:, WIND_X:],
            "wind_covariance": covariance[:, WIND_X:, WIND_X:],
        }
        return Estimate(grids)

    def _due_a_fresh_start(self, evidence: Evidence) -> bool:
        """The energy can have several valleys, and a search from the last map stays in its own.

        Fresh starts bring a live map back to the one that the same samples give at once.
        """
        seen = int(np.count_nonzero(evidence.weight[:, GAS]))
        most = min(len(evidence.weight) // CELLS_A_WARM_UPDATE, MOST_WARM_UPDATES)
        self._warm_updates += 1
        if self._warm_updates <= most and seen <= self._cells_seen * GROWTH_FOR_A_FRESH_START:
            return False
        self._warm_updates, self._cells_seen = 0, seen
        return True
