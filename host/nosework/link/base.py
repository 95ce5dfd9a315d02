"""What every link offers. Once open, a link never blocks and never raises."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from nosework.link.wire.frames import Frame


@dataclass
class LinkStats:
    received: int = 0
    sent: int = 0
    garbled: int = 0  # arrived, but damaged
    unsent: int = 0  # given up on, because the device would not take them in time
    reconnects: int = 0
    bytes_in: int = 0


class Link(ABC):
    connected = True

    def __init__(self, name: str) -> None:
        self.name = name
        self.stats = LinkStats()

    @abstractmethod
    def receive(self) -> list[Frame]:
        """The frames that have arrived since the last call."""

    @abstractmethod
    def send(self, frames: Iterable[Frame]) -> None:
        """Queue frames, which leave in order."""

    @abstractmethod
    def close(self) -> None:
        """Let what is queued leave, then release the device."""

    def diagnosis(self) -> str:
        """The likely cause, and the remedy, when no robot answers."""
        return f"{self.name}: no robot answers."

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
