"""Where a robot was, and where that put its sensors."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

# A robot that moved further than this between two poses has an unknown path between them.
LONGEST_GAP_SECONDS = 2.0
LONGEST_GAP_METRES = 1.0
# A reading this close before the first pose or after the last takes that pose.
MARGIN_SECONDS = 0.25
# No ground robot is this fast: its pose was corrected.
JUMP_SPEED = 5.0
LONGEST_FIX_SECONDS = 30.0
STRAY_METRES = 5.0  # a place that is nearer than this to its neighbours is believed

Point = tuple[float, float]
Number = float | np.ndarray


class Pose(NamedTuple):
    """A place in metres, and a heading in radians counter-clockwise from x."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def then(self, step: "Pose") -> "Pose":
        """Where `step`, given in this pose's own frame, leads."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * step.x - sin * step.y, self.y + sin * step.x + cos * step.y
        return Pose(x, y, math.remainder(self.yaw + step.yaw, math.tau))

    def inverse(self) -> "Pose":
        return Pose(yaw=-self.yaw).then(Pose(-self.x, -self.y))


Mount = Pose  # a sensor's pose in the robot's frame


def turn(x: ArrayLike, y: ArrayLike, yaw: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Turn each vector counter-clockwise by its own angle."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return cos * x - sin * y, sin * x + cos * y


def yaw_of(x: Number, y: Number, z: Number, w: Number) -> np.ndarray:
    """The heading of quaternions, which need not have unit length."""
    return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def carried(
    vx: Number, vy: Number, turn_rate: Number, arm_x: Number, arm_y: Number
) -> tuple[Number, Number]:
    """The velocity of a sensor that a moving, turning robot holds at the end of an arm."""
    return vx - turn_rate * arm_y, vy + turn_rate * arm_x


def true_wind(
    forward: Number, left: Number, yaw: Number, vx: Number, vy: Number
) -> tuple[np.ndarray, np.ndarray]:
    """The wind without the headwind, from what an anemometer with this yaw and velocity feels."""
    u, v = turn(forward, left, yaw)
    return u + vx, v + vy


def heights(z: np.ndarray) -> np.ndarray:
    """Heights, or NaN if all are zero: that is what a source of flat poses writes for none."""
    return z if (abs(z) > 1e-9).any() else np.full(len(z), np.nan)


def strays(place: np.ndarray) -> np.ndarray:
    """Which places of a path, as complex numbers, leap far off it and are few."""
    rows, wild = np.flatnonzero(np.isfinite(place)), np.zeros(len(place), bool)
    steps = abs(np.diff(path := place[rows]))
    if len(rows) < 10 or steps.max() <= STRAY_METRES:
        return wild
    # Off the site altogether, for any number of rows.
    out = abs(path - np.median(path.real) - 1j * np.median(path.imag))
    far = out > max(20 * STRAY_METRES, 50 * np.quantile(out, 0.8))
    if 0 < far.mean() <= 0.1 and steps.max() > out[far].min() / 2:
        wild[rows] = far
    # Within it, for up to three rows.
    if len(rows) >= 20 and (usual := np.quantile(steps, 0.8)):
        near = sliding_window_view(np.pad(path, 3, "reflect"), 7)
        middle = np.median(near.real, axis=1) + 1j * np.median(near.imag, axis=1)
        wild[rows] |= abs(path - middle) > max(STRAY_METRES, 20 * usual)
    return wild


@dataclass(frozen=True)
class Placed:
    """A sensor's pose and velocity at some times; NaN where no pose is near enough."""

    x: np.ndarray
    y: np.ndarray
    yaw: np.ndarray
    velocity_x: np.ndarray
    velocity_y: np.ndarray
    z: np.ndarray


class Poses:
    """A path, in order of time. Rows without a time or a position are left out.

    Yaw and z may be NaN. `leg` numbers the stretches between corrections, across which nothing is
    interpolated.
    """

    def __init__(
        self,
        t: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        yaw: ArrayLike = np.nan,
        leg: ArrayLike = 0,
        z: ArrayLike = np.nan,
    ) -> None:
        given = [np.atleast_1d(np.asarray(column, float)) for column in (t, x, y, yaw, leg, z)]
        table = np.array(np.broadcast_arrays(*given))
        table = table[:, np.isfinite(table[:3]).all(0)]
        if not (np.diff(table[0]) > 0).all():
            table = table[:, np.unique(table[0], return_index=True)[1]]
        self._table = table
        self.t, self.x, self.y, self.yaw, self.leg, self.z = table

    @classmethod
    def join(cls, parts: "list[Poses]") -> Self:
        return cls(*np.hstack([np.empty((6, 0)), *(part._table for part in parts)]))

    def __len__(self) -> int:
        return len(self.t)

    def since(self, t: float) -> "Poses":
        """The part that is needed to place readings from this time on."""
        return Poses(*self._table[:, max(0, np.searchsorted(self.t, t) - 2) :])

    def filled(self) -> "Poses":
        """With poses on the straight way between satellite fixes, which come far apart."""
        if len(self) < 2:
            return self
        seconds, metres = np.diff(self.t), np.hypot(np.diff(self.x), np.diff(self.y))
        usual = seconds <= min(2.5 * np.median(seconds), LONGEST_FIX_SECONDS)
        parts = np.where(usual, metres // LONGEST_GAP_METRES + 1, 1).clip(max=200).astype(int)
        at = np.append(0, np.cumsum(np.repeat(1 / parts, parts)))
        table, yawed = self._table.copy(), np.isfinite(self.yaw)
        table[3, yawed] = np.unwrap(self.yaw[yawed])
        return Poses(*(np.interp(at, np.arange(len(self)), column) for column in table))

    def place(self, t: np.ndarray, mount: Mount) -> Placed:
        if not len(self):
            return Placed(*np.full((6, len(t)), np.nan))
        x, y = self.x, self.y
        after = np.searchsorted(self.t, t).clip(min(1, len(self) - 1), len(self) - 1)
        before = (after - 1).clip(0)
        span = self.t[after] - self.t[before]
        span[span == 0] = np.inf
        moved_x, moved_y = x[after] - x[before], y[after] - y[before]
        turned = (self.yaw[after] - self.yaw[before] + np.pi) % math.tau - np.pi
        distance = np.hypot(moved_x, moved_y)
        jumped = (self.leg[after] != self.leg[before]) | (
            (distance > JUMP_SPEED * span) & (distance > LONGEST_GAP_METRES)
        )
        share = ((t - self.t[before]) / span).clip(0, 1)
        share[jumped] = share[jumped].round()
        yaw = self.yaw[before] + share * turned
        arm_x, arm_y = turn(mount.x, mount.y, yaw) if mount.x or mount.y else np.zeros((2, len(t)))
        swing = np.nan_to_num(turned)
        rate = np.where(jumped, np.nan, 1 / span)
        columns = np.array(
            [
                x[before] + share * moved_x + arm_x,
                y[before] + share * moved_y + arm_y,
                yaw + mount.yaw,
                *carried(moved_x * rate, moved_y * rate, swing * rate, arm_x, arm_y),
                self.z[before] + share * (self.z[after] - self.z[before]),
            ]
        )
        to_nearest = np.minimum(abs(t - self.t[before]), abs(t - self.t[after]))
        in_gap = (span > LONGEST_GAP_SECONDS) & (distance > LONGEST_GAP_METRES)
        outside = (t < self.t[0]) | (t > self.t[-1])
        columns[:, (in_gap | outside) & (to_nearest > MARGIN_SECONDS)] = np.nan
        return Placed(*columns)
