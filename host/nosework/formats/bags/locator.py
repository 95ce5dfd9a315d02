"""Where a bag's sensors were, in the plan's frame: by tf, a pose topic or the user's poses."""

import re
from array import array
from typing import Any

import numpy as np

from nosework.formats.bags.bag import Bag, Listener, frame_of, stamp_of
from nosework.formats.bags.frames import ROW, Motion, Tree, row
from nosework.formats.options import ReadOptions
from nosework.fusion.poses import Poses

TF = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
POSES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/Pose",
    "geometry_msgs/msg/TransformStamped",
)
_WISHES = re.compile("goal|initialpose|setpoint|target")  # poses where the robot is not
_BASE = re.compile("base_(link|footprint)$")


class PoseTopic:
    def __init__(self) -> None:
        self.rows = array("d")
        self.frame = self.body = ""

    def __call__(self, recorded: float, message: Any) -> None:
        self.frame = frame_of(message)
        self.body = getattr(message, "child_frame_id", "").lstrip("/")
        if move := getattr(message, "transform", None):
            parts = move.translation, move.rotation
        else:
            pose = message
            while hasattr(pose, "pose"):
                pose = pose.pose
            parts = pose.position, pose.orientation
        self.rows.extend(row(recorded, stamp_of(message), *parts))


class Locator:
    """Play the bag to its `listeners` first. `notes` then collects how each sensor was placed."""

    def __init__(self, bag: Bag, options: ReadOptions, poses: Poses | None, frame: str) -> None:
        self._bag, self._given, self._frame = bag, poses, frame
        self._tree = Tree()
        self._named = options.poses is not None
        topics = [topic for topic in bag.of_type(POSES) if not _WISHES.search(topic)]
        if self._named:
            topics = [] if poses is not None else [bag.named(str(options.poses), "--poses")]
            if topics and bag.topics[topics[0]] in TF:
                topics, self._named = [], False
            elif topics and bag.topics[topics[0]] not in POSES:
                found = ", ".join(bag.of_type(POSES + TF)) or "none"
                raise bag.error(f"{topics[0]} holds no poses. These do: {found}.")
        self._topics = {topic: PoseTopic() for topic in topics}
        self._heard = False
        self.listeners: dict[str, list[Listener]] = {}
        for topic in bag.of_type(TF):
            self.listeners[topic] = [self._tree.static if "static" in topic else self._tree]
        self.notes: dict[str, None] = {}

    @property
    def frame(self) -> str:
        """The plan's frame: the stated one, else map or world, else the root of the poses."""
        if self._frame or "map" in self._tree.frames:
            return self._frame or "map"
        frames = self._tree.frames | {topic.frame for topic in self._pose_topics().values()}
        if usual := next((frame for frame in ("map", "world") if frame in frames), ""):
            return usual
        roots = {self._tree.lineage(frame)[-1] for frame in frames}
        roots = {root for root in roots if not _BASE.search(root)}
        if len(roots) > 1:
            raise self._bag.error(
                f"its poses are in unrelated frames: {', '.join(sorted(roots))}. Name the plan's"
                " with --frame."
            )
        return roots.pop() if roots else ""

    def times(self, recorded: np.ndarray, stamps: np.ndarray) -> np.ndarray:
        """Stamps; for messages with none, the time of recording, moved onto the poses' clock."""
        if (stamps > 0).all():
            return stamps
        topics = self._pose_topics().values()
        sources = [*self._tree.rows.values(), *(topic.rows for topic in topics)]
        clock = np.reshape(max(sources, key=len, default=array("d")), (-1, ROW))[:, :2]
        clock = clock[clock[:, 1] > 0]
        # Simulated time, or a robot whose clock is not the recorder's.
        if len(clock) > 1 and abs(np.median(lead := clock[:, 1] - clock[:, 0])) > 1:
            recorded = recorded + np.interp(recorded, clock[:, 0], lead)
        return np.where(stamps > 0, stamps, recorded)

    def locate(self, sensor: str, *, mounted: bool) -> tuple[Poses, bool]:
        """A sensor's path, and whether it is upside down; the robot's, if the user `mounted` it."""
        tree, frame = self._tree, self.frame
        known = sensor in tree.frames and sensor != frame
        base = self._base(sensor if known else None)
        if self._given is None and not self._named:
            part = sensor if known and not mounted else base
            if part and part != frame and (motion := tree.motion(part, frame)):
                self.notes[f"poses = tf, {part} in {frame}"] = None
                return motion.poses(), motion.upside_down

        if self._given is None:
            name, motion = self._from_topic(frame)
            base = self._topics[name].body if self._topics[name].body in tree.frames else base
        else:
            name, motion = "the given file", Motion.along(self._given)
        mount = tree.motion(sensor, base) if known and base and not mounted else None
        self.notes[f"poses = {name}" + (f", {sensor} mounted by tf" if mount else "")] = None
        if mount is None:
            return motion.poses() if self._given is None else self._given, False
        if self._given is not None and np.isnan(self._given.yaw).all():
            raise self._bag.error(f"placing {sensor} needs a heading. Add yaw to the poses.")
        motion = motion.then(mount)
        return motion.poses(), motion.upside_down

    def _pose_topics(self) -> dict[str, PoseTopic]:
        """Read only when needed: mostly tf serves, and odometry is slow to decode."""
        if not self._heard:
            self._bag.play({name: [topic] for name, topic in self._topics.items()})
            self._heard = True
        return self._topics

    def _base(self, sensor: str | None) -> str | None:
        """The robot's own frame: the one that carries the sensor, or the only one that there is."""
        if sensor:
            line = self._tree.lineage(sensor)
            top = None if line[-1] == self.frame or "odom" in line[-1] else line[-1]
            return next((frame for frame in line if _BASE.search(frame)), top)
        bases = sorted(frame for frame in self._tree.frames if _BASE.search(frame))
        return bases[-1] if len({_BASE.sub("", frame) for frame in bases}) == 1 else None

    def _from_topic(self, frame: str) -> tuple[str, Motion]:
        found = {}
        for name, topic in self._pose_topics().items():
            into_plan = self._tree.motion(topic.frame or frame, frame)
            if into_plan and (motion := Motion.of(topic.rows)):
                found[name] = into_plan.then(motion)
        chosen = self._bag.only(list(found), "poses", "--poses")
        if chosen is None and self._topics:
            frames = ", ".join(f"{name} is in {t.frame}" for name, t in self._topics.items())
            raise self._bag.error(
                f"nothing ties the poses to the plan's frame, {frame}: {frames}. Record /tf too,"
                " or name their frame with --frame if it is the plan's."
            )
        if chosen is None:
            raise self._bag.error(
                f"no odometry, pose topic or tf places the sensors in the frame {frame or 'map'}."
                f" Found: {self._bag.listing()}. Give a file of poses with --poses."
            )
        return chosen, found[chosen]
