"""Failures and interruptions on the hosts: each is named, and the same command then finishes."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.cli import command_lines, eventually, exhaustive, finish, read_until

HOLD_YUM, FREE_YUM = "touch /run/yum.pid", "rm /run/yum.pid"  # yum waits for its lock


@pytest.fixture
def osc(sandbox):
    sandbox.create("a", "--ose-version=3.1")
    return sandbox.osc


@pytest.mark.exhaustive
def test_a_dead_source_fails_prep_at_its_start_and_names_the_setting(osc):
    dead = osc.env["OSC_REPOS"].replace("ose-", "gone-")
    result = osc("install", "a", f"--repos={dead}", status=44)
    assert "repos: cannot fetch" in result.stderr
    assert "Set the host name" not in result.stderr
    assert result.stdout.endswith("Environment ID: a\n")
    assert osc("list", "--json").json["clusters"][0]["state"] == "failed"

    wrong_release = osc.env["OSC_REPOS"].replace("{ose_version}", "3.0")
    error = osc("install", "a", f"--repos={wrong_release}", status=44).stderr
    assert "No package atomic-openshift-utils available" in error
    assert osc("provision", "--name=a", "--json").json["state"] == "ready"


def test_a_disk_with_data_is_never_formatted_and_only_its_host_is_prepared_again(osc):
    osc.on_host("a", "node2", "echo xfs >/dev/vdc")
    error = osc("install", "a", status=51).stderr
    assert "On node2.ose.example.com" in error
    assert "Refusing to format a disk that holds data" in error
    assert osc.on_host("a", "node2", "cat /dev/vdc; printf LVM2_member >/dev/vdc") == "xfs\n"
    assert osc("install", "a", "--actions=prep", "--json").json["state"] == "created"
    assert "master" not in (osc.cluster_directory("a") / "logs/prep.log").read_text()


@pytest.mark.exhaustive
def test_a_name_server_that_cannot_be_reached_exits_53(osc):
    osc("install", "a", "--actions=prep,dns")
    osc.on_host("a", "node2", "sed -i '1i -A INPUT -j REJECT' /run/iptables")
    assert (
        "no servers could be reached" in osc("install", "a", "--force", "-a=dns", status=53).stderr
    )


@pytest.mark.parametrize(
    ("stop", "status"),
    [(signal.SIGINT, 130), exhaustive(signal.SIGTERM, 143), exhaustive(signal.SIGKILL, -9)],
)
def test_a_signal_during_a_playbook_leaves_no_process(osc, stop, status):
    osc.on_host("a", "node2", HOLD_YUM)
    process = osc.start("install", "a")
    read_until(process, "Probe the download sources")
    scratch = eventually(lambda: scratch_of(process))
    process.send_signal(stop)
    result = finish(process, timeout_s=30)
    assert result.status == status
    if stop == signal.SIGKILL:
        scratch += "/run-"  # shared SSH connections stay for two minutes; the playbook must not
    else:
        assert 'Interrupted during "Prepare the hosts"' in result.stderr
    eventually(lambda: not [line for line in command_lines() if scratch in line])
    osc.on_host("a", "node2", FREE_YUM)
    assert osc("install", "a", "--actions=prep", "--json").changed == ["prep"]


def scratch_of(process):
    """The directory that this osc's playbook, and every ssh under it, names in its arguments."""
    for children in Path(f"/proc/{process.pid}/task").glob("*/children"):
        for child in children.read_text().split():
            if found := re.search(r"/tmp/osc-\w+", Path(f"/proc/{child}/cmdline").read_text()):
                return found[0]
    return None


def start_and_hold_the_installer(osc):
    osc("install", "a", "--actions=prep,dns")
    osc.on_host("a", "node2", HOLD_YUM)
    process = osc.start("install", "a", "--json")
    read_until(process, "Install Node package")
    return process


def test_the_installer_outlives_osc_and_the_next_run_reattaches(osc):
    first = start_and_hold_the_installer(osc)
    installer = osc.on_host("a", "master", "cat /var/lib/osc/installer/pid")
    first.terminate()
    assert finish(first).status == 143
    second = osc.start("provision", "--name=a", "--json")
    read_until(second, "Reattaching")
    osc.on_host("a", "node2", FREE_YUM)
    assert finish(second).json["state"] == "ready"
    assert osc.on_host("a", "master", "cat /var/lib/osc/installer/pid") == installer


@pytest.mark.exhaustive
def test_a_reboot_of_the_master_during_the_installer_is_named(osc, sandbox):
    process = start_and_hold_the_installer(osc)
    sandbox.sdk.compute.reboot_server(sandbox.server("master-a"), "HARD")
    result = finish(process)
    assert result.status == 10
    assert "cut off at" in result.json["error"]["message"]
    osc.on_host("a", "node2", FREE_YUM)
    assert osc("install", "a", "--json").changed == ["install", "post"]


@pytest.mark.exhaustive
def test_a_server_that_was_lost_is_rebuilt_into_the_cluster(osc, sandbox):
    osc("install", "a")
    sandbox.remove_server("node2-a")  # the name server, too
    assert "lacks servers" in osc("install", "a", status=2).stderr
    assert osc("provision", "--name=a", "--json").json["state"] == "ready"


@pytest.mark.exhaustive
def test_a_deployment_whose_pods_are_refused_is_named_and_goes_on_once_they_are_not(osc):
    osc("install", "a", "--actions=prep,dns,install")
    annotate = """echo '{"kind": "Namespace", "apiVersion": "v1", "metadata": {"name": "default",
        "annotations": {"openshift.io/node-selector": "%s"}}}' | oc replace -f -"""
    osc.on_host("a", "master", annotate % "region=primary")
    result = osc("install", "a", "--verify-timeout=0", "--json", status=12)
    assert result.failed_checks == ["registry", "router", "services", "route"]
    assert "router-1: Error creating: pod node label selector conflicts" in result.stderr
    osc.on_host("a", "master", annotate % "")
    assert osc("install", "a", "--json").changed == ["post"]


def test_a_host_that_shows_another_key_is_refused(osc):
    osc("install", "a", "--actions=prep")
    osc.on_host(
        "a",
        "node2",
        "cd /etc/ssh; rm ssh_host_ecdsa_key; ssh-keygen -q -t ecdsa -N '' -f ssh_host_ecdsa_key",
    )
    error = osc("install", "a", status=22).stderr
    assert "node2.ose.example.com" in error
    assert "another host key" in error


@pytest.mark.parametrize("survived", [exhaustive(1), 2, exhaustive(3)])
def test_death_at_each_step_of_the_host_key_change_is_survived(osc, survived):
    """An `ssh` that kills osc once it has made so many connections to the master."""
    ssh = osc.home / "bin/ssh"
    ssh.parent.mkdir()
    ssh.write_text(
        f'#!/bin/sh\n{shutil.which("ssh")} "$@"; status=$?\n'
        f'case " $* " in *" master "*) echo >>"$0.count"\n'
        f'  [ "$(wc -l <"$0.count")" -lt {survived} ] || kill -9 $PPID;; esac\nexit $status\n'
    )
    ssh.chmod(0o755)
    osc("install", "a", status=-signal.SIGKILL, PATH=f"{ssh.parent}:{os.defpath}")
    osc("install", "a", "--actions=prep")
    assert len((osc.cluster_directory("a") / "known_hosts").read_text().splitlines()) == 2


@pytest.mark.exhaustive
def test_awkward_paths_and_a_users_own_ansible_settings_do_no_harm(sandbox):
    home = sandbox.osc.home / ("100% d'été " * 14)
    home.mkdir()
    for config in (home / ".ansible.cfg", sandbox.osc.home / "ansible.cfg"):
        config.write_text("[defaults]\nstrategy = nonsense\n")
    osc = sandbox.osc.having(
        HOME=home,
        TMPDIR=home,
        OSC_STATE_DIR=home / "state",
        LANG="C",
        ANSIBLE_STDOUT_CALLBACK="json",
        ANSIBLE_BECOME="1",
    )
    domain = f"--domain={'x' * 50}.test"
    assert (
        osc("provision", "--name=" + "n" * 48, "--num-nodes=1", domain, "--json").json["state"]
        == "ready"
    )
