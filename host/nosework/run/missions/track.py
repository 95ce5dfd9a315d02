"""Letting the robot's own program follow the gas."""

import math
from collections.abc import Callable, Sequence

from nosework.bridge import Command
from nosework.core.files import Json
from nosework.core.poses import Point
from nosework.program.compiler import compile_program
from nosework.program.tree import Program
from nosework.run.missions.pilot import Mission
from nosework.run.missions.robot import Robot
from nosework.run.missions.survey import warming_up

ARRIVAL_METRES = 0.5


class TrackMission(Mission):
    """Ends when the robot reports the source. No program means the one on the board.

    `leaks` only score the run. A simulation also gives the `true_pose`, and ends on arrival.
    """

    name = "track"

    def __init__(
        self,
        program: Program | None = None,
        leaks: Sequence[Point] = (),
        true_pose: Callable[[], Sequence[float]] | None = None,
    ) -> None:
        self._image = program and compile_program(program)
        self._leaks, self._true_pose = leaks, true_pose
        self._began = self._closest = self._arrived_after = math.inf
        self._elapsed, self._found = 0.0, False

    @property
    def outcome(self) -> Json:
        outcome = {"found": self._found, "tracking_seconds": round(self._elapsed, 2)}
        if self._closest < math.inf:
            arrived = self._closest <= ARRIVAL_METRES
            outcome |= {"arrived": arrived, "closest_to_source": round(self._closest, 3)}
            outcome |= {"arrived_after": round(self._arrived_after, 2)} if arrived else {}
        return outcome

    def begin(self, robot: Robot) -> list[Command]:
        bridge = robot.bridge
        loading = [bridge.idle(), bridge.load_program(self._image)] if self._image else []
        robot.log_record("program")
        return [*loading, bridge.track()]

    def step(self, now: float, robot: Robot) -> bool:
        if not robot.bridge.warm:
            self.note = warming_up(robot)
            return False
        self._began = min(self._began, now)
        self._elapsed, self._found = now - self._began, robot.bridge.found
        if pose := self._true_pose() if self._true_pose else robot.pose(now):
            distances = [math.dist(pose[:2], leak) for leak in self._leaks]
            self._closest = min([self._closest, *distances])
        if self._closest <= ARRIVAL_METRES:
            self._arrived_after = min(self._arrived_after, self._elapsed)
        if self._true_pose and self._closest <= ARRIVAL_METRES:
            self.note = "reached the leak"
        elif self._found:
            self.note = "the robot reports the source"
        else:
            self.note = "tracking"
            return False
        return True
