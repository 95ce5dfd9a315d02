"""What the nose tells the host unasked."""

from nosework_firmware.node import Node
from nosework_firmware.odometry import FULL_TURN
from nosework_firmware.robot import Robot
from nosework_protocol import codec, slots
from nosework_protocol.signals import clip

_REPORT_MS = 100
# The shortest time between two reports of changed outputs.
_OUTPUTS_MS = 20


class Telemetry:
    def __init__(self, node: Node, robot: Robot, testing: bool) -> None:
        self._node = node
        self._robot = robot
        self._testing = testing
        self._state = self._faults = self._tracks = self._fans = -1
        self._report_in_ms = self._outputs_in_ms = self._reports = self._longest_ms = 0
        self._period_ms = self._advanced = self._turned = self._gyro = 0

    def update(self, elapsed_ms: int) -> None:
        node, robot = self._node, self._robot
        odometer = robot.odometer
        self._longest_ms = max(self._longest_ms, elapsed_ms)
        self._period_ms += elapsed_ms
        self._advanced += odometer.advanced
        self._turned += odometer.turned // 10
        self._gyro += odometer.gyro * elapsed_ms
        self._report_in_ms -= elapsed_ms
        due = self._report_in_ms <= 0
        self.send_status(due)
        if robot.tracker.decided:
            robot.tracker.decided = False
            brain = robot.records.brain
            number, action, turn = brain[slots.STEPS], brain[slots.ACTION], brain[slots.TURN]
            node.send(codec.pack_decision(node.packet, number, action, turn, node.now_ms))
        if self._testing:
            self._outputs_in_ms = max(0, self._outputs_in_ms - elapsed_ms)
        if (due and (self._testing or self._reports % 5 == 0)) or self._outputs_changed():
            self._send_outputs()
        if due:
            self._report_in_ms = max(1, self._report_in_ms + _REPORT_MS)
            self._send_readings()
            if self._reports == 0:
                self._send_health()
            self._reports = (self._reports + 1) % 10

    def send_status(self, even_unchanged: bool) -> None:
        robot = self._robot
        permit = robot.permit
        flags = (
            codec.FLAG_ARMED * permit.armed
            | codec.FLAG_LEASED * (permit.lease_ms > 0)
            | codec.FLAG_WARM * (robot.nose.warm_in_ms == 0)
            | codec.FLAG_TEST * self._testing
            | codec.FLAG_FOUND * robot.tracker.found
            | codec.FLAG_UNTETHERED * (permit.untethered_ms > 0)
            | codec.FLAG_CALIBRATED * (len(robot.records.sealed[codec.RECORD_CALIBRATION]) > 0)
        )
        state = permit.token << 10 | flags << 2 | robot.mode
        if even_unchanged or state != self._state or permit.faults != self._faults:
            self._state, self._faults = state, permit.faults
            packet = self._node.packet
            self._node.send(
                codec.pack_status(packet, robot.mode, flags, permit.token, permit.faults)
            )

    def _outputs_changed(self) -> bool:
        if not self._testing or self._outputs_in_ms:
            return False
        duties, fans = self._robot.drive.duties, self._robot.fans
        return (
            self._tracks != duties[0] * 4096 + duties[1] or self._fans != fans[0] * 4096 + fans[1]
        )

    def _send_outputs(self) -> None:
        node, duties, fans = self._node, self._robot.drive.duties, self._robot.fans
        self._tracks, self._fans = duties[0] * 4096 + duties[1], fans[0] * 4096 + fans[1]
        self._outputs_in_ms = _OUTPUTS_MS
        inhale, exhale = fans[0] // 10, fans[1] // 10
        node.send(
            codec.pack_outputs(node.packet, duties[0], duties[1], inhale, exhale, node.now_ms)
        )

    def _send_readings(self) -> None:
        node, robot = self._node, self._robot
        # MicroPython builds a tuple to assign more than three names at once.
        packet, now = node.packet, node.now_ms
        odometer, nose = robot.odometer, robot.nose
        heading = odometer.heading * 16 // ((FULL_TURN >> 12) + 1)
        x, y = (odometer.x + 2500) // 5000, (odometer.y + 2500) // 5000
        node.send(codec.pack_pose(packet, x, y, heading, now))
        valid = not nose.warm_in_ms and not nose.faults & codec.FAULT_NOSTRIL
        left, right = nose.level(0) >> 1, nose.level(1) >> 1
        node.send(codec.pack_scent(packet, left, right, robot.phase, int(valid), now))
        gas = nose.counts
        node.send(codec.pack_gas_left(packet, max(0, gas[0]), max(0, gas[1]), max(0, gas[2]), now))
        node.send(codec.pack_gas_right(packet, max(0, gas[3]), max(0, gas[4]), max(0, gas[5]), now))
        period = max(1, self._period_ms)
        speed, rate = clip(self._advanced // period, 32767), clip(self._turned // period, 32767)
        node.send(codec.pack_motion(packet, speed, rate, now))
        gyro = (self._gyro + period // 2) // period
        node.send(codec.pack_body(packet, gyro, odometer.ticks[0], odometer.ticks[1]))
        self._period_ms = self._advanced = self._turned = self._gyro = 0

    def _send_health(self) -> None:
        node, monitor = self._node, self._robot.monitor
        bad_frames = 0
        for link in node.board.links:
            bad_frames += link.errors() & 0xFFFF
        warm_in = (self._robot.nose.warm_in_ms + 999) // 1000
        battery = min(monitor.battery, 0xFFFF)
        node.send(
            codec.pack_health(
                node.packet, battery, warm_in, bad_frames, self._longest_ms, monitor.switches
            )
        )
        self._longest_ms = 0
