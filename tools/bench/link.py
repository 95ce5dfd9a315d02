"""Processor time to receive a frame through a pseudo-terminal, beside python-can's own slcan."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import can

from nosework.link.uri import open_link
from nosework.link.wire.frames import Frame, to_serial
from nosework.rigs.pseudo_terminal import PseudoTerminal

BURST, BURSTS = 100, 200
FRAME = Frame(0x3A5, bytes(range(8)))
SLCAN_LINE = b"t3A580001020304050607\r"


def frames_a_second(terminal: PseudoTerminal, wire: bytes, receive: Callable[[], int]) -> float:
    began = time.process_time()
    for _ in range(BURSTS):
        terminal.write(wire * BURST)
        missing = BURST
        while missing:
            missing -= receive()
    return BURST * BURSTS / (time.process_time() - began)


def main() -> None:
    rates = {}
    with tempfile.TemporaryDirectory() as folder:
        terminal = PseudoTerminal(Path(folder))
        with can.Bus(str(terminal.port), "slcan", sleep_after_open=0) as bus:
            rates["python-can's slcan"] = frames_a_second(
                terminal, SLCAN_LINE, lambda: bus.recv(0) is not None
            )
        with open_link(f"can://slcan/{terminal.port}") as link:
            rates["nosework, slcan"] = frames_a_second(
                terminal, SLCAN_LINE, lambda: len(link.receive())
            )
        with open_link(f"serial://{terminal.port}") as link:
            rates["nosework, serial"] = frames_a_second(
                terminal, to_serial(FRAME), lambda: len(link.receive())
            )
        terminal.close()
    print("| receiver | frames a second of processor time |\n|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} |")


if __name__ == "__main__":
    main()
