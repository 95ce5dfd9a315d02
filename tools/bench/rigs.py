"""How fast each simulated rig runs a tracking robot and its host, in times real time."""

import resource
import time

from nosework.rigs.simulated import SimulatedRig
from nosework.testing.bench import Bench
from nosework.world.library import load_world
from nosework.world.simulation import Simulation

SECONDS, STRETCHES = 10, 12
LAYOUTS = (("teensy41", "can"), ("pico2", "serial"), ("teensy41_nose", "gateway"))


def processor_seconds() -> float:
    """Of this process and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(interpreter: str, board: str, transport: str) -> str:
    simulation, speeds = Simulation(load_world("room")), []
    simulation.wind()  # compiles
    before = processor_seconds()
    with SimulatedRig(simulation, interpreter, transport, board=board) as rig:
        bench = Bench(rig, [1], 0)
        bench.load("random-walk")
        bench.do(bench.robot.track())
        for _ in range(STRETCHES):
            began = time.perf_counter()
            bench.advance(SECONDS)
            speeds.append(SECONDS / (time.perf_counter() - began))
        assert bench.robot.mode == "track"
    by_processor = rig.now / (processor_seconds() - before)
    return f"{sorted(speeds)[STRETCHES // 2]:.0f} | {max(speeds):.0f} | {by_processor:.0f}"


def main() -> None:
    print("| rig | board | link | median | best | by processor time, start included |")
    print("|---|---|---|---|---|---|")
    for interpreter in ("cpython", "micropython"):
        for board, transport in LAYOUTS:
            speeds = measure(interpreter, board, transport)
            print(f"| {interpreter} | {board} | {transport} | {speeds} |", flush=True)


if __name__ == "__main__":
    main()
