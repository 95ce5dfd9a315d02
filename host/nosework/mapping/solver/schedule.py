"""Sharing a tree's nodes among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

from nosework.core.jit import kernel

Result = TypeVar("Result")

MOST_THREADS = 8
# A front's calls take about as long as this many operations, whatever its size.
FRONT_OVERHEAD = 100_000
# Less work than this, in operations, does not pay for waking a thread.
SMALLEST_SHARE = 10_000_000


class Schedule:
    """Waves of tasks, leaves first. A task is a range of nodes; those of a wave are independent."""

    def __init__(self, children: np.ndarray, operations: np.ndarray, threads: int) -> None:
        self.threads = threads
        work = _subtree_sums(children, operations + FRONT_OVERHEAD)
        sizes = _subtree_sums(children, np.ones(len(children)))
        share = max(work[-1] / threads * 1.1, SMALLEST_SHARE)
        self.shared = np.zeros(len(children), bool)  # nodes whose two sides run at once
        waves: dict[int, list[tuple[int, int]]] = {}

        def divide(node: int, share: float) -> int:
            first, wave = node + 1 - int(sizes[node]), 0
            if work[node] > share and children[node, 0] >= 0:
                self.shared[node] = True
                first, wave = node, 1 + max(divide(int(child), share) for child in children[node])
            waves.setdefault(wave, []).append((first, node + 1))
            return wave

        root = len(children) - 1
        even = threads == 1 or (threads == 2 and work[children[root]].max() <= share)
        divide(root, share if even else max(share / 3, SMALLEST_SHARE))
        self.waves = [sorted(waves[i], key=lambda task: -work[task[1] - 1]) for i in sorted(waves)]

    def upwards(self, task: Callable[[int, int], object]) -> None:
        self._run(self.waves, task)

    def downwards(self, task: Callable[[int, int], object]) -> None:
        self._run(self.waves[::-1], task)

    def _run(self, waves: list[list[tuple[int, int]]], task: Callable[[int, int], object]) -> None:
        def work_through(waiting: list[tuple[int, int]]) -> None:
            while True:
                try:
                    nodes = waiting.pop()
                except IndexError:
                    return
                task(*nodes)

        with single_threaded_blas():
            for wave in waves:
                waiting, pool = wave[::-1], _pool(os.getpid())
                others = range(min(self.threads, len(wave)) - 1)
                helpers = [pool.submit(work_through, waiting) for _ in others]
                try:
                    work_through(waiting)
                finally:  # after Ctrl-C too, no thread may go on writing
                    waiting.clear()
                    wait(helpers)
                for helper in helpers:
                    helper.result()


def in_threads(task: Callable[[int], Result], numbers: range) -> list[Result]:
    """Run independent tasks side by side. They must not use a `Schedule` themselves."""
    with ThreadPoolExecutor(usable_threads()) as pool:
        return list(pool.map(task, numbers))


def usable_threads() -> int:
    """One for each core, or NUMBA_NUM_THREADS."""
    return min(numba.config.NUMBA_NUM_THREADS, MOST_THREADS)  # type: ignore[attr-defined]


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS's own threads would spin against ours."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a fork inherits a pool but not its threads."""
    return ThreadPoolExecutor(MOST_THREADS, "nosework-solver")


@kernel
def _subtree_sums(children: np.ndarray, values: np.ndarray) -> np.ndarray:
    for node in range(len(children)):
        if children[node, 0] >= 0:
            values[node] += values[children[node, 0]] + values[children[node, 1]]
    return values
