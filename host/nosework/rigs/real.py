"""A real board in test mode: it senses a simulated world, and its outputs move only that."""

import time
from collections.abc import Callable
from typing import Any

from nosework.bridge import Bridge, Command
from nosework.link.base import Link
from nosework.model.errors import NoseworkError
from nosework.model.frames import Frame
from nosework.model.messages import FITTINGS, TABLE
from nosework.rigs.base import TICK, Rig
from nosework.rigs.body import Body, Chassis
from nosework.rigs.cable import Cable
from nosework.world.simulation import Simulation

ANSWER_S = 5.0
_RESTART_S = 20.0  # a USB port can take seconds to come back
_FITTED = [name for name in FITTINGS if name != "remote_gyro"]
# Together with commands, these fill under half of a 57,600 baud radio.
_MOTION_TICKS, _GAS_TICKS, _SLOW_TICKS = 2, 4, 10
_ARM = TABLE["arm"]
_HARMLESS = {TABLE[name].kind for name in ("stop", "greet", "reset")}


def check_board(link: Link, robot: int, firmware_hash: int) -> None:
    """Refuse a link on which that robot does not answer with that firmware."""
    bridge, deadline = Bridge(robot, test=True), time.monotonic() + ANSWER_S
    while not bridge.connected:
        if bridge.problem or time.monotonic() > deadline:
            raise NoseworkError(bridge.problem or f"No board answers. {link.diagnosis()}")
        link.send(bridge.step(time.monotonic(), link.receive()))
        time.sleep(TICK)
    if bridge.firmware_hash != firmware_hash:
        raise NoseworkError(
            f"{link.name}: the board runs firmware {bridge.firmware_hash:08x}, and the code under "
            f"test is {firmware_hash:08x}. Add --flash PORT, or use `nosework flash`."
        )


class RealRig(Rig):
    """Resets the board, and starts it in test mode with warm sensors and no stored records.

    What a test sends on `link` passes a gate. Every `arm` becomes one that only test mode accepts,
    and while the board is out of test mode nothing passes that could change what it stores.
    """

    def __init__(
        self,
        world: Simulation,
        board_link: Link,
        robot: int = 1,
        *,
        chassis: Chassis | None = None,
        calibrated: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__(Body(world, chassis or Chassis(), seed))
        self.link = Cable(board_link.name, seed)
        self._board_link = board_link
        self._bridge = bridge = Bridge(robot, test=True)
        world.wind()  # Its first call may compile, for longer than the board would wait.
        self._epoch = time.monotonic()
        self._ticks, self._switches = 0, 0
        self._turned = self._turning_s = 0.0
        self._keep_in_test = False

        self._do(bridge.reset())
        self._do(bridge.enter_test_mode(wipe=True, fitted=_FITTED))
        if calibrated:
            self._do(bridge.load_calibration(self.calibration))
        self._wait(lambda: bridge.warm, _RESTART_S)
        self._keep_in_test = True
        self.link.receive()

    def _wait(self, condition: Callable[[], object], seconds: float) -> None:
        deadline = self.now + seconds
        while not condition():
            if self.now > deadline:
                raise NoseworkError(f"No board answers. {self._board_link.diagnosis()}")
            self.tick()

    def _do(self, command: Command) -> Any:
        self._wait(lambda: command.done, _RESTART_S)
        return command.check()

    def tick(self) -> None:
        time.sleep(max(0, self._epoch + self.now + TICK - time.monotonic()))
        before, self.now = self.now, time.monotonic() - self._epoch
        self.body.move(self.now - before)
        self._turned += self.body.gyro() * (self.now - before)
        self._turning_s += self.now - before

        bridge, frames = self._bridge, self._board_link.receive()
        if bridge.testing:
            self._inject()
        elif self._keep_in_test and bridge.connected and not bridge.busy:
            bridge.enter_test_mode(fitted=_FITTED)
        outgoing = bridge.step(self.now, frames)
        self._take_outputs()
        self.link.frames_from_robot(frames)
        gated = (self._gate(frame) for frame in self.link.frames_for_robot())
        self._board_link.send([frame for frame in gated if frame] + outgoing)

    def _take_outputs(self) -> None:
        bridge, body = self._bridge, self.body
        if not (bridge.testing and bridge.connected):
            body.motors = body.fans = (0.0, 0.0)
            return
        for name, values in bridge.received:
            if name == "outputs":
                body.motors = values["left"], values["right"]
                body.fans = values["inhale"], values["exhale"]

    def _inject(self) -> None:
        bridge, body = self._bridge, self.body
        self._ticks += 1
        if self._ticks % _MOTION_TICKS == 0:
            if not body.faults.imu_silent:
                bridge.inject(gyro=self._turned / self._turning_s, encoders=body.encoders())
            self._turned = self._turning_s = 0.0
        if self._ticks % _GAS_TICKS == 1:
            bridge.inject(gas=body.gas())
        if self._ticks % _SLOW_TICKS == 3 or body.switches() != self._switches:
            self._switches = body.switches()
            bridge.inject(battery=body.faults.battery_v, switches=self._switches)
        if self._ticks % _SLOW_TICKS == 7 and not body.faults.anemometer_silent:
            bridge.send_wind(*body.wind())

    def _gate(self, frame: Frame) -> Frame | None:
        frame = Frame(*frame)
        if frame.kind in _HARMLESS:
            return frame
        if not self._bridge.testing or frame.robot != self._bridge.robot:
            return None
        if frame.kind == _ARM.kind and len(frame.data) == _ARM.size:
            return _ARM.encode(frame.robot, **_ARM.decode(frame.data) | {"test": 1})
        return frame

    def reboot(self) -> None:
        self._bridge.reset()

    def close(self) -> None:
        """The board stays in test mode, with its motors off, until it is next reset."""
        self._keep_in_test = False
        self._board_link.send([TABLE["stop"].encode(self._bridge.robot, number=0)])
