"""The one rule on what a command may replace, and results that change together."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from nosework.core.errors import NoseworkError

LOG_NAME = "run.mcap"
RUN_RESULTS = ("map.npz", "map.png", "summary.json", "report.html")
RECORDINGS = (".mcap", ".bag", ".db3")
# A line for each file that was written in its folder. Commands only append, so they can share it.
RECORD_NAME = ".nosework-written"

Inputs = Iterable[str | PathLike[str] | None]


class Outputs:
    """Files to write in one folder. They are checked now, before the work, and again after it.

    An input or a recording is never replaced. Without `force`, nor is a run's own result, a file
    that nosework did not write, or one that was edited since. `older` recognises our files from
    before the record was kept. `stale` names earlier results that go if they are not written again,
    and `by_run` says that the folder's own run is writing.
    """

    def __init__(
        self,
        folder: Path,
        names: Sequence[str],
        inputs: Inputs = (),
        *,
        force: bool = False,
        older: Callable[[Path], bool] = lambda path: False,
        stale: Sequence[str] = (),
        by_run: bool = False,
    ) -> None:
        self.folder, self.names, self._stale = folder, names, stale
        # A program or a world may be given by its name or its text, which is no valid path.
        self._inputs = [each for each in inputs if each and os.path.exists(each)]  # noqa: PTH110
        self._force, self._older, self._by_run = force, older, by_run
        self._check()

    @classmethod
    def file(cls, path: Path, inputs: Inputs = (), *, force: bool = False) -> "Outputs":
        return cls(path.parent, [path.name], inputs, force=force)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch folder. If the block succeeds, its files take the place of the old."""
        prefix = f".nosework-{zlib.crc32(os.fsencode(self.names[0])):08x}-"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for killed in self.folder.glob(f"{prefix}*"):
                shutil.rmtree(killed, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=prefix, dir=self.folder) as scratch:
                yield Path(scratch)
                self._publish(Path(scratch))
        except OSError as error:
            raise NoseworkError(
                f"{self.folder}: {error.strerror or error}, so nothing was replaced. If the disk"
                " is full, free some space; else write to another folder."
            ) from error

    def clear(self) -> None:
        """Remove the earlier results, for a run that writes its own as it goes."""
        for path in self._replaceable():
            path.unlink()

    def _publish(self, scratch: Path) -> None:
        self._check()
        new = [scratch / name for name in self.names if (scratch / name).exists()]
        for path in new:
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        with (self.folder / RECORD_NAME).open("a", encoding="utf-8") as record:
            record.write("".join(f"\n{_entry(path)}" for path in new))
        # All the old go before any new one comes, so that not even `kill -9` leaves a mixture.
        old = self._replaceable() if len(self.names) > 1 else []
        moves = [(path, scratch / f"{number}.old") for number, path in enumerate(old)]
        moves += [(path, self.folder / path.name) for path in new]
        try:
            for source, target in moves:
                source.replace(target)
        except BaseException:
            for source, target in reversed(moves if len(moves) > 1 else []):
                if target.exists() and not source.exists():
                    target.replace(source)
            raise

    def _replaceable(self) -> list[Path]:
        stale = [name for name in self._stale if not self._objection(self.folder / name, False)]
        paths = [self.folder / name for name in dict.fromkeys([*self.names, *stale])]
        return [path for path in paths if path.exists()]

    def _check(self) -> None:
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not nearest.is_dir():
            raise NoseworkError(f"{nearest} is a file. Name a folder.")
        if not os.access(nearest, os.W_OK):
            raise NoseworkError(f"{nearest}: cannot write here. Choose another folder.")
        for path in (self.folder / name for name in self.names):
            if objection := self._objection(path, self._force):
                raise NoseworkError(f"{path} {objection}")

    def _objection(self, path: Path, force: bool) -> str:
        if not path.exists():
            return ""
        if not path.is_file():
            return "is a folder or a device. Give the name of a file."
        if any(map(path.samefile, self._inputs)):
            return "is also an input, and inputs are never replaced. Write somewhere else."
        if path.suffix.lower() in RECORDINGS:
            return "is a recording, and those are never replaced. Write somewhere else."
        if force or (self._by_run and path.name == "map.npz"):  # which was the live map
            return ""
        remedy = "Write somewhere else, or add --force to replace it."
        if path.name in RUN_RESULTS and (self.folder / LOG_NAME).exists() and not self._by_run:
            return f"is a result of the run in that folder. {remedy}"
        record = self.folder / RECORD_NAME
        lines = record.read_text("utf-8", "replace") if record.exists() else ""
        if not re.search(rf"(?m)^\w+ {re.escape(json.dumps(path.name))}$", lines):
            return "" if self._older(path) else f"is not nosework's, and would be lost. {remedy}"
        return "" if _entry(path) in lines else f"was edited since nosework wrote it. {remedy}"


def _entry(path: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {json.dumps(path.name)}"
