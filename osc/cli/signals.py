"""Turns signals and the time limit into an exception, but only while there is work to stop."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

# `timeout` signals a script's whole group, and the script's trap then passes the signal on.
_ECHO_S = 2


class Signals:
    """From its making on, a signal waits for `stoppable`; after that, it is too late for one."""

    def __init__(self) -> None:
        self._is_stoppable, self._early, self._heard_at = False, 0, -float("inf")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, self._hear)

    @contextmanager
    def stoppable(self, limit_s: int) -> Iterator[None]:
        signal.alarm(limit_s)
        try:
            self._is_stoppable = True
            if self._early:
                self._hear(self._early, None)
            yield
        finally:
            self._is_stoppable = False
            signal.alarm(0)

    def _hear(self, number: int, _: object) -> None:
        if not self._is_stoppable:
            self._early = number
            return
        if number != signal.SIGALRM:
            if time.monotonic() - self._heard_at < _ECHO_S:
                return
            self._heard_at = time.monotonic()
        from osc.model.concurrency import stop

        stop(number)
