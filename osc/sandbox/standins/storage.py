"""LVM, blkid, docker-storage-setup, and where Docker puts its data.

A disk is a file that says what is on it, and a logical volume one that holds its attributes.
"""

import re

from osc.sandbox.machines.filesystem import Filesystem
from osc.sandbox.standins import catalog
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.web import fetch

_MEMBER = "LVM2_member"
_DOCKER_SETTINGS = "/etc/sysconfig/docker-storage"
_SETUP_SETTINGS = "/etc/sysconfig/docker-storage-setup"
_LOOPBACK_DATA = "/var/lib/docker/devicemapper/devicemapper/data"
_OVERLAY_DATA = "/var/lib/docker/overlay2"
_THIN_POOL = "twi-a-t---"


def disk_contents(call: Call, path: str) -> str:
    if not (re.fullmatch(r"/dev/vd[a-z]", path) and call.files.exists(path)):
        raise CommandError(f"Device {path} not found.", 5)
    return call.files.read(path).strip()


def disks(files: Filesystem) -> list[str]:
    return [f"/dev/{device}" for device in files.names("/dev") if device.startswith("vd")]


def _has_group(files: Filesystem, name: str) -> bool:
    return any(files.read(disk) == f"{_MEMBER} {name}" for disk in disks(files))


def blkid(call: Call) -> int:
    (path,) = call.parse("-p").words
    is_volume = path.count("/") == 3
    if contents := "" if is_volume else disk_contents(call, path):
        label = "".join(f' LABEL="{name}"' for name in re.findall(r"LABEL=(\S+)", contents))
        call.say(f'{path}:{label} TYPE="{contents.split()[0]}"')
    return 0 if contents else 2


def pvcreate(call: Call) -> None:
    (path,) = call.parse().words
    if disk_contents(call, path).startswith(f"{_MEMBER} "):
        raise CommandError(f'Can\'t initialize physical volume "{path}" without -ff', 5)
    call.files.write(path, _MEMBER)
    call.say(f'  Physical volume "{path}" successfully created')


def pvs(call: Call) -> None:
    (path,) = call.parse("--noheadings", "-o=").words
    if not disk_contents(call, path).startswith(_MEMBER):
        raise CommandError(f'  Failed to find physical volume "{path}".', 5)
    call.say("  " + disk_contents(call, path).removeprefix(_MEMBER))


def vgcreate(call: Call) -> None:
    name, path = call.parse().words
    if disk_contents(call, path) != _MEMBER or _has_group(call.files, name):
        raise CommandError(f"Unable to add physical volume '{path}' to volume group '{name}'.", 5)
    call.files.write(path, f"{_MEMBER} {name}")
    call.say(f'  Volume group "{name}" successfully created')


def vgs(call: Call) -> None:
    (name,) = call.parse().words
    if not _has_group(call.files, name):
        raise CommandError(f'  Volume group "{name}" not found', 5)


def lvs(call: Call) -> None:
    options = call.parse("--noheadings", "-o=")
    (group,) = options.words
    if options.o != "lv_name,lv_attr,lv_profile" or not _has_group(call.files, group):
        raise CommandError(f'  Volume group "{group}" not found', 5)
    for name in call.files.names(f"/dev/{group}"):
        call.say(f"  {name} {call.files.read(f'/dev/{group}/{name}').strip()}")


def lvchange(call: Call) -> None:
    _volume(call, *call.parse("--activate=").words)


def lvremove(call: Call) -> None:
    (name,) = call.parse("--force").words
    call.files.remove(_volume(call, name))
    call.say(f'  Logical volume "{name.partition("/")[2]}" successfully removed')


def _volume(call: Call, name: str) -> str:
    if not call.files.exists(f"/dev/{name}"):
        raise CommandError(f'  Failed to find logical volume "{name}"', 5)
    return f"/dev/{name}"


def docker_storage_setup(call: Call) -> None:
    call.parse()
    files = call.files
    if "overlay2" in files.read(_DOCKER_SETTINGS):
        call.say("INFO: Storage is already configured with overlay2 driver.", as_error=True)
        return
    named = re.search(r"^VG=(\S+)", files.read(_SETUP_SETTINGS), re.MULTILINE)
    if not named or not _has_group(files, group := named[1]):
        raise CommandError("ERROR: No valid volume group found. Exiting.")
    volume = f"/dev/{group}/docker-pool"
    if not files.read(volume).startswith("t"):
        if files.exists(_LOOPBACK_DATA):
            raise CommandError("ERROR: Docker has been previously configured for devicemapper.")
        if files.exists(volume):
            raise CommandError(
                f'  Logical Volume "docker-pool" already exists in volume group "{group}"', 5
            )
        pool = f"/dev/mapper/{group.replace('-', '--')}-docker--pool"
        files.write(
            _DOCKER_SETTINGS, f"DOCKER_STORAGE_OPTIONS=--storage-opt dm.thinpooldev={pool}\n"
        )
    files.write(volume, f"{_THIN_POOL} {group}--docker-pool-extend\n")


def start_docker(files: Filesystem) -> str:
    """Return where its data is. Like the real one, it does without a pool and says nothing."""
    if pool := re.search(r'dm\.thinpooldev=([^\s"]+)', files.read(_DOCKER_SETTINGS)):
        return pool[1]
    if catalog.installed(files)["docker"].version.startswith("1.13."):
        files.write(_DOCKER_SETTINGS, 'DOCKER_STORAGE_OPTIONS="--storage-driver overlay2 "\n')
        files.make_directory(_OVERLAY_DATA)
        return _OVERLAY_DATA
    files.write(_LOOPBACK_DATA, "")
    return _LOOPBACK_DATA


def pull_problem(image: str) -> str:
    try:
        status, _ = fetch(f"http://{image.partition('/')[0]}/v2/")
    except OSError as error:
        return f"cannot pull {image}: {error}"
    return "" if status == 200 else f"cannot pull {image}: HTTP {status}"
