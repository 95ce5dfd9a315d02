import subprocess

from nosework.board.board_file import BOARD_PACKAGES, package_folder
from nosework.link.wire.frames import EVERY_ROBOT, Frame, to_serial
from nosework.link.wire.messages import TABLE

ECHO = """
import micropython
from nosework_firmware.drivers.usb import UsbPort
from nosework_firmware.links import SerialLink
from nosework_protocol.framing import Packet

def echo(link, packet):
    link._uart.any(), link._uart.write(b"\\0", 1)  # the first poll of each makes its result
    micropython.heap_lock()
    while packet.id != 255:
        while packet.id != 255 and link.receive(packet):
            link.send(packet, True)
        link.flush(1)
    micropython.heap_unlock()

echo(SerialLink(UsbPort()), Packet())
"""


def test_every_byte_crosses_the_usb_port_with_no_allocation(micropython, tmp_path):
    (tmp_path / "echo.py").write_text(ECHO)
    wire = b"".join(to_serial(Frame(byte, bytes([byte] * 8))) for byte in range(256))
    ran = subprocess.run(
        [micropython, tmp_path / "echo.py"],
        input=wire,
        capture_output=True,
        timeout=60,
        env={"MICROPYPATH": ":".join(str(package_folder(name).parent) for name in BOARD_PACKAGES)},
    )
    assert ran.stdout == b"\0" + wire


def test_the_greeting_cannot_interrupt_a_board_that_is_still_starting():
    """Until the firmware has taken the port, Ctrl-C stops it and Ctrl-D restarts it."""
    assert not set(to_serial(TABLE["greet"].encode(EVERY_ROBOT))) & {3, 4}
