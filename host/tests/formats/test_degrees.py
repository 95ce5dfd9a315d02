"""Places on the Earth are read as they were meant, or the user is asked."""

import json

import numpy as np
import pytest

WAY = np.arange(100)
LATITUDE, LONGITUDE = 48.1 + 1e-6 * WAY, 11.6 + 1e-4 * np.sin(WAY / 15)
GAS = 1 + 49 * (WAY == 0)


@pytest.fixture
def mapped(cli, tmp_path):
    """Maps columns under a header, and gives the exit status, the words and the folder."""

    def run(name, header, *columns, more=()):
        rows = (",".join(map(str, row)) for row in np.broadcast(*columns))
        (path := tmp_path / f"{name}.csv").write_text("\n".join([header, *rows]), "utf-8")
        out = tmp_path / name
        return *cli("map", path, "--method", "g-gmrf", "--out", out, *more), out

    return run


@pytest.mark.parametrize(
    ("header", "columns", "signs"),
    [
        ("Latitude (°N),Longitude (°W)", (LATITUDE, LONGITUDE), (1, -1)),
        ("lat (rad),lon (rad)", np.radians([LATITUDE, LONGITUDE]), (1, 1)),
        ("lat,NS,lon,EW", (LATITUDE, "S", LONGITUDE, "W"), (-1, -1)),
        (
            "lat,NS,lon,EW",
            np.where(WAY == 50, "", np.broadcast_arrays(LATITUDE, "N", LONGITUDE, "W")),
            (1, -1),
        ),
        ("lat,NS,lon,EW", (LATITUDE, "N", LONGITUDE, "E"), (1, 1)),
    ],
)
def test_a_stated_hemisphere_or_unit_holds(mapped, header, columns, signs):
    status, said, out = mapped("walk", f"{header},gas", *columns, GAS)
    assert status == 0, said
    peak = json.loads((out / "summary.json").read_text())["peak"]
    place = peak["latitude"], peak["longitude"]
    assert place == pytest.approx(np.multiply(signs, (48.1, 11.6)), abs=2e-5)


def test_degrees_named_x_and_y_are_not_taken_for_metres(mapped):
    status, said, _ = mapped("gis", "X,Y,gas", LONGITUDE, LATITUDE, GAS)
    assert status and "--longitude X --latitude Y" in said
    jitter = np.random.default_rng(0).normal(3, 0.001, (2, len(WAY)))
    assert mapped("parked", "X,Y,gas", *jitter, GAS)[0] == 0


def test_metres_do_not_take_the_projection_of_a_prior(mapped):
    prior = mapped("before", "lat,lon,gas", LATITUDE, LONGITUDE, GAS)[2] / "map.npz"
    status, said, _ = mapped(
        "now", "x,y,gas", WAY / 20, np.sin(WAY / 9), GAS, more=("--prior", prior)
    )
    assert status and "nothing ties the survey" in said


def test_a_source_in_bare_degrees_is_not_taken_for_metres(mapped):
    more = "--source", "48.10002,11.60004"
    status, said, _ = mapped("walk", "lat,lon,gas", LATITUDE, LONGITUDE, GAS, more=more)
    assert status and "48.1N,11.6E" in said


def test_a_stations_temperature_is_not_taken_for_its_gas(mapped, tmp_path):
    (places := tmp_path / "places.csv").write_text("name,x,y\nS1,0,0\nS2,5,0\nS3,0,5\n")
    status, said, _ = mapped("net", "time,S1_ppm,S2_ppm,S3_temp", WAY, GAS, 2, 21.5, more=[places])
    assert status and "may not all be of one gas" in said
