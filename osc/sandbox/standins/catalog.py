"""What the sandbox has to offer: packages, and seeded images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from osc.sandbox.machines.filesystem import STAND_IN, Filesystem
from osc.sandbox.standins.revisions import playbook_files

BASE, EXTRAS = "rhel-7-server-rpms", "rhel-7-server-extras-rpms"
ANSIBLE, OKD = "rhel-7-server-ansible-2.9-rpms", "centos-openshift-origin311"
OSE = {version: f"rhel-7-server-ose-{version}-rpms" for version in ("3.0", "3.1", "3.2", "3.11")}
RPM_DATABASE = "/var/lib/rpm"
ENABLED_UNITS = "/etc/systemd/system/multi-user.target.wants"
_PACKAGED = "/usr/share/ansible/openshift-ansible"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    repo: str
    commands: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)  # a path that ends in / is a directory
    replaces: tuple[str, ...] = ()  # older names, which it both provides and obsoletes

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
_SYSTEM_FILES = {
    "/etc/os-release": 'NAME="Red Hat Enterprise Linux Server"\nID="rhel"\nVERSION_ID="7.9"\n',
    "/etc/redhat-release": "Red Hat Enterprise Linux Server release 7.9 (rehearsal)\n",
    "/etc/yum.conf": "[main]\ngpgcheck=1\nexclude=kernel-debug*\n",
    "/etc/sysconfig/network-scripts/ifcfg-eth0": 'DEVICE="eth0"\nBOOTPROTO="dhcp"\nPEERDNS="yes"\n',
    "/etc/sysconfig/network-scripts/ifcfg-lo": "DEVICE=lo\n",
    "/etc/yum.repos.d/": "",
    "/etc/pki/ca-trust/source/anchors/": "",
    "/etc/cloud/cloud.cfg.d/": "",
}
_STOCK_COMMANDS = (
    "blkid", "chcon", "curl", "free", "getenforce", "getent", "getsebool", "hostnamectl", "ip",
    "iptables", "journalctl", "lsblk", "mkfs.xfs", "mount", "mountpoint", "restorecon", "rpm",
    "setsebool", "systemctl", "update-ca-trust", "yum",
)  # fmt: skip
_STOCK_FILES = _SYSTEM_FILES | {"/etc/pki/rpm-gpg/RPM-GPG-KEY-redhat-release": "Red Hat's key\n"}
_CENTOS_FILES = _SYSTEM_FILES | {
    "/etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-7": "CentOS's key\n",
    "/etc/os-release": 'NAME="CentOS Linux"\nID="centos"\nVERSION_ID="7"\n',
    "/etc/redhat-release": "CentOS Linux release 7.9.2009 (rehearsal)\n",
    "/etc/yum.repos.d/CentOS-Base.repo": "[base]\nmirrorlist=http://mirrorlist.centos.org/?repo=os\n",
    "/etc/sysconfig/network-scripts/ifcfg-eth0": "DEVICE=eth0\nNM_CONTROLLED=no\n",
}


def _platform(
    repo: str, version: str, prefix: str, units: Sequence[str] = ()
) -> tuple[Package, ...]:
    master, node = f"{prefix}-master", f"{prefix}-node"
    return (
        Package(prefix, version, repo, commands=("oc", "oadm")),
        Package("openvswitch", f"2.{version.split('.')[1]}.0", repo),
        Package(
            master,
            version,
            repo,
            units=(*units,) or (master, f"{master}-api"),
            requires=(prefix, "etcd-2.*" if prefix == "openshift" else "etcd", "httpd-tools"),
        ),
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
    "yum-utils",
    "patch",
    "python-passlib",
    "java-1.8.0-openjdk-headless",
)
PACKAGES = (
    Package(
        "redhat-release",
        "7.9",
        BASE,
        (*_STOCK_COMMANDS, "subscription-manager"),
        ("network", "rsyslog"),
        files=_STOCK_FILES,
    ),
    Package(
        "centos-release", "7.9", OKD, _STOCK_COMMANDS, ("network", "rsyslog"), files=_CENTOS_FILES
    ),
    Package("dnsmasq", "2.76", BASE, units=("dnsmasq",)),
    Package("haproxy", "1.5", BASE, units=("haproxy",)),
    Package("NetworkManager", "1.0.6", BASE, ("nmcli",), ("NetworkManager",)),
    *(Package(name, "1.0", BASE) for name in _PLAIN),
    Package("git", "1.8.3", BASE, commands=("git",)),
    Package(
        "lvm2",
        "2.02",
        BASE,
        commands=("lvchange", "lvremove", "lvs", "pvcreate", "pvs", "vgcreate", "vgs"),
    ),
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
    Package("etcd", "3.3.11", EXTRAS),
    Package("python2-crypto", "2.6.1", EXTRAS, replaces=("python-crypto",)),
    # As in the real extras repo, the newest Docker and Ansible are too new.
    *_docker("1.8.2"),
    *_docker("1.9.1"),
    *_docker("1.13.1"),
    *(
        Package(
            "ansible", version, repo, ("ansible-playbook",), requires=("PyYAML", "python-jinja2")
        )
        for version, repo in {
            "2.4.2": EXTRAS,
            "1.9.4": OSE["3.1"],
            "2.2.3": OSE["3.2"],
            "2.9.27": ANSIBLE,
        }.items()
    ),
    *(
        Package(
            name,
            version,
            OSE[release],
            requires=("ansible",),
            files=playbook_files(_PACKAGED, f"openshift-ansible-{version}-1"),
        )
        for release, name, version in (
            ("3.1", "atomic-openshift-utils", "3.0.85"),
            ("3.2", "atomic-openshift-utils", "3.2.65"),
            ("3.11", "openshift-ansible", "3.11.1159"),
        )
    ),
    *_platform(OSE["3.0"], "3.0.2", "openshift"),
    *_platform(OSE["3.1"], "3.1.0", "atomic-openshift"),
    *_platform(OSE["3.2"], "3.2.1", "atomic-openshift"),
    *_platform(OSE["3.11"], "3.11.0", "atomic-openshift", ["pod-master-api"]),
    *_platform(OKD, "3.11.0", "origin", ["pod-master-api"]),
)
PLATFORM_VERSIONS = {package.version for package in PACKAGES if "oadm" in package.commands}
BY_FULL_NAME = {str(package): package for package in PACKAGES}

_STOCK = ("redhat-release-7.9", "NetworkManager-1.0.6", "kernel-3.10.0.229")
_BAKED = ("git-1.8.3", "lvm2-2.02", "bind-utils-9.9.4", "rsync-1.0")
SEEDED_IMAGES = {
    "rhel-7": _STOCK,
    "centos-7": ("centos-release-7.9", "kernel-3.10.0.229"),
    **{f"ose{v.replace('.', '_')}-base": ("redhat-release-7.9", *_BAKED) for v in OSE},
    "okd3_11-base": ("centos-release-7.9", *_BAKED),
}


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
