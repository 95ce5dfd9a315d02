"""tf's tree of frames, as motions in three dimensions."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from nosework.formats.bags.bag import frame_of, stamp_of
from nosework.fusion.poses import Poses

ROW = 9  # time of recording, stamp, position, quaternion


def row(recorded: float, stamp: float, position: Any, turn: Any) -> tuple[float, ...]:
    return recorded, stamp, position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w


@dataclass(frozen=True)
class Motion:
    """One frame's pose in another, in order of time. A single pose holds for all time."""

    t: np.ndarray
    position: np.ndarray
    rotation: Rotation

    @classmethod
    def none(cls) -> "Motion":
        return cls(np.zeros(1), np.zeros((1, 3)), Rotation.identity(1))

    @classmethod
    def along(cls, poses: Poses) -> "Motion":
        position = np.column_stack([poses.x, poses.y, np.zeros(len(poses))])
        return cls(poses.t, position, Rotation.from_euler("z", np.nan_to_num(poses.yaw)[:, None]))

    @classmethod
    def of(cls, rows: "array[float]") -> "Motion | None":
        table = np.reshape(rows, (-1, ROW))
        table = table[np.isfinite(table).all(axis=1)]
        if not len(table):
            return None
        stamps = np.where(table[:, 1] > 0, table[:, 1], table[:, 0])
        t, first = np.unique(stamps, return_index=True)
        table = table[first]
        if (table[:, 2:] == table[0, 2:]).all():
            t, table = t[:1], table[:1]
        quaternions = table[:, 5:]
        quaternions[~quaternions.any(axis=1), 3] = 1  # a publisher that sets only the position
        return cls(t, table[:, 2:5], Rotation.from_quat(quaternions))

    def then(self, step: "Motion") -> "Motion":
        """Where `step` leads from here, at the times of whichever of the two has more."""
        t = max(self.t, step.t, key=len)
        (position, rotation), (offset, turn) = self._at(t), step._at(t)
        return Motion(t, position + rotation.apply(offset), rotation * turn)

    def inverse(self) -> "Motion":
        back = self.rotation.inv()
        return Motion(self.t, -back.apply(self.position), back)

    @property
    def upside_down(self) -> bool:
        return bool(self.rotation.apply([0, 0, 1])[:, 2].mean() < 0)

    def poses(self) -> Poses:
        ahead = self.rotation.apply([1, 0, 0])
        x, y, _ = self.position.T
        return Poses(self.t, x, y, np.arctan2(ahead[:, 1], ahead[:, 0]))

    def _at(self, t: np.ndarray) -> tuple[np.ndarray, Rotation]:
        if t is self.t:
            return self.position, self.rotation
        turns = self.rotation.as_quat()
        # q and -q are one rotation; neighbours must agree in sign to be blended.
        flips = np.cumsum((turns[1:] * turns[:-1]).sum(axis=1) < 0) % 2 == 1
        turns[1:][flips] *= -1
        known = np.hstack([self.position, turns])
        blend = np.column_stack([np.interp(t, self.t, column) for column in known.T])
        return blend[:, :3], Rotation.from_quat(blend[:, 3:])


class Tree:
    """Listens to /tf and /tf_static."""

    def __init__(self) -> None:
        self.parents: dict[str, str] = {}
        self.rows: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))

    def __call__(self, recorded: float, message: Any) -> None:
        for each in message.transforms:
            parent, child = frame_of(each), each.child_frame_id.lstrip("/")
            self.parents[child] = parent
            move = each.transform
            self.rows[parent, child].extend(
                row(recorded, stamp_of(each), move.translation, move.rotation)
            )

    def static(self, recorded: float, message: Any) -> None:
        for each in message.transforms:
            self.rows.pop((frame_of(each), each.child_frame_id.lstrip("/")), None)
        self(recorded, message)

    @property
    def frames(self) -> set[str]:
        return {*self.parents, *self.parents.values()}

    def lineage(self, frame: str) -> list[str]:
        """A frame, its parent, and so on to the root."""
        line = [frame]
        while (parent := self.parents.get(line[-1])) is not None and parent not in line:
            line.append(parent)
        return line

    def motion(self, frame: str, within: str) -> Motion | None:
        """How one frame moves within another, if the tree joins them."""
        lines = self.lineage(within), self.lineage(frame)
        common = next((each for each in lines[0] if each in lines[1]), None)
        if common is None:
            return None
        halves = []
        for line in lines:
            half = Motion.none()
            for child in reversed(line[: line.index(common)]):
                if (step := Motion.of(self.rows[self.parents[child], child])) is None:
                    return None
                half = half.then(step)
            halves.append(half)
        return halves[0].inverse().then(halves[1])
