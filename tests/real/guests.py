"""Test hosts outside the sandbox's cloud, with RHEL 7's Python 2.7."""

import shlex
import socket
import subprocess
from contextlib import contextmanager, suppress

from osc.sandbox.datacenter import Datacenter
from osc.sandbox.machines.cloud_init import Instance
from osc.sandbox.machines.filesystem import Filesystem, read_only_paths
from osc.sandbox.network import Network, free_port
from osc.sandbox.standins.mirror import Mirror
from osc.sandbox.web import dispatch, serve
from tests.support.cli import ROOT

CACHE = ROOT / ".cache"  # filled by tests/real/install
PYTHON2 = CACHE / "python2/bin/python2.7"
_ANSIBLES = {"3.0": "1.9.4", "3.1": "1.9.4", "3.2": "2.2.3.0", "3.11": "2.9.27"}


def old_ansible(release):
    """The version that runs a release's installer, and what makes PYTHON2 import it."""
    version = _ANSIBLES[release.version]
    return version, {"PYTHONPATH": CACHE / f"ansible-{version}", "PYTHONWARNINGS": "ignore"}


class Guests:
    def __init__(self, directory, prefix):
        self.directory, self.prefix, self.network = directory, prefix, Network()
        self.mirror_port, self.ssh_port = self.free_port(5000), self.free_port(2222)
        self.mirror = Mirror(f"{prefix}.0.1:{self.mirror_port}")
        self.datacenter = Datacenter(directory, self.network, self.mirror, self.ssh_port, PYTHON2)
        ports = {"SSH": self.ssh_port, "API": self.free_port(8443), "ROUTER": self.free_port(8080)}
        self.ports = {f"OSC_{name}_PORT": number for name, number in ports.items()}

    def free_port(self, first):
        return free_port(f"{self.prefix}.0.2", first)

    def boot(self, number):
        """A stock host with one blank disk. Return its address and its files."""
        address = f"{self.prefix}.1.{number}"
        self.datacenter.create(Instance(address, "own", address, "", "", ["0" * 36]), "rhel-7")
        assert greeting(address, self.ssh_port)  # it boots at its first connection
        return address, Filesystem(self.directory / "hosts" / address)


@contextmanager
def running_guests(directory, prefix):
    guests = Guests(directory, prefix)
    application = serve(lambda request: dispatch(guests.mirror.routes, request))
    close_mirror = guests.network.listen(f"{prefix}.0.1", guests.mirror_port, application)
    try:
        yield guests
    finally:
        guests.datacenter.close()
        close_mirror()


def greeting(address, port):
    with suppress(OSError), socket.create_connection((address, port)) as connection:
        return connection.recv(100)
    return b""


@contextmanager
def real_sshd(files, options, *, programs=None, own_network="", without=()):
    """OpenSSH as the real root, confined to a host's files, with the machine's read-only.

    `programs` are real ones by their paths on the host; `own_network` is a script that sets one up.
    """
    files.write("/etc/passwd", files.read("/etc/passwd") + "sshd:x:74:74::/run/sshd:/bin/false\n")
    files.make_directory("/run/sshd")
    files.path("/tmp").chmod(0o1777)
    programs = {"/usr/bin/sshd": CACHE / "openssh/usr/sbin/sshd", **(programs or {})}
    for path in programs:
        files.write(path, "")
    devices = [f"/dev/{name}" for name in ("null", "urandom", "random", "zero", "tty")]
    binds = {path: path for path in (*read_only_paths(PYTHON2), *devices) if path not in without}
    binds |= {f"/.machine{path}": path for path in ("/usr", "/bin")} | programs
    root = shlex.quote(str(files.root))
    options = [
        "PidFile=none",
        "HostKey=/etc/ssh/ssh_host_ecdsa_key",
        "Subsystem=sftp internal-sftp",
        *options,
    ]
    flags = shlex.join(f"-o{option}" for option in options)
    script = "\n".join(
        [
            "set -e",
            f"mount --bind {root} {root}",
            *(f"mount --bind -o ro {source} {root}{target}" for target, source in binds.items()),
            f"mount -t proc -o ro proc {root}/proc",
            f"mount -t devpts -o newinstance,ptmxmode=0666 devpts {root}/dev/pts",
            own_network,
            f"chroot {root} /usr/bin/sshd -D -e -f /dev/null {flags}",
        ]
    )
    namespaces = ["--mount", "--pid", "--uts", "--ipc", *(["--net"] if own_network else [])]
    with subprocess.Popen(
        ["unshare", *namespaces, "--fork", "--kill-child", "sh", "-c", script]
    ) as process:
        try:
            yield process
        finally:
            process.kill()
