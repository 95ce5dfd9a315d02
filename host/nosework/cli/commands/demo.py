from pathlib import Path
from typing import Annotated

import typer

from nosework.cli.output_options import Force


def command(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for the run.  [default: demo, demo-2, ...]"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other air and noise.")] = 0,
    force: Force = False,
) -> None:
    """Watch a simulated robot, on the real firmware, survey a room and track its leak.

    Example: nosework demo --out demo
    """
    from itertools import count

    from nosework.run.demo import run_demo
    from nosework.run.results import describe

    names = (Path(f"demo-{number}" if number > 1 else "demo") for number in count(1))
    folder = out or next(name for name in names if not name.exists())
    print(describe(folder, run_demo(folder, seed, say=print, force=force)))
