"""The firmware and the world in lock-step, so that a run is fast and repeats exactly."""

import tempfile
from array import array
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from nosework.board.board_file import Pins, firmware_hash, read_board
from nosework.core.errors import NoseworkError
from nosework.link.wire.frames import Frame
from nosework.link.wire.messages import RECORDS
from nosework.link.wire.settings import SETTINGS
from nosework.rigs.base import TICK, Rig
from nosework.rigs.board import Board, Launcher
from nosework.rigs.body import Body, Chassis
from nosework.rigs.cable import Cable
from nosework.rigs.interpreter import INTERPRETERS, Boot
from nosework.rigs.onboard import wires
from nosework.world.simulation import Simulation
from nosework_protocol.transfer import seal

TRANSPORTS = ("can", "serial", "gateway")
_TICK_MS = round(1000 * TICK)
_WARM_UP_STEP_MS = 150
_WARM_UP_MS = 1000 + round(1000 * next(s.default for s in SETTINGS if s.name == "warm_up"))
# Any run of a few seconds crosses the wrap of the board's clock.
_WRAP_AFTER_MS = 2000


def _boards(board: str | Path | None, transport: str) -> list[Pins]:
    """Each board's pins, less the links that this layout leaves unplugged. The nose is first."""
    if transport not in TRANSPORTS:
        raise NoseworkError(f"There is no transport {transport!r}. Use {', '.join(TRANSPORTS)}.")
    names = [board or "teensy41"]
    if transport == "gateway":
        names = [board or "teensy41_nose", "teensy41_imu", "teensy41_gateway"]
    nose, *others = (read_board(name) | {"USB": False} for name in names)
    used, unused = ("RADIO", "CAN") if transport == "serial" else ("CAN", "RADIO")
    if nose.get(used) is None:
        raise NoseworkError(f"{names[0]}: it has no {used}. Choose another transport.")
    return [nose | {unused: None}, *others]


class SimulatedRobot:
    """A body and its boards, of which the first is the nose."""

    def __init__(self, body: Body, boards: list[Board]) -> None:
        self.body, self.boards = body, boards
        self._has_anemometer = bool(boards[0].pins.get("ANEMOMETER"))

    def begin_step(self, elapsed_ms: int) -> None:
        body, faults = self.body, self.body.faults
        readings = body.gas()
        readings += round(body.gyro() * 1e4), *body.encoders()
        readings += round(1000 * faults.battery_v), body.switches()
        words = array("i", readings)
        if self._has_anemometer:
            self.boards[0].put_bytes(wires.ANEMOMETER, body.anemometer())
        conditions = wires.IMU_SILENT * faults.imu_silent | wires.ADC_SILENT * faults.adc_silent
        for board in self.boards:
            board.inputs[wires.GAS : wires.SWITCHES + 1] = words
            board.begin_step(elapsed_ms, conditions)

    def finish_step(self) -> None:
        for board in self.boards:
            board.finish_step()
        left, right, inhale, exhale = self.boards[0].outputs[wires.TRACKS : wires.FANS + 2]
        self.body.motors, self.body.fans = (left / 1e3, right / 1e3), (inhale / 1e3, exhale / 1e3)


class SimulatedRig(Rig):
    """A robot in `world`, and one more in each of `others`, numbered from 1.

    `transport` is what the host is on: the CAN bus, a serial radio to the one board, or a radio to
    the gateway of a three-node robot. `board` is a built-in name or a board file. Unless told
    otherwise, the robot starts with warm heaters and the calibration that is right for it.
    """

    def __init__(
        self,
        world: Simulation,
        interpreter: str | Launcher = "cpython",
        transport: str = "can",
        *,
        board: str | Path | None = None,
        chassis: Chassis | None = None,
        others: Sequence[Simulation] = (),
        warm: bool = True,
        calibrated: bool = True,
        seed: int = 0,
    ) -> None:
        if others and transport != "can":
            raise NoseworkError("Several robots need the transport 'can'.")
        launch = INTERPRETERS[interpreter] if isinstance(interpreter, str) else interpreter
        layout = _boards(board, transport)
        self.link = Cable(f"sim://{world.world.name}", seed)
        self.robots: list[SimulatedRobot] = []
        self._ticks = 0
        with ExitStack() as resources:
            folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="nosework-"))
            ticks_ms = 2**30 - _WRAP_AFTER_MS - _WARM_UP_MS * warm
            for number, place in enumerate((world, *others), 1):
                body = Body(place, chassis or Chassis(), 8 * seed + number)
                record = seal(RECORDS.index("calibration"), body.calibration().to_payload())
                boards: list[Board] = []
                for pins in layout:
                    boot = Boot(
                        pins | {"ROBOT": number},
                        Path(tempfile.mkdtemp(dir=folder)),
                        seed=(64 * seed + 8 * number + len(boards)) * 0x9E3779B1 % 2**30,
                        ticks_ms=ticks_ms,
                        firmware_hash=firmware_hash(),
                        files={"calibration.rec": record} if calibrated else {},
                    )
                    boards.append(Board(launch, boot))
                    resources.callback(boards[-1].close)
                self.robots.append(SimulatedRobot(body, boards))
            super().__init__(self.robots[0].body)
            self.boards = [board for robot in self.robots for board in robot.boards]
            self.board = self.boards[0]
            self._on_bus = [board for board in self.boards if board.on_bus]
            self._radio = None if transport == "can" else self.boards[-1]
            self._last_sent: list[tuple[Board | None, Frame]] = []
            if warm:
                self._warm_up()
            self._resources = resources.pop_all()

    def _warm_up(self) -> None:
        """Only the boards' clocks move, so the world is still at its start."""
        settle = [_TICK_MS] * 10
        for step_ms in settle + [_WARM_UP_STEP_MS] * (_WARM_UP_MS // _WARM_UP_STEP_MS) + settle:
            self._step_boards(step_ms)
        self.link.receive()

    def tick(self) -> None:
        self._ticks += 1
        self.now = self._ticks * TICK
        for robot in self.robots:
            robot.body.move(TICK)
        self._step_boards(_TICK_MS)

    def _step_boards(self, elapsed_ms: int) -> None:
        link, radio, heard = self.link, self._radio, self._last_sent
        if radio:
            most = min(radio.pins["RADIO"][1] * elapsed_ms // 10_000, wires.SERIAL_BYTES)
            radio.put_bytes(wires.SERIAL, link.bytes_for_robot(most))
        else:
            heard = [(None, frame) for frame in link.frames_for_robot()] + heard
        if len(self.boards) == 1:  # with the host gone, nobody acknowledges its frames
            self.board.unplugged = not link.connected
        for board in self._on_bus:
            board.put_frames(
                [frame for sender, frame in heard if sender is not board and not board.unplugged]
            )
        for robot in self.robots:
            robot.begin_step(elapsed_ms)
        for robot in self.robots:
            robot.finish_step()
        self._last_sent = [
            (board, frame) for board in self._on_bus for frame in board.take_frames()
        ]
        if radio:
            link.bytes_from_robot(radio.take_bytes())
        else:
            link.frames_from_robot([frame for _, frame in self._last_sent])

    def reboot(self) -> None:
        self.board.reboot()

    def close(self) -> None:
        self._resources.close()
