"""A robot's present pose: its dead reckoning, anchored to the map."""

import math
from collections import deque

from nosework.core.poses import Pose, yaw_of
from nosework.formats.fusion.clock import STAMP_PERIOD

FASTEST = 2.0  # m/s; odometry that moves faster has wrapped or restarted
JUMP_METRES = JUMP_RADIANS = 0.3
REORDER_SECONDS = 1.0
HISTORY = 100  # poses, for a fix that comes late


class Localiser:
    """`anchor` is the odometry's origin on the map, and `leg` counts its sudden changes.

    A run's log records both, so that later readers place everything as it was placed live.
    """

    def __init__(self, start: Pose | None) -> None:
        self.anchor: Pose | None = None
        self.leg = 0
        self.heard_at = -math.inf
        self._start = start
        self._history: deque[tuple[float, Pose]] = deque(maxlen=HISTORY)
        self._stamp, self._boot = 0.0, 0

    @property
    def pose(self) -> Pose | None:
        return self.anchor and self.anchor.then(self._history[-1][1])

    def add_odometry(self, now: float, stamp: float, odometry: Pose, boot: int) -> None:
        if self._history:
            waited = now - self.heard_at
            ticked = math.remainder(stamp - self._stamp, STAMP_PERIOD)
            restarted = boot != self._boot or (
                odometry[:2] == (0, 0)
                and abs(math.remainder(ticked - waited, STAMP_PERIOD)) > REORDER_SECONDS
            )
            if not restarted and -REORDER_SECONDS < ticked <= 0 and waited < REORDER_SECONDS:
                return
            moved = math.dist(odometry[:2], self._history[-1][1][:2])
            if restarted or moved > JUMP_METRES + FASTEST * max(waited, ticked):
                self._start = self.pose
                self._history.clear()
        self._history.append((now, odometry))
        self.heard_at, self._stamp, self._boot = now, stamp, boot
        if self._start:
            self.anchor, self._start = self._start.then(odometry.inverse()), None
            self.leg += 1

    def place(self, pose: Pose, when: float = math.inf) -> None:
        """Say where the robot is, or where it was a moment ago."""
        if not self._history:
            self._start = pose
            return
        before = self.pose
        _, odometry = min(reversed(self._history), key=lambda entry: abs(entry[0] - when))
        self.anchor = pose.then(odometry.inverse())
        step = before and before.inverse().then(self.anchor.then(self._history[-1][1]))
        if not step or math.hypot(step.x, step.y) > JUMP_METRES or abs(step.yaw) > JUMP_RADIANS:
            self.leg += 1


def read_pose_line(line: str) -> tuple[float, Pose] | None:
    """The time and pose in `x y yaw`, `t x y yaw` or a TUM line. Without one, the time is inf."""
    try:
        numbers = [float(word) for word in line.replace(",", " ").split()]
    except ValueError:
        return None
    if not all(abs(number) < 1e12 for number in numbers):
        return None
    match numbers:
        case [x, y, yaw]:
            return math.inf, Pose(x, y, yaw)
        case [t, x, y, yaw]:
            return t, Pose(x, y, yaw)
        case [t, x, y, _, i, j, k, w] if any((i, j, k, w)):
            return t, Pose(x, y, float(yaw_of(i, j, k, w)))
    return None
