"""A rehearsal host's files, as the sandbox sees them from outside."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from osc.sandbox.machines.jail import MACHINE

PYTHON = Path(sys.executable).resolve()
HOMES = {"root": "/root", "cloud-user": "/home/cloud-user"}
STAND_IN = "/.sandbox/stand-in"
STAND_IN_SOCKET = "/run/stand-ins"

# The machine's own programs that a host has. Any other command is a stand-in, or is not found.
_TOOLS = """
awk base64 basename bash cat chgrp chmod chown cmp cp cut date dd df diff dirname du echo env expr
false find flock grep gzip head hostname id install kill less ln ls mkdir mktemp mv nohup printf ps
pwd readlink realpath rm rmdir sed seq setsid sha256sum sleep sort ssh ssh-keygen stat tail tar
tee test timeout touch tr true truncate uname uniq uptime wc whoami xargs
"""
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec")
_DIRECTORIES = "proc root/.ssh usr/bin usr/share var/log var/lib var/tmp opt mnt home etc/ssh"

# Hands its arguments and its standard streams to the sandbox, and exits as told.
_STAND_IN_SOURCE = f"""\
#!/.sandbox/python -IS
import _socket, marshal, posix, sys
sandbox = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
sandbox.connect({STAND_IN_SOCKET!r})
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
call = marshal.dumps((sys.argv, posix.getcwd(), dict(posix.environ)))
sandbox.sendmsg([call], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
sys.exit((sandbox.recv(1) or b"\\x01")[0])
"""
_SUDO = """\
#!/bin/sh
while :; do
    case $1 in
    -n | -H | -S | --) ;;
    -u | -p) shift ;;
    -i) cd /root && set -- - bash -l ;;
    *) break ;;
    esac
    shift
done
HOME=/root USER=root exec "$@"
"""


class Filesystem:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, inside: str) -> Path:
        """Where a host's path is. The last part is not followed, so that a link can be handled."""
        path = self.root / os.path.normpath("/" + inside).lstrip("/")
        if path != self.root and not path.parent.resolve().is_relative_to(self.root):
            raise PermissionError(f"{inside} leads out of the host")
        return path

    def exists(self, inside: str) -> bool:
        return os.path.lexists(self.path(inside))

    def read(self, inside: str) -> str:
        """The file's text; nothing, if there is no such file."""
        path = self.path(inside)
        is_own = path.is_file() and path.resolve().is_relative_to(self.root)
        return path.read_text(encoding="utf-8", errors="replace") if is_own else ""

    def names(self, inside: str) -> list[str]:
        path = self.path(inside)
        return sorted(child.name for child in path.iterdir()) if path.is_dir() else []

    def write(self, inside: str, text: str, mode: int = 0o644) -> None:
        path = self._cleared(inside)
        path.touch(mode)
        path.write_text(text, encoding="utf-8")

    def link(self, inside: str, target: str) -> None:
        self._cleared(inside).symlink_to(target)

    def make_directory(self, inside: str) -> None:
        self.path(inside).mkdir(parents=True, exist_ok=True)

    def remove(self, inside: str) -> None:
        path = self.path(inside)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def _cleared(self, inside: str) -> Path:
        self.remove(inside)
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        return self.path(inside)


def lay_skeleton(files: Filesystem, python: Path) -> None:
    """What any host needs to run commands. `python` is the one that Ansible's modules will use."""
    for directory in _DIRECTORIES.split():
        files.make_directory(directory)
    for link, target in {"/bin": "usr/bin", "/sbin": "usr/bin", "/usr/sbin": "bin"}.items():
        files.link(link, target)
    for library in map(Path, _LIBRARIES):
        if library.is_symlink():
            files.link(str(library), str(library.readlink()))
    for tool in _TOOLS.split():
        if found := shutil.which(tool, path="/usr/bin:/bin"):
            files.link(f"/usr/bin/{tool}", _inside(Path(found).resolve()))
    files.link("/usr/bin/sh", "bash")
    files.link("/usr/bin/sync", "true")  # the real one would wait for all this machine's disks
    # Not a link: Mitogen restarts Python by that name, and it would take /usr for its prefix.
    files.write("/usr/bin/python", f'#!/bin/sh\nexec {shlex.quote(_inside(python))} "$@"\n', 0o755)
    files.link("/.sandbox/python", _inside(PYTHON))
    files.write(STAND_IN, _STAND_IN_SOURCE, 0o755)
    # A host has one real user, so the second differs only in its name and its home.
    users = (f"{name}:x:0:0::{home}:/bin/bash\n" for name, home in HOMES.items())
    files.write("/etc/passwd", "".join(users))
    files.write("/usr/bin/sudo", _SUDO, 0o755)
    files.write("/etc/group", "root:x:0:\n")
    files.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
    files.write("/etc/hosts", "127.0.0.1 localhost\n")
    files.write("/etc/profile", "PS1='[root@\\h \\W (rehearsal)]# '\n")
    with suppress(OSError):
        shutil.copyfile("/etc/ld.so.cache", files.path("/etc/ld.so.cache"))


def clear_for_boot(files: Filesystem) -> None:
    for directory in ("/run", "/tmp"):
        files.remove(directory)
        files.make_directory(directory)
    files.link("/var/run", "../run")
    files.link("/dev/ptmx", "pts/ptmx")
    files.link("/dev/fd", "/proc/self/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        files.link(f"/dev/{name}", f"/proc/self/fd/{number}")


def read_only_paths(python: Path) -> list[str]:
    """The machine's directories that a host sees: its libraries, and the Pythons' own."""
    libraries = [path for path in map(Path, _LIBRARIES) if path.is_dir() and not path.is_symlink()]
    prefixes = {interpreter.parent.parent for interpreter in (PYTHON, python)} - {Path("/usr")}
    return sorted(map(str, {*libraries, *prefixes}))


def _inside(program: Path) -> str:
    return (
        f"{MACHINE}{program}"
        if program.parent in (Path("/usr/bin"), Path("/bin"))
        else str(program)
    )
