"""A private directory for one command's sockets and playbook runs."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

# Not TMPDIR: a socket's path must be short, and ssh misreads spaces and '%' in paths.
_PARENT = Path("/tmp")
_HELD = "held"


class Scratch:
    def __init__(self) -> None:
        _remove_abandoned()
        self.path = Path(tempfile.mkdtemp(prefix="osc-", dir=_PARENT))
        self._lock = (self.path / "new").open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        (self.path / "new").rename(self.path / _HELD)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.close()


def _remove_abandoned() -> None:
    """An osc that was killed has left its run there, with an inventory and its secrets."""
    for directory in _PARENT.glob("osc-????????"):
        with suppress(OSError):
            if directory.lstat().st_uid == os.getuid():
                with (directory / _HELD).open() as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(directory)
