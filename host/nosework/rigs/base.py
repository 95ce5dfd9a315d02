"""What every rig offers: a link to a robot, the world that it is in, and the passing of time."""

from abc import ABC, abstractmethod
from typing import Self

from nosework.link.wire.calibration import Calibration
from nosework.rigs.body import Body
from nosework.rigs.cable import Cable
from nosework.rigs.faults import Faults
from nosework.world.simulation import Simulation

TICK = 0.01


class Rig(ABC):
    link: Cable

    def __init__(self, body: Body) -> None:
        self.body = body
        self.now = 0.0

    @abstractmethod
    def tick(self) -> None:
        """Let about `TICK` seconds pass."""

    @abstractmethod
    def reboot(self) -> None:
        """Restart the nose behind the host's back."""

    @abstractmethod
    def close(self) -> None: ...

    def advance(self, seconds: float) -> None:
        end = self.now + seconds - TICK / 2
        while self.now < end:
            self.tick()

    @property
    def world(self) -> Simulation:
        return self.body.world

    @property
    def faults(self) -> Faults:
        return self.body.faults

    @property
    def motors(self) -> tuple[float, float]:
        """The left and the right track's duty, from -1 to 1."""
        return self.body.motors

    @property
    def fans(self) -> tuple[float, float]:
        """The inhaling and the exhaling fan's duty, from 0 to 1."""
        return self.body.fans

    @property
    def calibration(self) -> Calibration:
        """The one that is right for this robot."""
        return self.body.calibration()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
