"""Shortest routes that keep a round robot clear of walls."""

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from nosework.core.plan import Plan
from nosework.core.poses import Point

ROBOT_RADIUS = 0.2
# Nearer to a wall than this, travel costs more, so that routes leave room for error in the pose.
COMFORT_METRES = 0.4
# A start or goal that is too near a wall moves this far at most.
SNAP_METRES = 0.6


class Planner:
    """Shortest routes over a plan for a round robot.

    `clearance` is each cell's distance from walls, unknown space and the plan's edge.
    """

    def __init__(self, plan: Plan, radius: float = ROBOT_RADIUS) -> None:
        self.plan = plan = plan.at_cell(plan.default_cell)
        self.radius = radius
        floor = np.pad(plan.occupancy < 0.5, 1)
        self.clearance = (ndimage.distance_transform_edt(floor)[1:-1, 1:-1] - 0.5) * plan.cell
        self.passable = self.clearance >= radius
        self._cells = np.argwhere(self.passable)
        self._number = np.full(self.passable.shape, -1)
        self._number[self.passable] = np.arange(len(self._cells))
        self._graph = self._connect()

    def distances(self, start: Point, limit: float = np.inf) -> np.ndarray:
        """The cost in metres of reaching each cell of `plan`; infinite beyond `limit`."""
        grid = np.full(self.passable.shape, np.inf)
        if (first := self._nearest(start)) is not None:
            grid[self.passable] = csgraph.dijkstra(self._graph, indices=first, limit=limit)
        return grid

    def route(self, start: Point, goal: Point) -> np.ndarray | None:
        """The corners of a route, as rows of x and y, or None where there is no way."""
        first, last = self._nearest(start), self._nearest(goal)
        if first is None or last is None:
            return None
        # Most goals are near, and a bounded search is much cheaper than a whole building.
        for limit in (4 * math.dist(start, goal) + 5, np.inf):
            costs, onward = csgraph.dijkstra(
                self._graph, indices=last, return_predecessors=True, limit=limit
            )
            if np.isfinite(costs[first]):
                break
        else:
            return None
        chain = [first]
        while chain[-1] != last:
            chain.append(onward[chain[-1]])
        corners = self._straighten(self._cells[chain] + 0.5)
        points = [start, *np.column_stack(self.plan.to_map(*corners.T))]
        if self._number_at(goal) == last:
            points[-1] = goal
        if self._number_at(start) == first and len(points) > 2:
            del points[1]
        return np.array(points)

    def can_stand(self, point: Point) -> bool:
        """Whether the robot fits at or near this point."""
        return self._nearest(point) is not None

    def _connect(self) -> sparse.csr_array:
        crowding = (1 - (self.clearance[self.passable] - self.radius) / COMFORT_METRES).clip(0)
        cost = self.plan.cell * (1 + 3 * crowding**2)
        number = np.pad(self._number, 1, constant_values=-1)
        rows, columns = self._cells.T + 1
        edges = []
        for up, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            other = number[rows + up, columns + right]
            beside = np.minimum(number[rows + up, columns], number[rows, columns + right])
            here = np.flatnonzero((other >= 0) & (beside >= 0))
            weight = math.hypot(up, right) * (cost[here] + cost[other[here]]) / 2
            edges += [(weight, here, other[here]), (weight, other[here], here)]
        weights, sources, targets = (np.concatenate(column) for column in zip(*edges, strict=True))
        return sparse.csr_array((weights, (sources, targets)), shape=(len(cost), len(cost)))

    def _number_at(self, point: Point) -> int:
        row, column = (math.floor(value) for value in self.plan.to_grid(*point))
        rows, columns = self._number.shape
        return self._number[row, column] if 0 <= row < rows and 0 <= column < columns else -1

    def _nearest(self, point: Point) -> int | None:
        if (number := self._number_at(point)) >= 0:
            return int(number)
        here = np.array(self.plan.to_grid(*point))
        apart = np.hypot(*(self._cells + 0.5 - here).T) * self.plan.cell
        near = np.flatnonzero(apart <= SNAP_METRES)
        for candidate in near[np.argsort(apart[near])]:
            line = self._clearance_along(here, self._cells[candidate] + 0.5)
            if (np.diff((line > 0).astype(int)) >= 0).all():  # out of a wall, never into one
                return int(candidate)
        return None

    def _clearance_along(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        steps = 2 + int(3 * math.dist(start, end))
        cells = np.linspace(start, end, steps).clip(0, np.subtract(self.clearance.shape, 1))
        return self.clearance[tuple(cells.astype(int).T)]

    def _straighten(self, cells: np.ndarray) -> np.ndarray:
        """Cut the grid's zigzags, wherever that comes no nearer to a wall."""
        clearance = self.clearance[tuple(cells.astype(int).T)]
        clearance = clearance.clip(max=self.radius + COMFORT_METRES / 2)

        def corners(first: int, last: int) -> list[int]:
            line = self._clearance_along(cells[first], cells[last])
            way = clearance[first : last + 1]
            floor = np.interp(np.linspace(0, 1, len(line)), np.linspace(0, 1, len(way)), way)
            if last - first < 2 or (line >= np.maximum(floor - self.plan.cell, way.min())).all():
                return [last]
            along, offsets = cells[last] - cells[first], cells[first + 1 : last] - cells[first]
            furthest = first + 1 + int(abs(offsets @ [along[1], -along[0]]).argmax())
            return corners(first, furthest) + corners(furthest, last)

        return cells[[0, *corners(0, len(cells) - 1)]]
