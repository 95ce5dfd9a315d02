import numpy as np
import pytest

from nosework import Samples
from nosework.core.samples import COLUMNS
from tools.plume import traps


@pytest.fixture
def trap():
    """A sweep of 6 by 4 m in puffs or in clean air, and its leak."""

    def make(kind, seed=900):
        columns, leak = traps.survey(kind, seed)
        return Samples(**columns), leak

    return make


@pytest.fixture
def changed():
    return lambda samples, **new: Samples(**{n: getattr(samples, n) for n in COLUMNS} | new)


@pytest.fixture
def holds():
    """Whether a map's 90% region holds a place, to within a cell and a half."""

    def check(gas_map, place):
        x, y = gas_map.to_map(*np.add(np.nonzero(gas_map.region), 0.5))
        return np.hypot(x - place[0], y - place[1]).min() <= 1.5 * gas_map.cell

    return check


@pytest.fixture
def network():
    """Eight fixed sensors round a site, in a wind that turns, by the textbook Gaussian plume."""

    def make(leak=(15, -10), rate=800.0, minutes=300, seed=0):
        random = np.random.default_rng(seed)
        place = 55 * np.exp(2j * np.pi * np.arange(8) / 8)
        heading = np.linspace(0, 5, minutes)[:, None] + random.normal(0, 0.3, (minutes, 1))
        speed = random.uniform(2.5, 5, heading.shape)
        away = (place - complex(*leak)) * np.exp(-1j * heading)
        far = away.real.clip(1)
        wide, tall = 0.25 * far, 0.07 * far + 1
        across = np.exp(-((away.imag / wide) ** 2) / 2) * (1 + np.exp(-2 * (2 / tall) ** 2))
        gas = rate * across / (2 * np.pi * speed * wide * tall) * (away.real > 0)
        gas = gas * random.lognormal(-0.08, 0.4, gas.shape) + random.normal(0, 0.02, gas.shape)
        wind, t = speed * np.exp(1j * heading), 60.0 * np.arange(minutes)[:, None]
        columns = {"t": t, "x": place.real, "y": place.imag, "z": 2.0, "sensor": np.arange(8)}
        columns |= {
            "gas": gas + random.normal(2, 0.15, 8),
            "wind_u": wind.real,
            "wind_v": wind.imag,
        }
        flat = map(np.ravel, np.broadcast_arrays(*columns.values()))
        return Samples(**dict(zip(columns, flat, strict=True)), unit="ppm", species="ch4")

    return make
