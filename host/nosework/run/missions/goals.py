"""Ways to choose a survey's next goal. Nothing else differs between kinds of survey."""

from collections.abc import Callable, Iterable

from nosework.core.poses import Point, Pose
from nosework.planning.sweep import Sweep

# From the robot's pose: where to go next, or None when the survey is over. It is called in the
# loop that feeds the heartbeat, so it must be quick; to wait, it gives the robot's own position.
NextGoal = Callable[[Pose], Point | None]


def waypoints(points: Iterable[Point]) -> NextGoal:
    remaining = iter(points)
    return lambda pose: next(remaining, None)


def lanes(sweep: Sweep) -> NextGoal:
    """Robots that are given the same sweep divide it between them."""
    lane: list[Point] = []

    def next_goal(pose: Pose) -> Point | None:
        lane[:] = lane or sweep.take_lane(pose[:2])
        return lane.pop(0) if lane else None

    return next_goal
