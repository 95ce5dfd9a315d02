from pathlib import Path
from typing import Annotated

import typer


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A run's folder, or its run.mcap.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="A folder for all four files, a .csv file for the samples alone, or a .log file "
            "for the frames alone.  [default: the folder export, beside the log]"
        ),
    ] = None,
) -> None:
    """Write a run as CSV tables, and its frames as a candump log.

    Example: nosework export runs/kitchen --out kitchen.csv
    """
    from nosework.formats.run_export import CANDUMP, TABLES, export

    out = out or (log if log.is_dir() else log.parent) / "export"
    targets = {name: out / f"{name}.csv" for name in TABLES} | {CANDUMP: out / "frames.log"}
    if out.suffix.lower() in (".csv", ".log", ".mcap"):
        targets = {CANDUMP if out.suffix.lower() == ".log" else "samples": out}
    for note in export(log, targets):
        print(note)
    print("Wrote", ", ".join(map(str, targets.values())))
