"""Fuzz the serial framing, and the board and the bridge behind it.

uv run --with atheris python -m tools.fuzz.framing -max_total_time=300
"""

import sys
from importlib import import_module

atheris = import_module("atheris")

with atheris.instrument_imports(include=["nosework", "nosework_protocol", "nosework_firmware"]):
    from nosework.bridge import Bridge
    from nosework.link.wire.frames import Frame, SerialDecoder, to_serial
    from nosework_firmware import app
    from nosework_firmware.devices import Devices
    from nosework_firmware.links import SerialLink
    from nosework_firmware.store import Folder
    from nosework_protocol import codec

LAST = Frame(0x123, b"\0last\0")


class Memory(Folder):
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def read(self, name: str) -> bytes | None:
        return self.files.get(name)

    def write(self, name: str, data: bytes) -> None:
        self.files[name] = data

    def remove(self, name: str) -> None:
        self.files.pop(name, None)


class Wire:
    incoming = outgoing = b""

    def any(self) -> int:
        return len(self.incoming)

    def readinto(self, buffer: bytearray, size: int) -> int:
        buffer[:size], self.incoming = self.incoming[:size], self.incoming[size:]
        return size

    def txdone(self) -> bool:
        return True

    def write(self, buffer: bytearray, size: int) -> None:
        self.outgoing += buffer[:size]


def well_formed(data: bytes) -> list[Frame]:
    """A fuzzer seldom gets past a CRC, so its bytes are also read as frames of robot 1."""
    rows = (data[at : at + 9].ljust(9, b"\0") for at in range(0, len(data), 9))
    return [
        Frame((row[0] & 63) << 5 | 4 | row[0] >> 6, row[1 : 1 + codec.SIZES[row[0] & 63]])
        for row in rows
    ]


def check(data: bytes) -> None:
    *found, last = SerialDecoder().feed(data + to_serial(LAST))
    assert last == LAST
    assert all(to_serial(frame).strip(b"\0") in data for frame in found)

    if len(data) % 9:  # The rest is far slower, so only whole rows go on to it.
        return
    devices, wire, bridge, decoder = Devices(Memory()), Wire(), Bridge(), SerialDecoder()
    devices.links.append(SerialLink(wire))
    node = app.create(devices)
    assert isinstance(node, app.NoseNode)
    bridge.fetch("settings")
    wire.incoming = data
    for step, frame in enumerate(well_formed(data)):
        wire.incoming += to_serial(frame)
        node.step(20 * step)
        assert node.permit.granted() or not any(node.robot.drive.duties + node.robot.fans)
        answers, wire.outgoing = decoder.feed(wire.outgoing), b""
        wire.incoming += b"".join(map(to_serial, bridge.step(step / 50, [*answers, frame])))
    assert decoder.errors == 0


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-max_len=180", "-len_control=0", "-timeout=5"], check)
    atheris.Fuzz()
