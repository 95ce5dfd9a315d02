import math

import pytest

from nosework.core.poses import Pose
from nosework.run.localiser import Localiser, read_pose_line


def driven(metres=1.0):
    """From 1, 2, facing north, at 1 m/s, with the board's clock about to wrap."""
    localiser = Localiser(Pose(1, 2, math.pi / 2))
    for step in range(round(10 * metres) + 1):
        localiser.add_odometry(step / 10, (65 + step / 10) % 65.536, Pose(5 + step / 10, 3), 0)
    return localiser


def test_odometry_counts_from_the_start_pose():
    assert driven().pose == pytest.approx((1, 3, math.pi / 2))


def test_a_straggler_does_not_move_the_robot_back():
    localiser = driven()
    localiser.add_odometry(1.01, 0.364, Pose(5.9, 3), 0)
    assert localiser.pose[:2] == pytest.approx((1, 3))


@pytest.mark.parametrize(
    ("now", "stamp", "odometry", "boot"),
    [(9, 0.1, Pose(), 1), (9, 0.1, Pose(), 0), (1.1, 0.564, Pose(6 - 327.68, 3), 0)],
    ids=["reboot", "reboot not yet announced", "odometry wraps"],
)
def test_the_robot_stays_put_when_its_odometry_jumps(now, stamp, odometry, boot):
    localiser = driven()
    localiser.add_odometry(now, stamp, odometry, boot)
    localiser.add_odometry(now + 0.1, stamp + 0.1, odometry.then(Pose(0.1)), boot)
    assert localiser.pose == pytest.approx((1, 3.1, math.pi / 2))


def test_a_late_fix_is_carried_forward_by_odometry():
    localiser = driven()
    localiser.place(Pose(10, 10, 0), when=0.5)
    assert localiser.pose == pytest.approx((10.5, 10, 0))


def test_without_a_start_there_is_no_pose_until_a_fix():
    localiser = Localiser(None)
    localiser.add_odometry(0, 0, Pose(1, 1), 0)
    assert localiser.pose is None
    localiser.place(Pose(4, 5, 1))
    assert localiser.pose == pytest.approx((4, 5, 1))


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("1 2 0.5", (math.inf, 1, 2, 0.5)),
        ("9, 1, 2, 0.5", (9, 1, 2, 0.5)),
        ("9 1 2 0 0 0 0.70710678 0.70710678", (9, 1, 2, math.pi / 2)),
        ("9 1 2 0 0 0 0 0", None),
        ("1 nan 0", None),
        ("# t x y", None),
        ("", None),
    ],
)
def test_pose_lines(line, fix):
    read = read_pose_line(line)
    assert (read and (read[0], *read[1])) == (fix and pytest.approx(fix))
