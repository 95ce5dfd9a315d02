"""tf's messages in bulk: they are most of a bag, and differ in little but their numbers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

Link = tuple[str, str]  # parent and child


class Batch(NamedTuple):
    """Messages of one topic as they were on the wire, and the library's way to decode one."""

    recorded: list[float]
    raw: list[bytes]
    decode: Callable[[bytes], Any]
    ros2: bool


def transforms(batch: Batch) -> Iterator[tuple[Link, np.ndarray]]:
    """Rows of time of recording, stamp, position and quaternion, for each link in some messages.

    One message is decoded for its names. All with those names have their numbers where it does.
    """
    by_size = defaultdict(list)
    for index, raw in enumerate(batch.raw):
        by_size[len(raw)].append(index)
    for size, indices in by_size.items():
        recorded = np.take(batch.recorded, indices)
        table = np.frombuffer(b"".join(batch.raw[index] for index in indices), np.uint8)
        table = table.reshape(len(indices), size)
        while len(table):
            first = table[0].tobytes()
            fixed, found = _offsets(batch.decode(first), batch.ros2)
            alike = (table[:, fixed] == table[0, fixed]).all(axis=1)
            order = ">" if batch.ros2 and not first[1] else "<"
            for link, stamp, move in found:
                clock = table[alike, stamp : stamp + 8].view(f"{order}i4")
                moves = table[alike, move : move + 56].view(f"{order}f8")
                yield link, np.column_stack([recorded[alike], clock @ [1, 1e-9], moves])
            table, recorded = table[~alike], recorded[~alike]


def _offsets(message: Any, ros2: bool) -> tuple[list[int], list[tuple[Link, int, int]]]:
    """The bytes of counts and names, and where each link's stamp and transform begin."""

    def aligned(at: int, size: int) -> int:
        """ROS 1 packs its fields. CDR pads them, counting from the end of a four-byte prefix."""
        return at + -(at - 4) % size if ros2 else at

    at = 8 if ros2 else 4
    fixed, found = list(range(at)), []
    for each in message.transforms:
        stamp = at if ros2 else at + 4  # after ROS 1's sequence number
        at, names = stamp + 8, (each.header.frame_id, each.child_frame_id)
        for name in names:
            start = aligned(at, 4)
            at = start + 4 + len(name.encode()) + ros2  # CDR ends a string with a zero
            fixed += range(start, at)
        at = aligned(at, 8) + 56
        found.append(((names[0].lstrip("/"), names[1].lstrip("/")), stamp, at - 56))
    return fixed, found
