"""Commands and faults in any order. Set NOSEWORK_LONG=1 for a long search with fresh seeds."""

import os
from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from nosework.link.wire.messages import OUTPUTS, TABLE
from nosework.program.compiler import compile_program
from nosework.program.library import load_program
from nosework.rigs.simulated import TRANSPORTS, SimulatedRig
from nosework.testing.bench import Bench
from nosework.world.library import load_world
from nosework.world.simulation import Simulation

LONG = bool(os.environ.get("NOSEWORK_LONG"))
PROGRAMS = [
    compile_program(load_program(tree))
    for tree in ("progn2(Move, Turn45)", "gp1", f"progn({', '.join(['if(Move, Jump)'] * 30)})")
]
BODY_FAULTS = {
    "none": lambda faults: faults.clear(),
    "sensor": lambda faults: faults.rail_sensor(1),
    "nostril": lambda faults: [faults.rail_sensor(sensor, high=False) for sensor in (3, 4)],
    "fan": lambda faults: faults.kill_fan("inhale"),
    "track": lambda faults: faults.slip_track("right", 0),
    "imu": lambda faults: faults.silence_imu(),
    "battery": lambda faults: faults.sag_battery(5),
}
LEASE_S, STOP_S = 0.5, 0.1
# The longest that a link delays a frame, and that a radio's buffer then holds it.
DELAY_S = 0.25
STALL_S = 0.45


class Robot(RuleBasedStateMachine):
    """Keeps its own account of what the robot may do, and checks that after every tick."""

    def __init__(self, interpreter):
        super().__init__()
        self.interpreter, self.stack = interpreter, ExitStack()

    @initialize(transport=st.sampled_from(TRANSPORTS), seed=st.integers(0, 99))
    def power_on(self, transport, seed):
        world = Simulation(load_world("diffusion"), seed, start=(0.0, 4.0, 0.0))
        rig = SimulatedRig(world, self.interpreter, transport, seed=seed)
        self.rig = Bench(self.stack.enter_context(rig), [1], seed)
        self.rig.do(self.rig.robot.load_program(PROGRAMS[0], {"warm_up": 0.5}))
        self.calibration = rig.calibration
        self.may_be_stored = {
            "program": {PROGRAMS[0]},
            "calibration": {self.calibration.to_payload()},
        }
        self.still_from = self.rig.now  # since when it must be still; None once it is started
        self.host_heard_until = self.stalled_until = 0.0
        self.stopping = None
        self.tick = self.rig.tick
        self.rig.tick = self.checked_tick

    def checked_tick(self):
        rig = self.rig
        self.tick()
        if rig.host_alive and rig.link.connected:
            self.host_heard_until = rig.now + DELAY_S
        if self.stopping and self.stopping.ok:
            self.stopping, self.still_from = None, rig.now
        if rig.motors == rig.fans == (0, 0) or rig.now < self.stalled_until:
            return
        assert rig.now < self.host_heard_until + LEASE_S, "it moves with no host"
        assert self.still_from is None or rig.now < self.still_from, "it moves after a stop"

    def sound(self):
        link = self.rig.link
        return self.rig.host_alive and link.connected and not (link.loss or link.corruption)

    @rule(seconds=st.sampled_from([0.01, 0.05, 0.3, 1.0]))
    def wait(self, seconds):
        self.rig.advance(seconds)

    @rule(
        mode=st.sampled_from(["arm", "survey", "track", "breathe"]),
        seconds=st.sampled_from([0.02, 0.4]),
    )
    def start(self, mode, seconds):
        self.still_from = self.stopping = None
        getattr(self.rig.robot, mode)()
        self.rig.robot.drive(0.2, 0.5)
        self.rig.advance(seconds)

    @rule(speed=st.floats(-1, 1), turn_rate=st.floats(-4, 4))
    def drive(self, speed, turn_rate):
        self.rig.robot.drive(speed, turn_rate)
        self.rig.advance(0.1)

    @rule(output=st.sampled_from(OUTPUTS))
    def pulse(self, output):
        self.rig.robot.pulse(output, 0.7, 5)
        self.rig.advance(0.1)

    @rule()
    def stop(self):
        self.stopping = self.rig.robot.stop()
        self.rig.advance(STOP_S)

    @precondition(lambda self: self.sound() and not self.rig.link.reordering)
    @rule()
    def stop_takes_100_ms_on_a_sound_link(self):
        self.rig.advance(STALL_S + DELAY_S)
        self.stop()
        assert self.rig.motors == (0, 0)

    @rule(program=st.sampled_from(PROGRAMS), seconds=st.sampled_from([0.03, 0.1, 0.6]))
    def load_program(self, program, seconds):
        self.may_be_stored["program"].add(program)
        self.rig.robot.load_program(program)
        self.rig.advance(seconds)

    @rule(width=st.sampled_from([0.19, 0.21]))
    def load_calibration(self, width):
        calibration = replace(self.calibration, track_width=width)
        self.may_be_stored["calibration"].add(calibration.to_payload())
        self.rig.robot.load_calibration(calibration)
        self.rig.advance(0.1)

    @precondition(lambda self: self.still_from is not None and self.rig.robot.connected)
    @rule(first=st.integers(0, 200))
    def old_commands_come_again(self, first):
        kinds = {TABLE[name].kind for name in ("arm", "mode", "pulse", "heartbeat")}
        sent = [
            f for _, ours, frames in self.rig.traffic if ours for f in frames if f.kind in kinds
        ]
        for frame in (sent[first % len(sent) :] if sent else [])[:12]:
            self.rig.link.send([frame])
            self.rig.advance(0.02)
        self.rig.advance(DELAY_S)

    @rule(cut=st.booleans())
    def cable(self, cut):
        self.rig.link.connected = not cut
        self.rig.advance(0.8 * cut)

    @rule(rates=st.tuples(*[st.sampled_from([0, 0.2])] * 4))
    def link_quality(self, rates):
        self.rig.link.impair(*rates)

    @rule(fault=st.sampled_from(list(BODY_FAULTS)))
    def body_fault(self, fault):
        BODY_FAULTS[fault](self.rig.faults)

    @rule()
    def host_dies_and_another_comes(self):
        self.rig.host_alive = False
        self.rig.advance(LEASE_S + 2 * DELAY_S)
        self.rig.link.mend()
        self.still_from, self.stopping = self.rig.now, None
        self.rig.link.impair()
        self.rig.new_host()

    @rule(node=st.integers(0, 2))
    def reboot(self, node):
        boards = self.rig.rig.boards
        boards[node % len(boards)].reboot(wrap_in=1)
        self.rig.advance(0.3)

    @rule(write=st.integers(1, 6))
    def power_fails_in_a_write(self, write):
        self.rig.board.lose_power_in_write(write)
        self.load_program(PROGRAMS[write % len(PROGRAMS)], 0.5)
        self.reboot(0)

    @rule(seconds=st.sampled_from([0.1, 0.3, STALL_S]))
    def loop_stalls(self, seconds):
        self.stalled_until = self.rig.now + seconds + 0.02
        self.rig.board.stall(seconds)
        self.rig.advance(seconds + 0.02)

    @rule()
    def bus_off(self):
        self.rig.board.bus_off()
        self.rig.advance(0.3)

    def teardown(self):
        with self.stack:
            if not hasattr(self, "tick"):
                return
            rig = self.rig
            rig.link.impair()
            rig.link.mend()
            rig.board.reboot()
            self.still_from, self.stopping, rig.host_alive = rig.now + 0.01, None, False
            rig.advance(1)
            rig.new_host()
            assert rig.do(rig.robot.fetch("program")) in self.may_be_stored["program"]
            calibration = rig.do(rig.robot.fetch("calibration"))
            assert calibration.to_payload() in self.may_be_stored["calibration"]
            assert "storage" not in rig.faults_seen


@pytest.mark.needs("lock_step")
def test_no_motion_without_a_host_a_stop_always_wins_and_storage_stays_whole(request):
    interpreter = request.config.option.rig
    if interpreter == "micropython":
        request.getfixturevalue("micropython")
    search = settings(
        max_examples=1000 if LONG else 15,
        stateful_step_count=60 if LONG else 25,
        derandomize=not LONG,
        deadline=None,
        phases=tuple(Phase) if LONG else (Phase.generate,),
    )
    run_state_machine_as_test(lambda: Robot(interpreter), settings=search)
