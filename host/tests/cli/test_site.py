"""Surveys of an open site, from satellite fixes to a GIS, and from one visit to the next."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from pyproj import Geod

import nosework
from nosework.view.picture.layers import layers

QUICK = ("--method", "g-gmrf", "--cell", 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def degrees(x, y, origin=(48, 11)):
    """By geodesics, which share no equations with the projection."""
    start = np.broadcast_arrays(origin[1], origin[0], np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return Geod(ellps="WGS84").fwd(*(each.copy() for each in start))[1::-1]


def walk(name, *patches, seed=0, origin=(48, 11), width=40):
    t = np.arange(1200)
    x, y = width / 2 * (1 + np.sin(t / 17)), t / 40
    gas = 2 + np.random.default_rng(seed).normal(0, 0.05, len(t))
    for east, north, level in patches:
        gas += level * np.exp(-((x - east) ** 2 + (y - north) ** 2) / 30)
    rows = np.column_stack([t, *degrees(x, y, origin), gas])
    np.savetxt(name, rows, "%.8f", ",", header="time,Lat,Lon,ch4 (ppm)", comments="")


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize(
    ("origin", "options"),
    [((48, 11), ""), ((48, 11), "--projection EPSG:32632"), ((-17, 179.9998), "")],
)
def test_a_walk_becomes_layers_in_the_right_place(cli, origin, options):
    walk("a.csv", (28, 10, 5), origin=origin)
    assert cli("map", "a.csv", *QUICK, *options.split(), "--also", "geojson", "--out", "a")[0] == 0
    peak, true = summary("a")["peak"], degrees(28, 10, origin)
    assert (peak["latitude"], peak["longitude"]) == pytest.approx(true, abs=2e-5)
    features = json.loads(Path("a/map.geojson").read_text())["features"]
    bands = [each for each in features if each["properties"]["kind"] == "gas"]
    assert Outline(bands[-2]["geometry"]["coordinates"][0][0]).contains_point(true[::-1])
    assert bands[-2]["properties"]["low"] >= 5
    (path,) = (each for each in features if each["properties"]["kind"] == "path")
    assert path["geometry"]["coordinates"][0][0] == pytest.approx(
        degrees(20, 0, origin)[::-1], abs=1e-7
    )


def test_a_sources_region_is_a_closed_ring_round_it():
    walk("a.csv", (28, 10, 5))
    gas_map = nosework.read_survey("a.csv", projection="48,11").estimate("g-gmrf", cell=1)
    chance = (gas_map.gas > 5) / (gas_map.gas > 5).sum()
    found = replace(
        gas_map, verdict="located", source_probability=chance, sources=np.array([[28, 10, 1]])
    )
    nosework.write_results("a", found, also=["geojson"])
    assert nosework.GasMap.read("a/map.npz").leaks[0].latitude == pytest.approx(
        degrees(28, 10)[0], abs=1e-7
    )
    shapes = {
        each["properties"]["kind"]: each["geometry"]["coordinates"]
        for each in json.loads(Path("a/map.geojson").read_text())["features"]
    }
    ring = shapes["region"][0][0]
    area, _ = Geod(ellps="WGS84").polygon_area_perimeter(*np.transpose(ring))
    assert ring[0] == ring[-1] and Outline(ring).contains_point(shapes["source"])
    assert area == pytest.approx(found.region_area, rel=0.05)  # and so counter-clockwise


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("metres.csv --also geojson", "nothing ties this map"),
        ("metres.csv a.csv", "in degrees and metres.csv in metres"),
        ("a.csv --projection EPSG:3857", "is not a true one"),
        ("a.csv --projection EPSG:4326", "no projection in metres"),
        ("a.csv --limits 5,1", "LOW,HIGH"),
    ],
)
def test_what_has_no_place_on_earth_is_refused(cli, arguments, cause):
    walk("a.csv")
    Path("metres.csv").write_text("x,y,gas\n1,1,1\n")
    assert cause in cli("map", *arguments.split(), *QUICK, "--out", "a")[1]


@pytest.mark.parametrize(
    ("patches", "told"),
    [
        ([(10, 10, 5)], []),
        ([(10, 10, 15)], [("stronger", 10, 10)]),
        ([(10, 10, 1.5)], [("weaker", 10, 10)]),
        ([], [("gone", 10, 10)]),
        ([(10, 10, 5), (28, 22, 5)], [("new", 28, 22)]),
    ],
)
def test_a_second_visit_says_what_changed(cli, patches, told):
    walk("a.csv", (10, 10, 5))
    walk("b.csv", *patches, seed=1, width=36)
    assert cli("map", "a.csv", *QUICK, "--out", "a")[0] == 0
    printed = cli("map", "b.csv", *QUICK, "--prior", "a/map.npz", "--out", "b")[1]
    change = summary("b")["change"]
    assert change["sentence"] in printed and Path("b/change.png").exists()
    assert [each["kind"] for each in change["differences"]] == [kind for kind, *_ in told]
    for each, (_, x, y) in zip(change["differences"], told, strict=True):
        assert (each["latitude"], each["longitude"]) == pytest.approx(degrees(x, y), abs=4e-5)


def test_noise_is_no_change_and_located_leaks_are_compared_by_their_rates():
    walk("a.csv")
    walk("b.csv", seed=1)
    one, other = (nosework.read_survey(name) for name in ("a.csv", "b.csv"))
    before, now = (survey.estimate("g-gmrf", cell=1) for survey in (one, other))
    assert not nosework.change_since(before, now, other.samples).differences

    def leaking(gas_map, *leaks):
        rates = np.array([[rate] * 3 for *_, rate in leaks])
        return replace(gas_map, verdict="located", sources=np.array(leaks), source_rates=rates)

    change = nosework.change_since(
        leaking(before, (0, 0, 1), (9, 9, 1)), leaking(now, (1, 0, 3), (-9, -9, 1))
    )
    found = [(each.kind, each.at.x, each.ratio) for each in change.differences]
    assert found == [("stronger", 1, 3), ("new", -9, None), ("gone", 9, None)]
    moved = nosework.change_since(leaking(before, (0, 0, 1)), leaking(now, (4, 0, 1)))
    assert [each.kind for each in moved.differences] == ["new", "gone"]


def test_a_figure_takes_limits_and_the_true_source(cli):
    walk("a.csv", (28, 10, 5))
    options = "--projection 48,11 --limits 0,40 --source 48.0001N,11E --also svg --out a"
    assert cli("map", "a.csv", *QUICK, *options.split())[0] == 0
    assert summary("a")["true_source"]["y"] == pytest.approx(11.12, abs=0.01)
    drawing = Path("a/map.svg").read_text()
    assert "true source" in drawing and "<!-- 40 -->" in drawing
    scale = layers(nosework.GasMap.read("a/map.npz"), (0, 40)).gas_scale
    assert scale.position(np.array([10.0])) == 0.25
