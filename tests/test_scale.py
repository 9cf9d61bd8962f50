"""Clusters that grow and shrink, and those with three masters."""

import json
import re

import pytest

from tests.support.cli import finish, read_until


def application_on(node):
    """A command that starts a pod on this node, and a controller that takes it over."""
    labels, spec = {"app": node}, {"containers": [{}]}
    pod = {
        "kind": "Pod",
        "metadata": {"name": f"app-{node}-12345", "labels": labels},
        "spec": spec | {"nodeName": f"{node}.ose.example.com"},
    }
    template = {"metadata": {"labels": labels}, "spec": spec}
    controller = {
        "kind": "ReplicationController",
        "metadata": {"name": f"app-{node}"},
        "spec": {"replicas": 1, "selector": labels, "template": template},
    }
    items = [item | {"apiVersion": "v1"} for item in (pod, controller)]
    return f"echo '{json.dumps({'items': items})}' | oc create -f -"


def listed(osc, kind):
    return json.loads(osc.on_host("a", "master", f"oc get {kind} -o json"))["items"]


def node_names(osc):
    return sorted(node["metadata"]["name"].partition(".")[0] for node in listed(osc, "nodes"))


def hosts_in(osc, playbook):
    recap = (osc.cluster_directory("a") / f"logs/{playbook}.log").read_text().partition("RECAP")[2]
    return [line.split()[0] for line in recap.splitlines() if "ok=" in line]


def test_from_2_nodes_to_5_to_1_with_the_survivors_untouched_and_nothing_left(sandbox, proxy):
    osc, empty = sandbox.osc, sandbox.census()
    # With a proxy, whose exemptions name every host, and whose change would restart Docker.
    osc("provision", "--name=a", "-v=3.1", f"--http-proxy={proxy.env['http_proxy']}")
    first = sandbox.census()
    journals = "journalctl --lines=1000 | grep -v named"
    before = [osc.on_host("a", host, journals) for host in ("master", "node2")]

    planned = osc("scale", "a", "--num-nodes=5", "--dry-run", "--json").json["changes"]
    assert [c["name"] for c in planned if c["kind"] == "server"] == [
        f"node{n}-a" for n in (4, 5, 6)
    ]
    assert sandbox.census() == first
    grown = osc("scale", "a", "--num-nodes=5", "--json")
    assert (grown.json["state"], grown.changed) == (
        "ready",
        ["create", "connect", "prep", "dns", "install"],
    )
    new = ["node4", "node5", "node6"]
    assert [hosts_in(osc, name) for name in ("prep", "dns")] == [new, ["node2", *new]]
    assert "node3" not in (osc.cluster_directory("a") / "logs/installer.log").read_text()
    assert node_names(osc) == ["master", "node2", "node3", *new]
    assert "new_nodes" not in osc.on_host("a", "master", "cat /etc/ansible/hosts")
    osc("status", "a", "--check")

    for node in ("node5", "node6"):
        osc.on_host("a", "master", application_on(node))
    large = sandbox.census()
    for command in (("scale", "a"), ("provision", "--name=a")):
        assert "would delete node3, node4" in osc(*command, "--num-nodes=1", status=2).stderr
    assert "more nodes" in osc("install", "a", status=2, OSC_NUM_NODES=1).stderr
    assert (
        "evacuated"
        in osc("provision", "--name=a", "--num-nodes=1", "--no-install", "-y", status=2).stderr
    )
    assert osc("scale", "a", "--num-nodes=1", "--dry-run", "--json").json["phases"] == [
        "retire",
        "dns",
    ]
    assert sandbox.census() == large

    sandbox.remove_server("node5-a")  # one that has died must not hold up the rest
    stopped = osc.start("scale", "a", "--num-nodes=1", "--yes")
    read_until(stopped, "Set up DNS...")
    stopped.terminate()
    assert "To resume: osc provision --name=a --yes" in finish(stopped).stderr
    assert osc("provision", "--name=a", "--yes", "--json").changed == ["retire", "dns", "remove"]
    assert node_names(osc) == ["master", "node2"]
    pods = [pod for pod in listed(osc, "pods") if pod["metadata"]["name"].startswith("app-")]
    places = [pod["spec"]["nodeName"].partition(".")[0] for pod in pods]
    assert [place in ("master", "node2") for place in places] == [True, True]
    assert (
        osc.on_host(
            "a", "master", "dig +short node3.ose.example.com; ! grep ^node3 /etc/ansible/hosts"
        )
        == "\n"
    )
    assert [osc.on_host("a", host, journals) for host in ("master", "node2")] == before
    assert all(ids <= first[kind] for kind, ids in sandbox.census().items())
    small = {"servers": 2, "volumes": 3, "ports": 2, "addresses": 2, "groups": 4, "rules": 17}
    assert sandbox.added_since(empty) == small
    osc("status", "a", "--check")


def test_3_0_shrinks_though_its_certificate_lacks_the_masters_private_address(sandbox):
    osc = sandbox.osc
    master = osc("provision", "--name=a", "--json").json["hosts"][0]
    by_address = f"oc get nodes --server=https://{master['private_ip']}:8443 2>&1"
    assert "x509" in osc.on_host("a", "master", by_address, status=1)
    osc("scale", "a", "--num-nodes=1", "--yes")
    assert node_names(osc) == ["master", "node2"]


@pytest.mark.exhaustive_on_lab
def test_servers_that_were_never_installed_scale_without_ssh(cloud):
    before = cloud.census()
    cloud.create("a")
    small = cloud.census()
    cloud.create("a", "--num-nodes=2")
    assert cloud.osc("list", "--json").json["clusters"][0]["servers"] == 3
    cloud.create("a", "--yes")
    assert cloud.census() == small
    assert cloud.osc("list", "--json").json["clusters"][0]["state"] == "created"
    cloud.osc("delete", "a")
    assert cloud.census() == before


def test_with_three_masters_the_api_answers_while_one_is_stopped(sandbox):
    osc = sandbox.osc
    assert "Pacemaker" in osc("provision", "--num-masters=3", status=2).stderr
    made = osc("provision", "--name=a", "-v=3.1", "--num-masters=3", "--num-nodes=1", "--json").json
    roles = {host["hostname"].partition(".")[0]: host["roles"] for host in made["hosts"]}
    assert [name for name in roles if "etcd" in roles[name]] == ["master", "master2", "master3"]
    assert (roles["lb"], made["state"]) == (["lb"], "ready")
    assert made["api_url"].startswith(f"https://{made['hosts'][-1]['public_ip']}:")
    drop_in = "/etc/systemd/system/atomic-openshift-master-api.service.d/osc-loopback.conf"
    assert "//lb.ose.example.com:,//master.ose." in osc.on_host("a", "master", f"cat {drop_in}")

    osc.on_host("a", "master", "systemctl stop atomic-openshift-master-api")
    result = osc("verify", "a", "--verify-timeout=0", "--json", status=12)
    assert result.failed_checks == ["masters"]
    assert [check["name"] for check in result.json["checks"]][-2:] == ["login", "wrong-password"]
    assert "master.ose.example.com: no answer" in result.json["error"]["message"]
    osc.on_host("a", "master", "systemctl start atomic-openshift-master-api")
    sandbox.sdk.compute.stop_server(sandbox.server("master2-a"))
    sandbox.await_server(sandbox.server("master2-a").id, "SHUTOFF")
    result = osc("verify", "a", "--s2i", "--verify-timeout=0", "--json", status=12)
    assert result.failed_checks == ["masters", "nodes"]
    assert set(re.findall(r"(\w+)\.ose\.", result.json["error"]["message"])) == {"master2"}
    elsewhere = osc("status", "a", "--json", OSC_STATE_DIR=osc.home / "elsewhere").json
    assert [host["roles"] for host in elsewhere["hosts"]] == list(roles.values())
