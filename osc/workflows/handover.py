"""Carries a cluster's keys, passwords and settings to another machine, as one file."""

import json
import sys
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from osc.model.directory import ClusterDirectory
from osc.model.errors import UsageError
from osc.model.files import write_private
from osc.model.secret_files import place_for_secret, write_secret
from osc.model.settings_file import read_bytes
from osc.model.state import parse_state
from osc.workflows.context import Context

STREAM = Path("-")
_MOST_BYTES = 20_000_000


class _Export(BaseModel):
    osc_export: Literal[1] = 1
    id: str
    files: dict[str, str]


def export_cluster(context: Context, name: str, output: Path) -> None:
    directory = context.directory(name)
    directory.require()
    with directory.lock(if_writable=True):
        text = _Export(id=name, files=_contents(directory)).model_dump_json(indent=2) + "\n"
    if output != STREAM:
        write_secret(place_for_secret("--output", output), text)
    elif sys.stdout.isatty():
        raise UsageError("--output: an export is a secret, and standard output is a terminal.")
    else:
        sys.stdout.buffer.write(text.encode())
    context.report.facts |= {"id": name, "file": None if output == STREAM else str(output)}


def import_cluster(context: Context, source: Path, *, force: bool) -> None:
    export = _read(source)
    directory = context.directory(export.id)
    places = {path.name: path for path in directory.essentials}
    if export.files.keys() - places.keys() or directory.state_file.name not in export.files:
        raise UsageError(f"{source} does not hold the files of a cluster.")
    parse_state(export.files[directory.state_file.name].encode(), source, export.id)
    with directory.lock():
        if not force and directory.state_file.exists() and _contents(directory) != export.files:
            raise UsageError(
                f"This machine has other keys or settings for a cluster named {export.id}.",
                remedy="Use another --state-dir; or --force, which replaces them for good.",
            )
        for name, path in places.items():
            if name in export.files:
                write_private(path, export.files[name])
            else:
                path.unlink(missing_ok=True)
    context.report.facts |= {"id": export.id, "directory": str(directory.path)}


def _contents(directory: ClusterDirectory) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in directory.essentials if path.exists()}


def _read(source: Path) -> _Export:
    data = read_bytes(Path("/dev/stdin") if source == STREAM else source, _MOST_BYTES)
    try:
        return _Export.model_validate(json.loads(data))
    except ValidationError as error:
        if any(item["loc"] == ("osc_export",) for item in error.errors()):
            raise UsageError(f"A newer osc wrote {source}.", remedy="Upgrade osc.") from None
    except (ValueError, RecursionError):
        pass
    raise UsageError(f"{source} is not a whole file of `osc export`.")
