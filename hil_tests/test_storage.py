"""What a board stores is always whole: the old or the new, whatever happens meanwhile."""

from dataclasses import replace
from itertools import count

import pytest

from nosework.core.errors import NoseworkError
from nosework.link.wire.frames import Frame
from nosework.link.wire.messages import TABLE
from nosework.program.compiler import compile_program
from nosework.program.library import load_program

SMALL = compile_program(load_program("gp1"))
# Too large for littlefs to keep inside its directory, so it takes a block of its own.
LARGE = compile_program(load_program(f"progn({', '.join(['ifOdor(Move, Turn45)'] * 40)})"))


def reboot(rig):
    rig.reboot()
    if rig.slack:
        rig.until(lambda: rig.robot.testing, within=5)
        rig.new_host()


def test_program_settings_and_calibration_outlast_a_reboot(rig):
    calibration = replace(rig.rig.calibration, track_width=0.25)
    rig.do(rig.robot.load_program(LARGE, {"speed_limit": 0.3}))
    rig.do(rig.robot.load_calibration(calibration))
    reboot(rig)
    assert rig.do(rig.robot.fetch("program")) == LARGE
    assert rig.do(rig.robot.fetch("settings")) == {"speed_limit": 0.3}
    assert rig.do(rig.robot.fetch("calibration")).to_payload() == calibration.to_payload()


def test_a_transfer_that_is_cut_short_leaves_the_old_program(rig):
    rig.do(rig.robot.load_program(SMALL))
    rig.robot.load_program(LARGE)
    rig.advance(0.1)
    rig.new_host()
    assert rig.do(rig.robot.fetch("program")) == SMALL


def test_a_transfer_that_is_altered_on_its_way_is_refused(rig, monkeypatch):
    rig.do(rig.robot.load_settings({"speed_limit": 0.3}))
    send = rig.link.send

    def alter(frame):
        # The low byte of the first value, which stays in its range.
        if frame.kind != TABLE["chunk"].kind or frame.data[0] != 0:
            return frame
        return Frame(frame.id, frame.data[:6] + bytes([frame.data[6] ^ 1]) + frame.data[7:])

    monkeypatch.setattr(rig.link, "send", lambda frames: send(map(alter, frames)))
    with pytest.raises(NoseworkError, match="damaged"):
        rig.do(rig.robot.load_settings({"speed_limit": 0.2}))
    assert rig.do(rig.robot.fetch("settings")) == {"speed_limit": 0.3}


def test_bytecode_that_does_not_verify_is_refused(rig):
    with pytest.raises(NoseworkError, match="does not accept"):
        rig.do(rig.robot.load_program(SMALL[:-2] + b"\xff\xff"))
    with pytest.raises(NoseworkError, match="no program"):
        rig.do(rig.robot.track())


def test_nothing_is_written_while_the_robot_moves(rig):
    rig.drive(speed=0.1)
    with pytest.raises(NoseworkError, match="moving"):
        rig.do(rig.robot.load_program(SMALL))


@pytest.mark.needs("micropython")
@pytest.mark.parametrize("record", ["small program", "large program", "calibration"])
def test_a_power_cut_in_each_write_to_littlefs_leaves_the_old_record_or_the_new(rig, record):
    if record == "calibration":
        old = rig.do(rig.robot.fetch("calibration"))
        new, load = replace(old, track_width=0.25), rig.robot.load_calibration
    else:
        old, new = (LARGE, SMALL) if record == "small program" else (SMALL, LARGE)
        load = rig.robot.load_program
    for write in count(1):
        rig.do(load(old))
        rig.board.lose_power_in_write(write)
        loading = load(new)
        rig.until(lambda: loading.done or not rig.board.powered, within=10)  # noqa: B023
        reboot(rig)
        stored = rig.do(rig.robot.fetch(record.split()[-1]))
        if loading.ok:
            break
        assert stored in (old, new)
    assert stored == new
    assert write > 2


@pytest.mark.needs("micropython")
def test_a_power_cut_in_a_first_write_leaves_no_record_and_not_an_empty_one(rig):
    for write in count(1):
        rig.board.lose_power_in_write(write)
        loading = rig.robot.load_program(SMALL)
        rig.until(lambda: loading.done or not rig.board.powered, within=10)  # noqa: B023
        reboot(rig)
        stored = rig.do(rig.robot.fetch("program"))
        assert "storage" not in rig.fault_names
        if stored is not None:
            break
    assert stored == SMALL
    assert write > 1
