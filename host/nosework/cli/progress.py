"""Showing what a long command is doing, and ending it on Ctrl-C."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

Result = TypeVar("Result")
QUIET_SECONDS = 2.0  # work that ends sooner says nothing


def with_progress(work: Callable[[Callable[[str], None]], Result]) -> Result:
    """Run `work(report)`, showing the stage that it last reported. It must write no files.

    It runs on a thread of its own, because compiled code holds Ctrl-C back until it returns.
    """
    stages = ["starting"]
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(stages.append))
        except BaseException as error:
            outcome.set_exception(error)

    began, shown, terminal = time.monotonic(), "", sys.stderr.isatty()
    threading.Thread(target=run, daemon=True).start()
    try:
        while wait([outcome], timeout=0.2).not_done:
            if (elapsed := time.monotonic() - began) < QUIET_SECONDS:
                continue
            if terminal:
                line = f"{stages[-1]}, {elapsed:.0f} s"
                print(line.ljust(len(shown)), end="\r", file=sys.stderr, flush=True)
                shown = line
            elif shown != stages[-1]:
                shown = stages[-1]
                print(f"Still working after {elapsed:.0f} s: {shown}.", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        print("\nStopped. Nothing was written.", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(130)  # a usual exit would wait for the solver's threads
    if terminal and shown:
        print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
    return outcome.result()
