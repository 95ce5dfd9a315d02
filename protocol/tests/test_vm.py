"""What each primitive does, from the text of a tree to the steps that it commands."""

from array import array
from itertools import chain, repeat

import pytest

from nosework.program.compiler import compile_program
from nosework.program.notation import parse_program
from nosework_protocol import bytecode, signals, slots, vm

MOVE, STILL = (0, 200), (0, 0)
WAIT = "HoldOn, HoldOn"  # until the first sniff


def steps(text, count, sniffs=((0, 0),), *, bumps=(), wind=(0, 500), seed=1):
    """Each step's turn and advance. The last of `sniffs` repeats."""
    image, brain = compile_program(parse_program(text)), array("i", [0] * slots.SIZE)
    assert bytecode.load(brain, image, len(image), 3) == 0
    for sensor in range(6):
        signals.set_calibration(brain, sensor, 0, signals.UNIT_GAIN)
    vm.start(brain, seed)
    coming, done = chain(sniffs, repeat(sniffs[-1])), []
    left, right = next(coming)
    for step in range(count):
        vm.set_wind(brain, *wind)
        vm.begin_step(brain)
        done.append((brain[slots.TURN], brain[slots.ADVANCE]))
        if vm.end_step(brain, [left] * 3 + [right] * 3, step in bumps):
            left, right = next(coming)
    return done


def test_moves_take_their_steps_and_the_tree_repeats():
    assert steps("progn3(Jump, HoldOn, Goback)", 5) == [MOVE, MOVE, STILL, (3142, 200), MOVE]
    assert steps("step_length = 0.05\nveer = 10\nprogn2(Move, Veer)", 2) == [(0, 50), (175, 0)]


@pytest.mark.parametrize(
    ("tree", "sniff", "turn"),
    [
        ("MeasureTurn", (500, 0), 2304),
        ("MeasureTurn", (0, 500), -2304),
        ("MeasureTurn", (37, 0), 768),
        ("Turnmeasured", (500, 0), 0),
        ("MeasureIntake, Turnmeasured", (0, 37), -768),
        ("MeasureIntake, Turn90", (0, 1), -1571),
        ("MeasureIntake, Turn90", (0, 0), 1571),
        ("MeasureAverage, Turn45", (0, 9), -785),
    ],
)
def test_turns_follow_the_stronger_nostril(tree, sniff, turn):
    assert steps(f"progn({WAIT}, {tree})", 3 + tree.count(","), [sniff])[-1] == (turn, 0)


def test_measure_average_takes_the_mean_and_intake_the_latest():
    sniffs = [(100, 0), (0, 26)]
    assert steps("progn(Jump, Jump, MeasureAverage, Turnmeasured)", 6, sniffs)[-1] == (768, 0)
    assert steps("progn(Jump, Jump, MeasureIntake, Turnmeasured)", 6, sniffs)[-1] == (-539, 0)


def test_sniff_waits_for_a_new_measurement():
    turns = [turn for turn, _ in steps("progn2(Sniff, Turn45)", 6, [(0, 9), (9, 0)])]
    assert turns == [0, 0, -785, 0, 0, 785]


@pytest.mark.parametrize(
    ("test", "sniffs", "holds"),
    [
        ("if", [(0, 112)], True),
        ("if", [(111, 0)], False),
        ("ifRose", [(50, 50), (51, 51)], True),
        ("ifRose", [(50, 50), (50, 50)], False),
        ("ifOdor", [(0, 0), (1639, 1639)], True),
        ("ifOdor", [(9000, 9000), (1638, 1638)], False),
        ("ifLost", [(0, 0)], True),
        ("ifLost", [(9000, 9000), (0, 0)], False),
    ],
)
def test_tests(test, sniffs, holds):
    assert steps(f"progn(Jump, Jump, Move, {test}(Move, HoldOn))", 6, sniffs)[-1][1] == 200 * holds


def test_the_trail_is_lost_after_its_patience():
    sniffs = [(9000, 9000), (0, 0)]
    moving = [step == MOVE for step in steps("patience = 2\nifLost(HoldOn, Move)", 9, sniffs)]
    assert moving == [False] * 2 + [True] * 6 + [False]


def test_a_bump_is_remembered_until_the_robot_turns():
    tree = "progn2(HoldOn, ifBumped(Turn90, Move))"
    assert steps(tree, 6, bumps={1})[1::2] == [MOVE, (1571, 0), MOVE]


def test_a_circle_faces_its_strongest_sniff_and_rozas_goes_back_when_the_level_fell():
    sniffs = [(level, level) for level in (10, 40, 20, 30, 5, 6, 9, 7)]
    done = [
        step for step in steps("progn2(EvalCircle, if(Goback, HoldOn))", 25, sniffs) if any(step)
    ]
    circle = [(1571, 0)] * 3
    assert done == [*circle, (-3142, 200), *circle, (-1571, 200), (3142, 200)]


def test_turns_by_the_wind():
    assert steps("TurnUpwind", 1, wind=(-900, 500)) == [(-900, 0)]
    assert steps("TurnUpwind", 1, wind=(-900, 5)) == [STILL]
    assert steps("TurnCrosswind", 2, wind=(2000, 500)) == [(429, 0), (-2713, 0)]


def test_casts_widen_until_odor_or_a_wall_ends_them():
    left, right = (1571, 0), (-1571, 0)
    assert steps("Cast", 12) == [right, *[MOVE] * 3, left, *[MOVE] * 6, right]
    assert steps("Cast", 4, bumps={1}) == [right, MOVE, left, MOVE]
    sniffs = [(0, 0), (0, 0), (9000, 9000), (0, 0)]
    assert steps("Cast", 13, sniffs)[7:] == [MOVE, right, *[MOVE] * 3, left]


def test_random_turns_cover_their_range_and_follow_the_seed():
    turns = [turn for turn, _ in steps("Turnrandom", 4000)]
    quarters = [sum(low <= turn < low + 786 for turn in turns) for low in (-1572, -786, 0, 786)]
    assert sum(quarters) == 4000 and all(880 < count < 1120 for count in quarters)
    assert steps("Turnrandom", 9, seed=1) == [(turn, 0) for turn in turns[:9]]
    firsts = [steps("Turnrandom45", 1, seed=seed)[0][0] for seed in range(200)]
    assert set(firsts) == {-785, 785} and abs(sum(firsts)) < 785 * 50
