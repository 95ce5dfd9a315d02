"""Finding out which robots are on a run's links, before anything is commanded or written."""

import time
from collections.abc import Sequence

from nosework.bridge.state import wrong_protocol
from nosework.core.errors import NoseworkError
from nosework.link.base import Link
from nosework.link.port import ports_here
from nosework.link.wire.frames import EVERY_ROBOT, NOSE, split_id
from nosework.link.wire.messages import PROTOCOL_VERSION, TABLE

PATIENCE_SECONDS = 2.5
ROLL_CALL_SECONDS = 0.6  # long enough for a second robot to answer, on a lossy link
GREETING_SECONDS = 0.05

Address = tuple[int, int]  # a link's place in the run, and a robot's number on it


def find_robots(links: Sequence[Link], wanted: Sequence[int]) -> list[Address]:
    """The wanted numbers, in that order, or else the one robot on each link."""
    versions = _roll_call(links, wanted)
    for index, link in enumerate(links):
        numbers = sorted(number for place, number in versions if place == index)
        if not numbers:
            diagnosis = link.diagnosis()
            ports = "" if ports_here() in diagnosis else f" {ports_here()}"
            raise NoseworkError(diagnosis + ports)
        if len(numbers) > 1 and not wanted:
            raise NoseworkError(
                f"{link.name}: robots {_listed(numbers)} answer. Name each to use with --robot."
            )
    answering = sorted({number for _, number in versions})
    if missing := [number for number in wanted if number not in answering]:
        raise NoseworkError(
            f"Robot {missing[0]} does not answer, but {_listed(answering)} did. "
            "Check its power, and the number in its board file."
        )
    found = sorted(versions)
    chosen = [each for n in dict.fromkeys(wanted) for each in found if each[1] == n] or found
    for index, number in chosen:
        if (version := versions[index, number]) != PROTOCOL_VERSION:
            raise NoseworkError(f"{links[index].name}: {wrong_protocol(number, NOSE, version)}")
    return chosen


def _roll_call(links: Sequence[Link], wanted: Sequence[int]) -> dict[Address, int]:
    versions: dict[Address, int] = {}
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for index, link in enumerate(links):
            link.send([TABLE["greet"].encode(EVERY_ROBOT)])
            for frame in link.receive():
                _, number, node = split_id(frame[0])
                decoded = TABLE.decode(frame)
                if decoded and decoded[0].name == "identity" and node == NOSE:
                    versions[index, number] = decoded[1]["protocol"]
        every_link = len({index for index, _ in versions}) == len(links)
        if every_link and set(wanted) <= {number for _, number in versions}:
            deadline = min(deadline, time.monotonic() + ROLL_CALL_SECONDS)
        time.sleep(GREETING_SECONDS)
    return versions


def _listed(numbers: Sequence[int]) -> str:
    return " and ".join(map(str, numbers))
