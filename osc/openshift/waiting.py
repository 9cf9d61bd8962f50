"""Tries a probe until it passes, fails for good, or has had its time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from osc.model.concurrency import attempts
from osc.model.report import Progress
from osc.openshift.errors import NotYetError

Value = TypeVar("Value")
_SETTLING_S = 5


@dataclass(frozen=True)
class Wait:
    check: str
    timeout_s: float
    progress: Progress
    # Called after each try in vain. It raises if something that the check needs has failed.
    watch: Callable[[], object] = lambda: None

    def __call__(self, probe: Callable[[], Value]) -> Value:
        for _ in attempts(self.timeout_s):
            try:
                return probe()
            except NotYetError as error:
                self.progress.doing(f"{self.check}: {error}")
                failure = error
            self.watch()
        raise failure

    def for_new_object(self, times: int = 1) -> Self:
        """What was made just now takes the cluster a moment, however impatient the user is."""
        return replace(self, timeout_s=max(self.timeout_s * times, _SETTLING_S))
