"""The directory that a CI job keeps: a folder for each cluster, and no secret anywhere."""

import os
from pathlib import Path

from osc.model.errors import UsageError
from osc.model.redaction import redact


class Artifacts:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()
        self.clusters: dict[str, None] = {}  # those that the command has worked on, in order

    def prepare(self) -> None:
        """Fail now, and not once there is something to lose."""
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"--artifacts: cannot make {self.root}: {error.strerror}.") from error
        if not os.access(self.root, os.W_OK):
            raise UsageError(f"--artifacts: cannot write to {self.root}.")

    def folder(self, cluster: str) -> Path:
        self.clusters[cluster] = None
        return self.root / cluster

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root.resolve())


def write_public(path: Path, text: str) -> None:
    """Write a file that anyone may be given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(redact(text), encoding="utf-8", errors="replace")
