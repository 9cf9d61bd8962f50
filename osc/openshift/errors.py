"""The ways in which a check does not pass."""


class UnmetError(Exception):
    """The first line says what is wrong. Any others are evidence, such as the end of a log."""

    def __init__(self, cause: str, *, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return self.cause

    def add_evidence(self, lines: list[str]) -> None:
        self.cause = "\n".join([self.cause, *(f"  {line}" for line in lines)])


class NotYetError(UnmetError):
    """It may pass if it is given time."""


class FailedError(UnmetError):
    """Waiting will not help."""


class MissingError(FailedError):
    """An object that the install made is gone."""


class StuckError(FailedError):
    """Only a new deployment could bring a pod that serves."""
