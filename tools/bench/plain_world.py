"""The `diffusion` world in plain Python, driven by DEAP: the baseline of evolution.py.

It follows DEAP's own artificial ant example, and shares no code with nosework.
"""

import math
import random
from collections.abc import Callable
from functools import partial
from typing import Any

from deap import algorithms, base, creator, gp, tools

LIMIT, THRESHOLD, NOISE = 350, 0.0034, 0.03 * math.sqrt(3)
RISE, DECAY, REACH = math.exp(-1 / 0.5), math.exp(-1 / 1.4), 0.2

Routine = Callable[[], None]


class Ended(Exception):
    pass


class Robot:
    def __init__(self) -> None:
        self.total_steps = self.arrivals = 0

    def run(self, routine: Routine) -> float:
        """One episode's fitness, by the paper's equation 10."""
        bearing, self.heading = random.uniform(0, math.tau), random.uniform(0, math.tau)
        self.x, self.y, self.distance = 3.5 * math.cos(bearing), 3.5 * math.sin(bearing), 3.5
        self.left = self.right = self.difference = self.measured = self.summed = 0.0
        self.steps = self.facing = self.closer = self.sniffs = 0
        try:
            while True:
                routine()
        except Ended:
            arrived = self.distance <= 0.5
        self.total_steps += self.steps
        self.arrivals += arrived
        return (
            0.5 * max(-0.75, (3.5 - self.distance) / 3.5)
            + (0.2 * (1 - self.steps / LIMIT) + 0.05) * arrived
            + 0.25 * (self.facing / LIMIT - 1)
            + 0.05 * (self.closer / LIMIT - 1)
        )

    def step(self, turn: float = 0.0, advance: float = 0.0) -> None:
        self.steps += 1
        self.heading += turn
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        self.x += advance * cos
        self.y += advance * sin
        distance = math.hypot(self.x, self.y)
        self.facing += -self.x * cos - self.y * sin >= math.sqrt(0.5) * distance
        self.closer += distance < self.distance
        self.distance = distance
        if distance <= 0.5 or abs(self.x) > 5 or abs(self.y) > 5 or self.steps == LIMIT:
            raise Ended
        if self.steps % 3 == 1:
            self.left = self.inhale(self.left, self.heading + math.pi / 4)
            self.right = self.inhale(self.right, self.heading - math.pi / 4)
        elif self.steps % 3 == 2:
            self.difference = self.read(self.left) - self.read(self.right)
            self.summed += self.difference
            self.sniffs += 1
        else:
            self.left *= DECAY
            self.right *= DECAY

    def inhale(self, response: float, angle: float) -> float:
        distance = math.hypot(self.x + REACH * math.cos(angle), self.y + REACH * math.sin(angle))
        gas = 28 * math.exp(-distance / 0.43)
        return gas / (1 + gas) + (response - gas / (1 + gas)) * RISE

    def read(self, response: float) -> float:
        """A nostril: the mean of three sensors, each with its own noise."""
        return sum(random.gauss(response, NOISE) for _ in range(3)) / 3

    def jump(self) -> None:
        self.step(0, 0.2)
        self.step(0, 0.2)

    def measure_average(self) -> None:
        self.step()
        self.measured = self.summed / self.sniffs if self.sniffs else self.difference
        self.summed, self.sniffs = 0, 0

    def measure_intake(self) -> None:
        self.step()
        self.measured = self.difference

    def turn_measured(self) -> None:
        self.step(math.radians(132) * max(-1, min(1, self.measured / THRESHOLD)))

    def measure_turn(self) -> None:
        self.measured = self.difference
        self.turn_measured()

    def turn(self, angle: float) -> None:
        self.step(angle if self.measured >= 0 else -angle)

    def choose(self, then: Routine, otherwise: Routine) -> None:
        (then if abs(self.difference) > THRESHOLD else otherwise)()


def _in_order(*routines: Routine) -> None:
    for routine in routines:
        routine()


def primitives(robot: Robot) -> Any:
    found = gp.PrimitiveSet("tracker", 0)
    found.addPrimitive(lambda *branches: partial(_in_order, *branches), 2, "progn2")
    found.addPrimitive(lambda *branches: partial(_in_order, *branches), 3, "progn3")
    found.addPrimitive(lambda *branches: partial(robot.choose, *branches), 2, "IF")
    terminals = {
        "Move": partial(robot.step, 0, 0.2),
        "Jump": robot.jump,
        "MeasureAverage": robot.measure_average,
        "MeasureIntake": robot.measure_intake,
        "MeasureTurn": robot.measure_turn,
        "Turnmeasured": robot.turn_measured,
        "Turn90": partial(robot.turn, math.pi / 2),
        "Turn45": partial(robot.turn, math.pi / 4),
        "Turnrandom": lambda: robot.step(random.uniform(-math.pi / 2, math.pi / 2)),
        "Turnrandom45": lambda: robot.step(random.choice((-1, 1)) * math.pi / 4),
        "HoldOn": robot.step,
        "Goback": partial(robot.step, math.pi, 0.2),
    }
    for name, terminal in terminals.items():
        found.addTerminal(terminal, name)
    return found


def run_gp1(episodes: int) -> Robot:
    robot = Robot()
    gp1 = gp.compile("progn2(HoldOn, IF(progn2(MeasureTurn, Jump), Move))", primitives(robot))
    for _ in range(episodes):
        robot.run(gp1)
    return robot


def evolve(population: int, generations: int, episodes: int) -> Robot:
    """With the paper's selection and rates."""
    robot = Robot()
    known = primitives(robot)

    def evaluate(tree: Any) -> tuple[float]:
        routine = gp.compile(tree, known)
        return (0.675 + sum(robot.run(routine) for _ in range(episodes)) / episodes,)

    if not hasattr(creator, "Tracker"):
        creator.create("Fitness", base.Fitness, weights=(1.0,))
        creator.create("Tracker", gp.PrimitiveTree, fitness=creator.Fitness)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selRoulette)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=known)
    trees = [creator.Tracker(gp.genHalfAndHalf(known, 1, 4)) for _ in range(population)]
    algorithms.eaSimple(trees, toolbox, 0.5, 0.05, generations - 1, verbose=False)
    return robot
