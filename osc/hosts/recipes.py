"""A digest of all that a playbook would do, so that a change in it counts as drift."""

import functools
import hashlib
import re
from pathlib import Path

from osc.model.files import PLAYBOOKS

_ROLES = PLAYBOOKS / "roles"
# An entry of `roles`, or the name in an import. A YAML parser would slow every command.
_ROLE_NAME = re.compile(rb"^ +(?:-|- role:|name:) (\w+)$", re.MULTILINE)


@functools.cache
def playbook_digest(playbook: str) -> str:
    main = PLAYBOOKS / f"{playbook}.yml"
    paths = [main, PLAYBOOKS / "group_vars/all.yml", *sorted(_files_of_roles(main))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _files_of_roles(user: Path) -> set[Path]:
    """Of the roles that a file names, and of those that they name."""
    roles = {_ROLES / name.decode() for name in _ROLE_NAME.findall(user.read_bytes())}
    # pip compiles the Python among them, differently on each machine.
    paths = (path for role in roles for path in role.rglob("*") if path.suffix != ".pyc")
    files = {path for path in paths if path.is_file()}
    return files.union(*(_files_of_roles(path) for path in files if path.parent.name == "tasks"))
