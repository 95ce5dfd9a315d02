"""A robot as the host knows it: its bridge, its place on the map, and the wind that it feels."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from nosework.bridge import Bridge, Command
from nosework.core.poses import Mount, Pose
from nosework.formats.anemometer import Anemometer
from nosework.link.wire.calibration import Calibration
from nosework.run.localiser import Localiser, read_pose_line

NOSTRIL = (0.14, 0.14)  # the left one, ahead of the robot's centre and to its side
STALE_POSE_SECONDS = 0.6
OLDEST_FIX_SECONDS = 10.0
UNCALIBRATED = "It is not calibrated, so its gas and its path are rough. Use `nosework calibrate`."

Frame = tuple[int, bytes]


class Robot:
    """With no `start`, its pose is unknown until it is placed. `events` wait to be logged."""

    def __init__(
        self,
        number: int = 1,
        *,
        name: str = "",
        link: int = 0,
        start: Pose | None = None,
        nostril: tuple[float, float] = NOSTRIL,
        anemometer: Mount | None = None,
        talker: str = "",
    ) -> None:
        self.number, self.link, self.name = number, link, name or f"robot{number}"
        self.bridge = Bridge(number)
        self.localiser = Localiser(start)
        self.events: list[tuple[str, dict[str, Any]]] = []
        self._nostril, self._mast = nostril, anemometer or Mount()
        self._anemometer = Anemometer(talker)
        self.uses_own_anemometer = True  # unless it has one on the host
        self._logged_anchor: Pose | None = None
        self._fetches: dict[str, Command] = {}
        for record in ("calibration", "settings"):
            self.log_record(record)

    @property
    def description(self) -> dict[str, Any]:
        """What a log's reader needs to find and place this robot's readings."""
        place = {"nostril": self._nostril, "anemometer": self._mast}
        return {"name": self.name, "number": self.number, "link": self.link, **place}

    def pose(self, now: float) -> Pose | None:
        """Where the robot is, if that is recent enough to steer by."""
        fresh = now - self.localiser.heard_at < STALE_POSE_SECONDS
        return self.localiser.pose if fresh else None

    def step(self, now: float, frames: Iterable[Frame]) -> list[Any]:
        """Take in a link's frames, and give those to send."""
        outgoing = self.bridge.step(now, frames)
        for name, values in self.bridge.received:
            if name == "pose":
                odometry = Pose(values["x"], values["y"], values["heading"])
                self.localiser.add_odometry(now, values["time"], odometry, self.bridge.reboots)
        for line in self.bridge.anemometer_lines if self.uses_own_anemometer else ():
            self.hear_wind(line)
        if self.localiser.anchor is not self._logged_anchor:
            self._logged_anchor = self.localiser.anchor
            self.log("anchor", pose=self._logged_anchor, leg=self.localiser.leg)
        for record in [record for record, fetch in self._fetches.items() if fetch.done]:
            self._log_fetched(record, self._fetches.pop(record))
        return outgoing

    def hear_wind(self, line: str) -> bool:
        """Log an anemometer's line, and tell the board the wind without the robot's own motion."""
        wind = self._anemometer.read(line)
        self.log("anemometer", line=line, wind=wind)
        if wind:
            motion = self.bridge.latest.get("motion", {"speed": 0, "turn_rate": 0})
            felt = Pose(yaw=self._mast.yaw).then(Pose(*wind))
            u = felt.x + motion["speed"] - motion["turn_rate"] * self._mast.y
            v = felt.y + motion["turn_rate"] * self._mast.x
            self.bridge.send_wind(u, v)
        return bool(wind)

    def hear_pose(self, now: float, line: str) -> bool:
        """Take a line from the user's localisation, and say whether it held a pose."""
        self.log("pose_line", line=line)
        if fix := read_pose_line(line):
            when, pose = fix
            # A time on any other clock than ours cannot be compared, and counts as now.
            self.localiser.place(pose, when if abs(now - when) < OLDEST_FIX_SECONDS else now)
        return bool(fix)

    def log(self, kind: str, **values: Any) -> None:
        self.events.append((kind, values))

    def log_record(self, record: str) -> None:
        """Have the board's program, settings or calibration copied into the log."""
        self._fetches[record] = self.bridge.fetch(record)

    def _log_fetched(self, record: str, fetch: Command) -> None:
        if fetch.refused:
            self.log("note", text=fetch.error)
        elif not fetch.ok:  # a stop empties the bridge's queue
            self.log_record(record)
        elif record == "calibration":
            stored = fetch.value or Calibration()
            if not fetch.value:
                self.log("note", text=UNCALIBRATED)
            clean_air = [sum(stored.offsets[:3]) / 3, sum(stored.offsets[3:]) / 3]
            lag = {"rise": stored.rise_s, "decay": stored.decay_s} if stored.rise_s else None
            self.log(record, values=fetch.value and asdict(stored), clean_air=clean_air, lag=lag)
        else:
            value = fetch.value
            self.log(record, values=value.hex() if isinstance(value, bytes) else value)
