"""The estimators against the paper's equations, written out here cell by cell."""

import json
from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nosework import Plan, Samples, estimate
from nosework.mapping.energies import Lattice, Transport
from nosework.mapping.truth import read_truth, squared_errors


def residuals(states, plan, samples, with_wind=True):
    """Every weighted residual of eq. 21, for a batch of states [cell, unknown, state]."""
    number = {cell: i for i, cell in enumerate(zip(*np.nonzero(plan.free), strict=True))}
    occupancy = dict(np.ndenumerate(plan.occupancy.astype(float)))
    zero, found = 0 * states[0, 0], []
    for i in range(len(samples)):
        here = states[number[int(samples.y[i] * 10), int(samples.x[i] * 10)]]
        sigma = np.sqrt(0.1**2 + 0.012**2 * (samples.t.max() - samples.t[i]))
        found.append((here[0] - samples.gas[i] / abs(samples.gas).max()) / sigma)
        found += [(here[1] - samples.wind_u[i]) / sigma, (here[2] - samples.wind_v[i]) / sigma]
    for (row, column), i in number.items():
        along_wind = zero
        for axis, (up, right) in ((1, (0, 1)), (2, (1, 0))):
            ahead, behind = (row + up, column + right), (row - up, column - right)
            if ahead in number:
                openness = 1 - max(occupancy[row, column], occupancy[ahead])
                step = (states[number[ahead]] - states[i]) * openness
                found += [step[0] / 1.128, step[1] / 0.825, step[2] / 0.825]
                along_wind = along_wind + step[0] * states[i, axis]
            for side in (ahead, behind):
                found.append(states[i, axis] * np.nan_to_num(occupancy.get(side, 0)) / 0.22)
        found += [along_wind / 0.12 * with_wind, *states[i] / 1e4]
    for row, column in product(*(range(n - 1) for n in plan.free.shape)):
        block = [(row + up, column + right) for up in (0, 1) for right in (0, 1)]
        if not any(np.isnan(occupancy[cell]) for cell in block):
            a, b, c, d = (states[number[cell]] if cell in number else [zero] * 3 for cell in block)
            found.append((a[1] - b[1] + c[1] - d[1] + a[2] + b[2] - c[2] - d[2]) / 0.048)
    return np.array(found)


def linearise(state, *problem):
    """Residuals and their Jacobian; central differences are exact for a quadratic."""
    steps = np.eye(state.size).reshape(*state.shape, -1)
    ahead, behind = (residuals(state[..., None] + way * steps, *problem) for way in (1, -1))
    return residuals(state[..., None], *problem)[:, 0], (ahead - behind) / 2


def random_survey(plan, count, random):
    rows, columns = random.choice(np.argwhere(plan.free), count).T
    gas, (u, v) = random.uniform(20, 50, count), random.normal(0, 0.4, (2, count))
    where = {"x": (columns + 0.5) / 10, "y": (rows + 0.5) / 10}
    return Samples(**where, gas=gas, wind_u=u, wind_v=v, t=random.uniform(0, 600, count))


cells = st.sampled_from([0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.5, np.nan])
plans = st.integers(1, 7).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=7)
)
SEALED_ROOM = [[0, 0, 1, 1, 1, 1], [0, 0, 1, 0, 0, 1], [0, 0, 1, 0, 0, 1], [0, 0, 1, 1, 1, 1]]
ONE_CELL_CORRIDOR = [[0] * 7, [1] * 6 + [0], [0] * 7]


@settings(max_examples=40)
@given(plans, st.integers(1, 8), st.integers(0, 99), st.sampled_from(["gw-gmrf", "g-gmrf"]))
@example(SEALED_ROOM, 1, 3, "gw-gmrf")
@example(ONE_CELL_CORRIDOR, 1, 0, "gw-gmrf")
@example(ONE_CELL_CORRIDOR, 5, 0, "gw-gmrf")
def test_the_map_is_a_minimum_with_the_variances_of_dense_algebra(occupancy, count, seed, method):
    occupancy[0][0] = 0
    plan = Plan(np.array(occupancy, float), cell=0.1)
    samples = random_survey(plan, count, np.random.default_rng(seed))
    found, peak = estimate(samples, plan, method), samples.gas.max()
    names = ("gas", "wind_u", "wind_v")[: 3 if method == "gw-gmrf" else 1]
    scales = np.array([peak, 1, 1])[: len(names)]
    state = np.zeros((plan.free.sum(), 3))
    state[:, : len(names)] = np.array([getattr(found, n)[plan.free] for n in names]).T / scales
    variance = np.array([getattr(found, f"{n}_var")[plan.free] for n in names]).T / scales**2

    residual, jacobian = linearise(state, plan, samples, method == "gw-gmrf")
    inverse = np.linalg.inv(jacobian.T @ jacobian)
    step = (inverse @ jacobian.T @ residual).reshape(-1, 3)[:, : len(names)]
    assert abs(step).max() < 3e-3
    np.testing.assert_allclose(variance, inverse.diagonal().reshape(-1, 3)[:, : len(names)], 0.02)


@given(plans, st.integers(0, 99))
def test_the_nonlinear_jacobian_matches_finite_differences(occupancy, seed):
    occupancy[0][0] = 0
    lattice = Lattice(Plan(np.array(occupancy, float), cell=0.1))
    transport, random = Transport(lattice, 0.12), np.random.default_rng(seed)
    state, direction = random.normal(size=(2, lattice.stencil.size, 3))
    behind, here, ahead = (transport.residual(state + way * direction) for way in (-1, 0, 1))
    rows = transport.jacobian(state)
    change = (rows.slopes * direction[rows.cells, rows.unknowns[:, None]]).sum(0)
    np.testing.assert_allclose(change, (ahead - behind) / 2, atol=1e-9)
    np.testing.assert_allclose(here + sum(transport.along(state, direction)), ahead, atol=1e-9)
    assert np.vdot(transport.gradient(state, here), direction) == pytest.approx(here @ change)


def test_kernel_dm_matches_its_equations():
    plan, random = Plan(np.zeros((25, 30)), cell=0.1), np.random.default_rng(1)
    samples = random_survey(plan, 12, random)
    found = estimate(samples, plan, "kdm-vw", ageing=False)
    y, x = (np.indices(plan.free.shape)[..., None] + 0.5) / 10
    wind = samples.wind_u + 1j * samples.wind_v
    away = (x - samples.x + 1j * (y - samples.y)) / (wind / abs(wind))
    length, width = 0.38 + 0.33 * abs(wind), 0.38 / (1 + 0.33 * abs(wind) / 0.38)
    weight = np.exp(-((away.real / length) ** 2 + (away.imag / width) ** 2) / 2)
    weight /= 2 * np.pi * length * width
    confidence = 1 - np.exp(-((weight.sum(2) / 4.956) ** 2))

    def average(values):
        return confidence * (weight @ values) / weight.sum(2) + (1 - confidence) * values.mean()

    gas = average(samples.gas)
    misfit = samples.gas - gas[(samples.y * 10).astype(int), (samples.x * 10).astype(int)]
    np.testing.assert_allclose(found.gas, gas, 1e-3)
    np.testing.assert_allclose(found.confidence, confidence, atol=1e-3)
    np.testing.assert_allclose(found.predictive_var, average(misfit**2), 1e-3)
    near = confidence > 0.02
    sigma = (1 / confidence[near] - 1) * samples.gas.max() ** 2
    np.testing.assert_allclose(found.gas_var[near], sigma, 0.01)


@pytest.mark.parametrize(
    ("name", "within"), [("corridor_1", 0.005), ("corridor_2", 0.005), ("wind_tunnel", 0.05)]
)
@pytest.mark.parametrize("method", ["gw-gmrf", "g-gmrf"])
def test_public_scenes_score_as_the_textbook_solver_does(public_data, name, within, method):
    scene = public_data / "scenes" / name
    plan, truth = Plan.read(scene / "plan.yaml"), read_truth(scene / "truth.npz")
    for survey, textbook in json.loads((scene / "baseline.json").read_text()).items():
        found = estimate(Samples.read(scene / "surveys" / f"{survey}.csv"), plan, method)
        missed, size = squared_errors(found, truth)[:, 0]
        assert np.sqrt(missed / size) == pytest.approx(textbook[method]["error"], within)
