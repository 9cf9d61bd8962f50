"""An installed cluster, examined with the real installer and Origin, and in the sandbox.

What holds for both keeps the stand-ins true to the real parts, in every CI run.
"""

import base64
import json
import re
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import bcrypt

from tests.support.cli import eventually

LOGIN = "/oauth/authorize?response_type=token&client_id=openshift-challenging-client"
# Run on the cluster's network. It verifies the address, as the printed `oc login` line will.
GET = """
import http.client, json, ssl, sys
ca, authority, path, headers = json.loads(sys.stdin.read())
context = ssl.create_default_context(cafile=ca)
context.verify_flags &= ~ssl.VERIFY_X509_STRICT
connection = http.client.HTTPSConnection(authority, context=context)
connection.request("GET", path, headers=headers)
reply = connection.getresponse()
headers = {name.lower(): value for name, value in reply.getheaders()}
print(json.dumps([reply.status, headers, reply.read().decode()]))
"""


def get(cluster, path, **headers):
    ca = cluster.osc.cluster_directory(cluster.name) / "ca.crt"
    request = json.dumps([str(ca), urlsplit(cluster.install.json["api_url"]).netloc, path, headers])
    command = [*cluster.osc.program[:-1], sys.executable, "-c", GET]
    return json.loads(subprocess.check_output(command, input=request, text=True))


def log_in(cluster, user, password, **headers):
    basic = base64.b64encode(f"{user}:{password}".encode()).decode()
    return get(cluster, LOGIN, Authorization=f"Basic {basic}", **headers)


def test_one_command_gives_a_cluster_that_builds_an_application(cluster, record_property):
    assert (cluster.install.json["state"], cluster.install.failed_checks) == ("ready", [])
    if cluster.is_real:
        for step in cluster.install.json["steps"]:
            record_property(f"{cluster.release.name} {step['name']}, seconds", step["seconds"])
    result = cluster.osc("verify", cluster.name, "--s2i", "--json")
    details = {check["name"]: check["detail"] for check in result.json["checks"]}
    assert (details["nodes"], details["login"]) == ("all 2 are Ready", "joe, alice can log in")
    assert details["s2i"].endswith("deployed and fetched")
    # On the infra node, in spite of the default node selector.
    assert details["router"].endswith("on master.ose.example.com")


def test_the_inventory_reached_the_nodes_and_the_master(cluster):
    nodes = json.loads(cluster.shell("oc get nodes --output=json"))["items"]
    infra, primary = "region=infra", "region=primary"
    if cluster.release.installs_hosted:
        infra, primary = (f"node-role.kubernetes.io/{role}=true" for role in ("infra", "compute"))
    labels = {
        node["metadata"]["name"]: set(map("=".join, node["metadata"]["labels"].items()))
        for node in nodes
    }
    assert {name: own & {infra, primary} for name, own in labels.items()} == {
        "master.ose.example.com": {infra},
        "node2.ose.example.com": {primary},
    }
    assert not [node for node in nodes if node["spec"].get("unschedulable")]
    directory = cluster.release.config_dir
    assert "mtu: 1400" in cluster.shell(f"cat {directory}/node/node-config.yaml")
    config = cluster.shell(f"cat {directory}/master/master-config.yaml")
    for value in ("apps.ose.example.com", primary, cluster.release.htpasswd_file):
        assert value in config
    registry = json.loads(cluster.shell("oc get service docker-registry --output=json"))
    assert registry["spec"]["clusterIP"] == "172.30.0.5"
    streams = cluster.shell("oc get imagestreams --namespace=openshift --output=json")
    ruby = "centos/ruby" if cluster.release.distribution == "okd" else "openshift3/ruby"
    assert f"{cluster.osc.env['OSC_REGISTRY']}/{ruby}" in streams
    assert not re.findall(r'"(?:registry\.access\.redhat\.com|docker\.io)/.*', streams)


def test_the_kept_log_holds_none_of_the_facts_that_the_installer_prints(cluster):
    printed = cluster.shell("cat /var/lib/osc/installer/log")
    kept = (cluster.osc.cluster_directory(cluster.name) / "logs/installer.log").read_text()
    assert "(item={" in printed
    assert "(item={" not in kept
    assert "Start and enable node" in kept
    assert not [s for s in re.findall(r"session_\w+_secrets?': \[u'([^']+)", printed) if s in kept]


def test_login_answers_as_the_checks_expect(cluster):
    password = cluster.osc("credentials", cluster.name, "--json").json["users"]["joe"]
    csrf = {"X-CSRF-Token": "1"}
    status, headers, _ = log_in(cluster, "joe", password, **csrf)
    target = urlsplit(headers["location"])
    assert (status, f"https://{target.netloc}") == (302, cluster.install.json["api_url"])
    (token,) = parse_qs(target.fragment)["access_token"]
    status, _, body = get(cluster, "/oapi/v1/users/~", Authorization=f"Bearer {token}")
    assert (status, json.loads(body)["metadata"]["name"]) == (200, "joe")

    for user in ("joe", "nobody"):
        status, headers, _ = log_in(cluster, user, "wrong", **csrf)
        assert (status, headers["www-authenticate"]) == (401, 'Basic realm="openshift"')
    status, headers, _ = log_in(cluster, "joe", "wrong")
    assert (status, "www-authenticate" in headers, "warning" in headers) == (401, False, True)
    assert get(cluster, "/api/v1/nodes")[0] == 403
    assert get(cluster, "/healthz/ready")[::2] == [200, "ok"]


def test_pythons_own_bcrypt_prefix_breaks_login(cluster):
    entry = "kim:" + bcrypt.hashpw(b"secret", bcrypt.gensalt(4)).decode()
    cluster.shell(f"echo '{entry}' >>{cluster.release.htpasswd_file}")
    assert log_in(cluster, "kim", "secret", **{"X-CSRF-Token": "1"})[0] == 500


def test_oc_and_oadm_answer_as_the_playbooks_expect(cluster):
    account = json.dumps({"kind": "ServiceAccount", "apiVersion": "v1", "metadata": {"name": "x"}})
    create = f"echo '{account}' | oc create --filename=-"
    assert re.fullmatch('serviceaccount( "x"|/x) created\n', cluster.shell(create))
    assert 'serviceaccounts "x" already exists' in cluster.shell(create, status=1)
    assert 'serviceaccounts "y" not found' in cluster.shell("oc get serviceaccount y", status=1)
    assert re.search('resource (type )?"bogus"', cluster.shell("oc get bogus", status=1))
    assert 'unknown command "frobnicate"' in cluster.shell("oc frobnicate", status=1)
    cluster.shell("oc get pods --bogus", status=1)
    if cluster.release.installs_hosted:  # the rest is for post's own registry and router
        return
    assert json.loads(cluster.shell("oc get routes --output=json"))["items"] == []
    assert cluster.shell("oadm registry") == 'Docker registry "docker-registry" service exists\n'
    assert cluster.shell("oadm router router") == 'Router "router" service exists\n'
    other = "oadm router other --service-account=x --credentials=/root/.kube/config"
    assert re.search("host ports are forbidden|access the host network", cluster.shell(other, 1))


def test_a_route_is_made_read_and_removed(cluster):
    route = {"host": "x.apps.ose.example.com", "to": {"kind": "Service", "name": "docker-registry"}}
    body = json.dumps(
        {"kind": "Route", "apiVersion": "v1", "metadata": {"name": "x"}, "spec": route}
    )
    cluster.shell(f"echo '{body}' | oc create --filename=-")
    spec = json.loads(cluster.shell("oc get route x --output=json"))["spec"]
    assert (spec["host"], spec["to"]["name"]) == (route["host"], "docker-registry")
    cluster.shell("oc delete route x")


def test_the_installer_runs_again_and_a_new_user_logs_in(cluster):
    flags = (
        "--users=joe,alice,sam",
        "--force",
        "--actions=install,post",
        "--json",
        "--verify-timeout=0",
    )
    assert cluster.osc("install", cluster.name, *flags, status=None).changed == ["install", "post"]

    def verified():
        result = cluster.osc("verify", cluster.name, "--verify-timeout=0", "--json", status=None)
        return not result.failed_checks and result.stdout

    assert "joe, alice, sam can log in" in eventually(verified)
