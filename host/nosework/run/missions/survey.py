"""Sampling without pause while the host steers: to goals, to clicks, or by keys."""

import math
from collections.abc import Sequence

import numpy as np

from nosework.bridge import Command
from nosework.core.files import Json
from nosework.core.poses import Point, Pose
from nosework.planning.follower import FASTEST_TURN, Follower
from nosework.planning.routes import Planner
from nosework.run.missions.goals import NextGoal
from nosework.run.missions.pilot import Mission
from nosework.run.missions.robot import Robot
from nosework.runlog.events import Note

DEFAULT_SPEED = 0.25
KEY_SECONDS = 0.3
# A robot is stuck if it gains less in the first time than it should in the second. Tracks that
# push against something still creep, and a half turn on the spot takes four seconds.
STUCK_SECONDS, PROGRESS_SECONDS = 8.0, 1.0
BACK_OFF_SECONDS = 1.0
ATTEMPTS = 2
GIVE_WAY_METRES = 0.6


class SurveyMission(Mission):
    """With no `next_goal` it stands still until it is steered, and never ends by itself.

    With no planner it drives straight to each goal. It gives way to the `others`.
    """

    def __init__(
        self,
        name: str,
        planner: Planner | None = None,
        next_goal: NextGoal | None = None,
        speed: float = DEFAULT_SPEED,
        others: Sequence[Robot] = (),
    ) -> None:
        self.name = name
        self.reached = self.missed = 0
        self._planner, self._next_goal, self._speed = planner, next_goal, speed
        self._others = others
        self._put_off: Point | None = None  # the survey's own goal, while a click is served
        self._clicked = False
        self._follower: Follower | None = None
        self._leg = self._attempts = 0
        self._nearest = self._progress_at = math.inf
        self._override, self._override_until = (0.0, 0.0), -math.inf

    @property
    def outcome(self) -> Json:
        return (
            {self.name: {"reached": self.reached, "missed": self.missed}} if self._next_goal else {}
        )

    def begin(self, robot: Robot) -> list[Command]:
        self._follower, self._override_until = None, -math.inf
        return [robot.bridge.survey()]

    def go(self, goal: Point) -> None:
        """Go here next, and then carry on."""
        if not self._clicked:
            self._put_off = self.goal
        self.goal, self._clicked, self._follower, self._attempts = goal, True, None, 0

    def press(self, now: float, forward: float, left: float) -> None:
        """Drive for a moment, at these shares of the survey's speed and of the fastest turn."""
        if self._clicked:
            self._drop_goal()
        self._take_over(now + KEY_SECONDS, forward * self._speed, left * FASTEST_TURN)

    def step(self, now: float, robot: Robot) -> bool:
        pose, command = robot.pose(now), (0.0, 0.0)
        if now < self._override_until:
            command = self._override
        elif not robot.bridge.warm:
            self.note = warming_up(robot)
        elif not (self.goal or self._next_goal):
            self.note = "sampling"
        elif pose is None:
            self.note, self._progress_at = "waiting for a pose", math.inf
        elif self._goal_from(pose) == pose[:2] and not self._clicked:
            self.note, self.goal = "sampling, until it has a goal", None
        elif self.goal:
            self.note = f"going to goal {self.reached + self.missed + 1}"
            command = self._steer(now, robot, pose)
        else:
            self.note = f"reached {self.reached} of {self.reached + self.missed} goals"
            return True
        robot.bridge.drive(*command)
        return False

    def _goal_from(self, pose: Pose) -> Point | None:
        if self.goal is None and self._next_goal:
            self.goal = self._next_goal(pose)
        return self.goal

    def _steer(self, now: float, robot: Robot, pose: Pose) -> tuple[float, float]:
        assert self.goal
        if self._follower is None or self._leg != robot.localiser.leg:
            here, planner = pose[:2], self._planner
            route = planner.route(here, self.goal) if planner else np.array([here, self.goal])
            if route is None:
                return self._give_up(robot, "there is no way to it")
            self._follower, self._leg = Follower(route, self._speed), robot.localiser.leg
            self._nearest = math.inf
        command = self._follower.steer(*pose)
        if command is None:
            self.reached += 1
            self._drop_goal()
            return 0.0, 0.0
        remaining = self._follower.remaining(pose.x, pose.y)
        if remaining < self._nearest - PROGRESS_SECONDS * self._speed or self._progress_at > now:
            self._nearest, self._progress_at = remaining, now
        elif now - self._progress_at > STUCK_SECONDS:
            self._attempts += 1
            self._take_over(now + BACK_OFF_SECONDS, -self._speed / 2, 0)
            if self._attempts == ATTEMPTS:
                return self._give_up(robot, "the way is blocked")
        return (0.0 if self._must_give_way(robot, pose) else command[0]), command[1]

    def _must_give_way(self, robot: Robot, pose: Pose) -> bool:
        poses = (other.localiser.pose for other in self._others if other is not robot)
        seen = (pose.inverse().then(other) for other in poses if other)
        return any(0 < x < GIVE_WAY_METRES and abs(y) < GIVE_WAY_METRES * 2 / 3 for x, y, _ in seen)

    def _take_over(self, until: float, speed: float, turn_rate: float) -> None:
        self._override, self._override_until = (speed, turn_rate), until
        self._follower = None

    def _give_up(self, robot: Robot, reason: str) -> tuple[float, float]:
        assert self.goal
        x, y = self.goal
        robot.log(Note(text=f"Left out the goal at {x:.1f}, {y:.1f}: {reason}."))
        self.missed += 1
        self._drop_goal()
        return 0.0, 0.0

    def _drop_goal(self) -> None:
        self.goal, self._put_off, self._clicked = self._put_off, None, False
        self._follower, self._attempts = None, 0


def warming_up(robot: Robot) -> str:
    seconds = robot.bridge.latest.get("health", {}).get("warm_in")
    return f"warming up, {seconds:.0f} s to go" if seconds else "warming up"
