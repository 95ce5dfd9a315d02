"""`nosework replay`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from nosework.cli.output_options import Force
from nosework.core.errors import NoseworkError
from nosework.core.outputs import Outputs


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A run's folder, or its run.mcap.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Save the page instead of serving it.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to serve.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 0,
    force: Force = False,
) -> None:
    """See a run again in the browser, with a time slider.

    \b
    Examples:
      nosework replay runs/monday
      nosework replay runs/monday/run.mcap --out monday.html
    """
    from nosework.cli.progress import with_progress
    from nosework.view.page.recorded import serve_replay, story_of
    from nosework.view.page.report import save_page

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise NoseworkError(f"{out} is no name for a page. Give --out a name that ends in .html.")
    page = out and Outputs.file(out, [log], force=force)
    story = with_progress(lambda report: story_of(log, progress=report))
    if out and page:
        with page.writing() as scratch:
            save_page(story, scratch / out.name)
        print(f"Wrote {out}.")
        return
    with suppress(KeyboardInterrupt):
        serve_replay(story, lambda at: print(f"Open {at}\nCtrl-C ends it.", flush=True), host, port)
