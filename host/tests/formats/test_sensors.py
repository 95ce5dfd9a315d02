"""Heights, the numbers of sensors and the name of the gas, from tables to samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nosework import NoseworkError, Samples
from nosework.formats.inputs import read_survey

POSES = "t,x,y,z\n" + "".join(f"{t},{t / 2},1,{0.5 + t / 10}\n" for t in range(5))


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return read_survey(paths, **options).samples

    return read


def by_sensor(samples):
    """The set of readings that each sensor gave."""
    smelt = samples[np.isfinite(samples.gas)]
    return sorted(sorted(set(smelt.gas[smelt.sensor == n])) for n in np.unique(smelt.sensor))


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("z", {}, 30),
        ("Height (cm)", {}, 0.3),
        ("pose.position.z", {"units": {"position": "cm"}}, 0.3),
        ("mast", {"z": "mast"}, 30),
        ("mast", {}, np.nan),
        ("z", {"z": "none"}, np.nan),
        ("z (g)", {}, np.nan),
    ],
)
def test_a_column_of_heights(read, header, options, expected):
    assert_allclose(read(f"x,y,{header},gas\n1,2,30,4\n", **options).z, expected)


def test_flat_poses_give_no_height(read):
    assert np.isnan(read("x,y,z,gas\n1,2,0,4\n2,2,0,4\n").z).all()


def test_a_reading_takes_its_own_height_or_else_that_of_the_poses(read):
    assert_allclose(read("t,gas,z\n1.5,7,\n2.5,8,2\n", POSES).z, [0.65, 2])


@pytest.mark.parametrize("column", ["sensor", "sensor_id"])
@pytest.mark.parametrize("labels", [("NW", "S"), ("001", "1")])
@pytest.mark.parametrize("lag", [None, "3"])
def test_labels_tell_sensors_apart(read, column, labels, lag):
    rows = (f"{t},{labels[n]},{5 * n},0,{n + 1},{10 + n}\n" for t in range(4) for n in (0, 1))
    samples = read(f"t,{column},x,y,z,gas\n" + "".join(rows), lag=lag)
    assert by_sensor(samples) == [[10], [11]]
    assert_allclose(samples.z, samples.gas - 9)
    assert not samples.recording.any()


def test_a_label_typed_in_another_case_is_the_same_sensor(read):
    assert by_sensor(read("sensor,x,y,gas\nNW,0,0,1\nnw,0,0,2\nS,5,5,3\n")) == [[1, 2], [3]]


def test_columns_robots_and_tables_never_share_a_sensor_s_number(read):
    robots = "t,robot,x,y,a,b\n0,r1,0,0,1,2\n0,r2,5,5,3,4\n"
    assert by_sensor(read(robots, gas=["a", "b"])) == [[1], [2], [3], [4]]
    loose = read("t,wind_u,wind_v\n1,1,0\n", "t,gas\n1,5\n2,6\n", "t,gas\n1,7\n", POSES)
    assert by_sensor(loose) == [[5, 6], [7]]


def test_sensors_share_poses_that_have_rows_of_their_own(read):
    rows = (f"{t},odom,{t / 2},1,\n{t}.2,left,,,1\n{t}.4,right,,,2\n" for t in range(4))
    samples = read("t,sensor,x,y,gas\n" + "".join(rows) + "4,odom,2,1,\n")
    assert by_sensor(samples) == [[1], [2]]
    assert_allclose(samples.x, samples.t / 2)


def test_a_column_of_raw_readings_named_sensor_makes_no_sensors(read):
    samples = read("x,y,gas,sensor\n" + "".join(f"{n},0,1,{n}.5\n" for n in range(1500)))
    assert not samples.sensor.any() and "too many values" in samples.notes[0]


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("ch4 (ppm)", {}, "ch4"),
        ("Methane", {}, "ch4"),
        ("CO₂", {}, "co2"),
        ("hydrogen sulfide (ppb)", {}, "h2s"),
        ("gas (ppm)", {}, ""),
        ("gas", {"species": "Propane"}, "c3h8"),
        ("co2", {"species": "ethanol"}, "ethanol"),
    ],
)
def test_the_gas_is_named_by_its_header_or_by_the_user(read, header, options, expected):
    samples = read(f"x,y,{header}\n1,2,3\n", **options)
    assert samples.species == Samples.join([Samples(x=1, y=1), samples])[:1].species == expected


def test_two_gases_or_an_unknown_one_are_refused(read):
    with pytest.raises(NoseworkError, match="of ch4 and co2"):
        read("x,y,ch4\n1,2,3\n", "x,y,co2\n1,2,3\n")
    with pytest.raises(NoseworkError, match="choose from ch4"):
        read("x,y,gas\n1,2,3\n", species="phlogiston")


def test_the_measured_releases_are_read_with_their_sensors(public_data):
    surveys = sorted(public_data.glob("releases/*/survey.csv"))
    assert surveys
    for path in surveys:
        header, *rows = (line.split(",") for line in path.read_text().splitlines())
        samples = Samples.read(path)
        assert len(samples) == len(rows) and samples.species == header_species(header)
        if "sensor" in header:
            places = set(zip(samples.sensor, samples.x, samples.y, samples.z, strict=True))
            assert len(places) == len(set(samples.sensor)) == len({row[1] for row in rows})


def header_species(header):
    return next((name[:3] for name in header if name[:3] in ("ch4", "co2")), "")


def test_a_misspelt_option_is_named(tmp_path):
    with pytest.raises(NoseworkError, match=r"'gass'.*Did you mean gas\?"):
        Samples.read(tmp_path / "survey.csv", gass="a")
