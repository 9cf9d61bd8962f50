"""Progress on standard error: live on a terminal, plain timestamped lines anywhere else."""

import logging
import os
import sys
import time
from contextlib import suppress

import click

from osc.model.redaction import redact
from osc.model.report import Progress, Step

_UNCHANGED_BY_NATURE = ("check", "connect", "verify")


def open_progress(*, debug: bool) -> Progress:
    live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not debug
    progress = LiveProgress() if live else PlainProgress()
    logging.getLogger().addHandler(logging.NullHandler())  # libraries' warnings are not for users
    if debug:
        logger = logging.getLogger("osc")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(_DebugHandler(progress))
    return progress


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"


def _outcome(step: Step) -> str:
    if step.failed:
        return f"failed after {duration(step.seconds)}"
    if step.changed or step.name in _UNCHANGED_BY_NATURE:
        return duration(step.seconds)
    return "nothing to do"


class _Base:
    """Asks questions, and keeps the plain form of all progress."""

    def __init__(self) -> None:
        self.transcript: list[str] = []
        self._last = ""

    def started(self, step: Step) -> None:
        self._note(f"{step.title}...")

    def finished(self, step: Step) -> None:
        self._note(f"{step.title}: {_outcome(step)}")

    def doing(self, text: str) -> None:
        if text != self._last:
            self._last = text
            self._note(f"  {text}")

    def say(self, text: str) -> None:
        self._note(text)

    def _note(self, text: str) -> str:
        self.transcript.append(line := f"{time.strftime('%H:%M:%S')} {redact(text)}")
        return line

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    def ask_secret(self, question: str) -> str:
        return str(click.prompt(question, hide_input=True, err=True))

    def confirm(self, question: str) -> bool:
        return click.confirm(question, err=True)


class PlainProgress(_Base):
    def _note(self, text: str) -> str:
        line = super()._note(text)
        with suppress(OSError):  # a closed log must not stop the work
            click.echo(line, err=True)
        return line


class LiveProgress(_Base):
    def __init__(self) -> None:
        super().__init__()
        from rich import progress
        from rich.console import Console
        from rich.table import Column

        self._console = Console(stderr=True, highlight=False, markup=False)
        detail = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._display = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[detail]}", "dim", markup=False, table_column=detail),
            console=self._console,
            transient=True,
            expand=True,
            redirect_stdout=False,
        )

    def started(self, step: Step) -> None:
        super().started(step)
        self._display.add_task(step.title, detail="")
        self._display.start()

    def finished(self, step: Step) -> None:
        from rich.text import Text

        super().finished(step)
        self._display.remove_task(self._display.task_ids[-1])
        self._display.stop()
        mark = ("✗", "red") if step.failed else ("✓", "green")
        self._console.print(Text.assemble(mark, f" {step.title:<34} ", (_outcome(step), "dim")))

    def doing(self, text: str) -> None:
        super().doing(text)
        for task_id in self._display.task_ids[-1:]:
            self._display.update(task_id, detail=redact(text).partition("\n")[0])

    def say(self, text: str) -> None:
        super().say(text)
        self._console.print(redact(text), soft_wrap=True)


class _DebugHandler(logging.Handler):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        self._progress.say(f"    debug: {record.getMessage()}")
