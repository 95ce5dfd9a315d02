"""Kernel DM+V/W: Lilienthal et al.'s kernel average, with Reggente and Lilienthal's stretch."""

import math

import numpy as np

from nosework.core.jit import kernel
from nosework.core.plan import Plan
from nosework.mapping.energies import GAS, TABLE_CELL, WIND_X
from nosework.mapping.ledger import Evidence
from nosework.mapping.methods import Estimate, Progress
from nosework.mapping.parameters import AGEING, Parameters
from nosework.mapping.solver.stencil import Stencil

CUTOFF = 4.0  # standard deviations


class KernelDm:
    """Readings count at their cell's centre, in its mean wind. The method ignores walls."""

    tunable: tuple[str, ...] = ("kernel_width", "kernel_confidence", "kernel_stretch", "gas_ageing")
    parameters = frozenset({*tunable, *AGEING, "sigma_d", "mask_variance"})
    seeks_source = False

    def __init__(self, plan: Plan, parameters: Parameters) -> None:
        self._stencil, self._parameters = Stencil(plan.free), parameters
        # A kernel inside one cell would map nothing, so on a large site it grows with the cells.
        self._cell = plan.cell if plan.cell <= parameters.kernel_width else TABLE_CELL

    def update(self, evidence: Evidence, progress: Progress) -> Estimate:
        seen = np.flatnonzero(evidence.weight[:, GAS])
        weight, wind = evidence.weight[seen, GAS], evidence.mean[seen, WIND_X:]
        reading = (evidence.mean - evidence.default)[seen, GAS]
        kernels = self._kernels(wind)

        def smoothed(values: np.ndarray) -> np.ndarray:
            stencil, total = self._stencil, np.zeros((self._stencil.size, 2))
            at = stencil.rows[seen], stencil.columns[seen]
            _smear(stencil.numbers.copy(), *at, kernels, weight, values, total)
            mass = total[:, 0] / self._cell**2
            confidence = -np.expm1(-((mass / self._parameters.kernel_confidence) ** 2))
            local = total[:, 1] / np.where(mass > 0, total[:, 0], 1)
            overall = np.average(values, weights=weight) if len(seen) else 0.0
            return np.array([confidence * local + (1 - confidence) * overall, confidence])

        gas, confidence = smoothed(reading)
        misfit = (reading - gas[seen]) ** 2 + evidence.gas_spread[seen]
        grids = {
            "gas": gas + evidence.default[:, GAS],
            # Σ = 1/α − 1, held to the variance that the other methods give an unvisited cell.
            "gas_var": 1 / confidence.clip(1 / (1 + self._parameters.sigma_d**2)) - 1,
            "predictive_var": smoothed(misfit)[0],
            "confidence": confidence,
        }
        return Estimate(grids)

    def _kernels(self, wind: np.ndarray) -> np.ndarray:
        """Rows of (length, width, cos, sin), in cells. The wind stretches each at constant area."""
        size = self._parameters.kernel_width
        length = size + self._parameters.kernel_stretch * np.hypot(*wind.T)
        heading = np.arctan2(wind[:, 1], wind[:, 0])
        sizes = length / self._cell, size**2 / length / self._cell
        return np.stack([*sizes, np.cos(heading), np.sin(heading)], 1)


@kernel
def _smear(
    numbers: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    kernels: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add each reading's Gaussian, and that times its value, to the cells within the cutoff."""
    for i in range(len(rows)):
        length, width, cos, sin = kernels[i, 0], kernels[i, 1], kernels[i, 2], kernels[i, 3]
        # A row of the ellipse is a Gaussian too, whose centre slides from row to row.
        tall = math.hypot(length * sin, width * cos)
        wide, slide = length * width / tall, (length**2 - width**2) * cos * sin / tall**2
        peak = weights[i] / (2 * math.pi * length * width)
        span = int(min(CUTOFF * tall, len(numbers)))
        for row in range(max(0, rows[i] - span), min(len(numbers), rows[i] + span + 1)):
            up = (row - rows[i]) / tall
            centre = columns[i] + slide * (row - rows[i])
            half = wide * math.sqrt(max(CUTOFF**2 - up**2, 0.0))
            first, last = max(centre - half, 0.0), min(centre + half, numbers.shape[1] - 1.0)
            for column in range(math.ceil(first), math.floor(last) + 1):
                cell = numbers[row, column]
                if cell >= 0:
                    share = peak * math.exp(-(up**2 + ((column - centre) / wide) ** 2) / 2)
                    total[cell, 0] += share
                    total[cell, 1] += share * values[i]
