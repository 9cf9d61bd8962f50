"""One host: real systemd in namespaces and control groups of its own."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.upstream.site import network
from tests.upstream.site.trees import lay, run

_BOOT = Path(__file__).with_name("boot")
_DISKS = ("docker.xfs", "origin.xfs")
_POWER_OFF = signal.SIGRTMIN + 4


def control_groups(name):
    """A place under this process's own group, in each hierarchy."""
    lines = (line.split(":") for line in Path("/proc/self/cgroup").read_text().splitlines())
    return [
        Path(f"/sys/fs/cgroup/{controller.removeprefix('name=') or 'unified'}{own}") / name
        for _, controller, own in lines
    ]


def remove_control_groups(name):
    for group in control_groups(name):
        for directory, _, _ in os.walk(group, topdown=False):
            with suppress(OSError):
                Path(directory).rmdir()


class Host:
    def __init__(self, directory, group, layers, address):
        self.directory, self.layers, self.address = directory, layers, address
        self._group, self._process, self._volumes = group, None, {}
        lay(directory, {"disk/": "", "work/": "", "root/": "", "console": ""})
        for disk in _DISKS:
            run("mkfs.xfs", "-q", "-d", f"file,size=30g,name={directory}/{disk}")

    @property
    def as_image(self):
        return [self.directory / "disk", *self.layers]

    @property
    def is_running(self):
        return self._process is not None and self._process.poll() is None

    def give_config_drive(self, server_id, name, user_data):
        metadata = json.dumps({"uuid": server_id, "hostname": f"{name}.novalocal"})
        drive = self.directory / "config-drive/openstack/latest"
        lay(drive, {"meta_data.json": metadata, "user_data": user_data})

    def attach(self, volume_id, size_gb):
        file = self.directory.parent / f"{volume_id}.volume"
        run("truncate", f"--size={size_gb}G", file)
        device = run("losetup", "--find", "--show", file).strip()
        # Detached while it is open, it goes when this process does.
        self._volumes[volume_id[:20]] = Path(device).open("rb")  # noqa: SIM115
        run("losetup", "--detach", device)

    def boot(self):
        remove_control_groups(self._group)
        volumes = [f"{serial}={device.name}" for serial, device in self._volumes.items()]
        command = [_BOOT, self.directory, ":".join(map(str, self.layers)), *volumes]
        namespaces = ["--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child"]
        # It waits between the two steps, to be given its interfaces and its control groups.
        wait = ["unshare", "--net", "sh", "-c", 'echo; read go; exec "$@" </dev/null >&2', "sh"]
        with (self.directory / "boot.log").open("a") as log:
            self._process = subprocess.Popen(
                [*wait, "unshare", *namespaces, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._process.stdout.readline()
        network.plug(self._process.pid, self.address)
        for group in control_groups(self._group):
            _join(group, self._process.pid)
        self._process.stdin.close()

    def shut_down(self):
        self._signal(_POWER_OFF)

    def destroy(self):
        if self.is_running:
            self._signal(signal.SIGKILL)
            self._process.wait()
        for device in self._volumes.values():
            device.close()
        remove_control_groups(self._group)
        for disk in _DISKS:
            (self.directory / disk).unlink()

    def _signal(self, number):
        pid = self._process.pid
        with suppress(FileNotFoundError, ProcessLookupError):
            for init in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                os.kill(int(init), number)


def _join(group, pid):
    for directory in (group.parent, group):
        directory.mkdir(exist_ok=True)
        for inherited in directory.glob("cpuset.[cm]???"):  # cpus and mems start empty
            inherited.write_text((directory.parent / inherited.name).read_text())
    (group / "cgroup.procs").write_text(str(pid))
