"""Writes a secret where the user asks for it, unless CI would then publish it."""

import os
from pathlib import Path

from osc.model.artifacts import Artifacts
from osc.model.errors import UsageError
from osc.model.files import write_private


def place_for_secret(flag: str, path: Path) -> Path:
    path = path.expanduser()
    if path.exists() and not path.is_file():
        raise UsageError(f"{flag}: {path} is not a plain file.")
    if (artifacts := os.environ.get("ARTIFACTS")) and Artifacts(Path(artifacts)).holds(path):
        raise UsageError(
            f"{flag}: {path} would be a secret among the artifacts in {artifacts}.",
            remedy="Name a file outside that directory.",
        )
    return path


def write_secret(path: Path, text: str) -> None:
    try:
        write_private(path.resolve(), text)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
