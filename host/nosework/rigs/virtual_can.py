"""A simulated robot's link, carried over python-can's virtual bus without leaving lock-step."""

from collections.abc import Iterable
from uuid import uuid4

import can

from nosework.link.base import Link
from nosework.link.wire.frames import Frame


class VirtualCan(Link):
    """Unlike `can://virtual`, it sends on the caller's thread, so a run repeats exactly."""

    def __init__(self, robots: Link) -> None:
        super().__init__(robots.name)
        channel = uuid4().hex
        self._robots = robots
        self._near, self._far = (can.Bus(channel, "virtual", ignore_config=True) for _ in range(2))

    def receive(self) -> list[Frame]:
        return _carry(self._robots.receive(), self._far, self._near)

    def send(self, frames: Iterable[Frame]) -> None:
        self._robots.send(_carry(frames, self._near, self._far))

    def close(self) -> None:
        self._near.shutdown()
        self._far.shutdown()


def _carry(frames: Iterable[Frame], sender: can.BusABC, receiver: can.BusABC) -> list[Frame]:
    carried = []
    for can_id, data in frames:
        sender.send(can.Message(arbitration_id=can_id, data=data, is_extended_id=False))
        if message := receiver.recv(0):
            carried.append(Frame(message.arbitration_id, bytes(message.data)))
    return carried
