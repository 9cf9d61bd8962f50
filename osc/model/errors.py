"""Failures that users see. An error's type picks the exit code."""

import signal
from collections.abc import Sequence
from typing import ClassVar


class OscError(Exception):
    """What went wrong, and what to do about it."""

    kind: ClassVar[str] = "internal"
    exit_code: ClassVar[int] = 1

    def __init__(self, cause: str, *, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


class ExecutorError(OscError):
    kind, exit_code = "executor", 1


class UsageError(OscError):
    kind, exit_code = "usage", 2


class DriftError(OscError):
    kind, exit_code = "drift", 3


class InstallerError(OscError):
    kind, exit_code = "installer", 10


class CloudError(OscError):
    kind, exit_code = "cloud", 11


class CheckError(OscError):
    kind, exit_code = "check", 12


class SshError(OscError):
    kind, exit_code = "ssh", 22


class PackageError(OscError):
    kind, exit_code = "packages", 44


class StorageError(OscError):
    kind, exit_code = "storage", 51


class DnsError(OscError):
    kind, exit_code = "dns", 53


class ImageError(OscError):
    kind, exit_code = "image", 61


class Stopped(BaseException):
    """A signal or the time limit. Not an Exception, so that no library's retry loop eats it."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        timed_out = signal_number == signal.SIGALRM
        self.kind = "timeout" if timed_out else "interrupted"
        self.exit_code = 124 if timed_out else 128 + signal_number


def raise_together(problems: Sequence[OscError]) -> None:
    """Raise all the problems, if any, as one error with the lowest of their exit codes."""
    if len(problems) == 1:
        raise problems[0]
    if problems:
        leading = min(problems, key=lambda problem: problem.exit_code)
        causes = "".join("\n- " + problem.cause.replace("\n", "\n  ") for problem in problems)
        remedies = dict.fromkeys(problem.remedy for problem in problems if problem.remedy)
        raise type(leading)(f"{len(problems)} problems:{causes}", remedy="\n".join(remedies))
