"""Fixed sensors. Each reads its own x plus the time, so a reading shows where it belongs."""

from pathlib import Path

import numpy as np
import pytest

from nosework import NoseworkError, read_survey

PLACES = "name,x,y,height\nS1,10,0,1\nS2,20,5,2\nS10,30,0,1\n"
TIMES = range(12)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("places.csv").write_text(PLACES)
    write("weather.csv", "t,wind_speed,wind_direction", "{t},2,270")


def write(name, header, *rows):
    lines = (row.format(t=t, a=10 + t, b=20 + t, c=30 + t) for t in TIMES for row in rows)
    Path(name).write_text("\n".join([header, *lines]) + "\n")


def read(*names):
    return read_survey(names, wind_convention="from-cw-north").samples


def assert_network(samples):
    gas, wind = samples[np.isfinite(samples.gas)], samples[np.isfinite(samples.wind_u)]
    np.testing.assert_allclose(gas.gas, gas.x + gas.t)
    assert len(gas) == 36 and not samples.recording.any()
    assert len({*zip(gas.sensor, gas.x, strict=True)}) == len({*gas.sensor}) == 3
    assert (gas.z == np.where(gas.x == 20, 2, 1)).all()
    np.testing.assert_allclose(
        [wind.wind_u - 2, wind.wind_v, np.sort(wind.t) - TIMES], 0, atol=1e-9
    )


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("t,s10,S1,S2,battery", ["{t},{c},{a},{b},12"]),
        ("t,ch4_S1 (ppm),ch4_S2 (ppm),ch4_S10 (ppm)", ["{t},{a},{b},{c}"]),
        ("t,sensor,gas", ["{t},S2,{b}", "{t},s1,{a}", "{t},S10,{c}"]),
    ],
)
def test_readings_take_their_sensors_places_and_the_stations_wind(header, rows):
    write("gas.csv", header, *rows)
    samples = read("gas.csv", "places.csv", "weather.csv")
    assert_network(samples)
    assert set(samples.x[np.isfinite(samples.wind_u)]) == {10, 20, 30}


def test_wind_may_share_the_table_and_a_dead_sensor_is_named():
    Path("places.csv").write_text(PLACES + "S4,0,0,1\n")
    write("gas.csv", "t,S1,S2,S10,S4,wind_speed,wind_direction", "{t},{a},{b},{c},,2,270")
    assert_network(samples := read("places.csv", "gas.csv"))
    assert "3 fixed sensors; no readings from s4" in samples.notes


@pytest.mark.parametrize("station", [("", ""), (",x,y", ",0,9")])
def test_rows_with_their_own_places_share_the_stations_clock(station):
    write(
        "gas.csv", "t,sensor,x,y,z,gas", "{t},a,10,0,1,{a}", "{t},b,20,5,2,{b}", "{t},c,30,0,1,{c}"
    )
    write("weather.csv", f"t,wind_speed,wind_direction{station[0]}", "{t},2,270" + station[1])
    assert_network(read("gas.csv", "weather.csv"))


def test_sensors_may_be_named_by_numbers():
    Path("places.csv").write_text(PLACES.replace("S", ""))
    write("gas.csv", "t,10,1,2", "{t},{c},{a},{b}")
    assert_network(read("gas.csv", "places.csv", "weather.csv"))


def test_what_cannot_be_placed_is_refused():
    write("gas.csv", "t,sensor,gas", "{t},S1,1", "{t},S7,1")
    with pytest.raises(NoseworkError, match="'s7' has no place"):
        read("gas.csv", "places.csv")
    write("gas.csv", "t,S1", "10000.{t},1")
    with pytest.raises(NoseworkError, match="one clock"):
        read("gas.csv", "places.csv", "weather.csv")
    Path("places.csv").write_text(PLACES + "S1,0,0,1\n")
    with pytest.raises(NoseworkError, match="just one place"):
        read("gas.csv", "places.csv")
