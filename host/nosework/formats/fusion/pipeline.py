"""The one road to samples, for live runs, logs, bags and tables."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from nosework.core.gas_model import LONGEST_SLOPE_SECONDS, GasModel
from nosework.core.poses import Mount, Poses, true_wind
from nosework.core.samples import Samples

# How long a reading waits for a pose, and a pose is kept for readings, by the newest time seen.
PATIENCE_SECONDS = 60.0


@dataclass(frozen=True, eq=False)
class GasChannel:
    """One sensor's readings. Where `z` gives no height for one, it takes that of the poses."""

    t: np.ndarray
    values: np.ndarray
    mount: Mount = field(default_factory=Mount)
    model: GasModel = field(default_factory=GasModel)
    sensor: int = 0
    z: np.ndarray | None = None

    def rows(self, rows: np.ndarray) -> "GasChannel":
        z = None if self.z is None else self.z[rows]
        return replace(self, t=self.t[rows], values=self.values[rows], z=z)


@dataclass(frozen=True, eq=False)
class WindChannel:
    """The air's velocity: forward and left as a moving sensor feels it, or in the map's frame."""

    t: np.ndarray
    u: np.ndarray
    v: np.ndarray
    mount: Mount = field(default_factory=Mount)
    frame: Literal["sensor", "map"] = "sensor"

    def rows(self, rows: np.ndarray) -> "WindChannel":
        return replace(self, t=self.t[rows], u=self.u[rows], v=self.v[rows])


class Fusion:
    """One robot's readings, each held until a later pose has come to place it."""

    def __init__(self, unit: str = "") -> None:
        self.unit = unit
        self._poses = Poses.join([])
        self._waiting: list[GasChannel | WindChannel] = []
        self._recent: dict[Hashable, tuple[np.ndarray, np.ndarray]] = {}

    def add_poses(self, poses: Poses) -> None:
        self._poses = Poses.join([self._poses, poses])

    def add_gas(self, sensor: Hashable, channel: GasChannel) -> None:
        """Add one sensor's next readings, which follow on from its last."""
        old_t, old_values = self._recent.get(sensor, ([], []))
        t, values = np.append(old_t, channel.t), np.append(old_values, channel.values)
        if channel.model.lag:
            recent = t >= np.fmax.reduce(t, initial=-np.inf) - LONGEST_SLOPE_SECONDS
            self._recent[sensor] = t[recent], values[recent]
        t, values = channel.model.apply(t, values)
        self._waiting.append(replace(channel, t=t[len(old_t) :], values=values[len(old_t) :]))

    def add_wind(self, channel: WindChannel) -> None:
        t, u, v = (np.asarray(column, float) for column in (channel.t, channel.u, channel.v))
        self._waiting.append(replace(channel, t=t, u=u, v=v))

    def take(self, *, final: bool = False) -> Samples:
        """The samples that are ready, in order of time. Those with no pose have NaN for x and y."""
        newest = max(
            (np.fmax.reduce(channel.t, initial=-np.inf) for channel in self._waiting),
            default=-np.inf,
        )
        last_pose = self._poses.t[-1] if len(self._poses) else -np.inf
        until = np.inf if final else max(last_pose, newest - PATIENCE_SECONDS)
        parts, waiting = [Samples(x=[], y=[], unit=self.unit)], []
        for channel in self._waiting:
            later = channel.t > until
            parts.append(self._place(channel.rows(~later)))
            if later.any():
                waiting.append(channel.rows(later))
        self._waiting = waiting
        if newest > -np.inf:
            self._poses = self._poses.since(newest - 2 * PATIENCE_SECONDS)
        samples = Samples.join(parts, same_clock=True)
        return samples[np.argsort(samples.t, kind="stable")]

    def _place(self, channel: GasChannel | WindChannel) -> Samples:
        at = self._poses.place(channel.t, channel.mount)
        if isinstance(channel, GasChannel):
            z = at.z if channel.z is None else np.where(np.isnan(channel.z), at.z, channel.z)
            gas, sensor = channel.values, channel.sensor
            return Samples(t=channel.t, x=at.x, y=at.y, z=z, gas=gas, sensor=sensor)
        u, v = channel.u, channel.v
        if channel.frame == "sensor":
            u, v = true_wind(u, v, at.yaw, at.velocity_x, at.velocity_y)
        return Samples(t=channel.t, x=at.x, y=at.y, z=at.z, wind_u=u, wind_v=v)


def fuse(
    poses: Poses, gas: Sequence[GasChannel] = (), wind: Sequence[WindChannel] = (), unit: str = ""
) -> Samples:
    """Samples from a whole recording. One pose alone is that of a sensor that never moves."""
    fusion = Fusion(unit)
    if len(poses) == 1:
        poses = Poses([-1e12, 1e12], poses.x, poses.y, poses.yaw, z=poses.z)
    fusion.add_poses(poses)
    for number, sensor in enumerate(gas):
        fusion.add_gas(number, replace(sensor, sensor=number))
    for anemometer in wind:
        fusion.add_wind(anemometer)
    return fusion.take(final=True)
