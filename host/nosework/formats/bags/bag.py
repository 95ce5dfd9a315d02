"""A bag's topics, and the choice among them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from nosework.core.errors import NoseworkError
from nosework.formats import limits
from nosework.formats.bags.olfaction import usual_types

Listener = Callable[[float, Any], None]  # the time of recording, and the message


class Bag:
    """`topics` gives the type of each topic that has messages."""

    def __init__(self, path: Path, reader: AnyReader) -> None:
        self.path, self._reader = path, reader
        self._connections = [each for each in reader.connections if each.msgcount]
        self.topics = {_rooted(each.topic): each.msgtype for each in self._connections}

    def of_type(self, types: Collection[str]) -> list[str]:
        return sorted(topic for topic, kind in self.topics.items() if kind in types)

    def named(self, topic: str, option: str) -> str:
        if _rooted(topic) not in self.topics:
            raise self.error(f"no topic {topic} for {option}. Found: {self.listing()}.")
        return _rooted(topic)

    def only(self, topics: Sequence[str], what: str, option: str) -> str | None:
        if len(topics) > 1:
            raise self.error(
                f"several topics could give {what}: {', '.join(topics)}. Name one with {option}."
            )
        return topics[0] if topics else None

    def listing(self) -> str:
        kinds = sorted(self.topics.items())
        return ", ".join(f"{topic} ({kind.rpartition('/')[2]})" for topic, kind in kinds) or "none"

    def error(self, text: str) -> NoseworkError:
        return NoseworkError(f"{self.path}: {text}")

    def play(self, listeners: Mapping[str, Sequence[Listener]]) -> None:
        """Hand over the messages of some topics, in one pass."""
        for topic, stamp, raw in self._raw(listeners):
            message = self._decode(topic, raw)
            for listener in listeners[topic]:
                listener(stamp / 1e9, message)

    def last(self, topic: str) -> Any:
        raw = b""
        for *_, raw in self._raw([topic]):  # noqa: B007
            pass
        return self._decode(topic, raw)

    def _raw(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        chosen = [each for each in self._connections if _rooted(each.topic) in topics]
        limits.check_table(self.path, sum(each.msgcount for each in chosen), 0)
        for topic in topics:
            if self.topics[topic] not in self._reader.typestore.fielddefs:
                raise self.error(
                    f"the bag does not define {self.topics[topic]}, the type of {topic}. Export"
                    " that topic to CSV, or record with --storage mcap, which keeps definitions."
                )
        names = {each.topic: _rooted(each.topic) for each in chosen}
        if chosen:
            with _damage_named(self.path):
                for connection, stamp, raw in self._reader.messages(chosen):
                    yield names[connection.topic], stamp, raw

    def _decode(self, topic: str, raw: bytes) -> Any:
        try:
            return self._reader.deserialize(raw, self.topics[topic])
        except Exception as error:
            raise self.error(
                f"a message of {topic} does not fit its type, {self.topics[topic]}. Record with"
                " --storage mcap, which keeps definitions, or export the topic to CSV."
            ) from error


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    with _damage_named(path):
        reader = AnyReader([path], default_typestore=usual_types())
        reader.open()
    try:
        yield Bag(path, reader)
    finally:
        reader.close()


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    # Beside its own errors, the library lets those of SQLite, struct and each codec through.
    except Exception as error:
        raise NoseworkError(
            f"{path}: not a whole ROS bag ({str(error).rstrip('.')[:200]}). If its recording was"
            " cut off, mend it with `rosbag reindex`, `ros2 bag reindex` or `mcap recover`."
        ) from error


def _rooted(topic: str) -> str:
    return topic if topic.startswith("/") else f"/{topic}"


def stamp_of(message: Any) -> float:
    """When a message says that it was measured, or 0."""
    header = getattr(message, "header", None)
    return header.stamp.sec + header.stamp.nanosec / 1e9 if header else 0.0


def frame_of(message: Any) -> str:
    header = getattr(message, "header", None)
    return header.frame_id.lstrip("/") if header else ""
