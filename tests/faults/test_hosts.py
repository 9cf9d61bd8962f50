"""SSH that is late, drops or lies. An `ssh` of the test's own comes first on PATH."""

import os
import shutil

import pytest

from tests.support.cli import finish, read_until
from tests.test_original_faults import altered
from tests.test_resume import FREE_YUM, start_and_hold_the_installer


@pytest.fixture
def osc(sandbox):
    sandbox.create("a", "--ose-version=3.1")
    return sandbox.osc


def with_ssh(osc, script):
    ssh = osc.home / "bin/ssh"
    ssh.parent.mkdir(exist_ok=True)
    ssh.write_text(f'#!/bin/sh\nreal={shutil.which("ssh")}\n{script}\nexec $real "$@"\n')
    ssh.chmod(0o755)
    return osc.having(PATH=f"{ssh.parent}:{os.defpath}")


LATE = """echo >>"$0.count"
[ "$(wc -l <"$0.count")" -gt 6 ] || { echo 'connect to host: Connection refused' >&2; exit 255; }"""


@pytest.mark.exhaustive
def test_late_ssh_is_waited_for_on_new_servers_and_on_those_that_were_started(osc, sandbox):
    late = with_ssh(osc, LATE)
    assert late("install", "a", "--json").json["state"] == "ready"
    sandbox.sdk.compute.stop_server(sandbox.server("node2-a"))
    (osc.home / "bin/ssh.count").unlink()
    assert "waiting for the servers that were started" in late("provision", "--name=a").stderr


@pytest.mark.exhaustive
def test_ssh_that_drops_during_the_installer_reattaches_to_the_same_one(osc):
    dropping = with_ssh(osc, """case "$*" in *' follow '*) echo $$ >"$0.pid";; esac""")
    process = start_and_hold_the_installer(dropping)
    installer = osc.on_host("a", "master", "cat /var/lib/osc/installer/pid")
    os.kill(int((osc.home / "bin/ssh.pid").read_text()), 9)
    osc.on_host("a", "node2", FREE_YUM)
    read_until(process, "Run the installer: ")
    assert finish(process).json["state"] == "ready"
    assert osc.on_host("a", "master", "cat /var/lib/osc/installer/pid") == installer
    log = (osc.cluster_directory("a") / "logs/installer.log").read_text()
    assert log.count("Install Node package") == 1


def test_mitogen_too_refuses_a_wrong_host_key(osc):
    osc.on_host("a", "node2", "ssh-keygen -q -t ecdsa -N '' -f /etc/ssh/impostor")
    # The key changes just as Ansible connects, and no shared connection vouches for the old one.
    impostor = with_ssh(
        osc,
        """case "$*" in *node2*python*)
        config=$(echo "$*" | grep -o -- '-F [^ ]*')
        $real -n $config node2 cp /etc/ssh/impostor /etc/ssh/ssh_host_ecdsa_key
        exec $real -o ControlPath=none "$@"
        esac""",
    )
    error = impostor("install", "a", status=22).stderr
    assert "On node2.ose.example.com, the connection failed: Host key" in error


@pytest.mark.exhaustive
def test_a_play_whose_group_is_misspelt_is_no_success(osc):
    osc("install", "a", "--actions=prep")
    misspelt = altered(osc, "playbooks/dns.yml", "dns_hosts", "dns_hots")
    misspelt.on_host("a", "master", "true")
    (osc.home / "altered/playbooks/roles/resolver/tasks/main.yml").write_text("[]")
    assert "dns.yml did not finish" in misspelt("install", "a", "--actions=dns", status=53).stderr


@pytest.mark.exhaustive
def test_one_host_of_twenty_fails_alone_and_alone_is_prepared_again(sandbox):
    osc = sandbox.osc
    sandbox.create("a", "--num-nodes=19")
    osc.on_host("a", "node13", "echo xfs >/dev/vdc")
    assert "ERROR: On node13.ose.example.com, " in osc("install", "a", status=51).stderr
    osc.on_host("a", "node13", ": >/dev/vdc")
    osc("install", "a", "--actions=prep")
    assert (osc.cluster_directory("a") / "logs/prep.log").read_text().count("unreachable=") == 1
