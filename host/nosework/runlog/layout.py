"""What a run log holds, for its writer and its reader alike."""

import struct
import zlib
from collections.abc import Mapping

import numpy as np

FORMAT_VERSION = 1
LIBRARY = "nosework"
METADATA = "nosework"

# The record of a run is on these two channels. All others are decoded copies for Foxglove, and
# come after them in every chunk, so that a reader can skip the rest of the chunk.
FRAMES_CHANNEL, EVENTS_CHANNEL = 1, 2

# A batch of frames is a ROS 1 message, because that is also a packed numpy array.
FRAME = np.dtype(
    [("t", "<f8"), ("id", "<u4"), ("link", "u1"), ("sent", "?"), ("size", "u1"), ("data", "u1", 8)]
)
PACKED_FRAME = struct.Struct("<dIB?B8s")
FRAME_COUNT = struct.Struct("<I")
FRAMES_SCHEMA = f"""nosework/Frame[] frames
{"=" * 80}
MSG: nosework/Frame
float64 t
uint32 id
uint8 link
bool sent
uint8 size
uint8[8] data
"""

RECORD_HEAD = struct.Struct("<BQ")  # opcode, length
MESSAGE_HEAD = struct.Struct("<BQHIQQ")  # those, then channel, sequence, log and publish times


def checksum(settings: str, attachments: Mapping[str, bytes]) -> str:
    """MCAP has none for metadata, and none that shows a missing attachment."""
    named = (name.encode() + data for name, data in attachments.items())
    return str(zlib.crc32(b"".join([settings.encode(), *named])))
