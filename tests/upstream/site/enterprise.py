"""Enterprise's repos and images, laid out as Origin's spec file and Dockerfiles have them."""

import re

from osc.model.releases import RELEASES
from tests.upstream.site import containers, el7
from tests.upstream.site.containers import Image, layer
from tests.upstream.site.programs import INSTALLER
from tests.upstream.site.rpms import Rpm
from tests.upstream.site.trees import Link, made, run

_UNITS = "/usr/lib/systemd/system"
_SDN_PLUGIN = "/usr/libexec/kubernetes/kubelet-plugins/net/exec/redhat~openshift-ovs-subnet"
_SIMPLE_SERVICE = "[Service]\nType=simple\n"
# For each repo: the version of its Ansible, and of its installer.
_INSTALLERS = {"3.1": ("1.9.4", "3.0.101"), "3.2": ("2.2.3.0", "3.2.65")}


def packages(platform):
    found = [*_platform(platform), el7.openvswitch("2.4.0")]
    if platform.release in _INSTALLERS:
        ansible, installer = _INSTALLERS[platform.release]
        found += [el7.ansible(ansible), *installer_packages(installer, ansible)]
    return found


def installer_packages(version, ansible):
    def check_out(directory):
        tag = f"openshift-ansible-{version}-1"
        run("git", "-C", INSTALLER, "archive", f"--output={directory}/tar", tag)
        run("tar", "-xf", "tar", cwd=directory)

    source, evr = made("installer", check_out, version), f"{version}-1.git.0.el7"
    parts = (
        "playbooks",
        "roles",
        "filter_plugins",
        "lookup_plugins",
        "library",
        "callback_plugins",
    )
    files = {
        f"/usr/share/ansible/openshift-ansible/{part}": source / part
        for part in parts
        if (source / part).exists()
    }
    playbooks = f"openshift-ansible-playbooks >= {version}"
    return [
        Rpm("openshift-ansible", evr, f"ansible >= {ansible[:3]}, python2"),
        Rpm("openshift-ansible-playbooks", evr, "openshift-ansible, pyOpenSSL", files=files),
        Rpm("atomic-openshift-utils", evr, f"{playbooks}, python-click, python-setuptools, PyYAML"),
    ]


def _platform(platform):
    release = RELEASES[platform.release]
    name, config = release.service_prefix, release.config_dir
    evr = f"{platform.version}-1.git.0.el7aos"
    data = config.replace("/etc", "/var/lib")

    def renamed(file):
        text = platform.source(file).read_text()
        return text.replace("origin-", f"{name}-").replace("/origin/", f"{config[4:]}/")

    def service(part):
        return {
            f"{_UNITS}/{name}-{part}.service": renamed(f"origin-{part}.service"),
            f"/etc/sysconfig/{name}-{part}": renamed(f"origin-{part}.sysconfig"),
            f"{config}/{part}/": "",
        }

    program = {"/usr/bin/openshift": platform.origin / "openshift", f"{data}/": ""}
    links = {f"/usr/bin/{link}": Link("openshift") for link in ("oc", "oadm", "kubectl")}
    network = {
        f"/usr/bin/{script.name}": script
        for script in (platform.origin / "source").rglob("bin/openshift-*")
    }
    if plugin := network.pop("/usr/bin/openshift-ovs-subnet", None):
        network[f"{_SDN_PLUGIN}/{plugin.name}"] = plugin
    for unit, file in (
        ("docker", "docker-sdn-ovs.conf"),
        (f"{name}-node", "openshift-sdn-ovs.conf"),
    ):
        network[f"{_UNITS}/{unit}.service.d/{file}"] = platform.source(file)
    # The installer looks for the mark, and then removes what this made.
    configure = f"""
        [ ! -e {config}/master/ca.crt ] || exit 0
        openshift start master --write-config={config}/master
        touch {config}/.config_managed
    """
    master = service("master")
    if platform.release == "3.1":
        # Unlike the 3.1.1 that it stands for, Origin 1.1 is not ready while it waits for the lease.
        master[f"{_UNITS}/{name}-master-controllers.service.d/standby.conf"] = _SIMPLE_SERVICE
    docker = "docker >= 1.9.1" if platform.release == "3.2" else "docker-io >= 1.6.2"
    tuned = f"tuned-profiles-{name}-node"
    return [
        Rpm(name, evr, f"{name}-clients = {evr}, iptables", files=program | links),
        Rpm(f"{name}-clients", evr),
        Rpm(f"{name}-master", evr, f"{name} = {evr}", files=master, after=configure),
        Rpm(
            f"{name}-node",
            evr,
            f"{name} = {evr}, {docker}, {tuned} = {evr}, util-linux, socat, nfs-utils, ethtool",
            files=service("node"),
        ),
        Rpm(tuned, evr, "tuned >= 2.3"),
        Rpm(
            f"{name}-sdn-ovs",
            evr,
            f"{name}-node = {evr}, openvswitch >= 2.3.1, bridge-utils, ethtool",
            files=network,
        ),
    ]


def images(platform):
    def image(component, *layers, **config):
        return Image((f"openshift3/ose-{component}:v{platform.version}",), layers, config)

    commands = ("deploy", "sti-build", "docker-build", "router")
    links = {f"/usr/bin/openshift-{command}": Link("openshift") for command in commands}
    program = {"/usr/bin/openshift": platform.origin / "openshift"}
    origin = (containers.debian(), layer("origin", program | links))
    source = platform.origin / "source/images"
    registry = {
        "/dockerregistry": platform.origin / "dockerregistry",
        "/config.yml": source / "dockerregistry/config.yml",
    }
    dockerfile = (source / "dockerregistry/Dockerfile").read_text()
    return [
        image("pod", layer("pod", {"/pod": platform.origin / "pod"}), Entrypoint=["/pod"]),
        image("deployer", *origin, Entrypoint=["/usr/bin/openshift-deploy"], User="1001"),
        *(
            image(
                f"{kind}-builder",
                *origin,
                Entrypoint=[f"openshift-{kind}-build"],
                Env=["HOME=/root"],
            )
            for kind in ("sti", "docker")
        ),
        image(
            "docker-registry",
            containers.debian(),
            layer("registry", registry),
            Cmd=["/bin/sh", "-c", re.search(r"(?m)^CMD (.*)", dockerfile)[1]],
            Env=["REGISTRY_CONFIGURATION_PATH=/config.yml"],
            User="".join(re.findall(r"(?m)^USER (.*)", dockerfile)),
            Volumes={"/registry": {}},
        ),
        image(
            "haproxy-router",
            *origin,
            containers.router_layer(source / "router"),
            **containers.ROUTER,
        ),
        containers.ruby("openshift3/ruby-20-rhel7:latest", "rhscl/ruby-22-rhel7:latest"),
    ]
