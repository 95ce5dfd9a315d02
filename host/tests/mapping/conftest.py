import numpy as np
import pytest

from nosework import Plan, Samples


@pytest.fixture
def room():
    """4 m by 3 m, with openings at both ends and a partition that has a door."""
    occupancy = np.pad(np.zeros((28, 38)), 1, constant_values=1)
    occupancy[10:20, [0, -1]] = 0
    occupancy[:, 26] = 1
    occupancy[12:18, 26] = 0
    return Plan(occupancy, cell=0.1)


@pytest.fixture
def plume():
    """Samples of a plume along +x, at any points."""

    def sample(x, y, **more):
        across = np.exp(-(((y - 1.5) / 0.5) ** 2))
        return Samples(x=x, y=y, gas=across / (1 + x / 4), wind_u=0.6 * across, wind_v=0, **more)

    return sample


@pytest.fixture
def survey(plume):
    """A winding drive through the room's larger part."""
    way = np.linspace(0, 1, 400)
    return plume(0.33 + 2 * way, 1.5 + 1.1 * np.sin(12 * way), t=40 * way)


@pytest.fixture
def difference():
    """The size of the difference of two grids, over the size of the second."""
    return lambda one, other: np.sqrt(np.nansum((one - other) ** 2) / np.nansum(other**2))
