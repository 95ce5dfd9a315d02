"""The `nosework` command. Each module of `commands` is the subcommand of its name."""

import atexit
import errno
import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from nosework.cli import commands
from nosework.core.errors import NoseworkError


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nosework {version('nosework')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Flash, train and run a robot that sniffs out gas leaks, and map what it smells."""


def application(wanted: str = "") -> typer.Typer:
    """If `wanted` names a command, the others are left out, which starts sooner."""
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def _start_quickly() -> None:
    """For a process that is ours alone. Most of a short command's time goes on its imports."""
    # The solver has threads of its own. Those of BLAS would only spin while the rest is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it scans every package
    atexit.register(gc.freeze)  # or Python's last act is to sweep every module for garbage
    if sys.argv[1:2] == ["map"]:  # it is soon over, and leaves few cycles
        gc.disable()


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        _start_quickly()
    try:
        application(*arguments[:1])(arguments, prog_name="nosework")
    except NoseworkError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("This computer ran out of memory. Use a larger --cell, or a smaller input.")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit("The disk is full. Free some space, or use another --out.")
        if error.filename is None:
            raise
        sys.exit(f"{error.filename}: {error.strerror}. Check the path and its permissions.")
