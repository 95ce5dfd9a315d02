"""What a test holds: a rig, a host that commands its robot, and a record of what happened."""

import math
from collections.abc import Callable
from os import PathLike
from typing import Any

from nosework.bridge import Bridge, Command
from nosework.core.poses import Pose
from nosework.link.wire.faults import faults_in
from nosework.link.wire.frames import Frame
from nosework.link.wire.schema import Values
from nosework.program.compiler import compile_program
from nosework.program.library import load_program
from nosework.program.notation import parse_program
from nosework.program.primitives import ACTIONS
from nosework.rigs.base import TICK, Rig
from nosework.rigs.board import Board
from nosework.rigs.simulated import SimulatedRig
from nosework.run.missions.robot import Robot

# A real board's outputs reach the test over a link, and through two systems' schedulers.
_REAL_SLACK_S = 0.3


class Bench:
    """The `rig` fixture. Time passes only in `advance`, `until` and `do`."""

    def __init__(self, rig: Rig, numbers: list[int], seed: int) -> None:
        self.rig, self.seed = rig, seed
        self.link, self.body, self.world, self.faults = rig.link, rig.body, rig.world, rig.faults
        self.slack = 0.0 if isinstance(rig, SimulatedRig) else _REAL_SLACK_S
        self.host_alive = True
        self.start_pose = Pose(*rig.world.pose)
        self.messages: list[tuple[float, str, Values]] = []  # from the first robot
        self.traffic: list[tuple[float, bool, list[Frame]]] = []  # when, if sent, and what
        self.path: list[tuple[float, float]] = []
        self.faults_seen: set[str] = set()
        self.faults_expected: set[str] = set()
        self._numbers = numbers
        self.new_host()

    def new_host(self) -> None:
        """Replace the host with one that knows nothing, and wait for it to greet the robots."""
        self.hosts = [Robot(number, start=self.start_pose) for number in self._numbers]
        self.robots = [host.bridge for host in self.hosts]
        self.host_alive = True
        self.until(lambda: all(robot.connected and not robot.busy for robot in self.robots), 10)

    @property
    def robot(self) -> Bridge:
        return self.robots[0]

    @property
    def now(self) -> float:
        return self.rig.now

    @property
    def motors(self) -> tuple[float, float]:
        return self.rig.motors

    @property
    def fans(self) -> tuple[float, float]:
        return self.rig.fans

    @property
    def board(self) -> Board:
        assert isinstance(self.rig, SimulatedRig), 'mark this test needs("lock_step")'
        return self.rig.board

    @property
    def fault_names(self) -> set[str]:
        """Those that the robot reports now."""
        return {fault.name for fault in self.robot.faults}

    def expect_faults(self, *names: str) -> None:
        """Any other fault that a robot reports fails the test."""
        self.faults_expected.update(names)

    def tick(self) -> None:
        self.rig.tick()
        now, frames = self.rig.now, self.link.receive()
        if frames:
            self.traffic.append((now, False, frames))
        if not self.host_alive:
            return
        for host in self.hosts:
            if outgoing := host.step(now, frames):
                self.link.send(outgoing)
                self.traffic.append((now, True, outgoing))
            for name, values in host.bridge.received:
                if name == "status" and values["faults"]:
                    self.faults_seen.update(fault.name for fault in faults_in(values["faults"]))
                if host is self.hosts[0]:
                    self.messages.append((now, name, values))
                    if name == "pose":
                        self.path.append(self.world.pose[:2])

    def advance(self, seconds: float) -> None:
        end = self.now + seconds - TICK / 2
        while self.now < end:
            self.tick()

    def until(self, condition: Callable[[], object], within: float) -> float:
        """Wait for a condition, and give the seconds that it took. It fails the test if late."""
        __tracebackhide__ = True
        began = self.now
        while not condition():
            if self.now - began > within + self.slack - TICK / 2:
                raise AssertionError(
                    f"It had not happened after {within:g} s. The robot's mode is "
                    f"{self.robot.mode}, its motors {self.motors}, its faults {self.fault_names}."
                )
            self.tick()
        return self.now - began

    def holds(self, condition: Callable[[], object], seconds: float) -> None:
        """Let time pass, and fail the test at the first tick at which the condition is false."""
        __tracebackhide__ = True
        began = self.now
        while self.now - began < seconds:
            self.tick()
            if not condition():
                raise AssertionError(
                    f"It stopped holding after {self.now - began:.2f} s. Motors: {self.motors}."
                )

    def do(self, command: Command, within: float = 30) -> Any:
        """Wait for a command, and give its value. A refusal raises NoseworkError."""
        self.until(lambda: command.done, within)
        return command.check()

    def load(self, program: str | PathLike[str], **settings: float) -> None:
        """Load a built-in program, a file or a tree's text, and any settings of the board's."""
        # A tree of one action has no brackets to tell it from a file's name.
        is_text = isinstance(program, str) and program.strip().split("\n")[-1] in ACTIONS
        parsed = parse_program(str(program)) if is_text else load_program(program)
        self.do(self.robot.load_program(compile_program(parsed), settings))

    def drive(self, speed: float, turn_rate: float = 0.0) -> None:
        """Arm the robot, and wait until its tracks are driven."""
        self.do(self.robot.arm())
        self.robot.drive(speed, turn_rate)
        self.until(lambda: self.motors != (0, 0), 5)

    def expose(self, left: float, right: float) -> None:
        """Hold each nostril in a concentration, in place of the world's gas."""
        self.world.forced_gas = left, right

    def reboot(self) -> None:
        """Restart the robot behind the host's back, and wait until the host has noticed."""
        before = self.robot.reboots
        self.rig.reboot()
        self.until(lambda: self.robot.reboots > before and self.robot.connected, within=20)

    def heard(self, name: str, since: float = -math.inf) -> list[Values]:
        """The fields of each message of that name from the robot."""
        return [values for t, kind, values in self.messages if kind == name and t >= since]
