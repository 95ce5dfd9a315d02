"""The files of a bag, opened whatever their names and compression."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from pydantic import BaseModel
from rosbags import rosbag1, rosbag2

from nosework.core.errors import NoseworkError
from nosework.core.settings_file import read_settings

Reader = rosbag1.Reader | rosbag2.Reader


class _Contents(BaseModel):
    relative_file_paths: list[str]


class _Metadata(BaseModel):
    """The files say all else themselves, and recorders often leave the rest of this wrong."""

    rosbag2_bagfile_information: _Contents


def open_readers(path: Path, stack: ExitStack) -> list[Reader]:
    readers: list[Reader] = []
    for file in _files_in(path) if path.is_dir() else [path]:
        with damage_named(file):
            if file.suffix == ".zstd":
                plain = Path(stack.enter_context(TemporaryDirectory()), file.stem)
                with file.open("rb") as packed, plain.open("wb") as unpacked:
                    zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
                file = plain
            reader = rosbag1.Reader(file) if ".bag" in file.suffixes else rosbag2.Reader(file)
            stack.enter_context(reader)
        readers.append(reader)
    return readers


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    # Beside its own errors, the library lets those of SQLite, struct and each codec through.
    except Exception as error:
        tool = (
            "`rosbag reindex`"
            if ".bag" in path.suffixes
            else "`ros2 bag reindex` or `mcap recover`"
        )
        raise NoseworkError(
            f"{path}: not a whole ROS bag ({str(error).rstrip('.')[:200]}). If its recording was"
            f" cut off, mend it with {tool}."
        ) from error


def _files_in(folder: Path) -> list[Path]:
    if (path := folder / "metadata.yaml").exists():
        listed = read_settings(path, _Metadata, "a bag's metadata").rosbag2_bagfile_information
        return [folder / Path(name).name for name in listed.relative_file_paths]
    files = [f for f in folder.iterdir() if re.search(r"\.(mcap|db3)(\.zstd)?$", f.name)]
    if len({re.sub(r"(_\d+)?\.(mcap|db3)(\.zstd)?$", "", file.name) for file in files}) != 1:
        raise NoseworkError(f"{folder}: a folder with several recordings. Name the files in it.")
    return sorted(files, key=lambda file: (len(file.name), file.name))
