import math

import numpy as np
import pytest
from PIL import Image

from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration
from nosework.world.library import load_world
from nosework.world.simulation import Simulation
from nosework_protocol import bytecode

LAB = """
plan: maps/plan.yaml
calibration: robot.json
leaks:
  - {x: 1, y: 1}
  - {x: 1, y: 2, rate: 1e-1}
inlets:
  - {x: 2, y: 0, width: 0.8, speed: 0.4, direction: 90}
obstacles:
  - {x: 3, y: 2, width: 0.6}
  - {x: 3, y: 1, width: 1, height: 0.01}
start: {x: 3.5, y: 2.5, heading: 180}
anemometer: no
lifetime: 10
"""


def written(folder, text, encoding="utf-8"):
    (folder / "world.yaml").write_text(text, encoding)
    return folder / "world.yaml"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_world_file_brings_its_plan_and_calibration(tmp_path, encoding):
    (tmp_path / "maps").mkdir()
    Image.new("L", (80, 60), 254).save(tmp_path / "maps/plan.pgm")
    (tmp_path / "maps/plan.yaml").write_text(
        "image: plan.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    measured = Calibration(offsets=(9000,) * 6, rise_s=2, decay_s=5, noise=327.68, threshold=400)
    measured.write(tmp_path / "robot.json")
    world = load_world(written(tmp_path, LAB, encoding))
    assert world.fitted == bytecode.BUMPER and world.plan.free.shape == (30, 40)
    assert world.plan.wall[20, 30] and world.plan.wall[9:11, 25:35].any(axis=0).all()
    nose = world.nose
    assert (nose.rise_s, nose.fall_s, nose.noise, nose.least_threshold) == (2, 5, 0.01, 400)
    simulation = Simulation(world)
    assert simulation.leaks == [(1, 1), (1, 2)] and abs(simulation.pose[2]) == math.pi
    assert abs(np.mean(simulation.counts()) - 9000) < 600
    assert simulation.truth().wind_v[6, 20] > 0.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a world"),
        ("size: [4, 4", "not YAML"),
        ("image: plan.pgm", "is a ROS map"),
        ("leaks: []", "has no floor"),
        ("format: 2", "Upgrade"),
        ("3: 4", "3 is not the name"),
        ("size: [4, 4]\nleak: []", "Did you mean leaks"),
        (
            "size: [4, 4]\nleaks: [{x: 1, y: 1, rat: 2}]",
            "leaks 1 rat is unknown. Did you mean rate",
        ),
        ("size: [4, 4]\nleaks: [{x: 1}]", "leaks 1 y is missing"),
        ("size: [4, 4]\nleaks: [[1, 1]]", "needs named entries"),
        ("size: [4, 4]\nleaks: [{x: 9, y: 1}]", "leak at 9, 1 is not on a free cell"),
        ("size: [4, 4]\nstart: {x: -1, y: 1}", "start at -1, 1 is not on a free cell"),
        ("size: [4, 4]\noutlets: [{x: 9, y: 9}]", "outlet at 9, 9 touches no free cell"),
        ("size: [4, .nan]", "finite"),
        ("size: [9000, 9000]", "Give a larger cell"),
        ("size: [0.3, 0.3]", "no place is clear enough"),
        ("size: [4, 4]\nplan: a.yaml", "size does not go with plan"),
        ("size: [4, 4]\ncalibration: none.json", "none.json"),
        ("recording: none.npz", "none.npz"),
    ],
)
def test_a_mistake_gets_one_message(cli, tmp_path, text, message):
    status, printed = cli("compare", "gp1", "--runs", 1, "--world", written(tmp_path, text))
    assert status == 1 and message in printed


def test_a_recording_replays_in_a_loop(tmp_path):
    frames = np.arange(1.0, 4)[:, None, None] * np.ones((3, 20, 50))
    fields = {"gas": frames.mean(0), "gas_frames": frames, "wind_u": np.full((20, 50), 0.3)}
    np.savez(tmp_path / "air.npz", free=np.ones((20, 50)), cell=0.1, origin_x=-1, **fields)
    with pytest.raises(NoseworkError, match="does not say where the leak is"):
        load_world(tmp_path / "air.npz")
    text = "recording: air.npz\nleaks: [{x: -0.5, y: 1}]\nhalf_scale: 10\nframe_time: 2"
    simulation = Simulation(load_world(written(tmp_path, text)))
    gas = simulation.gas_at(1, 1, np.arange(12))
    assert sorted(gas[:6]) == pytest.approx([0.1, 0.15, 0.2, 0.2, 0.25, 0.3])
    assert gas[6:] == pytest.approx(gas[:6]) and simulation.wind() == pytest.approx((0.3, 0))


def test_what_is_not_a_recording_is_refused(tmp_path):
    (tmp_path / "text.npz").write_text("gas")
    np.savez(tmp_path / "odd.npz", free=np.ones((4, 4)), cell=0.1, gas=np.ones((4, 5)))
    for name in ("text.npz", "odd.npz"):
        with pytest.raises(NoseworkError, match="not a recording"):
            load_world(tmp_path / name)


def test_a_public_scene_is_a_world(public_data):
    folder = public_data / "scenes/corridor_1"
    truth, stored = Simulation(load_world(folder)).truth(), np.load(folder / "truth.npz")
    free = stored["free"]
    assert truth.leaks == [(2.5, 0.5)]
    assert np.corrcoef(truth.gas[free], stored["gas"][free])[0, 1] > 0.99
    assert np.allclose(truth.wind_v[free], stored["wind_v"][free])
