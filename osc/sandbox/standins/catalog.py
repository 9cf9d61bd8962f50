"""What the sandbox has to offer: packages, revisions of the installer, and seeded images."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from osc.sandbox.machines.filesystem import STAND_IN, Filesystem

BASE, EXTRAS = "rhel-7-server-rpms", "rhel-7-server-extras-rpms"
OSE = {"3.0": "rhel-7-server-ose-3.0-rpms", "3.1": "rhel-7-server-ose-3.1-rpms"}
RPM_DATABASE = "/var/lib/rpm"
ENABLED_UNITS = "/etc/systemd/system/multi-user.target.wants"
PLAYBOOK = "playbooks/byo/config.yml"
_PACKAGED_PLAYBOOK = f"/usr/share/ansible/openshift-ansible/{PLAYBOOK}"


@dataclass(frozen=True)
class Revision:
    """A revision of openshift-ansible. Its playbook on a host holds its commit."""

    commit: str
    deployment_types: tuple[str, ...]
    # The node's `dnsIP`, in which {master} and {service} stand for addresses.
    dns_ip: str


REVISIONS = {
    "v3.0.2-2": Revision("8e776b09cb38c6f02aa4b3c75c9343e73fb96691", ("enterprise",), "{master}"),
    "openshift-ansible-3.0.13-1": Revision(
        "5e8c5c7073a373784709ea7605176b2cabc5de09",
        ("enterprise", "openshift-enterprise"),
        "{service}",
    ),
    # Upstream's tip in late November 2015, which mangled the template that fetches the address.
    "master": Revision(
        "a2dc715e54f47fa2abbac58d9d04565837bc6e56",
        ("enterprise", "openshift-enterprise"),
        r"\{{\{{.spec.clusterIP\}}\}}",
    ),
}


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    repo: str
    commands: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)  # a path that ends in / is a directory

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


_STOCK_IPTABLES = """\
*filter
:INPUT ACCEPT [0:0]
-A INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT
-A INPUT -p icmp -j ACCEPT
-A INPUT -i lo -j ACCEPT
-A INPUT -p tcp -m state --state NEW -m tcp --dport 22 -j ACCEPT
-A INPUT -j REJECT --reject-with icmp-host-prohibited
COMMIT
"""
_STOCK_FILES = {
    "/etc/os-release": 'NAME="Red Hat Enterprise Linux Server"\nID="rhel"\nVERSION_ID="7.2"\n',
    "/etc/redhat-release": "Red Hat Enterprise Linux Server release 7.2 (rehearsal)\n",
    "/etc/yum.conf": "[main]\ngpgcheck=1\nexclude=kernel-debug*\n",
    "/etc/sysconfig/network-scripts/ifcfg-eth0": 'DEVICE="eth0"\nBOOTPROTO="dhcp"\nPEERDNS="yes"\n',
    "/etc/sysconfig/network-scripts/ifcfg-lo": "DEVICE=lo\n",
    "/etc/yum.repos.d/": "",
    "/etc/pki/ca-trust/source/anchors/": "",
    "/etc/cloud/cloud.cfg.d/": "",
}
_STOCK_COMMANDS = (
    "blkid", "curl", "free", "getent", "hostnamectl", "ip", "iptables", "journalctl", "lsblk",
    "restorecon", "rpm", "subscription-manager", "systemctl", "update-ca-trust", "yum",
)  # fmt: skip


def _platform(release: str, version: str, prefix: str) -> tuple[Package, ...]:
    repo = OSE[release]
    master, node = f"{prefix}-master", f"{prefix}-node"
    return (
        Package(prefix, version, repo, commands=("oc", "oadm")),
        Package("openvswitch", {"3.0": "2.3.1", "3.1": "2.4.0"}[release], repo),
        Package(master, version, repo, units=(master,), requires=(prefix, "etcd", "httpd-tools")),
        Package(node, version, repo, units=(node,), requires=(prefix, "docker", "openvswitch")),
    )


def _docker(version: str) -> tuple[Package, ...]:
    return (
        Package("docker-selinux", version, EXTRAS),
        Package(
            "docker",
            version,
            EXTRAS,
            commands=("docker", "docker-storage-setup"),
            units=("docker",),
            requires=("lvm2", f"docker-selinux-{version}"),
            files={
                "/etc/sysconfig/docker-storage": "DOCKER_STORAGE_OPTIONS=\n",
                "/var/lib/docker/": "",
            },
        ),
    )


_PLAIN = (
    "wget",
    "net-tools",
    "bridge-utils",
    "bash-completion",
    "rsync",
    "PyYAML",
    "python-jinja2",
    "python-setuptools",
    "pyOpenSSL",
)
PACKAGES = (
    Package(
        "redhat-release", "7.2", BASE, _STOCK_COMMANDS, ("network", "rsyslog"), files=_STOCK_FILES
    ),
    Package("NetworkManager", "1.0.6", BASE, units=("NetworkManager",)),
    *(Package(name, "1.0", BASE) for name in _PLAIN),
    Package("git", "1.8.3", BASE, commands=("git",)),
    Package("lvm2", "2.02", BASE, commands=("pvcreate", "pvs", "vgcreate", "vgs")),
    Package("bind-utils", "9.9.4", BASE, commands=("dig",)),
    Package(
        "bind", "9.9.4", BASE, ("named-checkconf",), ("named",), files={"/var/named/dynamic/": ""}
    ),
    Package(
        "iptables-services",
        "1.4.21",
        BASE,
        units=("iptables",),
        files={"/etc/sysconfig/iptables": _STOCK_IPTABLES},
    ),
    Package("httpd-tools", "2.4.6", BASE),
    Package("kernel", "3.10.0.229", BASE),
    Package("kernel", "3.10.0.327", BASE),
    Package("etcd", "2.1.1", EXTRAS),
    Package("python-paramiko", "1.15.1", EXTRAS),
    Package("python-crypto", "2.6.1", EXTRAS),
    # As in the real extras repo, the newest Docker and Ansible are too new.
    *_docker("1.8.2"),
    *_docker("1.13.1"),
    Package("ansible", "2.4.2", EXTRAS, commands=("ansible-playbook",)),
    Package(
        "ansible", "1.9.4", OSE["3.1"], ("ansible-playbook",), requires=("PyYAML", "python-jinja2")
    ),
    Package(
        "atomic-openshift-utils",
        "3.0.13",
        OSE["3.1"],
        requires=("ansible",),
        files={_PACKAGED_PLAYBOOK: REVISIONS["openshift-ansible-3.0.13-1"].commit},
    ),
    *_platform("3.0", "3.0.2", "openshift"),
    *_platform("3.1", "3.1.0", "atomic-openshift"),
)
BY_FULL_NAME = {str(package): package for package in PACKAGES}

_STOCK = ("redhat-release-7.2", "NetworkManager-1.0.6", "kernel-3.10.0.229")
_BASE_IMAGE = ("redhat-release-7.2", "git-1.8.3", "lvm2-2.02", "bind-utils-9.9.4", "rsync-1.0")
SEEDED_IMAGES = {"rhel-7": _STOCK, "ose3_0-base": _BASE_IMAGE, "ose3_1-base": _BASE_IMAGE}


def lay_image(files: Filesystem, image: str) -> None:
    for name in SEEDED_IMAGES.get(image, _STOCK):
        unpack(files, BY_FULL_NAME[name])
    unit = "NetworkManager" if "NetworkManager" in installed(files) else "network"
    for enabled in (unit, "rsyslog"):
        files.write(f"{ENABLED_UNITS}/{enabled}", "")


def unpack(files: Filesystem, package: Package) -> None:
    for command in package.commands:
        files.link(f"/usr/bin/{command}", STAND_IN)
    for path, text in package.files.items():
        if path.endswith("/"):
            files.make_directory(path)
        else:
            files.write(path, text)
    if package.name == "bind":
        # A host has one real group, so every other name stands for that one.
        files.write("/etc/group", files.read("/etc/group") + "named:x:0:\n")
    files.write(f"{RPM_DATABASE}/{package}", "")


def installed(files: Filesystem) -> dict[str, Package]:
    packages = (BY_FULL_NAME[name] for name in files.names(RPM_DATABASE))
    return {package.name: package for package in packages}
