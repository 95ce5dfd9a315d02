from pathlib import Path
from typing import Annotated

import typer

from nosework.cli.output_options import Force
from nosework.core.errors import NoseworkError
from nosework.core.outputs import Outputs


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A run's folder, or its run.mcap.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="A folder for all four files, a .csv file for the samples alone, or a .log file "
            "for the frames alone.  [default: the folder export, beside the log]"
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Write a run as CSV tables, and its frames as a candump log.

    Example: nosework export runs/kitchen --out kitchen.csv
    """
    from nosework.formats.run_export import CANDUMP, TABLES, export
    from nosework.runlog.reader import LogReader

    out = out or (log if log.is_dir() else log.parent) / "export"
    folder, names = out, {name: f"{name}.csv" for name in TABLES} | {CANDUMP: "frames.log"}
    if (suffix := out.suffix.lower()) == ".mcap":
        raise NoseworkError(f"{out}: that is a log's name. Name a .csv file or a folder.")
    if suffix in (".csv", ".log"):
        folder, names = out.parent, {CANDUMP if suffix == ".log" else "samples": out.name}
    outputs = Outputs(folder, list(names.values()), [log], force=force)
    log = LogReader(log).path  # so that a wrong one makes no folder
    with outputs.writing() as scratch:
        notes = export(log, {table: scratch / name for table, name in names.items()})
    for note in notes:
        print(note)
    print("Wrote", ", ".join(str(folder / name) for name in names.values()))
