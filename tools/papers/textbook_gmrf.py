"""GW-GMRF's mean in plain SciPy, as the paper states it: the baseline of the mapper's benchmark."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

from nosework import Plan, Samples
from nosework.mapping.parameters import Parameters

TABLE = Parameters()
TOLERANCE = 1e-3


def square_room(side: int, count: int | None = None) -> tuple[Samples, Plan]:
    """The timing scene of the paper's section 5.4.2: a walled square, sampled on its diagonal."""
    plan = Plan(np.pad(np.zeros((side - 2, side - 2)), 1, constant_values=1), cell=0.1)
    at = np.linspace(1.5, side - 1.5, count or side - 2)
    way, metres = at / side, at / 10
    gas = np.exp(-(((way - 0.5) / 0.15) ** 2))
    u, v = 0.8 * np.cos(3 * way), 0.5 * np.sin(3 * way)
    return Samples(t=metres, x=metres, y=metres, gas=gas, wind_u=u, wind_v=v), plan


def textbook_mean(samples: Samples, plan: Plan) -> np.ndarray:
    """Gas, wind x and wind y of the free cells, for clean samples on a plan of 0.1 m cells."""
    n = int(plan.free.sum())
    index = np.where(plan.free, plan.free.cumsum().reshape(plan.free.shape) - 1, -1)
    dx, dy = _difference(index[:, :-1], index[:, 1:], n), _difference(index[:-1], index[1:], n)
    smooth = dx.T @ dx + dy.T @ dy
    cells = index[tuple(np.floor(plan.to_grid(samples.x, samples.y)).astype(int))]
    weight = 1 / (TABLE.sigma_gz**2 + TABLE.gas_ageing**2 * (samples.t.max() - samples.t))
    peak = abs(samples.gas).max()
    readings = samples.gas / peak, samples.wind_u, samples.wind_v
    pull = np.concatenate([np.bincount(cells, weight * values, n) for values in readings])

    wall = np.pad(plan.wall, 1).astype(float)
    beside = 0 * plan.wall, wall[1:-1, :-2] + wall[1:-1, 2:], wall[:-2, 1:-1] + wall[2:, 1:-1]
    held = np.bincount(cells, weight, n) + TABLE.sigma_d**-2
    blocks = [
        sp.diags_array(held + walls[plan.free] / TABLE.sigma_wo**2) + smooth / sigma**2
        for walls, sigma in zip(beside, (TABLE.sigma_gr, *[TABLE.sigma_wr] * 2), strict=True)
    ]
    leak = _divergence(index, n) / TABLE.sigma_wc
    precision = sp.block_diag(blocks, format="csr") + leak.T @ leak

    def coupling(state: np.ndarray) -> np.ndarray:
        gas, u, v = state.reshape(3, -1)
        return (u * (dx @ gas) + v * (dy @ gas)) / TABLE.sigma_gw

    def energy(state: np.ndarray) -> float:
        return float(state @ (precision @ state / 2 - pull) + (coupling(state) ** 2).sum() / 2)

    state, step = np.zeros(3 * n), np.ones(1)
    while abs(step).max() > TOLERANCE:
        gas, u, v = state.reshape(3, -1)
        carried = sp.diags_array(u) @ dx + sp.diags_array(v) @ dy
        slopes = [sp.diags_array(dx @ gas), sp.diags_array(dy @ gas)]
        jacobian = sp.hstack([carried, *slopes]) / TABLE.sigma_gw
        hessian = (precision + jacobian.T @ jacobian).tocsc()
        factor = splu(hessian, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        step = -factor.solve(precision @ state - pull + jacobian.T @ coupling(state))
        while energy(state + step) > energy(state) and abs(step).max() > TOLERANCE:
            step /= 2
        state += step
    return state.reshape(3, -1) * [[peak], [1], [1]]


def _difference(here: np.ndarray, there: np.ndarray, n: int) -> sp.csr_array:
    both_free = (here >= 0) & (there >= 0)
    a, b = here[both_free], there[both_free]
    return sp.csr_array((np.repeat([1.0, -1.0], len(a)), (np.r_[a, a], np.r_[b, a])), shape=(n, n))


def _divergence(index: np.ndarray, n: int) -> sp.csr_array:
    corners = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]])
    corners = corners.reshape(4, -1)
    corner, block = np.nonzero(corners >= 0)
    cell = corners[corner, block]
    signs = np.r_[np.array([1.0, -1, 1, -1])[corner], np.array([1.0, 1, -1, -1])[corner]]
    where = np.r_[block, block], np.r_[n + cell, 2 * n + cell]
    return sp.csr_array((signs, where), shape=(corners.shape[1], 3 * n))
