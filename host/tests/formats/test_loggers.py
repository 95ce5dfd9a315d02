"""Tables as loggers and ROS's tools leave them. The robot drives east, and gas equals 100 x."""

import numpy as np
import pytest

from nosework.core.errors import NoseworkError
from nosework.core.samples import Samples

EPOCH = 1_740_000_000
T = np.arange(200) / 10
X = 1 + T / 5


def table(header="t,x,y,gas", *columns):
    cells = [np.broadcast_to(column, len(T)).tolist() for column in columns or (T, X, 2, 100 * X)]
    rows = (
        ",".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        for row in zip(*cells, strict=True)
    )
    return "".join(f"{line}\n" for line in (header, *rows))


def timed(t, name="t"):
    return table(f"{name},x,y,gas", t, X, 2, 100 * X)


CLEAN = table()
LINES = CLEAN.splitlines(keepends=True)


def with_line(line):
    return "".join([*LINES[:50], line, *LINES[50:]])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return Samples.read(tmp_path / "log.csv", **options)

    return read


def assert_clean(samples):
    samples = samples[np.isfinite(samples.gas)]
    np.testing.assert_allclose([samples.t - samples.t[0], samples.x], [T, X], atol=1e-4)
    np.testing.assert_allclose(samples.gas, 100 * X)
    assert not samples.recording.any()


SERIAL = {
    "noise at boot": b"\xff\0ets Jun  8 2016\r\nrst:0x1 (POWERON),boot:0x13\r\n\xfe"
    + CLEAN.encode(),
    "a message": with_line("Sensor ready\n"),
    "a message with a comma": with_line("SD full, retrying\n"),
    "the header again": with_line("\ufeff" + LINES[0]),
    "the monitor's stamps": "".join(f"10:00:01.123 -> {line}" for line in LINES),
    "cut in the last cell": CLEAN + "20.00,5.00,2,50",
    "cut in its decimals": CLEAN + "20.00,5.00,2,500.0",
    "cut before it": table("gas,x,y,t", 100 * X, X, 2, T) + "500.00,5.00,2",
    "cut by a power loss": CLEAN + "20.00,5.00,2,5\0\0\0",
    "whole with no line end": CLEAN.strip(),
    "units in the cells": CLEAN.replace("\n", " ppm\n").replace("gas ppm", "gas"),
    "Campbell": '"TOA5","CR1000"\n' + CLEAN.replace("\n", "\ns,m,m,ppm\n,Smp,Smp,Smp\n", 1),
    "T for temperature": table("t,x,y,gas,T", T, X, 2, 100 * X, 21),
}


@pytest.mark.parametrize("form", SERIAL)
def test_a_serial_log_gives_the_clean_samples(read, form):
    assert_clean(read(SERIAL[form]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(text, cause, id=cause)
        for text, cause in [
            (with_line("t,y,x,gas\n"), "line 51"),
            (with_line("t,gas\n"), "line 51"),
            ("".join(LINES[1:150]) + CLEAN, "149 rows of numbers stand above"),
            (table("t,x,y,gas,note", T, X, 2, X, np.where(T % 10, "", '"door')), "quotation"),
            (timed(np.arange(200) * 100), "--unit time=ms"),
            (CLEAN.replace(",102.00", ",9999"), "--missing=9999"),
            (CLEAN.replace(",102.00", ",-1"), "--missing=-1"),
            (table("x,y,gas,u,v", X, 2, 1, 100 * X, 0), "--unit wind=cm/s"),
        ]
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(NoseworkError, match=cause):
        read(text)


def test_a_sure_code_is_no_reading_of_gas(read):
    assert np.flatnonzero(np.isnan(read(CLEAN.replace(",102.00", ",-6999")).gas)).tolist() == [1]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_where_it_matters(read, encoding):
    text = table("time (µs),x,y,gas (µg/m³)", T * 1e6, X, 2, 100 * X).replace(",", "\t")
    with pytest.raises(NoseworkError, match=f"--encoding {encoding}"):
        read(text.encode(encoding))
    assert_clean(samples := read(text.encode(encoding), encoding=encoding))
    assert samples.unit == "µg/m³"
    with pytest.raises(NoseworkError, match="Check --encoding"):
        read(text, encoding="ansi text")


def test_codes_for_no_reading(read):
    coded = CLEAN.replace(",102.00", ",65535").replace("1.04,2,", "-999,-999,")
    samples = read(coded, missing="65535")
    assert np.isnan([samples.gas[1], samples.x[2]]).all()
    assert read(coded, missing="none").gas[1] == 65535
    rows = "x,y,gas,wind_speed,wind_dir\n0,0,1,1,3.14159265\n0,0,1,99.99,0\n0,0,1,1,999\n"
    wind = read(rows, wind_convention="to-ccw-x").wind_u
    np.testing.assert_allclose(wind, [-1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("recorded", "stamp"),
    [(T + 1, T + 1), (T + 600, T + 600), (T + EPOCH, T * 0)],
    ids=["simulated", "simulated for longer", "unstamped"],
)
def test_rostopic_echo_counts_nanoseconds(read, recorded, stamp):
    header = "%time,field.header.stamp,field.pose.position.x,field.pose.position.y,field.raw"
    columns = [*((t * 1e9).round().astype(int) for t in (recorded, stamp)), X, 2, 100 * X]
    assert_clean(samples := read(table(f"{header},field.raw_units", *columns, 4)))
    assert samples.unit == "ppb"
    with pytest.raises(NoseworkError, match="resistance"):
        read(table(f"{header},field.raw_units", *columns, 5))


def test_plotjuggler_gives_each_message_a_row(read):
    odometry = ["header/stamp", "pose/position/x", "pose/position/y"]
    names = [f"/odom/{name}" for name in odometry + [f"pose/orientation/{a}" for a in "xyzw"]]
    header = ",".join(["__time", *names, *(f"/imu/orientation/{a}" for a in "xyzw"), "/gas/data"])
    poses = table(header, T + EPOCH, T + EPOCH, X - 0.5, 2, 0, 0, 0, 1, 0, 0, 1, 0, "")
    assert_clean(read(poses + table(header, T + EPOCH, *[""] * 11, 100 * X), gas_mount="0.5,0"))


def test_matlab_s_datenum(read):
    assert_clean(read(timed([repr(739_690.5 + t / 86_400) for t in T.tolist()])))


def test_a_unit_in_a_header_outranks_the_option_for_other_files(read, tmp_path):
    (tmp_path / "poses.csv").write_text(table("t (s),x,y", T, X, 2))
    gas = table("t,gas", T * 1000, 100 * X)
    assert_clean(read(gas, poses=tmp_path / "poses.csv", units={"time": "ms"}))


def test_rows_are_spaced_through_a_coarse_clock_s_ticks(read):
    assert_clean(read(timed((EPOCH + 0.35 + T).astype(int))))


@pytest.mark.parametrize("t", ["1.74E+09", np.arange(200) // 100 + 0.5])
def test_times_that_make_no_path_are_refused_where_one_is_needed(read, t):
    assert len(read(timed(t))) == 200
    with pytest.raises(NoseworkError, match="rows with the same time"):
        read(timed(t), lag=1)


def test_minutes_and_seconds_may_go_round_the_hour_many_times(read):
    seconds = np.arange(200) * 30
    text = table("t,x,y,gas", [f"{s // 60 % 60}:{s % 60:02}.0" for s in seconds], T * 5, 2, 1)
    assert read(text).t == pytest.approx(seconds)


def test_a_clock_that_restarts_begins_a_recording(read, tmp_path):
    samples = read(timed(T % 10), lag=1e-6)
    np.testing.assert_allclose(samples.gas, 100 * samples.x, atol=0.01)
    assert samples.recording.tolist() == [0] * 100 + [1] * 100
    (tmp_path / "poses.csv").write_text(CLEAN)
    with pytest.raises(NoseworkError, match="starts again at line 102"):
        read(table("t,gas", T % 10, 1), poses=tmp_path / "poses.csv")


def test_rows_that_are_only_unsorted_stay_one_recording(read):
    for rows in (LINES[100:] + LINES[1:100], LINES[1::2] + LINES[2::2], LINES[:0:-1]):
        samples = read(LINES[0] + "".join(rows))
        assert_clean(samples[np.argsort(samples.t)])


@pytest.mark.parametrize("leap", [86_400, EPOCH])
def test_a_clock_that_leaps_begins_a_recording(read, leap):
    assert read(timed(T + leap * (T >= 10))).recording.tolist() == [0] * 100 + [1] * 100
    assert not read(timed(EPOCH + T * 864_000)).recording.any()


def test_one_garbled_time_does_not_change_the_unit(read):
    samples = read(timed(np.where(T == 5, EPOCH * 1000, EPOCH + T)))
    assert samples.t[-1] - samples.t[0] == pytest.approx(19.9)


def test_times_can_be_left_out(read):
    assert np.isnan(read(timed("soon"), time="none").t).all()
