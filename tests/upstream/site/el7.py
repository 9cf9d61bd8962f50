"""The packages of EL7 and its extras, under their real names, and what each holds here.

Those that hold nothing are there for yum to find, or to choose wrongly.
"""

import re

from tests.upstream.site.programs import CACHE, DEBIAN, PROGRAMS
from tests.upstream.site.rpms import Rpm, public_key

SITE_PACKAGES = "/usr/lib/python2.7/site-packages"
_OVS = "/usr/libexec/openvswitch/ovs-vsctl"
_DAEMON = "/usr/libexec/docker/daemon"
_ANSIBLES = {
    "1.9.4": (CACHE / "python2/bin", CACHE / "python2/lib/python2.7/site-packages"),
    **{v: (CACHE / f"ansible-{v}/bin", CACHE / f"ansible-{v}") for v in ("2.2.3.0", "2.9.27")},
}


def empty(**versions):
    return [Rpm(name.replace("_", "-"), f"{version}-1.el7") for name, version in versions.items()]


def system_release(system):
    """The package that says which system a host runs."""
    package, title, version, key = {
        "rhel": (
            "redhat-release-server",
            "Red Hat Enterprise Linux Server",
            "7.9",
            "redhat-release",
        ),
        "centos": ("centos-release", "CentOS Linux", "7", "CentOS-7"),
    }[system]
    files = {
        "/etc/os-release": f'NAME="{title}"\nID="{system}"\nVERSION_ID="{version}"\n',
        "/etc/redhat-release": f"{title} release 7.9 (Maipo)\n",
        **({"/etc/centos-release": f"{title} release 7.9.2009\n"} if system == "centos" else {}),
        f"/etc/pki/rpm-gpg/RPM-GPG-KEY-{key}": public_key(),
    }
    releasever = "7Server" if system == "rhel" else "7"
    provides = f"redhat-release = 7.9, system-release, system-release(releasever) = {releasever}"
    return Rpm(package, "7.9-1.el7", provides=provides, files=files)


def stock():
    """What a cloud image comes with."""
    return [
        Rpm("bash", "4.2.46-34.el7", provides="/bin/sh"),
        *empty(ca_certificates="2018.2.22", chrony="3.4", curl="7.29.0"),
        *empty(ethtool="4.8", iproute="4.11.0", iptables="1.4.21", libcurl="7.29.0", nss="3.44.0"),
        *empty(libselinux_python="2.5", libsemanage_python="2.5", logrotate="3.8.6", tar="1.26"),
        *empty(openssl="1.0.2k", procps_ng="3.3.10", python_jinja2="2.7.2", PyYAML="3.10"),
        *empty(
            python_setuptools="0.9.8",
            python_six="1.9.0",
        ),
        *empty(util_linux="2.23.2", yum="3.4.3", yum_utils="1.1.31", selinux_policy="3.13.1"),
        Rpm("python", "2.7.5-89.el7", provides="python2 = 2.7.5"),
        Rpm("tuned", "2.11.0-12.el7", files=_idle_service("tuned")),
        Rpm("dbus-python", "1.1.1-9.el7", provides="python-dbus = 1.1.1-9.el7"),
        Rpm("kernel", "3.10.0-1160.el7"),
        Rpm(
            "NetworkManager",
            "1:1.18.8-1.el7",
            from_debian=(
                "/usr/bin/nmcli",
                "/usr/sbin/NetworkManager",
                "/usr/lib/systemd/system/NetworkManager.service",
                "/usr/lib/systemd/system/NetworkManager-wait-online.service",
            ),
            after="chmod 600 /usr/lib/NetworkManager/system-connections/*\n"
            "systemctl --quiet enable NetworkManager",
        ),
    ]


def _python(name, version, **tags):
    files = {f"{SITE_PACKAGES}/": PROGRAMS / "python-packages" / name}
    return Rpm(name, version, files=files, **tags)


def ansible(version):
    programs, library = _ANSIBLES[version]
    files = {f"{SITE_PACKAGES}/ansible": library / "ansible", "/etc/ansible/": ""}
    for name in ("ansible", "ansible-playbook"):
        files[f"/usr/bin/{name}"] = re.sub(
            "#!.*", "#!/usr/bin/python", (programs / name).read_text()
        )
    for metadata in library.glob("ansible-*-info"):
        files[f"{SITE_PACKAGES}/{metadata.name}"] = metadata
    requires = "PyYAML, python-jinja2, python-paramiko, python-crypto, python-setuptools"
    if version == "2.9.27":
        requires = "PyYAML, python-jinja2, python-paramiko, python2-jmespath, python-setuptools"
    return Rpm("ansible", f"{version}-1.el7", requires, files=files)


def _account(name):
    return f"id {name} &>/dev/null || useradd --system --user-group {name}"


def base():
    return [
        *stock(),
        *empty(bash_completion="2.1", ceph_common="10.2.5", glusterfs_fuse="6.0", ntp="4.2.6p5"),
        *empty(conntrack_tools="1.4.4", firewalld="0.6.3", pyparted="3.9", python_click="4.1"),
        *empty(
            python_httplib2="0.18.1", cifs_utils="6.2", samba_common="4.10", samba_client="4.10"
        ),
        Rpm("java-1.8.0-openjdk-headless", "1:1.8.0.412.b08-1.el7"),
        Rpm("iscsi-initiator-utils", "6.2.0-22.el7", files=_idle_service("iscsid")),
        Rpm("nfs-utils", "1:1.3.0-0.68.el7", files=_idle_service("rpcbind")),
        Rpm("device-mapper-multipath", "0.4.9-136.el7", files=_idle_service("multipathd")),
        _python("python-ipaddress", "1.0.16-2.el7"),
        _python("python2-jmespath", "0.9.0-4.el7"),
        Rpm(
            "python2-passlib",
            "1.7.1-1.el7",
            provides="python-passlib = 1.7.1-1.el7",
            obsoletes="python-passlib < 1.7.1-1.el7",
            files={f"{SITE_PACKAGES}/": PROGRAMS / "python-packages/python-passlib"},
        ),
        *empty(cockpit_bridge="195.12", cockpit_docker="195.12", cockpit_kubernetes="195.12"),
        Rpm("cockpit-ws", "195.12-1.el7"),
        Rpm("cockpit-system", "195.12-1.el7", "NetworkManager", provides="cockpit-shell"),
        Rpm("iptables-services", "1.4.21-35.el7", "iptables"),
        _python("pyOpenSSL", "0.13.1-4.el7"),
        *(
            Rpm(name, f"{version}-1.el7", from_debian=tuple(f"/usr/{path}" for path in paths))
            for name, version, *paths in (
                ("bind-utils", "9.11.4", "bin/dig", "bin/host", "bin/nslookup"),
                ("bridge-utils", "1.5", "sbin/brctl"),
                ("git", "1.8.3.1", "bin/git"),
                ("httpd-tools", "2.4.6", "bin/htpasswd"),
                ("lvm2", "2.02.187", "sbin/lvm"),
                ("net-tools", "2.0", "bin/netstat"),
                ("patch", "2.7.1", "bin/patch"),
                ("rsync", "3.1.2", "bin/rsync"),
                ("socat", "1.7.3.2", "bin/socat"),
                ("wget", "1.14", "bin/wget"),
            )
        ),
        Rpm(
            "bind",
            "32:9.11.4-26.P2.el7",
            files={"/var/named/dynamic/": ""},
            from_debian=("/usr/sbin/named", "/usr/bin/named-checkconf"),
            before=_account("named"),
            after="chown -R named:named /var/named",
        ),
        Rpm(
            "dnsmasq",
            "2.76-16.el7",
            files={"/etc/dnsmasq.d/": ""},
            from_debian=("/usr/sbin/dnsmasq",),
        ),
        Rpm(
            "haproxy",
            "1.5.18-9.el7",
            files={"/etc/haproxy/": "", "/var/lib/haproxy/": ""},
            from_debian=("/usr/sbin/haproxy",),
        ),
    ]


def openvswitch(version):
    return Rpm("openvswitch", f"{version}-1.el7", files={_OVS: DEBIAN / "host/usr/bin/ovs-vsctl"})


def _docker(version, release):
    programs, evr = PROGRAMS / f"docker-{version}", f"{version}-{release}"
    options = "-s overlay --exec-opt=native.cgroupdriver=cgroupfs"
    daemon = f"unshare --mount --propagation=slave docker daemon {options}"
    files = {
        "/usr/bin/docker": programs / "docker",
        "/usr/libexec/docker/dockerinit": programs / "dockerinit",
        _DAEMON: f'#!/bin/sh\nexec {daemon} "$@"\n',
    }
    requires = f"docker-selinux >= {evr}, iptables, lvm2"
    return [
        Rpm("docker-selinux", evr),
        Rpm(
            "docker", evr, requires, f"docker-io = {evr}", files=files if programs.exists() else {}
        ),
    ]


def _last_docker():
    evr, programs = "2:1.13.1-210.el7", (PROGRAMS / "docker-1.13.1").glob("docker*")
    options = "-s overlay2 --exec-opt=native.cgroupdriver=systemd --signature-verification=false"
    files = {f"/usr/bin/{program.name}": program for program in sorted(programs)}
    files[_DAEMON] = f'#!/bin/sh\nexec dockerd {options} "$@"\n'
    files["/etc/containers/registries.conf"] = ""
    return Rpm(
        "docker", evr, "container-selinux >= 2:2.51, lvm2", f"docker-io = {evr}", files=files
    )


def _idle_service(name):
    unit = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
    return {f"/usr/lib/systemd/system/{name}.service": unit}


def extras():
    etcd = {
        "files": {"/etc/etcd/etcd.conf": "", "/var/lib/etcd/": ""},
        "from_debian": ("/usr/bin/etcd", "/usr/bin/etcdctl"),
        "after": "chown etcd:etcd /var/lib/etcd",
    }
    return [
        *_docker("1.8.2", "10.el7"),
        *_docker("1.9.1", "40.el7"),
        Rpm("docker-selinux", "1.10.3-46.el7"),
        _last_docker(),
        *empty(atomic="1.22.1", flannel="0.7.1"),
        Rpm("skopeo", "1:0.1.40-12.el7", from_debian=("/usr/bin/skopeo",)),
        _python("python-docker-py", "1.10.6-11.el7"),
        Rpm(
            "container-selinux",
            "2:2.119.2-1.el7_8",
            provides="docker-selinux = 2:2.119.2-1.el7_8",
            obsoletes="docker-selinux <= 2:1.12.4-28",
        ),
        Rpm("ansible", "2.4.2.0-2.el7"),
        Rpm("etcd", "2.3.7-4.el7", **etcd),
        Rpm("etcd", "3.3.11-2.el7", **etcd),
        Rpm("python-crypto", "2.6.1-1.el7"),
        _python(
            "python2-crypto",
            "2.6.1-15.el7",
            provides="python-crypto = 2.6.1-15.el7",
            obsoletes="python-crypto < 2.6.1-15.el7",
        ),
        _python("python-paramiko", "2.1.1-9.el7", requires="python-crypto"),
    ]
