"""A bridge on a link, for code that can afford to wait for each answer."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from nosework.bridge import Bridge, Command
from nosework.core.errors import NoseworkError
from nosework.link.base import Link
from nosework.link.wire.schema import Values

_PATIENCE_S = 4.0
_LONGEST_COMMAND_S = 60.0
_STOP_PATIENCE_S = 1.0


def real_time() -> float:
    time.sleep(0.01)
    return time.monotonic()


class Conversation:
    """`tick` lets about 10 ms pass, and gives the time."""

    def __init__(self, link: Link, bridge: Bridge, tick: Callable[[], float] = real_time) -> None:
        self.link, self.bridge, self._tick = link, bridge, tick
        self._silent_since: float | None = None
        self.step()

    def step(self) -> None:
        bridge = self.bridge
        self.link.send(bridge.step(self._tick(), self.link.receive()))
        if bridge.problem:
            raise NoseworkError(f"{self.link.name}: {bridge.problem}")
        if bridge.connected:
            self._silent_since = None
        elif self._silent_since is None:
            self._silent_since = bridge.now
        elif bridge.now - self._silent_since > _PATIENCE_S:
            raise NoseworkError(
                f"{self.link.name}: robot {bridge.robot} does not answer. "
                "Check its power and its cable, and start again."
            )

    def do(self, command: Command) -> Any:
        deadline = self.bridge.now + _LONGEST_COMMAND_S
        while not command.done:
            if self.bridge.now > deadline:
                command.fail("too many frames are lost. Check the link with `nosework status`")
            self.step()
        return command.check()

    def listen(self, seconds: float) -> dict[str, list[Values]]:
        """Each message of that time by name, with the seconds since its start as `at`.

        If the robot was armed and something stops it, that is an error.
        """
        bridge, heard = self.bridge, defaultdict(list)
        began, was_armed = bridge.now, bridge.armed
        while bridge.now < began + seconds:
            self.step()
            for name, values in bridge.received:
                heard[name].append(values | {"at": bridge.now - began})
            if was_armed and not bridge.armed:
                causes = " ".join(map(str, bridge.faults)) or "It was stopped, or it restarted."
                raise NoseworkError(f"The robot stopped. {causes}")
        return heard

    def refuse_test_mode(self) -> None:
        """What a board stores in test mode is not what it runs with afterwards."""
        while not self.bridge.connected:
            self.step()
        if self.bridge.testing:
            raise NoseworkError(
                f"{self.link.name}: robot {self.bridge.robot} is still in test mode, where it "
                "keeps nothing for real runs. Switch it off and on, and start again."
            )

    def wait_until_warm(self, tell: Callable[[str], None]) -> None:
        self.listen(0.3)  # for what arrived while the person was busy
        if not self.bridge.warm:
            tell("Waiting for the sensors' heaters to warm up.")
        while not self.bridge.warm:
            self.listen(0.5)

    def stop(self) -> None:
        """Stop this robot if it can be reached. If not, its lease does that."""
        stop = self.bridge.stop(everyone=False)
        deadline = self._tick() + _STOP_PATIENCE_S
        while not stop.done and (now := self._tick()) < deadline:
            self.link.send(self.bridge.step(now, self.link.receive()))
