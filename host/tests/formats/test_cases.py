"""Small files, each of a kind that real loggers and recorders write, and their right values.

In the bags, the robot drives from (1, 1) to (5, 1) and the gas equals its x.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from nosework import NoseworkError, Plan, load_world, read_survey
from nosework.board.board_file import read_board
from nosework.core.places import waypoints
from nosework.formats.anemometer import Anemometer

CASES = Path(__file__).with_name("cases")


@pytest.fixture(autouse=True)
def in_cases(monkeypatch):
    monkeypatch.chdir(CASES)


def read(files, **options):
    return read_survey(files.split(), **options).samples


def asks(cause, files, **options):
    with pytest.raises(NoseworkError, match=cause):
        read(files, **options)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("bag", "options"),
    [
        ("stamped_odom/drive", {}),
        ("unused_topic/partial.bag", {}),
        ("unused_topic/words.bag", {}),
        ("unused_topic/service.mcap", {}),
        ("other_base_frame/drive", {"gas": "/ppm"}),
        ("other_base_frame/drive", {"gas": "/ppm", "base_frame": "body"}),
        ("bag_names/by-file", {}),
        ("bag_names/by-file/by-file.mcap.zstd", {}),
        ("bag_names/by-message", {}),
        ("bag_names/by-message/by-message.mcap", {}),
        ("bag_names/no-metadata", {}),
        ("empty_storage/drive", {}),
    ],
)
def test_a_bag_gives_its_41_readings(bag, options):
    samples = read(bag, **options)
    close([samples.x, samples.gas, samples.y], [*[np.linspace(1, 5, 41)] * 2, np.ones(41)])


@pytest.mark.parametrize(("poses", "y"), [(None, 1), ("/a/tf", 1), ("/b/tf", 4)])
def test_each_namespace_has_its_own_tf(poses, y):
    close(read("two_tf_trees/drive", poses=poses).y[:-1], y)


def test_a_recording_that_was_cut_off_says_how_to_reindex_it():
    asks("rosbag reindex", "bag_names/cut.bag.active")


def test_units_and_comment_marks_shift_no_column(tmp_path):
    spaced, marked = read("shifted_columns/units.txt"), read("shifted_columns/percent.txt")
    assert (spaced.unit, spaced.x[0], spaced.y[0], spaced.gas[0]) == ("ppm", 0.513, 3.513, 0)
    close([marked.x, marked.gas], [spaced.x, spaced.gas])
    (gas := tmp_path / "gas.csv").write_text("t,gas\n1,5\n2,6\n")
    close(read(f"{gas} shifted_columns/poses.txt").x, [1.25, 1.5])
    gas.write_text("t x y gas level rh\n0 1 1 5 40\n")
    asks("6 words, but rows have 5 cells", str(gas))
    assert read(str(gas), header=0, x="2", y="3", gas="4").gas == [5]


def test_a_row_that_lost_cells_is_left_out_and_named():
    samples = read("shifted_columns/short_row.csv")
    close(samples.gas, [1.5, 2.5])
    assert "left out 1 row with too few cells (line 3)" in samples.notes[0]


@pytest.mark.parametrize("options", [{}, {"x": "longitude", "y": "latitude"}])
def test_degrees_are_projected(options):
    survey = read_survey("degrees/walk.csv", **options)
    assert np.ptp([survey.samples.x, survey.samples.y], axis=1) == pytest.approx([75, 44.5], abs=1)
    gas_map = survey.estimate("g-gmrf", cell=1)
    peak = np.unravel_index(np.nanargmax(gas_map.gas), gas_map.gas.shape)
    at = gas_map.leak_at(*gas_map.to_map(*np.add(peak, 0.5)))
    assert (at.latitude, at.longitude) == pytest.approx((48.0002, 11.0007), abs=2e-5)


def test_a_row_of_units_is_no_header_and_unix_time_outranks_local_time():
    samples = read("two_header_rows/gas.data two_header_rows/poses.csv", gas="CH4")
    assert samples.unit == "ppb"
    close([samples.gas, samples.x], [2000 + np.arange(30), 0.2 * np.arange(30)])


def test_a_cameras_path_asks_which_way_is_up():
    files = {"files": "upright_path/gas.csv", "poses": "upright_path/path.tum"}
    asks("floor's plane.*--up=-y", **files)
    camera, mirrored = read(**files, up="-y"), read(**files, up="y")
    assert np.ptp([camera.x, camera.y], axis=1) == pytest.approx([4, 4])
    assert camera.y[5] == 1 == -mirrored.y[5]


def test_readings_that_only_dip_ask_if_they_fall_with_gas():
    asks("--signal falls", flight := "falling_signal/flight.csv")
    samples = read(flight, signal="falls")
    most = samples[samples.gas.argmax()]
    assert (most.x[0], most.y[0]) == pytest.approx((1.5, 0.5), abs=0.11)
    assert read(flight, signal="rises").gas.max() == 18340


def test_a_loggers_over_range_code_asks():
    asks("--missing=7999", logger := "over_range/logger.dat")
    samples = read(logger, missing=7999, wind_convention="from-cw-north")
    assert np.nanmax(samples.gas) == 459
    close(samples.wind_u, -0.4)


@pytest.mark.parametrize("name", ["still", "moving"])
def test_microseconds(name):
    assert np.ptp(read(f"microseconds/{name}.csv").t) == pytest.approx(20)


@pytest.mark.parametrize(
    ("start", "step", "seconds"),
    [
        (1.7e9, 3600, 3600),
        (0, 100, 100),
        (2e9, 100_000, 0.1),
        (0, 20_000, None),
        (0, 600_000, None),
    ],
)
def test_whole_numbers_are_taken_for_another_unit_only_if_just_one_fits(
    tmp_path, start, step, seconds
):
    rows = "".join(f"{start + n * step:.0f},1,1,{n}\n" for n in range(30))
    (path := tmp_path / "log.csv").write_text(f"t,x,y,gas\n{rows}")
    if seconds:
        close(np.diff(read(str(path)).t), seconds)
    else:
        asks("--unit time=ms", str(path))


def test_a_time_of_day_as_digits():
    close(np.diff(read("clock_digits/survey.csv").t), 1)


def test_a_savers_unknown_grey_is_no_floor():
    assert Plan.read("grey_floor/plan.yaml").free.sum() == 400


def test_a_boards_name_in_small_letters_is_refused(tmp_path):
    with pytest.raises(NoseworkError, match="STOP_SWITCH"):
        read_board(shutil.copy("settings/lower_case_board.txt", tmp_path / "board.py"))


def test_a_key_that_comes_twice_is_refused():
    with pytest.raises(NoseworkError, match="leaks is given twice"):
        load_world("settings/twice.yaml")


@pytest.mark.parametrize(
    "command",
    [
        "map wild_pose/survey.csv --parameters",
        "map wild_pose/survey.csv --plan",
        "run sim://room --parameters",
        "evolve --world",
    ],
)
def test_aliases_that_would_fill_the_memory_are_refused(cli, tmp_path, command):
    assert "aliases (*name)" in cli(*command.split(), "settings/aliases.yaml", "--out", tmp_path)[1]


@pytest.mark.parametrize(
    "text", ["y,x\n2,1", "x (m),y (m)\n1,2", "x,y,yaw\n1,2,90 # door", "name;X [m];Y [m]\nA;1,0;2"]
)
def test_waypoints_follow_their_header(tmp_path, text):
    (tmp_path / "points.csv").write_text(text)
    assert waypoints(str(tmp_path / "points.csv")) == ((1, 2),)


def test_a_spreadsheets_error_among_waypoints_is_named(tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n1,5,2,0\n")
    with pytest.raises(NoseworkError, match="line 2"):
        waypoints(str(tmp_path / "points.csv"))
    with pytest.raises(NoseworkError, match="line 2"):
        waypoints("settings/waypoints.csv")


@pytest.mark.parametrize(
    "files",
    ["month_first/gas.csv month_first/poses.csv", "date_column/gas.txt date_column/poses.csv"],
)
def test_dates_meet_the_poses(files):
    samples = read(files)
    close(samples.x, 0.2 * np.arange(30))
    assert samples.unit == "ppm"


def test_an_order_of_dates_that_is_stated_holds():
    asks("one clock", "month_first/gas.csv month_first/poses.csv", dates="day-first")


def test_poses_with_other_names_are_blamed_and_can_be_named():
    files = "other_pose_names/gas.csv other_pose_names/poses.csv"
    asks("poses.csv: no column for x.*--x", files)
    assert np.ptp(read(files, x="p_RS_R_x", y="p_RS_R_y").x) == pytest.approx(4)


def test_motion_capture_is_read_by_its_columns_numbers():
    files = "motion_capture/gas.csv motion_capture/take.csv"
    asks(r"take.csv.*X \(column 3\), X \(column 7\)", files)
    asks("--unit position=mm", files, x="7", y="9")
    asks("take.csv:2", files, time="2", x="7", y="9")
    for axes in ({"y": "take.csv:9"}, {"y": "8", "z": "9", "up": "y"}):
        samples = read(files, x="7", **axes, units={"position": "mm"})
        assert np.ptp([samples.x, samples.y], axis=1) == pytest.approx([4, 2])


def test_a_table_with_no_header():
    asks("--x 1 --y 2 --gas 3", "no_header/co2.txt")
    close(read("no_header/co2.txt", x="1", y="2", gas="3").gas, [480, 490, 520, 600, 510])


def test_the_hint_names_the_columns_that_look_like_gas():
    asks("--gas Gas1L or --gas Gas1R", "wrong_hint/flight.csv")


def test_a_wild_pose_is_left_out_and_named():
    samples = read("wild_pose/survey.csv")
    assert np.flatnonzero(np.isnan(samples.x)).tolist() == [12]
    assert "left out 1 row with a position far off the path (line 14)" in samples.notes[0]


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("#\tx\ty\tgas\trh", "{x}\t1\t{n}\t40", {}),
        ("; x [m] y [m] gas rh", "{x} 1 {n} 40", {}),
        ("# columns: x y gas rh", "{x} 1 {n} 40", {}),
        ("date,time,x,y,gas", "20240307,10:00:{n:02},{x},1,{n}", {}),
        ("date,time,x,y,gas", "20240307,1000{n:02},{x},1,{n}", {"units": {"time": "hhmmss"}}),
        ("time,x,y,gas", "24/03/07 10:00:{n:02},{x},1,{n}", {"dates": "year-first"}),
    ],
)
def test_other_files_of_these_kinds(tmp_path, header, row, options):
    rows = (row.format(n=n, x=n / 5) for n in range(30))
    (path := tmp_path / "log.txt").write_text("\n".join([header, *rows, ""]))
    samples = read(str(path), **options)
    close([samples.gas, 5 * samples.x], [range(30)] * 2)
    if "time" in header:
        close(samples.t - 1_709_805_600, range(30))


@pytest.mark.parametrize(("leap", "count"), [(9000, 8), (40, 2), (3, 0)])
def test_wild_poses_may_last_a_while_and_a_correction_is_none(tmp_path, leap, count):
    rows = (f"{n},{n / 5},{leap * (50 <= n < 50 + (count or 2))},1\n" for n in range(100))
    (path := tmp_path / "log.csv").write_text("t,x,y,gas\n" + "".join(rows))
    assert np.isnan(read(str(path)).x).sum() == count


def test_readings_between_seldom_fixes_are_placed_but_not_in_an_outage(tmp_path):
    fixes = (f"{t},{48 + 8 * t / 111_190},11\n" for t in range(0, 101, 5) if not 50 < t < 80)
    (poses := tmp_path / "gps.csv").write_text("t,lat,lon\n" + "".join(fixes))
    (gas := tmp_path / "gas.csv").write_text("t,gas\n" + "".join(f"{t},1\n" for t in range(100)))
    samples = read(f"{gas} {poses}", projection="48,11")
    expected = np.where((samples.t > 50) & (samples.t < 80), np.nan, 8 * samples.t)
    np.testing.assert_allclose(samples.y, expected, atol=0.02)


def test_more_of_the_anemometers_lines():
    vwr, uvw = (Path(f"wind_lines/{n}.txt").read_text().splitlines()[0] for n in ("vwr", "uvw"))
    anemometer, part = Anemometer(), 2 / np.sqrt(2)
    assert anemometer.read(vwr) == pytest.approx((-part, part), abs=0.002)
    assert anemometer.read("$WIVWR,45.0,L,,N,2.00,M,,K") == pytest.approx((-part, -part))
    assert anemometer.read(vwr.replace("45", "46")) is None
    assert anemometer.read(uvw) == (-0.4, -0.3)
    assert anemometer.read(uvw[:15]) is None
