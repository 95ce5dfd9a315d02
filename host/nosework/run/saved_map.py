"""The live map, as the mapper's process last saved it."""

from pathlib import Path
from threading import Thread

from nosework.core.errors import NoseworkError
from nosework.core.gas_map import GasMap


class SavedMap:
    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, 0
        self._reader: Thread | None = None
        self._map: GasMap | None = None

    def latest(self) -> GasMap | None:
        """The map as it was a moment ago, or None while a thread reads it: a run never waits."""
        if self._reader is None:
            self._reader = Thread(target=self._read, daemon=True)
            self._reader.start()
        if self._reader.is_alive():
            return None
        self._reader = None
        return self._map

    def _read(self) -> None:
        try:
            if (stamp := self._path.stat().st_mtime_ns) != self._stamp:
                self._map, self._stamp = GasMap.read(self._path), stamp
        except (OSError, NoseworkError):  # the first map is still being made
            self._map = None
