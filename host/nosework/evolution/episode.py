"""One step of one run, in the order that the `paper` world sets: act, judge, breathe.

A run is a row of numbers. Kernels inline these functions, for trees and Python policies alike.
"""

import math

import numpy as np

from nosework.world import chance, physics
from nosework_protocol import breath, slots, vm
from nosework_protocol.vm import HALF_TURN

# What is kept of a run.
ARRIVED, OUTSIDE, STEPS, SECONDS, START_DISTANCE, DISTANCE = range(6)
FACING, CLOSER, MOVES, TURNS, TRAVELLED, FALSE_REPORT, PEAK_LEVEL = range(6, 13)
START_X, START_Y, X, Y, LEAK_X, LEAK_Y = range(13, 19)  # the leak that is nearest the start
KEPT = 19
# What it needs only while it lasts.
COS, SIN, TIME, LEFT, RIGHT, BUMPED, SIZE = range(19, 26)

_COS_45 = math.sqrt(0.5)
_ANGLES = np.arange(-HALF_TURN, HALF_TURN + 1) / 1000
_TURNS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def begin(scene: physics.Scene, run: np.ndarray, start: np.ndarray) -> None:
    for slot in range(SIZE):
        run[slot] = 0
    run[X] = run[START_X] = start[0]
    run[Y] = run[START_Y] = start[1]
    run[COS], run[SIN], run[TIME] = math.cos(start[2]), math.sin(start[2]), start[3]
    east, north, distance = physics.to_nearest_leak(scene, start[0], start[1])
    run[LEAK_X], run[LEAK_Y] = start[0] + east, start[1] + north
    run[DISTANCE] = run[START_DISTANCE] = distance


def step(
    scene: physics.Scene,
    run: np.ndarray,
    brain: np.ndarray,
    counts: np.ndarray,
    key: int,
    lag: tuple[float, float, float],
    nose: bool,
    has_bumper: bool,
    path: np.ndarray,
) -> bool:
    """Carry out the step that `brain` has decided on. False if that ends the run."""
    going = act(scene, run, brain[slots.TURN], brain[slots.ADVANCE], brain[slots.STEP_MS] / 1000)
    mark(run, path)
    if not going:
        return False
    breathe(scene, run, brain[slots.PHASE], lag, nose)
    if breath.sniff_is_due(brain):
        physics.read_sensors(scene, run[LEFT], run[RIGHT], physics.noise_at(key, run[TIME]), counts)
    if vm.end_step(brain, counts, has_bumper and run[BUMPED] > 0):
        run[PEAK_LEVEL] = max(run[PEAK_LEVEL], brain[slots.LEVEL])
        run[FALSE_REPORT] = brain[slots.FOUND]  # the robot halts, and it has not arrived
    return not run[FALSE_REPORT]


def act(scene: physics.Scene, run: np.ndarray, turn: int, advance: int, seconds: float) -> bool:
    """Turn by so many mrad, then advance so many mm. False if that ends the run."""
    x, y, cos, sin = run[X], run[Y], run[COS], run[SIN]
    by_cos, by_sin = _TURNS[turn + HALF_TURN, 0], _TURNS[turn + HALF_TURN, 1]
    cos, sin = cos * by_cos - sin * by_sin, sin * by_cos + cos * by_sin
    run[COS], run[SIN] = cos, sin
    run[TURNS] += turn != 0
    run[STEPS] += 1
    run[SECONDS] += seconds
    run[TIME] += seconds
    run[BUMPED] = 0
    if advance:
        x, y, bumped = physics.drive(scene, x, y, cos, sin, advance * 0.001)
        run[MOVES] += 1
        run[TRAVELLED] += (x - run[X]) * cos + (y - run[Y]) * sin
        run[X], run[Y], run[BUMPED] = x, y, bumped
    way = physics.to_nearest_leak(scene, x, y)
    run[FACING] += way[0] * cos + way[1] * sin >= _COS_45 * way[2]
    run[CLOSER] += way[2] < run[DISTANCE]
    run[DISTANCE] = way[2]
    if physics.has_arrived(scene, x, y, way):
        run[ARRIVED] = 1
        return False
    if not scene.walled and physics.is_outside(scene, x, y):
        run[OUTSIDE] = 1
        return False
    return True


def breathe(
    scene: physics.Scene, run: np.ndarray, phase: int, lag: tuple[float, float, float], nose: bool
) -> None:
    """With the nose off, the sensors give clean air and their noise."""
    if phase == breath.INHALE and nose:
        left, right = physics.gas_at_nostrils(scene, run[X], run[Y], run[COS], run[SIN], run[TIME])
        run[LEFT] = physics.inhaled(run[LEFT], left, lag)
        run[RIGHT] = physics.inhaled(run[RIGHT], right, lag)
    elif phase == breath.EXHALE:
        run[LEFT], run[RIGHT] = physics.exhaled(run[LEFT], lag), physics.exhaled(run[RIGHT], lag)


def read_anemometer(scene: physics.Scene, run: np.ndarray, key: int) -> tuple[int, int]:
    """Where the air comes from, in mrad from the heading, and its speed in mm/s."""
    u, v = physics.wind_at(scene, run[X], run[Y], run[TIME])
    noise = physics.noise_at(-key, run[TIME])
    ahead = scene.wind_noise * chance.normal(noise, 0) - u * run[COS] - v * run[SIN]
    aside = scene.wind_noise * chance.normal(noise, 1) + u * run[SIN] - v * run[COS]
    speed = math.sqrt(ahead * ahead + aside * aside)
    return int(1000 * _bearing(ahead, aside)), int(1000 * speed)


def _bearing(x: float, y: float) -> float:
    """atan2 to a thousandth of a radian, which is all that the VM takes, in a fifth of the time."""
    ratio = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-30)
    squared = ratio * ratio
    angle = math.pi / 4 + ratio * (0.995354 + squared * (-0.288679 + squared * 0.079331))
    return math.copysign(math.pi / 2 - math.copysign(math.pi / 2 - angle, x), y)


def mark(run: np.ndarray, path: np.ndarray) -> None:
    row = int(run[STEPS])
    if row < len(path):
        path[row, 0], path[row, 1] = run[X], run[Y]


def steps_allowed(time_limit: float, step_s: float) -> int:
    return int(time_limit / step_s + 1e-6)
