"""Records, which are what a board stores, and their passage over a link in chunks.

A record is a version byte, its kind, the payload's length in two bytes, the payload, and a CRC-32
of all that. It is sent and stored as it is, so one check covers both the link and the flash.
"""

import struct
from binascii import crc32

VERSION = 1
HEADER_SIZE = 4
OVERHEAD = HEADER_SIZE + 4
CHUNK_SIZE = 7
MAX_CHUNKS = 96
CHUNKS_A_FETCH = 8
MAX_SIZE = CHUNK_SIZE * MAX_CHUNKS
# The payload of settings and of a calibration is a list of these: a place and a value.
ENTRY = "<Bi"
ENTRY_SIZE = 5


def seal(kind: int, payload: bytes) -> bytes:
    body = struct.pack("<BBH", VERSION, kind, len(payload)) + payload
    return body + struct.pack("<I", crc32(body))


def unseal(record: bytes, kind: int) -> "bytes | None":
    """The payload, or None unless this is a whole record of that kind."""
    payload = record[HEADER_SIZE:-4]
    return payload if len(record) <= MAX_SIZE and seal(kind, payload) == record else None


def chunks_in(size: int) -> int:
    return (size + CHUNK_SIZE - 1) // CHUNK_SIZE


class Assembler:
    """Gathers a record's chunks, in any order and with any repeats."""

    def __init__(self) -> None:
        self.size = 0
        self._buffer = bytearray(MAX_SIZE)
        self._present = bytearray(MAX_CHUNKS)

    def begin(self, size: int) -> bool:
        """False if no record is that size."""
        fits = OVERHEAD <= size <= MAX_SIZE
        self.size = size if fits else 0
        for index in range(MAX_CHUNKS):
            self._present[index] = 0
        return fits

    def add(self, index: int, data: "bytes | bytearray", start: int) -> None:
        if index < chunks_in(self.size):
            for offset in range(CHUNK_SIZE):
                self._buffer[index * CHUNK_SIZE + offset] = data[start + offset]
            self._present[index] = 1

    def first_missing(self) -> int:
        """-1 once every chunk is here."""
        for index in range(chunks_in(self.size)):
            if not self._present[index]:
                return index
        return -1

    def record(self) -> bytes:
        return bytes(self._buffer[: self.size])
