"""An installed cluster, examined with the real installer and Origin, and in the sandbox.

What holds for both keeps the stand-ins true to the real parts, in every CI run.
"""

import base64
import json
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import bcrypt
import pytest

from osc.model.releases import RELEASES
from tests.conftest import running_sandbox
from tests.support.cli import Osc, Result, eventually
from tests.upstream.site import UPSTREAMS, running_site

LOGIN = "/oauth/authorize?response_type=token&client_id=openshift-challenging-client"
NEED_CONTAINERS = ["registry", "router", "route"]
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
VARIABLES = "vars: {osm_default_node_selector: region=primary}"


@dataclass
class Cluster:
    osc: Osc
    install: Result
    is_real: bool

    @property
    def release(self):
        return RELEASES[self.install.json["ose_version"]]

    @property
    def expected_failures(self):
        return NEED_CONTAINERS if self.is_real else []

    def shell(self, command, status=0):
        return self.osc("ssh", "a", "--", command, status=status).output

    def get(self, path, **headers):
        ca, authority = (
            self.osc.cluster_directory("a") / "ca.crt",
            urlsplit(self.install.json["api_url"]).netloc,
        )
        request = json.dumps([str(ca), authority, path, headers])
        command = [*self.osc.program[:-1], sys.executable, "-c", GET]
        return json.loads(subprocess.check_output(command, input=request, text=True))

    def log_in(self, user, password, **headers):
        basic = base64.b64encode(f"{user}:{password}".encode()).decode()
        return self.get(LOGIN, Authorization=f"Basic {basic}", **headers)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(None, id="sandbox"),
        *(
            pytest.param(u, id=u.tag, marks=[pytest.mark.real, pytest.mark.upstream])
            for u in UPSTREAMS
        ),
    ],
)
def cluster(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "osc.yml").write_text(VARIABLES)
    flags = ("--name=a", "--config=osc.yml", "--json")
    with ExitStack() as stack:
        if request.param:
            osc = stack.enter_context(running_site(Osc(home), request.param))
            result = osc("install", *flags, "--verify-timeout=15s", status=12)
        else:
            osc = stack.enter_context(running_sandbox(home, with_hosts=True)).osc
            result = osc("provision", *flags, "--num-nodes=1", "-v=3.1")
        yield Cluster(osc, result, bool(request.param))


def test_only_the_checks_that_need_containers_fail_and_they_say_why(cluster):
    assert cluster.install.failed_checks == cluster.expected_failures
    result = cluster.osc(
        "verify", "a", "--verify-timeout=0", "--json", status=12 if cluster.is_real else 0
    )
    details = {check["name"]: check["detail"] for check in result.json["checks"]}
    assert result.failed_checks == cluster.expected_failures
    assert (details["nodes"], details["login"]) == ("all 2 are Ready", "joe, alice can log in")
    if cluster.is_real:  # scheduled on the infra node, in spite of the default node selector
        assert re.fullmatch(
            r"router-1-deploy is Pending( \(ContainerCreating\))?", details["router"]
        )


def test_the_inventory_reached_the_nodes_and_the_master(cluster):
    nodes = json.loads(cluster.shell("oc get nodes --output=json"))["items"]
    regions = {node["metadata"]["name"]: node["metadata"]["labels"]["region"] for node in nodes}
    assert regions == {"master.ose.example.com": "infra", "node2.ose.example.com": "primary"}
    assert not [node for node in nodes if node["spec"].get("unschedulable")]
    directory = cluster.release.config_dir
    assert "mtu: 1400" in cluster.shell(f"cat {directory}/node/node-config.yaml")
    config = cluster.shell(f"cat {directory}/master/master-config.yaml")
    for value in ("apps.ose.example.com", "region=primary", cluster.release.htpasswd_file):
        assert value in config
    registry = json.loads(cluster.shell("oc get service docker-registry --output=json"))
    assert registry["spec"]["clusterIP"] == "172.30.0.5"
    streams = cluster.shell("oc get imagestreams --namespace=openshift --output=json")
    assert "/openshift3/ruby" in streams
    assert "registry.access.redhat.com/" not in streams


def test_the_kept_log_holds_none_of_the_facts_that_the_installer_prints(cluster):
    printed = cluster.shell("cat /var/lib/osc/installer/log")
    kept = (cluster.osc.cluster_directory("a") / "logs/installer.log").read_text()
    assert "(item={" in printed
    assert "(item={" not in kept
    assert "Start and enable node" in kept
    assert not [s for s in re.findall(r"session_\w+_secrets?': \[u'([^']+)", printed) if s in kept]


def test_login_answers_as_the_checks_expect(cluster):
    password = cluster.osc("credentials", "a", "--json").json["users"]["joe"]
    csrf = {"X-CSRF-Token": "1"}
    status, headers, _ = cluster.log_in("joe", password, **csrf)
    target = urlsplit(headers["location"])
    assert (status, f"https://{target.netloc}") == (302, cluster.install.json["api_url"])
    (token,) = parse_qs(target.fragment)["access_token"]
    status, _, body = cluster.get("/oapi/v1/users/~", Authorization=f"Bearer {token}")
    assert (status, json.loads(body)["metadata"]["name"]) == (200, "joe")

    for user in ("joe", "nobody"):
        status, headers, _ = cluster.log_in(user, "wrong", **csrf)
        assert (status, headers["www-authenticate"]) == (401, 'Basic realm="openshift"')
    status, headers, _ = cluster.log_in("joe", "wrong")
    assert (status, "www-authenticate" in headers, "warning" in headers) == (401, False, True)
    assert cluster.get("/api/v1/nodes")[0] == 403
    assert cluster.get("/healthz/ready")[::2] == [200, "ok"]


def test_pythons_own_bcrypt_prefix_breaks_login(cluster):
    entry = "kim:" + bcrypt.hashpw(b"secret", bcrypt.gensalt(4)).decode()
    cluster.shell(f"echo '{entry}' >>{cluster.release.htpasswd_file}")
    assert cluster.log_in("kim", "secret", **{"X-CSRF-Token": "1"})[0] == 500


def test_oc_and_oadm_answer_as_the_playbooks_expect(cluster):
    account = json.dumps({"kind": "ServiceAccount", "apiVersion": "v1", "metadata": {"name": "x"}})
    create = f"echo '{account}' | oc create --filename=-"
    assert cluster.shell(create) == 'serviceaccount "x" created\n'
    assert 'serviceaccounts "x" already exists' in cluster.shell(create, status=1)
    assert 'serviceaccounts "y" not found' in cluster.shell("oc get serviceaccount y", status=1)
    assert 'no resource "bogus"' in cluster.shell("oc get bogus", status=1)
    assert 'unknown command "frobnicate"' in cluster.shell("oc frobnicate", status=1)
    cluster.shell("oc get pods --bogus", status=1)
    assert json.loads(cluster.shell("oc get routes --output=json"))["items"] == []
    assert cluster.shell("oadm registry") == 'Docker registry "docker-registry" service exists\n'
    assert cluster.shell("oadm router router") == 'Router "router" service exists\n'
    other = "oadm router other --service-account=x --credentials=/root/.kube/config"
    assert "host ports are forbidden" in cluster.shell(other, status=1)


def test_a_route_is_made_read_and_removed(cluster):
    route = {"host": "x.apps.ose.example.com", "to": {"kind": "Service", "name": "docker-registry"}}
    body = json.dumps(
        {"kind": "Route", "apiVersion": "v1", "metadata": {"name": "x"}, "spec": route}
    )
    cluster.shell(f"echo '{body}' | oc create --filename=-")
    assert json.loads(cluster.shell("oc get route x --output=json"))["spec"] == route
    cluster.shell("oc delete route x")


def test_the_installer_runs_again_and_a_new_user_logs_in(cluster):
    flags = (
        "--users=joe,alice,sam",
        "--force",
        "--actions=install,post",
        "--json",
        "--verify-timeout=0",
    )
    assert cluster.osc("install", "a", *flags, status=None).changed == ["install", "post"]

    def verified():
        result = cluster.osc("verify", "a", "--verify-timeout=0", "--json", status=None)
        return result.failed_checks == cluster.expected_failures and result.stdout

    assert "joe, alice, sam can log in" in eventually(verified)


def test_a_node_is_retired_and_joins_again(cluster):
    if not cluster.is_real:
        pytest.skip("the sandbox scales in tests/test_scale.py")

    def node_uid():
        node = json.loads(cluster.shell("oc get node node2.ose.example.com --output=json"))
        return node["metadata"]["uid"]

    # Only a cloud's clusters scale, so this sets up by hand what `scale` would find.
    former, file = node_uid(), cluster.osc.cluster_directory("a") / "state.json"
    state = json.loads(file.read_text())
    file.write_text(json.dumps(state | {"leaving": state["hosts"][1:]}))
    anew = f"systemctl stop {cluster.release.node_service}; rm -r /var/lib/osc/phases/install"
    cluster.osc.on_host("a", "node2", f"{anew} {cluster.release.config_dir}/node")
    result = cluster.osc("install", "a", "--verify-timeout=15s", "--json", status=12)
    assert result.changed[:2] == ["retire", "install"], result.output
    assert result.failed_checks == NEED_CONTAINERS, result.output
    assert node_uid() != former
    ran = cluster.shell("cat /var/lib/osc/installer/run")
    assert all(playbook in ran for playbook in cluster.release.scale_up_playbooks)
