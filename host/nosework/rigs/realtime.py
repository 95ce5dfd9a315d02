"""A simulated robot that keeps pace with the wall clock."""

import time
from collections.abc import Iterable

from nosework.link.base import Link
from nosework.link.wire.frames import Frame
from nosework.rigs.base import TICK
from nosework.rigs.simulated import SimulatedRig

# After a longer pause, such as a closed lid, the rest is skipped. It outlasts the lease.
_LONGEST_CATCH_UP_S = 1.0


class RealTimeLink(Link):
    """Runs the rig up to the present at each `receive`, and closes it with itself."""

    def __init__(self, rig: SimulatedRig) -> None:
        super().__init__(rig.link.name)
        self.rig, self.stats = rig, rig.link.stats
        self._epoch = time.monotonic() - rig.now

    def receive(self) -> list[Frame]:
        behind = time.monotonic() - self._epoch - self.rig.now
        due = min(max(behind, 0), _LONGEST_CATCH_UP_S)  # it is ahead if others have ticked it
        self._epoch += behind - due
        for _ in range(int(due / TICK)):
            self.rig.tick()
        return self.rig.link.receive()

    def send(self, frames: Iterable[Frame]) -> None:
        self.rig.link.send(frames)

    def close(self) -> None:
        self.rig.close()
