"""`install` through real OpenSSH servers and real sudo, as a user who is not root."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.real.guests import greeting, real_sshd, running_guests
from tests.support.cli import eventually, exhaustive

pytestmark = pytest.mark.real
SUDOERS = "Defaults requiretty, !fqdn, secure_path=/usr/sbin:/usr/bin\nadmin ALL=(ALL) {}ALL\n"


def add_user(files, public_key):
    """As RHEL 7.1 has it: a sudo that insists on a terminal."""
    files.write(
        "/etc/passwd", "root:x:0:0::/root:/bin/bash\nadmin:x:1000:1000::/home/admin:/bin/bash\n"
    )
    files.write("/etc/shadow", "admin:*:::::::\n", 0o600)
    files.write("/etc/sudoers", SUDOERS.format("NOPASSWD: "), 0o440)
    rules = (f"{kind} required pam_permit.so\n" for kind in ("auth", "account", "session"))
    files.write("/etc/pam.d/other", "".join(rules))
    files.write("/home/admin/.ssh/authorized_keys", public_key, 0o600)
    subprocess.run(["chown", "-R", "1000:1000", files.path("/home/admin")], check=True)


@pytest.fixture
def site(offline, tmp_path):
    key = tmp_path / "id_rsa"
    subprocess.run(["ssh-keygen", "-q", "-t", "rsa", "-N", "", "-f", key], check=True)
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("UserKnownHostsFile /dev/null\n")
    with ExitStack() as stack:
        guests = stack.enter_context(running_guests(tmp_path / "guests", "127.62"))
        hosts, port = dict(map(guests.boot, (1, 2))), guests.free_port(2422)
        for address, files in hosts.items():
            add_user(files, Path(f"{key}.pub").read_text())
            options = (f"ListenAddress={address}:{port}", "PermitRootLogin=no")
            stack.enter_context(
                real_sshd(files, options, programs={"/usr/bin/sudo": "/usr/bin/sudo"})
            )
            assert b"OpenSSH" in eventually(lambda address=address: greeting(address, port))
        access = {"OSC_SSH_PORT": port, "OSC_SSH_KEY": key, "OSC_SSH_USER": "admin"}
        yield offline.having(**guests.mirror.settings(), **guests.ports | access), hosts


@pytest.mark.parametrize("version", ["3.0", exhaustive("3.1")])
def test_install_as_a_sudo_user(site, version):
    osc, hosts = site
    master, node = hosts
    command = (
        "install",
        "--name=a",
        f"-m={master}",
        f"-n={master},{node}",
        f"-v={version}",
        "--json",
    )
    hosts[node].write("/etc/sudoers", SUDOERS.format(""), 0o440)
    error = osc(*command, status=22).stderr
    assert f"admin cannot become root on {node}" in error
    assert "a password is required" in error

    hosts[node].write("/etc/sudoers", SUDOERS.format("NOPASSWD: "), 0o440)
    assert osc(*command, OSC_VERIFY_TIMEOUT="10s").json["state"] == "ready"
    identity = osc.on_host("a", "node2", "id -u; echo $SUDO_USER; python -V 2>&1")
    assert identity.startswith("0\nadmin\nPython 2.7")
    assert osc(*command).changed == []
    osc("status", "a", "--check")
