"""How the project's hot loops are compiled."""

import sys
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let other threads run beside it."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


class _CompilingNotice(event.Listener):
    """Explains the first run's long pause, once."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("nosework"):
            self.said = True
            print("Compiling for this machine; later runs start at once.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilingNotice())
