"""The goals of a survey that its own live map steers."""

from collections.abc import Callable

from nosework.core.gas_map import GasMap
from nosework.core.poses import Point, Pose
from nosework.planning.next_place import next_place
from nosework.planning.routes import Planner

# Gives the live map, or None while there is none.
LatestMap = Callable[[], GasMap | None]


class Explorer:
    """A `NextGoal`. It stands and samples until there is a map that it has not steered by.

    Robots that share `visited` keep away from each other's goals.
    """

    def __init__(self, planner: Planner, latest_map: LatestMap, visited: list[Point]) -> None:
        self._planner, self._latest_map, self._visited = planner, latest_map, visited
        self._used = b""

    def __call__(self, pose: Pose) -> Point | None:
        here, gas_map = (pose.x, pose.y), self._latest_map()
        # Between updates, only the newest readings' own cells of gas change.
        if gas_map is None or gas_map.gas_var.tobytes() == self._used:
            return here
        self._used = gas_map.gas_var.tobytes()
        if goal := next_place(gas_map, self._planner, here, self._visited):
            self._visited.append(goal)
        return goal
