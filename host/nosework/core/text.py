"""Tables for a terminal."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[object]]) -> str:
    """The first column to the left, and the others to the right."""
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells
    )
