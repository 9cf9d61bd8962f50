"""OKD 3.11's repo and images, laid out as Origin's spec file and Dockerfiles have them."""

import re

from tests.upstream.site import containers, el7
from tests.upstream.site.containers import Image, layer
from tests.upstream.site.programs import DEBIAN, FILES
from tests.upstream.site.rpms import Rpm
from tests.upstream.site.trees import Link, run

_EVR = "3.11.0-1.el7.git.0.62803d0"
_CLIENT_NAMES = (
    "deploy", "docker-build", "extract-image-content", "git-clone", "manage-dockerfile", "router",
    "sti-build",
)  # fmt: skip
_EXCLUDED = {
    "origin-excluder": "origin origin-clients origin-master origin-node origin-hyperkube",
    "origin-docker-excluder": " ".join(f"docker*1.{minor}*" for minor in range(14, 21)),
}
# What the pod network's pods run, besides what every image has.
_NODE_PROGRAMS = (
    "/usr/bin/ovs-appctl", "/usr/bin/ovs-ofctl", "/usr/bin/ovsdb-client", "/usr/bin/ovsdb-tool",
    "/usr/bin/socat", "/usr/bin/uuidgen", "/usr/sbin/conntrack", "/usr/sbin/ethtool",
    "/usr/sbin/ovsdb-server", "/usr/sbin/xtables-legacy-multi",
    "/usr/lib/openvswitch-switch/ovs-vswitchd",
)  # fmt: skip


def _programs(platform, *names):
    return {f"/usr/bin/{name}": platform.origin / name for name in names}


def _clients(platform):
    links = ("kubectl", *(f"openshift-{name}" for name in _CLIENT_NAMES))
    return _programs(platform, "oc") | {f"/usr/bin/{name}": Link("oc") for name in links}


def packages(platform):
    node = _programs(platform, "openshift-node-config") | {
        "/etc/sysconfig/origin-node": platform.source("origin-node.sysconfig"),
        "/etc/systemd/system.conf.d/origin-accounting.conf": platform.source(
            "origin-accounting.conf"
        ),
        "/etc/origin/node/": "",
        "/etc/kubernetes/manifests/": "",
    }
    excluder = platform.source("excluder-template").read_text()
    excluder = excluder.replace("@@CONF_FILE-VARIABLE@@", "/etc/yum.conf")
    return [
        Rpm(
            "origin",
            _EVR,
            f"origin-clients = {_EVR}, iptables",
            files=_programs(platform, "openshift"),
        ),
        Rpm("origin-master", _EVR, f"origin = {_EVR}"),
        Rpm("origin-clients", _EVR, "bash-completion", files=_clients(platform)),
        Rpm("origin-hyperkube", _EVR, files=_programs(platform, "hyperkube")),
        Rpm("origin-node", _EVR, f"origin-hyperkube = {_EVR}, util-linux, socat", files=node),
        *(
            Rpm(
                name,
                _EVR,
                files={
                    f"/usr/sbin/{name}": excluder.replace("@@PACKAGE_LIST-VARIABLE@@", excluded)
                },
                after=f"{name} exclude",
            )
            for name, excluded in _EXCLUDED.items()
        ),
        *el7.empty(cri_tools="1.11.1"),
        el7.ansible("2.9.27"),
    ]


def _with_libraries(programs):
    """These files of the hosts' tree, and the libraries that no image has already."""
    host = DEBIAN / "host"
    libraries = set(re.findall(r"=> (/\S+)", run("chroot", host, "ldd", *programs)))
    missing = [path for path in sorted(libraries) if not (DEBIAN / f"container{path}").exists()]
    return {
        re.sub("^/lib/", "/usr/lib/", path): (host / path.lstrip("/")).resolve()
        for path in (*programs, *missing)
    }


def _node_layer(platform):
    host, ovs = DEBIAN / "host", "/usr/libexec/openvswitch/ovs-vsctl"
    shared = ("/usr/share/openvswitch", "/usr/lib/x86_64-linux-gnu/xtables")
    files = {"/": FILES / "openvswitch", **_with_libraries(_NODE_PROGRAMS)}
    files |= {path: host / path.lstrip("/") for path in shared} | {
        ovs: host / "usr/bin/ovs-vsctl",
        "/usr/sbin/ovs-vswitchd": Link("/usr/lib/openvswitch-switch/ovs-vswitchd"),
        "/usr/sbin/modprobe": FILES / "stock/usr/libexec/does-nothing",
        "/opt/cni/bin/openshift-sdn": platform.origin / "sdn-cni-plugin",
        "/var/lib/openvswitch/": "",
    }
    for name in ("host-local", "loopback"):
        files[f"/opt/cni/bin/{name}"] = platform.origin / name
    for name in ("iptables", "iptables-save", "iptables-restore"):
        files[f"/usr/sbin/{name}"] = Link("xtables-legacy-multi")
    return layer("node", files | _programs(platform, "openshift-node-config"))


def images(platform):
    def image(component, *layers, **config):
        tags = ("v3.11", "v3.11.0")
        return Image(tuple(f"openshift/origin-{component}:{tag}" for tag in tags), layers, config)

    debian = containers.debian()
    client = (debian, layer("client", _clients(platform)))
    control_plane = (*client, layer("control-plane", _programs(platform, "openshift")))
    registry = _programs(platform, "dockerregistry") | {
        "/config.yml": platform.source("config.yml"),
    }
    # The consoles are stand-ins that answer their probes, and no more.
    consoles = {"web-console": "/usr/bin/origin-web-console", "console": "/opt/bridge/bin/bridge"}
    router = containers.router_layer(platform.origin / "source/images/router")
    return [
        image(
            "pod",
            layer("pod", _programs(platform, "pod")),
            Entrypoint=["/usr/bin/pod"],
            User="1001",
        ),
        image("control-plane", *control_plane, Entrypoint=["openshift"], Env=["HOME=/root"]),
        image(
            "node",
            *control_plane,
            _node_layer(platform),
            Env=[
                "HOME=/root",
                "OPENSHIFT_CONTAINERIZED=true",
                "KUBECONFIG=/etc/origin/node/node.kubeconfig",
            ],
        ),
        image("deployer", *client, Entrypoint=["/usr/bin/openshift-deploy"], User="1001"),
        image("docker-builder", *client, Entrypoint=["/usr/bin/openshift-docker-build"]),
        image("haproxy-router", *client, router, **containers.ROUTER, User="1001"),
        image(
            "docker-registry",
            debian,
            layer("registry", registry),
            Cmd=["/usr/bin/dockerregistry"],
            Env=["REGISTRY_CONFIGURATION_PATH=/config.yml"],
            User="1001",
            Volumes={"/registry": {}},
        ),
        *(
            image(name, debian, layer(name, {program: FILES / "console"}), User="1001")
            for name, program in consoles.items()
        ),
        Image(
            ("coreos/etcd:v3.2.32",),
            (debian, layer("etcd", _programs(platform, "etcd", "etcdctl"))),
        ),
        containers.ruby("centos/ruby-25-centos7:latest"),
    ]
