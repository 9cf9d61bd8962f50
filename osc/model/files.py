"""Where the shipped data is, and how private files are written."""

import os
import tempfile
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the data inside the package; a checkout holds it beside the package.
_DATA = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
TEMPLATES = _DATA / "templates"
PLAYBOOKS = _DATA / "playbooks"


def write_private(path: Path, contents: str | bytes) -> None:
    """Replace the file all at once, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        try:
            draft.write(contents.encode() if isinstance(contents, str) else contents)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
