"""Hosts for the real installer and a real Origin, each in a network namespace of its own.

Real: OpenSSH, Python 2.7, Ansible 1.9.4, the installer, BIND, iptables, etcd, the master, the node
and `oc`. Stubs, under overlay/: packages, systemd, SELinux, Open vSwitch and Docker.
"""

import os
import shutil
import subprocess
import tarfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from osc.model.releases import RELEASES, GitInstaller
from osc.sandbox.standins import catalog
from tests.real.guests import CACHE, PYTHON2, real_sshd, running_guests
from tests.support.cli import OSC, eventually

OVERLAY = Path(__file__).with_name("overlay")
# These exist only on a bridge in a namespace that has no other interface.
WORKSTATION, ADDRESSES = "10.99.0.1", ("10.99.0.11", "10.99.0.12")
SDN_PLUGIN = (
    "/usr/libexec/kubernetes/kubelet-plugins/net/exec/"
    "redhat~openshift-ovs-subnet/openshift-ovs-subnet"
)
PATH = "/usr/local/bin:/usr/bin:/.machine/usr/bin:/.machine/usr/sbin"


@dataclass(frozen=True)
class Upstream:
    release: str
    tag: str  # of the installer
    package_version: str

    @property
    def paths(self):
        """The installer's repository and Origin's binary."""
        return paths_from("OSC_TEST_INSTALLER", f"OSC_TEST_ORIGIN_{self.release.replace('.', '_')}")


def paths_from(*variables):
    if missing := [name for name in variables if not os.environ.get(name)]:
        pytest.skip(f"needs {' and '.join(missing)}; see docs/testing.md")
    return [Path(os.environ[name]).absolute() for name in variables]


UPSTREAMS = (
    Upstream("3.0", "v3.0.2-2", "3.0.2.0"),
    Upstream("3.1", "openshift-ansible-3.0.13-1", "3.1.0.4"),
    Upstream("3.1", "openshift-ansible-3.0.101-1", "3.1.1.6"),
)


@contextmanager
def running_site(osc, upstream):
    """Yield an osc whose settings name two hosts, and that runs on their network."""
    repository, origin = upstream.paths
    home = osc.home
    subprocess.run(["ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", home / "key"], check=True)
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("User root\nUserKnownHostsFile /dev/null\n")
    git_archive = ["git", "-C", repository, "archive", "--prefix=openshift-ansible/"]
    subprocess.run([*git_archive, "-o", home / "installer.tar.gz", upstream.tag], check=True)
    with ExitStack() as stack:
        guests = stack.enter_context(
            running_guests(home / "guests", f"127.{55 + UPSTREAMS.index(upstream)}")
        )
        namespace = stack.enter_context(_bridge())
        for number, address in enumerate(ADDRESSES, 1):
            _, files = guests.boot(number)
            _furnish(files, upstream, home)
            stack.enter_context(_host(files, origin, namespace, address))
        settings = {
            "OSC_MASTER": ADDRESSES[0],
            "OSC_NODES": ",".join(ADDRESSES),
            "OSC_OSE_VERSION": upstream.release,
            "OSC_SSH_KEY": home / "key",
            "OSC_STATE_DIR": home / "state",
        }
        if isinstance(RELEASES[upstream.release].installer, GitInstaller):
            settings["OSC_INSTALLER_ARCHIVE"] = home / "installer.tar.gz"
            settings["OSC_ANSIBLE_ARCHIVE"] = _ansible_archive(home)
        inside = ("nsenter", f"--net={namespace}")
        for address in ADDRESSES:
            scan = [*inside, "ssh-keyscan", address]
            eventually(lambda scan=scan: subprocess.run(scan, capture_output=True).stdout)
        yield replace(
            osc.having(**guests.mirror.settings(), **settings), program=(*inside, str(OSC))
        )


@contextmanager
def _bridge():
    script = f"""
        set -e
        ip link set lo up; ip link add br0 up type bridge; ip address add {WORKSTATION}/24 dev br0
        echo; exec sleep infinity
    """
    with subprocess.Popen(
        ["unshare", "--net", "sh", "-c", script], stdout=subprocess.PIPE
    ) as holder:
        try:
            assert holder.stdout.readline()
            yield f"/proc/{holder.pid}/ns/net"
        finally:
            holder.kill()


def _host(files, origin, namespace, address):
    link, root = f"v{address.rpartition('.')[2]}", files.root
    network = f"""
        ip link add eth0 mtu 1450 type veth peer name {link} netns {namespace}
        nsenter --net={namespace} ip link set {link} master br0 up
        ip address add {address}/24 dev eth0; ip link set eth0 up; ip link set lo up
        ip route add default via {WORKSTATION}
        mount -t sysfs -o ro sysfs {root}/sys
        mount -t tmpfs tmpfs {root}/sys/fs/cgroup
        for group in /sys/fs/cgroup/*/; do
            mkdir {root}$group; mount --bind -o ro $group {root}$group
        done
        # A node tunes the kernel. It gets files of its own to write to.
        mount -t tmpfs tmpfs {root}/proc/sys
        (cd {root}/proc/sys; mkdir -p kernel/random vm net/ipv4; touch net/ipv4/ip_forward
         echo 1 >vm/overcommit_memory
         echo 10 >kernel/panic; echo 1 >kernel/panic_on_oops; echo {link} >kernel/random/boot_id)
    """
    programs = {
        "/opt/origin": origin,
        "/usr/local/bin/named": CACHE / "bind/usr/sbin/named",
        "/usr/local/bin/etcd": CACHE / "etcd/usr/bin/etcd",
    }
    options = (f"SetEnv=PATH={PATH}", "LogLevel=ERROR")
    return real_sshd(
        files, options, programs=programs, own_network=network, without=["/usr/libexec"]
    )


def _furnish(files, upstream, home):
    """Add the real programs, and what the packages that the installer asks for would bring."""
    release = RELEASES[upstream.release]
    shutil.copytree(OVERLAY, files.root, dirs_exist_ok=True)
    for name in ("dig", "getent", "ip", "named-checkconf", "which"):
        files.link(f"/usr/local/bin/{name}", f"/.machine{Path(shutil.which(name)).resolve()}")
    files.link("/usr/bin/openssl", "/.machine/usr/bin/openssl")
    for name in ("iptables", "iptables-save", "iptables-restore"):
        files.link(f"/usr/bin/{name}", "/.machine/usr/sbin/xtables-nft-multi")
    for name in ("oc", "oadm", "openshift"):
        files.link(f"/usr/bin/{name}", "/usr/local/bin/openshift")
    for name in ("ovs-ofctl", "openshift-sdn-kube-subnet-setup.sh", "chcon"):
        files.write(f"/usr/local/bin/{name}", "#!/bin/sh\n", 0o755)
    files.write(SDN_PLUGIN, "#!/bin/sh\n", 0o755)
    files.link("/etc/mtab", "/proc/mounts")
    files.write(
        "/usr/bin/python",
        f'#!/bin/sh\nPYTHONPATH=$PYTHONPATH:/opt/stubs/python exec {PYTHON2} "$@"\n',
        0o755,
    )
    files.write("/etc/openshift-version", upstream.package_version)
    files.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
    for path in ("/etc/pki/tls/openssl.cnf", "/etc/ssl/openssl.cnf"):
        files.write(path, Path("/etc/ssl/openssl.cnf").read_text())
    files.write("/etc/protocols", Path("/etc/protocols").read_text())
    files.write("/etc/passwd", files.read("/etc/passwd") + "etcd:x:0:0::/var/lib/etcd:/bin/false\n")
    files.write("/etc/group", files.read("/etc/group") + "etcd:x:0:\n")
    files.write("/root/.ssh/authorized_keys", (home / "key.pub").read_text(), 0o600)
    for name in ("docker", *release.master_services, release.node_service):
        files.write(f"/etc/sysconfig/{name}", "OPTIONS=\nCONFIG_FILE=\n")
    for directory in (
        "/sys",
        "/etc/etcd",
        "/etc/logrotate.d",
        "/etc/bash_completion.d",
        "/run/named",
        release.config_dir,
    ):
        files.make_directory(directory)
    if not isinstance(release.installer, GitInstaller):
        for package in ("ansible-1.9.4", "atomic-openshift-utils-3.0.85"):
            files.write(f"{catalog.RPM_DATABASE}/{package}", "")
        files.link("/usr/bin/ansible-playbook", str(PYTHON2.with_name("ansible-playbook")))
        files.make_directory("/usr/share/ansible")
        subprocess.run(
            ["tar", "-xf", home / "installer.tar.gz", "-C", files.path("/usr/share/ansible")],
            check=True,
        )


def _ansible_archive(home):
    """The installed Ansible 1.9.4, laid out as its source archive is."""
    with tarfile.open(home / "ansible.tar.gz", "w:gz") as archive:
        archive.add(PYTHON2.with_name("ansible-playbook"), "ansible/bin/ansible-playbook")
        archive.add(CACHE / "python2/lib/python2.7/site-packages/ansible", "ansible/lib/ansible")
    return home / "ansible.tar.gz"
