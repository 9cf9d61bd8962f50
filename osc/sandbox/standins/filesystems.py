"""mkfs.xfs, mount and their kin. A mounted disk's file names where; the data stays in the host."""

import re

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.storage import disk_contents, disks


def mkfs_xfs(call: Call) -> None:
    options = call.parse("-f", "-q", "-L=")
    (path,) = options.words
    if (disk_contents(call, path) and not options.f) or len(options.L) > 12:
        raise CommandError(f"mkfs.xfs: {path} holds a filesystem, or the label is too long.")
    call.files.write(path, f"xfs LABEL={options.L}")


def mount(call: Call) -> None:
    (directory,) = call.parse().words
    entry = re.search(rf"^(\S+) {directory} xfs ", call.files.read("/etc/fstab"), re.MULTILINE)
    found = [d for d in disks(call.files) if entry and call.files.read(d) == f"xfs {entry[1]}"]
    if not (entry and found and call.files.exists(directory)):
        raise CommandError(f"mount: can't find {directory} in /etc/fstab, or its device")
    call.files.write(found[0], f"xfs {entry[1]} {directory}")


def mountpoint(call: Call) -> int:
    (directory,) = call.parse("-q").words
    return 0 if _is_mounted(call.files, directory) else 1


def _is_mounted(files: Filesystem, directory: str) -> bool:
    return any(files.read(disk).split()[-1:] == [directory] for disk in disks(files))


def chcon(call: Call) -> None:
    (path,) = call.parse("--type=").words
    if not call.files.exists(path):
        raise CommandError(f"chcon: cannot access {path}: No such file or directory")
