import numpy as np
import pytest
from PIL import Image

from nosework.core.errors import NoseworkError
from nosework.formats import limits
from nosework.formats.ros_map import read_plan, write_map

NAN = np.nan
GOOD = "image: plan.png\nresolution: 0.5\norigin: [1, 2, 0.3]\n"


def saved(folder, pixels, text=GOOD, dtype=np.uint8):
    Image.fromarray(np.array(pixels, dtype)).save(folder / "plan.png")
    (folder / "plan.yaml").write_text(text, encoding="utf-8")
    return folder / "plan.yaml"


@pytest.mark.parametrize(
    ("name", "area"),
    {
        "depot": 426.5,
        "tb3_sandbox": 19.8,
        "nav2_testmap": 0.71,
        "ros1_testmap2": 0.88,
        "willow": 1092.1,
        "ipa_apartment": 309.6,
        "ipa_carpark": 3005,
        "gsl_a": 84.2,
    }.items(),
)
def test_public_plans_have_their_listed_free_area(public_data, name, area):
    plan = read_plan(next((public_data / "maps" / name).glob("*.yaml")))
    digits = len(str(area).partition(".")[2])
    assert round(plan.free.sum() * plan.cell**2, digits) == area


def test_the_top_row_of_the_image_is_the_highest_y(tmp_path):
    plan = read_plan(saved(tmp_path, [[0, 0], [254, 254]]))
    assert plan.occupancy.tolist() == [[0, 0], [1, 1]]
    assert plan.placement == {"cell": 0.5, "origin_x": 1, "origin_y": 2, "origin_yaw": 0.3}


@pytest.mark.parametrize(
    ("more", "greys", "occupancy"),
    [
        ("", [255, 206, 205, 204, 0], [0, 0, NAN, 1, 1]),
        ("negate: 1", [0, 49, 50, 51, 255], [0, 0, NAN, 1, 1]),
        ("negate: 2", [0, 255], [0, 1]),
        ("negate: true", [0, 255], [0, 1]),
        ("free_thresh: 0.25", [205, 192, 191], [NAN, 0, 1]),
        ("free_thresh: 0.1", [240, 220], [0, NAN]),
        ("mode: scale\nfree_thresh: 0.2\noccupied_thresh: 0.6", [255, 153, 51], [0, 0.5, 1]),
        ("mode: raw", [0, 30, 100, 101, 255], [0, 0.3, 1, NAN, NAN]),
    ],
)
def test_greys_become_occupancy(tmp_path, more, greys, occupancy):
    plan = read_plan(saved(tmp_path, [greys], GOOD + more))
    np.testing.assert_allclose(plan.occupancy[0], occupancy, atol=1e-6)


def test_colours_are_averaged_and_clear_pixels_are_unknown(tmp_path):
    plan = read_plan(saved(tmp_path, [[[255, 255, 150, 255], [255, 0, 0, 255], [0, 0, 0, 0]]]))
    np.testing.assert_equal(plan.occupancy[0], [0, 1, NAN])


def test_sixteen_bit_images_span_their_own_range(tmp_path):
    plan = read_plan(saved(tmp_path, [[65535, 300]], dtype=np.uint16))
    assert plan.occupancy.tolist() == [[0, 1]]


def test_yaml_as_people_type_it(tmp_path):
    text = '\ufeffimage: "plan.png"\r\nresolution: 5e-2\r\norigin: ["1", 2, 0]\r\nmode: Trinary\r\n'
    assert read_plan(saved(tmp_path, [[255]], text)).cell == 0.05


@pytest.mark.parametrize("folder", ["/home/robot/maps/", "C:\\maps\\"])
def test_an_image_named_by_its_path_on_the_robot_is_found_beside_the_file(tmp_path, folder):
    assert read_plan(
        saved(tmp_path, [[0]], GOOD.replace("plan.png", folder + "plan.png"))
    ).wall.all()


def test_a_written_map_reads_back(tmp_path):
    plan = read_plan(saved(tmp_path, [[0, 30], [100, 255]], GOOD + "mode: raw"))
    write_map(tmp_path / "copy.yaml", plan.occupancy * 100, plan.placement)
    copy = read_plan(tmp_path / "copy.yaml")
    np.testing.assert_equal((copy.occupancy, copy.placement), (plan.occupancy, plan.placement))


def test_a_plain_image_needs_a_resolution(tmp_path):
    saved(tmp_path, [[255, 0]])
    assert read_plan(tmp_path / "plan.png", 0.02).cell == 0.02
    with pytest.raises(NoseworkError, match="--resolution"):
        read_plan(tmp_path / "plan.png")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a ROS map"),
        ("resolution: 1", "image is missing"),
        ("image: [", "not YAML"),
        (GOOD.replace("0.5", "0,5"), "resolution is '0,5'. Input should be a valid number"),
        (GOOD.replace("0.5", "-1"), "resolution is -1"),
        (GOOD.replace(", 0.3", ""), "origin 3 is missing"),
        (GOOD.replace("plan.png", "gone.png"), "gone.png is missing"),
        (GOOD.replace("plan.png", "plan.yaml"), "not a whole image"),
        (GOOD + "free_thresh: 19.6", "less than or equal to 1"),
        (GOOD + "free_thresh: 0.9", "above occupied_thresh"),
        (GOOD + "mode: binary", "'trinary', 'scale' or 'raw'"),
    ],
)
def test_a_broken_plan_names_its_cause(tmp_path, text, cause):
    with pytest.raises(NoseworkError, match=cause):
        read_plan(saved(tmp_path, [[255]], text))


@pytest.mark.parametrize("side", [10_001, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "plan.pgm").write_bytes(b"P5 %d %d 255 " % (side, side))
    with pytest.raises(NoseworkError, match=f"{limits.PIXELS:,} pixels"):
        read_plan(tmp_path / "plan.pgm", 0.05)
