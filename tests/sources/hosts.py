"""Places to run a shell command in: a rehearsal host, and a private view of this machine."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.real.guests import running_guests

PROGRAMS = Path(os.environ.get("OSC_TEST_PROGRAMS", "/nonexistent"))


def supplied(name):
    """The directory of an old program."""
    if not (PROGRAMS / name).is_dir():
        pytest.skip(f"OSC_TEST_PROGRAMS has no {name}")
    return PROGRAMS / name


@contextmanager
def rehearsal_host(directory, prefix):
    """A stock RHEL 7 of stand-ins, with Python 2.7."""
    with running_guests(directory, prefix) as guests:
        address, _ = guests.boot(1)
        yield guests.datacenter._machine_at(address).run


@dataclass(frozen=True)
class PrivateRoot:
    """Call it with a shell command, for its exit status and all its output."""

    root: Path
    namespaces: str
    has_own_network: bool

    def __call__(self, command):
        enter = [f"--mount={self.namespaces}/mnt", f"--pid={self.namespaces}/pid_for_children"]
        if self.has_own_network:
            enter.append(f"--net={self.namespaces}/net")
        result = subprocess.run(
            ["nsenter", *enter, "chroot", self.root, "bash", "-c", command],
            env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root", "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return result.returncode, result.stdout

    def in_its_network(self, function):
        """Call it in a thread whose new sockets belong there."""

        def enter_and_call():
            with Path(self.namespaces, "net").open() as network:
                assert ctypes.CDLL(None).setns(network.fileno(), 0) == 0
            return function()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()


@contextmanager
def private_root(directory, layer=None, *, has_own_network=False):
    """This machine's files under a layer. What is written or started there ends with it."""
    script = f"""
        set -e
        mount -t tmpfs scratch {directory}
        cd {directory}
        mkdir upper work root
        {f"cp -a {layer}/. upper" if layer else ""}
        mount -t overlay root -o lowerdir=/,upperdir=upper,workdir=work root
        for shared in /dev /proc /sys; do mount --rbind $shared root$shared; done
        mount -t tmpfs run root/run
        {"ip link set lo up" if has_own_network else ""}
        echo ready
        exec cat
    """
    spaces = ["--mount", "--pid", *(["--net"] if has_own_network else [])]
    unshare = ["unshare", *spaces, "--kill-child", "--mount-proc", "sh", "-c", script]
    directory.mkdir()
    with subprocess.Popen(unshare, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline() == b"ready\n"
        yield PrivateRoot(directory / "root", f"/proc/{keeper.pid}/ns", has_own_network)


def must(run, command):
    status, output = run(command)
    assert status == 0, output
    return output
