"""GW-GMRF, and G-GMRF, which is its three energies of gas alone."""

import numpy as np

from nosework.mapping import energies
from nosework.mapping.energies import GAS, WIND_X, WIND_Y, Lattice, Transport
from nosework.mapping.gauss_newton import Energy, minimise
from nosework.mapping.ledger import Evidence
from nosework.mapping.methods import Progress
from nosework.mapping.parameters import Parameters
from nosework.model.plan import Plan
from nosework.solver.cholesky import Cholesky
from nosework.solver.stencil import StencilMatrix


class _Field:
    """The energies that depend on the plan alone, and the solver for that plan."""

    unknowns: int

    def __init__(self, plan: Plan, parameters: Parameters) -> None:
        self._parameters = parameters
        self._lattice = lattice = Lattice(plan)
        self._factor = Cholesky(lattice.stencil, self.unknowns)
        self._prior = StencilMatrix.zeros(lattice.stencil, self.unknowns)
        self._prior.add_diagonal(energies.default(lattice, parameters.sigma_d))
        for rows in energies.regularisation(lattice, GAS, parameters.sigma_gr):
            self._prior.add_squares(*rows)

    def _observe(self, evidence: Evidence) -> tuple[StencilMatrix, np.ndarray]:
        """The linear energies as a matrix and a pull; all but the readings rest at the default."""
        precision = energies.observations(evidence, self._parameters)[:, : self.unknowns]
        quadratic = self._prior.copy()
        quadratic.add_diagonal(precision)
        pull = precision * evidence.mean[:, : self.unknowns]
        if evidence.default.any():
            pull += self._prior @ evidence.default[:, : self.unknowns].copy()
        return quadratic, pull


class GasGmrf(_Field):
    unknowns = 1
    tunable: tuple[str, ...] = ("sigma_gr", "gas_ageing")

    def update(
        self, evidence: Evidence, progress: Progress, variances: bool = True
    ) -> dict[str, np.ndarray]:
        quadratic, pull = self._observe(evidence)
        self._factor.factorise(quadratic)
        result = {"gas": self._factor.solve(pull)[:, GAS]}
        if variances:
            result["gas_var"] = self._factor.inverse_diagonal()[:, GAS, GAS]
        return result


class GasWindGmrf(_Field):
    unknowns = 3
    tunable: tuple[str, ...] = (
        *GasGmrf.tunable,
        *("sigma_wr", "sigma_wc", "sigma_wo", "sigma_gw", "wind_ageing"),
    )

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

    def update(
        self, evidence: Evidence, progress: Progress, variances: bool = True
    ) -> dict[str, np.ndarray]:
        allowed = self._transport.residual(evidence.default)
        energy = Energy(*self._observe(evidence), self._transport, allowed)
        scales = np.array([evidence.scale, 1, 1])
        last, self._last = self._last, None  # an update that fails leaves nothing to start from
        start = evidence.default if last is None else last / scales
        state = minimise(energy, self._factor, start, last is not None, progress)
        self._last = state * scales
        result = {"gas": state[:, GAS], "wind": state[:, WIND_X:]}
        if variances:
            progress("variances")
            covariance = self._factor.inverse_diagonal()
            result["gas_var"] = covariance[:, GAS, GAS]
            result["wind_covariance"] = covariance[:, WIND_X:, WIND_X:]
        return result
