"""The host's codec, the board's and the DBC file, each against cantools."""

import random
import subprocess
import sys
from pathlib import Path

import cantools
import numpy as np
import pytest

from nosework.link.wire.frames import HOST, IMU
from nosework.link.wire.messages import TABLE
from nosework.link.wire.schema import Table
from nosework_protocol import codec
from nosework_protocol.framing import Packet

ROOT = Path(__file__).parents[2]
RANGES = {
    "u8": (0, 255),
    "u16": (0, 65535),
    "i16": (-32768, 32767),
    "u30": (0, 2**30 - 1),
    "i30": (-(2**29), 2**29 - 1),
}


@pytest.fixture(scope="module")
def database():
    return cantools.database.load_file(ROOT / "docs/nosework.dbc")


def examples(message):
    """Each field's integers: all lowest, all highest, and some at random."""
    numbers = [field for field in message.fields if not field.is_bytes]
    generator = random.Random(message.kind)
    for pick in (min, max, *[generator.randint] * 20):
        yield {field.name: pick(*RANGES[field.type]) for field in numbers}


def test_generated_files_are_up_to_date():
    subprocess.run(
        [sys.executable, "-m", "tools.generate.protocol", "--check"], cwd=ROOT, check=True
    )


@pytest.mark.parametrize("message", list(TABLE), ids=lambda message: message.name)
def test_cantools_and_both_codecs_agree(database, message):
    theirs = database.get_message_by_name(f"robot1_{message.name}")
    blank = {field.name: 0 for field in message.fields if field.is_bytes}
    for raw in examples(message):
        data = theirs.encode(raw | blank, scaling=False, strict=False)
        expected = database.decode_message(theirs.frame_id, data, decode_choices=False)
        found, values = TABLE.decode((theirs.frame_id, data))
        assert found is message
        assert message.encode(1, **values) == (theirs.frame_id, data)
        columns = message.decode_many(np.frombuffer(data.ljust(8, b"\0"), np.uint8)[None])
        for name in raw:
            assert values[name] == columns[name][0] == pytest.approx(expected[name])
        if message.sender != HOST:
            packet = getattr(codec, f"pack_{message.name}")(Packet(), *raw.values())
            assert (packet.id >> 5, packet.data[: packet.size]) == (message.kind, data)
        if message.sender in (HOST, IMU):
            assert {name: getattr(codec, f"{message.name}_{name}")(data) for name in raw} == raw


def test_stop_wins_the_bus_and_all_messages_fit_a_classic_frame():
    assert TABLE["stop"].encode(0, number=0).id == 0
    assert all(message.size <= 8 and message.kind < 64 for message in TABLE)


def test_an_unknown_or_cut_frame_decodes_to_nothing():
    assert TABLE.decode((63 << 5, b"")) is None
    assert TABLE.decode((TABLE["pose"].kind << 5, bytes(7))) is None


def test_the_table_survives_json():
    assert list(Table.from_json(TABLE.to_json())) == list(TABLE)
