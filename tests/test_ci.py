"""Runs that nobody watches: artifacts, bundles, clean-up, stages and crowds."""

import base64
import json
import os
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.support import proxy as faults
from tests.support.cli import OSC, ROOT, command_lines, eventually, exhaustive, finish, read_until

NO_INSTALL = ("provision", "--no-install", "--name=a", "--num-nodes=1")


def failures_in(junit):
    cases = ElementTree.parse(junit).iter("testcase")
    return [case.get("name") for case in cases if case.find("failure") is not None]


def test_provision_test_and_delete_are_three_stages_with_three_empty_states(sandbox):
    before, home = sandbox.census(), sandbox.osc.home
    first, second, third = (
        sandbox.osc.having(OSC_STATE_DIR=home / f"stage{n}", ARTIFACTS=home / "out") for n in "123"
    )
    first("provision", "--name=a", "--num-nodes=1", "--ose-version=3.1")
    assert "among the artifacts" in first("export", "a", "-o", "out/a.osc", status=2).stderr
    first("export", "a", "--output=a.osc")
    assert (home / "a.osc").stat().st_mode & 0o777 == 0o600

    assert "osc import" in second("verify", "a", status=2).stderr
    second("import", "a.osc")
    assert second("verify", "a", "--json").json["state"] == "ready"
    assert second("install", "a", "--json").changed == []
    assert second("credentials", "a", "--json").json == first("credentials", "a", "--json").json

    config = home / "config"
    config.write_text("kind: Config\nclusters: [{name: mine, cluster: {server: here}}]\n")
    password = second("credentials", "a", "--json").json["users"]["joe"]
    for user in ([], ["--user=joe"]):
        assert (
            password
            not in second("credentials", "a", "--kubeconfig=config", "--json", *user).output
        )
    written = yaml.safe_load(config.read_text())
    assert [cluster["name"] for cluster in written["clusters"]] == ["mine", "a"]
    admin, joe = (entry["user"] for entry in written["users"])
    assert b"PRIVATE KEY" in base64.b64decode(admin["client-key-data"])
    assert (list(joe), written["current-context"]) == (["token"], "joe/a")
    assert "not a kubeconfig" in second("credentials", "a", "--kubeconfig=a.osc", status=2).stderr
    assert "no user" in second("credentials", "a", "--kubeconfig=b", "--user=x", status=2).stderr

    sandbox.sdk.compute.stop_server(sandbox.server("node2-a"))
    gathered = second("gather", "a", "--json").json
    bundle = home / gathered["bundle"]
    assert [line.partition(":")[0] for line in gathered["missing"]] == ["node2"]
    assert "Not gathered: node2: Cannot reach" in (bundle / "summary.txt").read_text()
    assert json.loads((bundle / "node2/server.json").read_text())["status"] == "SHUTOFF"
    assert "node2-a login:" in (bundle / "node2/console.log").read_text()
    for name, text in {
        "journal-atomic-openshift-master.log": "Started",
        "master-config.yaml": "openshift-passwd",
        "nodes.json": "node2.ose.example.com",
        "pods.json": "OPENSHIFT_KEY_DATA",
        "events.json": "items",
        "installer.log": "PLAY RECAP",
    }.items():
        assert text in (bundle / "master" / name).read_text()
    assert "no keys" in third("gather", "a").stdout

    third("delete", "a")
    assert sandbox.census() == before
    folder = home / "out/a"
    assert json.loads((folder / "provision.json").read_text())["state"] == "ready"
    assert failures_in(folder / "junit_provision.xml") == []
    assert "check: login" in (folder / "junit_verify.xml").read_text()
    assert "\nprep\t" in (folder / "provision-timings.tsv").read_text()
    assert "[OSEv3:vars]" in (folder / "rendered/inventory").read_text()
    assert "PLAY RECAP" in (folder / "logs/prep.log").read_text()
    assert "Delete a" in (folder / "delete.log").read_text()


def test_an_import_replaces_nothing_unasked_and_takes_the_file_as_people_pass_it_on(sandbox_cloud):
    sandbox_cloud.create("a")
    osc, file = sandbox_cloud.osc, sandbox_cloud.osc.home / "a.osc"
    text = osc("export", "a", "--output=-").stdout
    other = osc.having(OSC_STATE_DIR=osc.home / "other")
    for data in (text.encode("utf-8-sig"), text.replace("\n", "\r\n").encode("utf-16")):
        file.write_bytes(data)
        other("import", file)
    assert other("export", "a", "--output=-").stdout == text

    sandbox_cloud.create("a", "--users=sam")
    assert "--force" in osc("import", file, status=2).stderr
    osc("import", file, "--force")
    assert list(osc("credentials", "a", "--json").json["users"]) == ["joe", "alice"]
    for damaged, cause in {
        text[:-20]: "not a whole file",
        text.replace('"osc_export": 1', '"osc_export": 2'): "A newer osc",
        text.replace('"known_hosts"', '"../known_hosts"'): "does not hold the files",
        text.replace('"id": "a"', '"id": "../a"'): "is not a name",
    }.items():
        file.write_text(damaged)
        assert cause in other("import", file, "--force", status=2).stderr


def test_on_failure_delete_gathers_and_removes_a_new_cluster_and_never_an_old_one(sandbox):
    before, osc = sandbox.census(), sandbox.osc
    failing = ("provision", "--name=a", "--num-nodes=1", "--on-failure=delete")
    result = osc(*failing, "--flavor=m1.impossible", "--artifacts=out", status=11)
    assert "To resume" not in result.stderr
    assert result.stdout.endswith("Environment ID: a\n")
    assert sandbox.census() == before
    (bundle,) = osc.home.glob("out/a/gather-*")
    assert "No valid host" in (bundle / "master/server.json").read_text()
    assert failures_in(osc.home / "out/a/junit_provision.xml") == [
        "step: Create the servers",
        "osc provision",
    ]

    osc(*NO_INSTALL)
    existing = sandbox.census()
    assert "Keeping a" in osc(*failing, "--repos=http://127.0.0.1:9/none", status=44).stderr
    assert sandbox.census() == existing


def test_a_time_out_names_its_step_and_still_gathers_and_deletes(sandbox_cloud, proxy):
    before, osc = sandbox_cloud.census(), sandbox_cloud.osc
    proxy.on("GET .*/servers/detail", faults.edit_reply('"ACTIVE"', '"BUILD"'), None)
    flags = ("--timeout=4s", "--on-failure=delete", "--artifacts=out")
    osc(*NO_INSTALL, *flags, status=124, **proxy.env)
    result = json.loads((osc.home / "out/a/provision.json").read_text())
    assert result["error"]["message"] == 'The --timeout passed during "Create the servers".'
    assert [step["name"] for step in result["steps"]] == ["check", "create", "gather", "delete"]
    assert sandbox_cloud.census() == before


def test_sigterm_even_twice_writes_the_artifacts_and_keeps_the_cluster(sandbox):
    osc = sandbox.osc
    osc(*NO_INSTALL)
    osc.on_host("a", "node2", "touch /run/yum.pid")
    process = osc.start("provision", "--name=a", "--on-failure=delete", ARTIFACTS="out")
    read_until(process, "Probe the download sources")
    process.terminate()
    read_until(process, "failed after")
    process.terminate()
    assert finish(process, timeout_s=30).status == 143
    assert "step: Prepare the hosts" in failures_in(osc.home / "out/a/junit_provision.xml")
    assert "Probe the download sources" in (osc.home / "out/a/logs/prep.log").read_text()
    assert len(sandbox.census()["servers"]) == 2


def test_bad_settings_leave_artifacts_and_a_bad_directory_stops_the_run_at_once(offline):
    offline("provision", "--name=a", "--num-nodes=\x01<many>", "--artifacts=out", status=2)
    assert failures_in(offline.home / "out/a/junit_provision.xml") == ["osc provision"]
    offline("provision", "--name=../b", "--artifacts=out", status=2)
    assert sorted(path.name for path in (offline.home / "out").iterdir()) == ["a", "osc"]
    assert (
        "--artifacts: cannot make" in offline("provision", ARTIFACTS="/dev/null/a", status=2).stderr
    )


def test_ten_runs_at_once_share_no_address_and_harm_nothing(sandbox_cloud):
    before, osc = sandbox_cloud.census(), sandbox_cloud.osc
    runs = [osc.start("provision", "--no-install", "--json") for _ in range(10)]
    results = [finish(run).json for run in runs]
    assert [result["state"] for result in results] == ["created"] * 10
    hosts = [host for result in results for host in result["hosts"]]
    assert len({host[side] for host in hosts for side in ("private_ip", "public_ip")}) == 60
    osc("delete", *(result["id"] for result in results[1:]))
    assert sandbox_cloud.added_since(before)["servers"] == 3
    assert osc("provision", "--no-install", f"--name={results[0]['id']}", "--json").changed == []


def test_the_trap_of_a_runner_that_lost_the_name_spares_the_winner(sandbox_cloud):
    sandbox_cloud.osc(*NO_INSTALL)
    winner = sandbox_cloud.census()
    loser = sandbox_cloud.osc.having(OSC_STATE_DIR=sandbox_cloud.osc.home / "loser")
    assert "another state directory" in loser(*NO_INSTALL, "--on-failure=delete", status=2).stderr
    assert "left alone" in loser("delete", "a").stderr
    assert sandbox_cloud.census() == winner
    assert "Deleted a" in loser("delete", "a").stdout


def start_example(sandbox):
    env = sandbox.osc.environment(PATH=f"{OSC.parent}:{os.defpath}")
    return subprocess.Popen(
        ["timeout", "10m", ROOT / "examples/ci.sh", "--num-nodes=1"],
        env=env,
        cwd=sandbox.osc.home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize(
    "moment",
    [
        None,
        "Cluster ci-",
        exhaustive("creating servers"),
        "Prepare the hosts...",
        "Find what they own...",
    ],
)
def test_the_example_leaves_its_artifacts_and_nothing_else_whenever_its_time_is_up(sandbox, moment):
    before, script = sandbox.census(), start_example(sandbox)
    if moment:
        if moment.startswith("Find"):  # to reach the trap without waiting for two installs
            read_until(script, "Connect to the hosts...")
            (shell,) = children_of(script.pid)
            for run in children_of(shell):
                os.kill(run, signal.SIGINT)
        read_until(script, moment)
        script.send_signal(signal.SIGALRM)  # which is how `timeout` learns that the time is up
    result = finish(script)
    assert result.status == (124 if moment else 0), result.output
    assert sandbox.census() == before
    folders = list(sandbox.osc.home.glob("artifacts/ci-*"))
    assert len(folders) == 2
    for folder in folders:
        assert (folder / "delete.json").exists()
        assert bool(failures_in(folder / "junit_provision.xml")) == bool(moment)
    eventually(lambda: not [line for line in command_lines() if folders[0].name in line])


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_example_jobs_call_the_script_and_always_keep_its_artifacts(name):
    text = json.dumps(yaml.safe_load((ROOT / "examples" / name).read_text()))
    assert "timeout 110m examples/ci.sh" in text
    assert '"if": "always()", "uses": "actions/upload' in text or '"when": "always"' in text
