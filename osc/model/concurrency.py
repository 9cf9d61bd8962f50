"""Work done side by side, and waiting. Both end promptly when the command is stopped."""

import itertools
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from osc.model.errors import Stopped

Item = TypeVar("Item")
Value = TypeVar("Value")

# Signals reach only the main thread; this tells the others.
stopping = threading.Event()
_GRACE_S = 3


def in_parallel(
    function: Callable[[Item], Value], items: Iterable[Item], limit: int = 10
) -> list[Value]:
    """Return the function's value for each item, in order.

    All calls end before the first failure is raised, so that no work outlives its caller.
    """

    def unless_stopping(item: Item) -> Value:
        pause(0)
        return function(item)

    pool = ThreadPoolExecutor(limit)
    futures = []
    try:
        for item in items:
            futures.append(pool.submit(unless_stopping, item))
        wait(futures)
    except Stopped:
        # A create request that is under way should land before a `delete` comes looking.
        wait(futures, timeout=_GRACE_S)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [future.result() for future in futures]


def stop(signal_number: int) -> NoReturn:
    stopping.set()
    raise Stopped(signal_number)


@contextmanager
def overtime(limit_s: int) -> Iterator[None]:
    """Go on after a stop, to clean up, under a time limit of its own. Another signal ends it."""
    stopping.clear()
    signal.alarm(limit_s)
    try:
        yield
    finally:
        signal.alarm(0)


def pause(seconds: float) -> None:
    if stopping.wait(seconds):
        raise Stopped(signal.SIGINT)


def attempts(
    timeout_s: float, first_pause_s: float = 0.2, longest_pause_s: float = 3
) -> Iterator[int]:
    """Yield at once, then after ever longer pauses, until the time is up."""
    deadline = time.monotonic() + timeout_s
    pause_s = first_pause_s
    for attempt in itertools.count(1):
        yield attempt
        left_s = deadline - time.monotonic()
        if left_s <= 0:
            return
        pause(min(pause_s, left_s))
        pause_s = min(pause_s * 1.25, longest_pause_s)
