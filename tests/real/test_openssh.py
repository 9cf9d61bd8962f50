"""`install` through real OpenSSH servers and real sudo, as a user who is not root, on Python 2.7.

Each server runs as the real root, confined to a test host's files. Packages stay stand-ins.
"""

import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from osc.sandbox.datacenter import Datacenter
from osc.sandbox.machines.cloud_init import Instance
from osc.sandbox.machines.filesystem import Filesystem, read_only_paths
from osc.sandbox.network import Network, free_port
from osc.sandbox.standins.mirror import Mirror
from osc.sandbox.web import dispatch, serve
from tests.real.test_old_ansible import PYTHON2
from tests.support.cli import ROOT, eventually

pytestmark = pytest.mark.real
MIRROR, ADDRESSES = "127.62.0.1", ("127.62.1.1", "127.62.1.2")
SERVER = ROOT / ".cache/openssh"
SUDOERS = "Defaults requiretty, !fqdn, secure_path=/usr/sbin:/usr/bin\nadmin ALL=(ALL) {}ALL\n"


def add_user(files, public_key):
    """A host as RHEL 7.1 sets it up: no root logins, and a sudo that insists on a terminal."""
    users = "admin:x:1000:1000::/home/admin:/bin/bash\nsshd:x:74:74::/run/sshd:/bin/false\n"
    files.write("/etc/passwd", "root:x:0:0::/root:/bin/bash\n" + users)
    files.write("/etc/shadow", "admin:*:::::::\n", 0o600)
    files.write("/etc/sudoers", SUDOERS.format("NOPASSWD: "), 0o440)
    files.write(
        "/etc/pam.d/other",
        "".join(f"{kind} required pam_permit.so\n" for kind in ("auth", "account", "session")),
    )
    files.write("/home/admin/.ssh/authorized_keys", public_key, 0o600)
    files.write("/usr/bin/sudo", "")
    files.write("/usr/bin/sshd", "")
    files.make_directory("/run/sshd")
    files.path("/tmp").chmod(0o1777)
    subprocess.run(["chown", "-R", "1000:1000", files.path("/home/admin")], check=True)


def start_sshd(files, address, port):
    shared = [
        *read_only_paths(PYTHON2.resolve()),
        "/dev/null",
        "/dev/urandom",
        "/dev/zero",
        "/dev/tty",
    ]
    binds = {path: path for path in shared} | {
        f"/.machine{path}": path for path in ("/usr", "/bin")
    }
    binds |= {"/usr/bin/sudo": "/usr/bin/sudo", "/usr/bin/sshd": SERVER / "usr/sbin/sshd"}
    options = (
        f"ListenAddress={address}:{port}",
        "PermitRootLogin=no",
        "PidFile=none",
        "HostKey=/etc/ssh/ssh_host_ecdsa_key",
    )
    script = "set -e\n" + "".join(
        f"mount --bind -o ro {source} {files.root}{target}\n" for target, source in binds.items()
    )
    script += f"""
        mount -t proc -o ro proc {files.root}/proc
        mount -t devpts -o newinstance,ptmxmode=0666 devpts {files.root}/dev/pts
        exec chroot {files.root} /usr/bin/sshd -D -e -f /dev/null -o{" -o".join(options)}
    """
    return subprocess.Popen(
        ["unshare", "--mount", "--pid", "--uts", "--fork", "--kill-child", "sh", "-c", script]
    )


def greeting(address, port):
    with suppress(OSError), socket.create_connection((address, port)) as connection:
        return connection.recv(100)
    return b""


@pytest.fixture
def site(offline, tmp_path):
    network, port = Network(), free_port(MIRROR, 5000)
    mirror = Mirror(f"{MIRROR}:{port}")
    ports = {
        name: free_port(MIRROR, first)
        for name, first in (("SSH", 2422), ("API", 8443), ("ROUTER", 8080))
    }
    boot_port = free_port(MIRROR, 2222)
    datacenter = Datacenter(tmp_path / "guests", network, mirror, boot_port, PYTHON2.resolve())
    key = tmp_path / "id_rsa"
    subprocess.run(["ssh-keygen", "-q", "-t", "rsa", "-N", "", "-f", key], check=True)
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("UserKnownHostsFile /dev/null\n")
    disks = []
    with ExitStack() as stack:
        stack.callback(
            network.listen(MIRROR, port, serve(lambda request: dispatch(mirror.routes, request)))
        )
        stack.callback(datacenter.close)
        for address in ADDRESSES:
            datacenter.create(Instance(address, "own", address, "", "", ["0" * 36]), "rhel-7")
            assert greeting(address, boot_port)  # a test host boots at its first connection
            disks.append(files := Filesystem(tmp_path / "guests/hosts" / address))
            add_user(files, Path(f"{key}.pub").read_text())
            sshd = stack.enter_context(start_sshd(files, address, ports["SSH"]))
            stack.callback(sshd.kill)
            assert b"OpenSSH" in eventually(lambda address=address: greeting(address, ports["SSH"]))
        settings = {f"OSC_{name}_PORT": number for name, number in ports.items()}
        yield (
            offline.having(**mirror.settings(), **settings, OSC_SSH_KEY=key, OSC_SSH_USER="admin"),
            disks,
        )


@pytest.mark.parametrize("version", ["3.0", "3.1"])
def test_install_as_a_sudo_user(site, version):
    osc, disks = site
    command = (
        "install",
        "--name=a",
        f"-m={ADDRESSES[0]}",
        f"-n={','.join(ADDRESSES)}",
        f"-v={version}",
        "--json",
    )
    disks[1].write("/etc/sudoers", SUDOERS.format(""), 0o440)
    error = osc(*command, status=22).stderr
    assert f"admin cannot become root on {ADDRESSES[1]}" in error
    assert "a password is required" in error

    disks[1].write("/etc/sudoers", SUDOERS.format("NOPASSWD: "), 0o440)
    assert osc(*command, OSC_VERIFY_TIMEOUT="10s").json["state"] == "ready"
    assert osc.on_host("a", "node2", "id -u; echo $SUDO_USER; python -V 2>&1").startswith(
        "0\nadmin\nPython 2.7"
    )
    assert osc(*command).changed == []
    osc("status", "a", "--check")
