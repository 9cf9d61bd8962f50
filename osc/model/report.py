"""What a command has done so far. Text and JSON are views of it, after a failure too."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from osc.model.cluster import Cluster


@dataclass
class Step:
    name: str
    title: str
    changed: bool = False
    seconds: float = 0
    failed: bool = False


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


class Progress(Protocol):
    transcript: list[str]  # all that has been said, as a log would show it

    @property
    def can_ask(self) -> bool:
        """Whether someone is at a terminal."""

    def ask_secret(self, question: str) -> str: ...

    def confirm(self, question: str) -> bool: ...

    def started(self, step: Step) -> None: ...

    def finished(self, step: Step) -> None: ...

    def doing(self, text: str) -> None:
        """Say what the current step is doing now."""

    def say(self, text: str) -> None:
        """Say something that should stay on the screen."""


@dataclass
class Report:
    progress: Progress
    id: str = ""
    ose_version: str = ""
    state: str = ""
    cluster: Cluster | None = None
    resume: tuple[str, ...] = ()  # the command that goes on, once there is a cluster to go on with
    steps: list[Step] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # the command's own JSON fields

    @contextmanager
    def step(self, name: str, title: str) -> Iterator[Step]:
        step = Step(name, title)
        self.steps.append(step)
        self.progress.started(step)
        start = time.monotonic()
        try:
            yield step
        except BaseException:
            step.failed = True
            raise
        finally:
            step.seconds = round(time.monotonic() - start, 2)
            self.progress.finished(step)
