"""The largest inputs that are read. Each is far above real use."""

from pathlib import Path

from nosework.core.errors import NoseworkError

ROWS = 10_000_000  # of a table, or of the topics that are used in a bag
COLUMNS = 2_000
PIXELS = 100_000_000
FILE_BYTES = 1_000_000_000
WORKBOOK_BYTES = 500_000_000  # once unpacked
WORKBOOK_CELLS = 20_000_000


def check_file(path: Path) -> None:
    """Refuse what is missing, no plain file, or too large."""
    if not path.exists():
        raise NoseworkError(f"{path}: no such file. Check the path.")
    if not path.is_file():
        raise NoseworkError(f"{path}: not a file. Name a file.")
    if (size := path.stat().st_size) > FILE_BYTES:
        raise NoseworkError(
            f"{path}: {size:,} bytes is over the limit of {FILE_BYTES:,} for such a file."
            " Check that it is the right file, or cut it down."
        )


def check_table(path: Path, rows: int, columns: int) -> None:
    for count, most, what in ((rows, ROWS, "rows"), (columns, COLUMNS, "columns")):
        if count > most:
            raise NoseworkError(
                f"{path}: {count:,} {what} is over the limit of {most:,}. Cut the file down."
            )
