"""A run's report: the page with its story inlined, as one file."""

from pathlib import Path

from nosework.core.files import Json
from nosework.core.gas_map import GasMap
from nosework.view.page.html import render
from nosework.view.page.recorded import story_of


def write_report(folder: Path, beside: GasMap | None = None, log: Path | None = None) -> None:
    """Write report.html from a folder's map and log. `beside` is shown next to that map."""
    path = folder / "map.npz"
    final = GasMap.read(path) if path.exists() else None
    save_page(story_of(log or folder, final, beside), folder / "report.html")


def save_page(story: Json, path: Path) -> None:
    path.write_bytes(render(story).encode())
