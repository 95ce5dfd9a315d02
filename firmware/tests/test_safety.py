import pytest

from nosework.bridge import Bridge
from nosework.core.errors import NoseworkError
from nosework.link.wire.messages import TABLE
from nosework_protocol import codec


def record_commands(bench):
    """Every frame that the host sends from now on, to be replayed later."""
    sent = []

    def cable(frames):
        sent.extend(frame for frame in frames if frame.node == 0)
        return frames

    bench.cable = cable
    return sent


def press_start(bench):
    bench.body.switches |= codec.SWITCH_START
    bench.run(0.1)
    bench.body.switches &= ~codec.SWITCH_START
    bench.run(0.1)


def test_boot_turns_outputs_off_and_drive_alone_moves_nothing(bench):
    bench.body.tracks = bench.body.fans = (500, 500)
    bench.reboot()
    assert bench.is_off
    bench.bridge.drive(0.2)
    bench.run(1)
    assert bench.is_off


@pytest.mark.parametrize("start", ["survey", "track"])
@pytest.mark.parametrize("wait", [0.2, 0.21, 0.22, 0.23, 0.24, 3.9])
def test_a_lapsed_lease_halts_with_no_fault_and_the_same_host_goes_on(bench, start, wait):
    bench.load("Move")
    bench.do(getattr(bench.bridge, start)())
    bench.bridge.drive(0.2)
    bench.run(wait)
    bench.cut()
    bench.run(0.4)
    assert not bench.is_off
    bench.run(0.1)
    assert bench.is_off
    bench.run(5)
    bench.cable = list
    bench.run(0.3)
    assert bench.body.tracks != (0, 0)
    assert (bench.faults, bench.bridge.mode, bench.bridge.armed) == (set(), start, True)


def test_heartbeats_that_a_buffer_held_back_move_nothing(bench):
    bench.drive()
    held = []
    bench.cable = lambda frames: held.extend(f for f in frames if f.node == 0) or []
    bench.run(1)
    bench.cut()
    bench.link.incoming += held
    for _ in range(100):
        bench.tick()
        assert bench.is_off


def test_a_repeated_heartbeat_does_not_keep_the_lease(bench):
    sent = record_commands(bench)
    bench.drive()
    bench.cut()
    bench.each_step.append(lambda: bench.link.incoming.extend(sent[-2:]))
    bench.run(0.5)
    assert bench.is_off


def test_a_stop_acts_in_the_step_it_arrives_and_voids_every_earlier_command(bench):
    sent = record_commands(bench)
    bench.drive()
    bench.cut()
    bench.link.incoming.append(TABLE["stop"].encode(0, number=9))
    for frame in sent * 2:
        bench.link.incoming.append(frame)
        bench.tick()
        assert bench.is_off
    bench.cable = list
    bench.run(1)
    assert bench.is_off and not bench.bridge.armed


def test_an_arming_that_a_stop_overtook_is_refused(bench):
    start = bench.bridge.survey()
    bench.tick()
    bench.link.incoming.insert(0, TABLE["stop"].encode(0, number=9))
    assert "stopped" in bench.wait(start).error
    assert bench.is_off


def test_a_repeated_stop_does_not_void_the_next_arming(bench):
    sent = record_commands(bench)
    bench.do(bench.bridge.stop())
    bench.link.incoming.append(sent[0])
    bench.drive()


def test_a_stop_with_a_used_number_still_stops(bench):
    sent = record_commands(bench)
    bench.do(bench.bridge.stop())
    bench.drive()
    bench.link.incoming.append(sent[0])
    bench.tick()
    assert bench.is_off


def test_a_stop_is_repeated_until_it_is_heard_and_drops_what_waits(bench):
    bench.drive()
    bench.cut()
    waiting, stop = bench.bridge.track(), bench.bridge.stop()
    bench.run(0.3)
    assert waiting.error and not stop.done
    bench.cable = list
    bench.do(stop)
    assert bench.is_off and not bench.node.permit.armed


def test_nothing_sent_before_a_reboot_moves_a_motor_after_it(bench):
    sent = record_commands(bench)
    bench.drive()
    bench.reboot()
    bench.link.incoming += sent
    for _ in range(200):
        bench.tick()
        assert bench.is_off
    assert bench.bridge.reboots == 1 and bench.bridge.connected and not bench.bridge.armed


def test_another_host_takes_over_only_by_arming(bench):
    bench.drive()
    first, bench.bridge = bench.bridge, Bridge()
    bench.do(bench.bridge.arm())
    bench.link.incoming += first.step(bench.now, [])
    bench.run(0.1)
    assert bench.is_off and bench.bridge.armed


def test_a_fault_latches_until_it_has_passed_and_the_robot_is_armed_again(bench):
    bench.drive()
    bench.body.switches = codec.SWITCH_STOP
    bench.tick()
    assert bench.is_off
    bench.run(0.1)
    with pytest.raises(NoseworkError, match=r"stop switch is pressed.*Release it"):
        bench.do(bench.bridge.survey())
    bench.body.switches = 0
    bench.run(1)
    assert bench.is_off and bench.faults == {"stop_switch"}
    bench.drive()
    assert bench.faults == set()


def test_a_stalled_loop_is_a_fault(bench):
    bench.drive()
    bench.tick(300)
    assert bench.is_off and bench.faults == {"stalled"}


def test_the_start_switch_runs_untethered_for_its_time(bench):
    bench.load("Move")
    bench.do(bench.bridge.load_settings({"untethered_time": 6}))
    bench.cut()
    press_start(bench)
    bench.run(5.7)
    assert bench.body.tracks != (0, 0)
    bench.run(0.2)
    assert bench.is_off and not bench.node.permit.armed


@pytest.mark.parametrize("how", ["press", "stop"])
def test_an_untethered_run_can_be_stopped_but_not_steered(bench, how):
    bench.load("Move")
    press_start(bench)
    token = bench.bridge.latest["status"]["token"]
    bench.link.incoming.append(TABLE["mode"].encode(1, seq=100, token=token, mode=1))
    bench.run(0.1)
    assert bench.bridge.mode == "track" and "untethered" in bench.bridge.flags
    press_start(bench) if how == "press" else bench.do(bench.bridge.stop())
    assert bench.is_off


def test_a_start_switch_that_is_held_at_boot_or_bounces_starts_nothing(bench):
    bench.load("Move")
    bench.body.switches = codec.SWITCH_START
    bench.reboot()
    bench.run(2)
    for ms in [10] * 20 + [200] * 4:
        bench.body.switches ^= codec.SWITCH_START
        bench.tick(ms)
        assert bench.is_off


@pytest.mark.parametrize("lack", ["program", "warmth", "battery"])
def test_the_start_switch_does_nothing_on_a_robot_that_is_not_ready(make_bench, lack):
    bench = make_bench(warm=lack != "warmth")
    if lack != "program":
        bench.load("Move")
    if lack == "battery":
        bench.body.battery = 5000
    bench.run(1.2)
    press_start(bench)
    assert bench.is_off and not bench.node.permit.armed


def test_a_pulse_needs_arming_and_ends_by_itself_or_with_the_lease(bench):
    assert "not armed" in bench.wait(bench.bridge.pulse("left_track", 0.5, 1)).error
    bench.do(bench.bridge.arm())
    bench.do(bench.bridge.pulse("left_track", 0.5, 1))
    assert bench.body.tracks == (500, 0)
    bench.run(1)
    assert bench.is_off
    bench.do(bench.bridge.pulse("exhale_fan", 1, 10))
    assert bench.body.fans == (0, 1000)
    bench.cut()
    bench.run(0.5)
    bench.cable = list
    bench.run(1)
    assert bench.is_off


@pytest.mark.parametrize(
    "name, values, armed, result",
    [
        ("pulse", {"output": 6, "duty": 1, "duration": 1}, True, "invalid"),
        ("pulse", {"output": 2, "duty": 1.5, "duration": 1}, True, "invalid"),
        ("pulse", {"output": 2, "duty": 1, "duration": 11}, True, "invalid"),
        ("pulse", {"output": 2, "duty": 1, "duration": 1}, False, "stale_token"),
        ("mode", {"mode": 4}, True, "invalid"),
        ("mode", {"mode": 1}, False, "stale_token"),
    ],
)
def test_the_board_checks_commands_itself(bench, name, values, armed, result):
    if armed:
        bench.do(bench.bridge.arm())
    bench.link.incoming.append(
        TABLE[name].encode(1, seq=100, token=bench.node.permit.token, **values)
    )
    bench.tick()
    assert bench.said("ack")[-1]["result"] == getattr(codec, f"RESULT_{result.upper()}")
    assert bench.is_off


def test_a_pulse_is_refused_while_tracking(bench):
    bench.load("HoldOn")
    bench.do(bench.bridge.track())
    assert "Stop it first" in bench.wait(bench.bridge.pulse("spin", 1, 1)).error


def test_a_pressed_bumper_lets_the_robot_only_back_off(bench):
    bench.drive()
    bench.body.switches = codec.SWITCH_BUMPER
    bench.run(0.1)
    assert bench.body.tracks == (0, 0)
    bench.do(bench.bridge.pulse("forward", 1, 0.1))
    assert bench.body.tracks == (0, 0)
    bench.bridge.drive(-0.1)
    bench.run(0.2)
    assert max(bench.body.tracks) < 0


def test_a_timed_drive_ends_and_limits_hold(bench):
    bench.do(bench.bridge.load_settings({"speed_limit": 0.1}))
    bench.do(bench.bridge.survey())
    bench.bridge.drive(1e9, seconds=0.3)
    bench.run(0.25)
    assert bench.body.tracks == (250, 250)
    bench.run(0.12)
    assert bench.body.tracks == (0, 0)
    with pytest.raises(NoseworkError, match="Give numbers"):
        bench.bridge.drive(float("nan"))


def test_test_mode_reports_outputs_but_never_drives_them_and_ends_at_reset(bench):
    bench.load("Move")
    real = bench.do(bench.bridge.fetch("program"))
    bench.bridge = Bridge(test=True)
    bench.do(bench.bridge.enter_test_mode(wipe=True, fitted=["battery"]))
    bench.each_step.append(lambda: bench.bridge.inject([13000] * 3 + [15000] * 3, 0.0, 7.4))
    bench.each_step.append(lambda: bench.is_off or pytest.fail("a real output is on"))
    assert bench.do(bench.bridge.fetch("program")) is None
    bench.load("Jump")
    bench.do(bench.bridge.track())
    bench.run(1.5)
    assert bench.bridge.testing and bench.bridge.latest["outputs"]["left"] == 0.5
    assert (bench.bridge.latest["scent"]["left"], bench.bridge.latest["scent"]["right"]) == (
        1000,
        3000,
    )
    bench.do(bench.bridge.reset())
    assert not bench.bridge.testing
    assert "not in test mode" in bench.wait(bench.bridge.track()).error
    assert bench.do(bench.bridge.fetch("program")) == real


def test_in_test_mode_a_host_that_pauses_is_no_silent_imu(bench):
    def stream(seconds, **readings):
        bench.each_step[:] = [lambda: bench.bridge.inject(**readings)]
        bench.run(seconds)
        return {fault.name for fault in bench.bridge.faults}

    bench.do(bench.bridge.enter_test_mode(wipe=True, fitted=["gyro"]))
    assert "imu" not in stream(0.5, gas=[13000] * 6, gyro=0.5)
    assert "imu" not in stream(3)
    assert bench.bridge.latest["body"]["gyro"] == 0  # and it does not spin on for ever
    assert "imu" in stream(1, gas=[13000] * 6)


def test_a_reset_halts_first_and_a_repeat_of_it_is_ignored(bench):
    sent = record_commands(bench)
    bench.drive()
    bench.do(bench.bridge.reset())
    bench.link.incoming += sent
    bench.run(1)
    assert bench.bridge.reboots == 1
    bench.drive()
    bench.bridge.reset(maintenance=True)
    bench.run(0.02)
    assert bench.body.resets == [True] and bench.is_off


def test_a_press_while_the_link_is_down_stops_the_robot_and_starts_no_run(bench):
    bench.load("Move")
    bench.drive()
    bench.cut()
    bench.run(0.6)
    press_start(bench)
    assert bench.is_off
    bench.cable = list
    bench.run(1)
    assert bench.is_off and not bench.bridge.armed


@pytest.mark.parametrize("start", ["arm", "survey"])
def test_an_order_to_drive_from_before_arming_moves_nothing(bench, start):
    bench.do(bench.bridge.stop())
    bench.bridge.drive(0.2)
    bench.do(getattr(bench.bridge, start)())
    bench.run(0.5)
    assert bench.body.x == 0


def test_an_order_to_drive_during_tracking_does_not_take_the_robot_past_the_source(bench):
    bench.load("Move")
    bench.do(bench.bridge.load_settings({"found_level": 5000}))
    bench.do(bench.bridge.track())
    bench.bridge.drive(0.2)
    bench.body.gas = [18000] * 6
    bench.run(3)
    assert bench.bridge.found and bench.is_off
    bench.drive()
