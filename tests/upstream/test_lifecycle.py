"""What happens to a cluster after its first day, with real pods on it."""

import json
import shlex

import pytest

from tests.support.cli import eventually
from tests.upstream.conftest import PATIENCE, REAL
from tests.upstream.site.programs import PLATFORMS
from tests.upstream.workloads import Project

pytestmark = pytest.mark.parametrize(
    "cluster", [pytest.param(release, marks=REAL) for release in PLATFORMS], indirect=True
)
NETWORK = """
    cat /proc/sys/net/ipv4/ip_forward /etc/resolv.conf
    grep -r . /etc/NetworkManager/conf.d
    systemctl show --property=MainPID docker NetworkManager
"""


def on_every_host(cluster, command, status=0):
    names = [host["hostname"] for host in cluster.install.json["hosts"]]
    return [cluster.osc.on_host(cluster.name, name, command, status) for name in names]


def test_a_second_prep_leaves_the_network_and_the_pods_alone(cluster):
    def containers():
        pods = json.loads(cluster.shell("oc get pods --namespace=default --output=json"))["items"]
        return {c["containerID"] for pod in pods for c in pod["status"]["containerStatuses"]}

    before = on_every_host(cluster, NETWORK), containers()
    result = cluster.osc("install", cluster.name, "--force", "--actions=prep", "--json")
    assert (result.changed, result.json["state"]) == (["prep"], "ready")
    assert (on_every_host(cluster, NETWORK), containers()) == before


def test_an_image_outlives_the_registrys_pod(cluster):
    with Project(cluster, "images") as project:
        registry = (
            "docker-registry.default.svc" if cluster.release.installs_hosted else "172.30.0.5"
        )
        image, token = f"{registry}:5000/{project.name}/kept", project.oc("whoami -t").strip()
        log_in = f"docker login -u joe -p {shlex.quote(token)} -e joe@localhost {registry}:5000"
        cluster.shell(f"tar -c /etc/hostname | docker import - {image}")
        cluster.shell(f"{log_in} && docker push {image}")
        cluster.shell(
            "oc delete pods --namespace=default --selector=deploymentconfig=docker-registry"
        )
        pull = ("ssh", cluster.name, "node2", "--", f"{log_in} && docker pull {image}")
        eventually(lambda: cluster.osc(*pull, status=None).status == 0, 300, pause_s=5)
    assert "osc-registry" in cluster.shell("findmnt --output=LABEL,TARGET /var/lib/osc-registry")


def test_a_node_joins_takes_pods_and_gives_them_back(cluster):
    def scale(nodes):
        return cluster.osc(
            "scale", cluster.name, f"--num-nodes={nodes}", "--yes", PATIENCE, "--json"
        )

    assert scale(2).json["state"] == "ready"
    with Project(cluster, "scaled") as project:
        project.run_pods(4)
        assert "node3.ose.example.com" in project.await_pods(4)
        assert scale(1).json["state"] == "ready"
        assert "node3" not in project.oc("get pods --output=wide")
        assert set(project.await_pods(4)) == {"node2.ose.example.com"}
    assert "node3" not in cluster.shell("oc get nodes")


def test_it_works_again_after_every_host_has_restarted(cluster):
    boot_ids = "cat /proc/sys/kernel/random/boot_id"
    with Project(cluster, "restarted") as project:
        project.run_pods(1)
        project.await_pods(1)
        before = on_every_host(cluster, boot_ids)
        on_every_host(cluster, "systemd-run --on-active=5 systemctl reboot")

        def has_restarted():
            return all(now and now not in before for now in on_every_host(cluster, boot_ids, None))

        eventually(has_restarted, 300, pause_s=5)
        assert cluster.osc("verify", cluster.name, "--s2i", PATIENCE, "--json").failed_checks == []
        project.await_pods(1)
    cluster.shell("mountpoint /var/lib/osc-registry")
    cluster.osc("status", cluster.name, "--check")
