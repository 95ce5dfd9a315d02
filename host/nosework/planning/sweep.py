"""Goals that cover a floor plan in lanes, as one mows a lawn."""

import math

import numpy as np
from scipy import ndimage

from nosework.planning.routes import COMFORT_METRES, Planner, Point

DEFAULT_SPACING = 1.0


def sweep(planner: Planner, start: Point, spacing: float = DEFAULT_SPACING) -> list[Point]:
    """Both ends of each lane that can be reached, always taking the nearest lane next."""
    reachable = np.isfinite(planner.distances(start))
    if not reachable.any():
        return []
    roomy = reachable & (planner.clearance >= planner.radius + COMFORT_METRES / 2)
    lanes = _lanes(roomy if roomy.any() else reachable, spacing / planner.plan.cell)
    lanes += _missed(reachable, lanes, planner.clearance, spacing / planner.plan.cell)
    ends = np.array(lanes)  # lane, end, (row, column)
    goals: list[Point] = []
    here = start
    while len(ends):
        costs = planner.distances(here)[ends[..., 0], ends[..., 1]]
        lane, entry = np.unravel_index(costs.argmin(), costs.shape)
        for row, column in ends[lane, [entry, 1 - entry]]:
            x, y = planner.plan.to_map(row + 0.5, column + 0.5)
            here = float(x), float(y)
            if here not in goals[-1:]:
                goals.append(here)
        ends = np.delete(ends, lane, axis=0)
    return goals


def _lanes(floor: np.ndarray, spacing: float) -> list[np.ndarray]:
    """Straight runs of cells along the floor's longer side, evenly spread across it."""
    rows, columns = np.nonzero(floor)
    if np.ptp(rows) > np.ptp(columns):
        return [lane[:, ::-1] for lane in _lanes(floor.T, spacing)]
    count = math.ceil(np.ptp(rows) / spacing) + 1
    lanes = []
    for row in np.unique(np.linspace(rows.min(), rows.max(), count).round().astype(int)):
        edges = np.flatnonzero(np.diff(floor[row], prepend=False, append=False))
        lanes += [np.array([[row, a], [row, b - 1]]) for a, b in edges.reshape(-1, 2)]
    return lanes


def _missed(
    floor: np.ndarray, lanes: list[np.ndarray], clearance: np.ndarray, spacing: float
) -> list[np.ndarray]:
    """A visit to each passage or alcove that lies between the lanes."""
    covered = np.zeros_like(floor)
    for (row, column), (last_row, last_column) in lanes:
        covered[row : last_row + 1, column : last_column + 1] = True
    visits: list[np.ndarray] = []
    while True:
        # Grown within the floor, so that a lane does not count for the far side of a wall.
        near = ndimage.binary_dilation(covered, np.ones((3, 3)), math.ceil(spacing), mask=floor)
        patches, count = ndimage.label(floor & ~near)
        if not count:
            return visits
        for cell in ndimage.maximum_position(clearance, patches, range(1, count + 1)):
            covered[cell] = True
            visits.append(np.array([cell, cell]))
