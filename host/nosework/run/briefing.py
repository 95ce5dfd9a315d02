"""From a run's options to its robots and their missions."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from nosework.board.discovery import Address
from nosework.core.errors import NoseworkError
from nosework.core.poses import Point, Pose
from nosework.planning.routes import Planner
from nosework.planning.sweep import Sweep
from nosework.run.missions import goals
from nosework.run.missions.explore import Explorer, LatestMap
from nosework.run.missions.pilot import Mission, Pilot
from nosework.run.missions.robot import Robot
from nosework.run.missions.survey import SurveyMission
from nosework.run.missions.track import TrackMission
from nosework.run.options import RunOptions

TruePose = Callable[[], Sequence[float]]


class Briefing:
    """`true_poses` are those of simulated robots, by link."""

    def __init__(
        self,
        options: RunOptions,
        addresses: Sequence[Address],
        true_poses: Mapping[int, TruePose] | None = None,
        latest_map: LatestMap = lambda: None,
    ) -> None:
        self.options, self._true_poses = options, true_poses or {}
        check_missions(options)
        self._check_counts(len(addresses))
        numbers = [number for _, number in addresses]
        self.starts = [self._start(index) for index in range(len(addresses))]
        self.robots = [
            Robot(
                number,
                name=f"robot{number}_link{link + 1}" if numbers.count(number) > 1 else "",
                link=link,
                start=start,
                nostril=options.nostril,
                anemometer=options.anemometer_mount,
                talker=options.talker,
            )
            for (link, number), start in zip(addresses, self.starts, strict=True)
        ]
        self._sweep: Sweep | None = None
        self._latest_map = latest_map
        self._explored: list[Point] = []

    @cached_property
    def planner(self) -> Planner | None:
        return Planner(self.options.plan, self.options.radius) if self.options.plan else None

    def pilots(self) -> list[Pilot]:
        for start in self.options.starts:
            self._check_room(start, "start", "Check --start, and the plan's origin.")
        return [
            Pilot(robot, [MISSIONS[name](self, robot) for name in self.options.missions])
            for robot in self.robots
        ]

    def steered(self, name: str, next_goal: goals.NextGoal | None = None) -> SurveyMission:
        return SurveyMission(name, self.planner, next_goal, self.options.speed, self.robots)

    def survey(self, robot: Robot) -> Mission:
        self._check_room(self.starts[self.robots.index(robot)], "start", "Give it with --start.")
        for point in self.options.waypoints:
            self._check_room(point, "waypoint", "Move it onto the floor.")
        return self.steered(
            "survey", self._shared_waypoints if self.options.waypoints else self._lanes()
        )

    def explore(self, robot: Robot) -> Mission:
        assert self.planner
        self._check_room(self.starts[self.robots.index(robot)], "start", "Give it with --start.")
        return self.steered("explore", Explorer(self.planner, self._latest_map, self._explored))

    def home(self, robot: Robot) -> Mission:
        start = self.starts[self.robots.index(robot)]
        if start is None:
            raise NoseworkError("To go home, the robot needs one. Give it with --start.")
        return self.steered("home", goals.waypoints([start[:2]]))

    def track(self, robot: Robot) -> Mission:
        options = self.options
        return TrackMission(options.program, options.leaks, self._true_poses.get(robot.link))

    @cached_property
    def _shared_waypoints(self) -> goals.NextGoal:
        return goals.waypoints(self.options.waypoints)

    def _lanes(self) -> goals.NextGoal:
        assert self.planner
        if self._sweep is None:
            start = self.starts[0]
            self._sweep = Sweep(self.planner, start and start[:2], self.options.spacing)
        return goals.lanes(self._sweep)

    def _start(self, index: int) -> Pose | None:
        if self.options.starts:
            return self.options.starts[index]
        # A robot that made its own plan started at the origin.
        return None if self.options.pose_sources else Pose()

    def _check_counts(self, robots: int) -> None:
        options = self.options
        counts = {"--start": len(options.starts), "--pose": len(options.pose_sources)}
        if robots > 1 and not any(counts.values()):
            raise NoseworkError(f"{robots} robots share one map. Give --start once for each.")
        for option, count in counts.items():
            if count not in (0, robots):
                raise NoseworkError(
                    f"{option} is given {count} times, for {robots} robots. Give it once for each."
                )
        if len(options.anemometers) > robots:
            raise NoseworkError(
                "There are more anemometers than robots. Give one for each at most."
            )

    def _check_room(self, point: Pose | Point | None, what: str, remedy: str) -> None:
        if point and self.planner and not self.planner.can_stand((point[0], point[1])):
            raise NoseworkError(
                f"The {what} at {point[0]:g}, {point[1]:g} is not on the plan's free floor, with "
                f"{self.options.radius:g} m to spare. {remedy}"
            )


MISSIONS: dict[str, Callable[[Briefing, Robot], Mission]] = {
    "stand": lambda briefing, robot: briefing.steered("stand"),
    "keys": lambda briefing, robot: briefing.steered("keys"),
    "survey": Briefing.survey,
    "explore": Briefing.explore,
    "home": Briefing.home,
    "track": Briefing.track,
}


def check_missions(options: RunOptions) -> None:
    missions = options.missions
    for name in missions:
        if name not in MISSIONS:
            raise NoseworkError(
                f"No mission is called {name!r}. Choose from {', '.join(MISSIONS)}."
            )
    if "survey" in missions and not (options.plan or options.waypoints):
        raise NoseworkError("A survey needs --plan to sweep, or --waypoints to visit.")
    if "explore" in missions and not options.plan:
        raise NoseworkError("Exploring needs --plan, to keep clear of walls.")
    if "explore" in missions and options.method != "plume":
        raise NoseworkError(f"A {options.method} map cannot guide exploring. Use --method plume.")
    if options.waypoints and "survey" not in missions:
        raise NoseworkError("Only a survey visits --waypoints. Add --mission survey.")
    if options.program and "track" not in missions:
        raise NoseworkError("Only tracking runs a --program. Add --mission track.")
