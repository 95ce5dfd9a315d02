"""Files that a power cut leaves whole: on littlefs, a rename is all or nothing."""

import os


class Folder:
    def __init__(self, path: str) -> None:
        self._prefix = path + "/"
        try:
            os.mkdir(path)
        except OSError:
            pass  # It is there already. Any other cause shows at the first write.

    def read(self, name: str) -> "bytes | None":
        """None if there is no such file. One that cannot be read is empty, and so damaged."""
        try:
            os.stat(self._prefix + name)
        except OSError:
            return None
        try:
            with open(self._prefix + name, "rb") as file:
                return file.read()
        except OSError:
            return b""

    def write(self, name: str, data: bytes) -> None:
        scratch = self._prefix + "scratch"
        with open(scratch, "wb") as file:
            file.write(data)
        os.rename(scratch, self._prefix + name)

    def remove(self, name: str) -> None:
        try:
            os.remove(self._prefix + name)
        except OSError:
            pass
