"""The precompiled firmware's size, heap and loop time on MicroPython, and the host's codec.

uv run python -m tools.bench.firmware
"""

import json
import subprocess
import tempfile
import timeit
from pathlib import Path

import cantools
import numpy as np

from nosework.board.board_file import package_folder, read_board
from nosework.board.flashing.image import compile_firmware
from nosework.link.wire.messages import RECORDS, TABLE
from nosework.program.compiler import compile_program
from nosework.program.library import load_program
from nosework.rigs.interpreter import require_micropython
from nosework_protocol.transfer import seal

# It tracks untethered for a simulated minute, with the heap locked. The fakes are made before the
# first look at the heap, except for their pins and serial buffers, which count against us.
ON_THE_BOARD = """
import gc, json, sys, time, micropython
from array import array
from onboard import machine, wires
from onboard.circuit import BoardFile, Circuit

def run(pins):
    inputs, outputs = array("i", range(wires.WORDS)), array("i", range(wires.WORDS))
    for word in range(wires.WORDS):  # A list of zeros would be garbage, and spoil the count.
        inputs[word] = outputs[word] = 0
    for sensor in range(6):
        inputs[wires.GAS + sensor] = 13000 + 100 * sensor
    inputs[wires.ELAPSED_MS], inputs[wires.BATTERY_MV] = 5, 7400
    inputs[wires.SWITCHES] = wires.INHALE_TURNING | wires.EXHALE_TURNING
    circuit, times = Circuit(pins, inputs, outputs), array("i", range(12000))
    machine.attach(circuit)
    sys.modules["machine"] = machine
    gc.collect()
    before = gc.mem_alloc()
    from nosework_firmware import boot
    from nosework_firmware.drivers import usb
    node = boot.wiring.build(BoardFile(pins), "nosework", 0, 1)
    gc.collect()
    heap = gc.mem_alloc() - before
    node.robot.records.settings[0] = 500
    travel = [0, 0]
    micropython.heap_lock()
    for step in range(-200, len(times)):
        if step == -20:
            inputs[wires.SWITCHES] |= wires.START
        left, right = outputs[wires.TRACKS], outputs[wires.TRACKS + 1]
        inputs[wires.GYRO] = 20 * (right - left)
        for side in range(2):
            travel[side] += 2 * outputs[wires.TRACKS + side]
            inputs[wires.ENCODERS + side] = travel[side] // 500 & 0xFFFF
        circuit.take_in()
        began = time.ticks_us()
        node.step(5 * (step + 200))
        times[step] = time.ticks_diff(time.ticks_us(), began)
        circuit.put_out()
    micropython.heap_unlock()
    assert node.permit.granted() and node.robot.mode == 2, node.permit.faults
    print(json.dumps([heap, list(times)]))

run(json.load(sys.stdin))
"""


def run_board(board: str, folder: str) -> tuple[int, list[int]]:
    ran = subprocess.run(
        [require_micropython(), "bench.py"],
        input=json.dumps(read_board(board) | {"USB": False}),
        text=True,
        stdout=subprocess.PIPE,
        cwd=folder,
        env={"MICROPYPATH": f"{folder}:{package_folder('nosework') / 'rigs'}"},
    )
    if ran.returncode:
        raise SystemExit(ran.stdout)
    heap, times = json.loads(ran.stdout)
    return heap, times


def board_rows() -> None:
    compiled = compile_firmware()
    print(f".mpy files: {sum(map(len, compiled.values())) / 1000:.1f} KB (limit 70)\n")
    print("| board | heap, KB (limit 128) | mean step, µs | longest, µs (period 5,000) |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program = seal(RECORDS.index("program"), compile_program(load_program("gp1")))
        files = compiled | {"nosework/program.rec": program, "bench.py": ON_THE_BOARD.encode()}
        for name, content in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        for board in ("teensy41", "pico2"):
            heaps, runs = zip(*(run_board(board, folder) for _ in range(5)), strict=True)
            # Every run takes the same steps, so the quickest of each is the one left undisturbed.
            times = np.min(runs, axis=0)
            print(f"| {board} | {max(heaps) / 1000:.0f} | {times.mean():.0f} | {times.max()} |")


def codec_rows() -> None:
    database = cantools.database.load_file(Path(__file__).parents[2] / "docs/nosework.dbc")
    assert isinstance(database, cantools.database.can.Database)
    pose = TABLE["pose"]
    frame = pose.encode(1, x=1.5, y=-2, heading=0.3, time=4)
    rows = np.tile(np.frombuffer(frame.data, np.uint8), (20_000, 1))
    print("\n| decoding `pose` | million frames a second |\n|---|---|")
    for name, decode, frames, calls in (
        ("cantools", lambda: database.decode_message(*frame), 1, len(rows)),
        ("nosework, one at a time", lambda: TABLE.decode(frame), 1, len(rows)),
        ("nosework, a log's column", lambda: pose.decode_many(rows), len(rows), 1),
    ):
        seconds = min(timeit.repeat(decode, number=calls, repeat=7))
        print(f"| {name} | {frames * calls / seconds / 1e6:.2f} |")


if __name__ == "__main__":
    board_rows()
    codec_rows()
