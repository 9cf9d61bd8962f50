"""A whole cluster of each release, and the commands that work on it."""

import json
import re

import pytest

from osc.model.releases import RELEASES

PHASES = ["prep", "dns", "install", "post"]
CHECKS = ["api", "nodes", "registry", "router", "services", "route", "login", "wrong-password"]
on_one_release = pytest.mark.parametrize("first_run", ["3.1"], indirect=True)
SUMMARY = """

Master:
  - Hostname: master.ose.example.com
  - IPs: {0}
Nodes:{space}
  - Node
  -- Hostname: master.ose.example.com
  -- IPs: {0}
  - Node
  -- Hostname: node2.ose.example.com
  -- IPs: {1}
  - Node
  -- Hostname: node3.ose.example.com
  -- IPs: {2}
DNS Server: node2.ose.example.com
Environment ID: a
"""


@pytest.fixture(scope="module", params=["3.1", "3.0"])
def first_run(request, module_sandbox):
    osc = module_sandbox.osc
    version = [] if request.param == "3.0" else [f"--ose-version={request.param}"]
    yield osc("provision", "--name=a", "--num-nodes=2", "--key=sandbox", *version, "--json")
    osc("delete", "a")


@pytest.fixture
def osc(module_sandbox, first_run):
    return module_sandbox.osc


@pytest.fixture
def release(first_run):
    return RELEASES[first_run.json["ose_version"]]


def test_it_ends_verified(first_run, osc):
    assert first_run.json["state"] == "ready"
    assert first_run.changed == ["create", "connect", *PHASES]
    assert [(c["name"], c["ok"]) for c in first_run.json["checks"]] == [
        (name, True) for name in CHECKS
    ]
    assert "openshift_node | Start and enable node" in first_run.stderr  # the installer's progress
    times = first_run.stderr.partition(" went:\n")[2].splitlines()
    assert 97 <= sum(int(re.search(r"(\d+)%", line)[1]) for line in times) <= 103
    assert all(re.match(r"\d\d:\d\d:\d\d ", line) for line in first_run.stderr.splitlines())
    assert osc("list", "--json").json["clusters"][0]["state"] == "ready"


def test_a_second_run_changes_nothing_and_ends_with_the_summary(first_run, osc, proxy):
    logs = osc.cluster_directory("a") / "logs"
    written = {log: log.stat().st_mtime_ns for log in logs.iterdir()}
    output = osc("provision", "--name=a", **proxy.env).stdout
    assert proxy.writes == []
    assert written == {log: log.stat().st_mtime_ns for log in logs.iterdir()}  # no playbook ran
    pairs = [f"{host['private_ip']}|{host['public_ip']}" for host in first_run.json["hosts"]]
    assert output.endswith(SUMMARY.format(*pairs, space=" "))
    assert f"{first_run.json['api_url']}/console" in output
    assert f"oc login {first_run.json['api_url']} --username=joe" in output
    assert osc("provision", "--name=a", "--dry-run", "--json").json["phases"] == []


def test_the_hosts_are_as_the_release_needs(osc, release):
    packages = osc.on_host("a", "master", "rpm -qa").split()
    assert "docker-1.8.2" in packages
    assert any(name.startswith(release.master_services[0]) for name in packages)
    assert "docker--pool" in osc.on_host("a", "node3", "docker info")
    assert "mtu: 1400" in osc.on_host(
        "a", "node3", f"cat {release.config_dir}/node/node-config.yaml"
    )
    assert "exclude=kernel-debug* docker" in osc.on_host("a", "node3", "cat /etc/yum.conf")
    assert osc.on_host("a", "master", "ls -d /etc/o[pr]*[tn]").split() == [release.config_dir]
    assert f"--dport {osc.env['OSC_ROUTER_PORT']} " in osc.on_host(
        "a", "master", "cat /etc/sysconfig/iptables"
    )
    registry = json.loads(
        osc.on_host("a", "master", "oc get deploymentconfig docker-registry -o json")
    )
    (volume,) = registry["spec"]["template"]["spec"]["volumes"]
    osc.on_host("a", "master", f"mountpoint -q {volume['hostPath']['path']}")
    assert "cakephp-example" in osc.on_host("a", "master", "oc get templates -n openshift")
    master = osc("status", "a", "--json").json["hosts"][0]
    assert (
        osc.on_host("a", "node3", "dig +short any.apps.ose.example.com").strip()
        == master["private_ip"]
    )


def test_the_host_key_in_user_data_is_no_longer_trusted(osc):
    user_data = osc.on_host("a", "node2", "cat /var/lib/cloud/instance/user-data.txt")
    one_time_key = re.search(r'ecdsa_public: "\S+ (\S+)"', user_data)[1]
    current_key = osc.on_host("a", "node2", "cat /etc/ssh/ssh_host_ecdsa_key.pub").split()[1]
    known_hosts = (osc.cluster_directory("a") / "known_hosts").read_text()
    assert current_key in known_hosts
    assert one_time_key not in known_hosts


def test_verify_builds_from_source(osc):
    checks = osc("verify", "a", "--s2i", "--json").json["checks"]
    assert [(c["name"], c["ok"]) for c in checks] == [(name, True) for name in (*CHECKS, "s2i")]


def test_verify_names_a_node_that_is_down(osc, release):
    osc.on_host("a", "node3", f"systemctl stop {release.node_service}")
    result = osc("verify", "a", "--verify-timeout=0", "--json", status=12)
    osc.on_host("a", "node3", f"systemctl start {release.node_service}")
    assert result.failed_checks == ["nodes"]
    assert "node3.ose.example.com is not Ready" in result.stderr


def test_only_credentials_prints_a_password(first_run, osc):
    users = osc("credentials", "a", "--json").json["users"]
    assert list(users) == ["joe", "alice"]
    assert users["joe"] != users["alice"]
    assert users["joe"] in osc("credentials", "a").stdout
    logs = "".join(log.read_text() for log in (osc.cluster_directory("a") / "logs").iterdir())
    seen = first_run.output + logs + osc("provision", "--name=a", "--debug").output
    assert not [secret for secret in (*users.values(), "$2y$", "PRIVATE KEY") if secret in seen]
    master = first_run.json["hosts"][0]
    assert (
        f"{master['public_ip']} master.ose.example.com\n"
        in osc("credentials", "a", "--hosts").stdout
    )


@on_one_release
def test_ssh_runs_a_command_and_passes_on_its_status(osc):
    assert osc("ssh", "a", "--", "hostname").stdout == "master.ose.example.com\n"
    assert (
        osc("ssh", "a", "node2", "--", "uname", "-n", ";", "exit", "7", status=7).stdout
        == "node2.ose.example.com\n"
    )
    assert "it has master, node2, node3" in osc("ssh", "a", "uptime", status=2).stderr


@on_one_release
def test_a_reboot_undoes_nothing(osc, module_sandbox):
    for name in ("node2-a", "master-a", "node3-a"):
        module_sandbox.sdk.compute.reboot_server(module_sandbox.server(name), "HARD")
    assert osc.on_host("a", "node3", "hostname") == "node3.ose.example.com\n"
    assert osc("provision", "--name=a", "--json").changed == []


@on_one_release
def test_a_new_user_runs_only_post_and_keeps_the_other_passwords(osc):
    before = osc("credentials", "a", "--json").json["users"]
    assert osc("install", "a", "--users=joe,alice,kim", "--json").changed == ["post"]
    assert osc("credentials", "a", "--json").json["users"].items() > before.items()
    assert osc("status", "a", "--check", "--json").json["drift"] == []
    osc("install", "a", "--users=joe,alice")
    assert "kim" not in osc.on_host("a", "master", "cat /etc/*/openshift-passwd")


@on_one_release
@pytest.mark.exhaustive
def test_forcing_the_playbooks_again_changes_only_what_restarts(osc):
    assert osc("install", "a", "--force", "--json").changed == PHASES
    changes = {}
    for phase in PHASES:
        tasks = (osc.cluster_directory("a") / f"logs/{phase}.log").read_text().split("TASK [")
        changes[phase] = [task.partition("]")[0] for task in tasks if "\nchanged: " in task]
    assert changes == {
        "prep": [],
        "dns": ["name_server : Start BIND on these files"],
        "install": ["installer : Start the installer"],
        "post": [],
    }


@on_one_release
@pytest.mark.exhaustive
def test_a_changed_file_of_variables_is_drift_until_it_is_installed(osc):
    file = osc.home / "site.yml"
    file.write_text("osm_default_node_selector: region=primary")
    assert osc("install", "a", f"--vars-from={file}", "--json").changed == ["install", "post"]
    file.write_text("# reformatted\nosm_default_node_selector:   'region=primary'\n")
    osc("status", "a", "--check")
    file.write_text("osm_default_node_selector: zone=east")
    (drift,) = osc("status", "a", "--check", "--json", status=3).json["drift"]
    assert (drift["phase"], drift["detail"]) == (
        "install",
        "changed since it ran: inventory, vars_from",
    )
    file.unlink()
    assert "site.yml" in json.dumps(osc("status", "a", "--check", "--json", status=3).json["drift"])
    osc("install", "a", "--vars-from=")
