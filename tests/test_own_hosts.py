"""`osc install` on hosts that the user already has."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.hosts import boot, without_cloud


@pytest.fixture
def osc(sandbox):
    return without_cloud(sandbox.osc)


def hosts(master, *nodes):
    return f"-m={master}", f"-n={','.join(map(str, nodes))}"


def answer_with(host, command, script):
    path, text = f"/usr/bin/{command}", shlex.quote(f"#!/bin/sh\n{script}")
    host.run(f"rm -f {path}; echo {text} >{path}; chmod +x {path}")


def test_a_whole_life_with_etcd_hosts_and_no_cloud(sandbox, osc):
    master, node, etcd = boot(sandbox), boot(sandbox), boot(sandbox, disks=0)
    command = ("install", *hosts(master, master, node), f"-e={node},{etcd}", "-v=3.1")
    assert "Would run: prep, dns, install, post" in osc(*command, "--dry-run").stdout
    assert "novalocal" in master.run("hostname")
    first = osc(*command, "-a=prep,dns", "--json")
    name = first.json["id"]
    output = osc(*command).stdout  # the same master, so the same cluster
    assert (
        f"Etcd: \n  - Etcd\n  -- Hostname: master.ose.example.com\n  -- IPs: {master}\n" in output
    )
    assert output.endswith(f"DNS Server: node2.ose.example.com\nEnvironment ID: {name}\n")

    status = osc("status", name, "--check", "--json").json
    assert [host["roles"] for host in status["hosts"]][1:] == [["etcd", "node", "dns"], ["etcd"]]
    assert "mtu: 1400" in osc.on_host(name, "node2", "cat /etc/origin/node/node-config.yaml")
    assert osc.on_host(name, etcd.public, "echo $USER; hostname") == "root\netcd2.ose.example.com\n"
    assert osc("verify", name, "--s2i", "--json").failed_checks == []
    assert osc("install", name, "--users=joe,kim", "--json").changed == ["post"]
    assert list(osc("credentials", name, "--json").json["users"]) == ["joe", "kim"]
    assert "ose_version: cannot change from 3.1 to 3.0" in osc(*command, "-v=3.0", status=2).stderr
    assert "hosts of your own" in sandbox.osc("provision", f"--name={name}", status=2).stderr

    new_key = etcd.run(
        "cd /etc/ssh; rm ssh_host_ecdsa_key; ssh-keygen -q -t ecdsa -N '' -f ssh_host_ecdsa_key; "
        "cut -d ' ' -f 2 ssh_host_ecdsa_key.pub"
    )
    (remedy,) = re.findall("ssh-keygen -R .*", osc("install", name, status=22).stderr)
    subprocess.run(shlex.split(remedy), check=True, capture_output=True)
    osc("install", name)
    assert new_key in osc.on_host(name, "master", "cat /root/.ssh/known_hosts")

    before = sandbox.census()
    assert "left alone" in osc("delete", name).stdout
    assert sandbox.census() == before
    assert not osc.cluster_directory(name).exists()
    assert "is already a master" in osc(*command, status=2).stderr
    assert "has atomic-openshift 3.1.0 installed" in osc(*command, "-v=3.0", status=2).stderr


def test_the_preflight_reports_every_hosts_problems_together_and_changes_nothing(sandbox, osc):
    small, old, full, several, late = (
        boot(sandbox, flavor="m1.tiny"),
        *(boot(sandbox, disks=n) for n in (1, 1, 2, 1)),
    )
    old.run("sed -i s/7.9/7.1/ /etc/os-release; mkdir -p /var/lib/docker/containers")
    full.run("echo ext4 >/dev/vdc")
    answer_with(full, "getenforce", "echo Disabled")
    answer_with(late, "date", "echo 1000000000")
    dead = small.private.replace(".16.", ".17.")
    nodes = (old, full, several, late.public, dead)
    error = osc("install", *hosts(small, *nodes), "-v=3.1", "--repos=", status=2).stderr
    for problem in (
        f"{small.public}: has 512 MB of memory",
        f"{old.public}: runs rhel 7.1; 3.1 needs RHEL 7.2",
        f"{old.public}: Docker holds data",
        f"{full.public}: Docker needs one blank disk: /dev/vda is mounted; /dev/vdc holds data",
        f"{full.public}: SELinux is Disabled; 3.1 needs it Enforcing or Permissive",
        f"{several.public}: Docker needs one blank disk",
        f"{late.public}: has no interface with the address",
        f"{late.public}: its clock is",
        f"Cannot reach {dead}",
        "no package source",
    ):
        assert problem in error
    assert [path.name for path in osc.cluster_directory("").iterdir()] == [".locks"]

    answer_with(full, "getenforce", "echo Permissive")
    several.run("mkdir /opt/stock && mv /usr/bin/ip /opt/stock/")
    elsewhere = "echo 192.0.2.1 dev eth1 src 127.9.9.9"
    answer_with(several, "ip", f'case $3 in route) {elsewhere};; *) /opt/stock/ip "$@";; esac')
    flags = ("-v=3.11", f"--name-server={small}")
    error = osc("install", *hosts(several, full), *flags, status=None).stderr
    assert f"{full.public}: SELinux is Permissive; 3.11 needs it Enforcing" in error
    assert f"{several.public}: its default route has the address 127.9.9.9" in error
    assert f"{full.public}: its default route" not in error

    error = osc("install", *hosts(several, full), "--docker-disk=/dev/vda", status=51).stderr
    assert "docker_disk /dev/vda is mounted" in error
    assert (
        "docker_disk /dev/vdc holds data"
        in osc("install", *hosts(several, full), "--docker-disk=/dev/vdc", status=51).stderr
    )
    assert full.run("cat /dev/vdc") == "ext4\n"


@pytest.mark.exhaustive
def test_names_and_external_dns_with_the_records_checked(sandbox, osc):
    master, node = boot(sandbox), boot(sandbox)
    config = osc.home / ".ssh/config"
    aliases = (
        f"Host m.corp.test\n HostName {master.public}\nHost n.corp.test\n HostName {node.public}\n"
    )
    config.write_text(config.read_text() + aliases)
    command = (
        "install",
        *hosts("m.corp.test", "m.corp.test", "n.corp.test"),
        "--dns=external",
        "--json",
    )
    assert "the name m.corp.test does not resolve there" in osc(*command, status=53).stderr

    def add_record(address, name):
        for host in (master, node):
            host.run(f"echo {address} {name} >>/etc/hosts")

    add_record(master.private, "m.corp.test")
    add_record(node.private, "n.corp.test")
    error = osc(*command, status=53).stderr
    assert (
        f"*.apps.ose.example.com must resolve to {master.private}; on master, node2 it does not"
        in error
    )
    add_record(master.private, "osc-check.apps.ose.example.com")
    result = osc(*command).json
    assert result["state"] == "ready"
    assert [(h["hostname"], h["private_ip"], h["public_ip"]) for h in result["hosts"]] == [
        ("m.corp.test", master.private, master.public),
        ("n.corp.test", node.private, node.public),
    ]
    assert node.run("rpm -q bind; grep -c 127.0.0.53 /etc/resolv.conf").endswith(
        "is not installed\n1\n"
    )


@pytest.mark.exhaustive
def test_a_changed_host_key_is_refused_whatever_the_users_settings_say(sandbox, osc):
    master, node = boot(sandbox), boot(sandbox)
    command, config = ("install", *hosts(master, node), "-a=prep"), osc.home / ".ssh/config"
    plain, known_hosts = config.read_text(), osc.home / ".ssh/known_hosts"
    config.write_text(f"{plain}StrictHostKeyChecking yes\n")
    assert "Host key verification failed" in osc(*command, status=22).stderr

    config.write_text(f"{plain}StrictHostKeyChecking no\n")
    masters_key = master.run("cat /etc/ssh/ssh_host_ecdsa_key.pub")
    known_hosts.write_text(f"[{node.public}]:{osc.env['OSC_SSH_PORT']} {masters_key}")
    assert "another host key" in osc(*command, status=22).stderr

    known_hosts.write_text("")
    osc(*command)
    assert known_hosts.read_text() == ""
    node.run(
        "cd /etc/ssh; rm ssh_host_ecdsa_key; ssh-keygen -q -t ecdsa -N '' -f ssh_host_ecdsa_key"
    )
    assert "another host key" in osc(*command, status=22).stderr


def test_a_locked_key_fails_at_once_and_works_from_an_agent(sandbox, osc):
    master, node = boot(sandbox), boot(sandbox)
    key, socket = osc.home / "my key", f"/tmp/osc-test-agent-{os.getpid()}"
    shutil.copy(osc.env["OSC_SANDBOX_KEY"], key)
    subprocess.run(["ssh-keygen", "-q", "-p", "-N", "locked", "-f", key], check=True)
    (osc.home / ".ssh/config").write_text("UserKnownHostsFile /dev/null\n")
    command = ("install", *hosts(master, node), "--ssh-user=cloud-user", "-a=prep")
    assert (
        "has a passphrase, and no agent holds it"
        in osc(*command, f"--ssh-key={key}", status=22).stderr
    )

    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(
                ["ssh-add", "-q", osc.env["OSC_SANDBOX_KEY"]],
                env=osc.environment(SSH_AUTH_SOCK=socket),
                check=True,
            )
            assert osc(*command, "--json", SSH_AUTH_SOCK=socket).changed == ["prep"]
        finally:
            agent.terminate()


@pytest.mark.exhaustive
def test_hosts_that_have_their_own_subscription_need_no_source(sandbox, osc):
    master, node = boot(sandbox), boot(sandbox)
    for host in (master, node):
        host.run("subscription-manager register --org=1 --activationkey=k")
    command = ("install", *hosts(master, node), "--repos=", "-a=prep")
    assert "rt-rpms/repodata/repomd.xml: [Errno 14]" in osc(*command, status=2).stderr
    for host in (master, node):
        host.run("subscription-manager repos --disable=rhel-7-server-rt-rpms")
    assert "yum finds no openshift (Error: No matching" in osc(*command, status=2).stderr
    for host in (master, node):
        host.run("subscription-manager repos --enable=rhel-7-server-{extras,ose-3.0}-rpms")
    assert osc(*command, "--json").changed == ["prep"]


def test_root_that_the_image_forbids_is_named(sandbox, osc):
    error = osc(
        "install", *hosts(boot(sandbox), boot(sandbox)), "--ssh-user=root", status=22
    ).stderr
    assert "Please login as the user cloud-user" in error


@pytest.mark.exhaustive
def test_provision_reaches_hosts_and_api_through_a_jump_host(sandbox, osc):
    jump = f"--ssh-jump=cloud-user@{boot(sandbox).public}:{osc.env['OSC_SSH_PORT']}"
    # Their public addresses let this machine in on no port.
    command = (
        "provision",
        "--name=a",
        "--num-nodes=1",
        "--num-etcd=3",
        "--allow-from=127.9.9.9/32",
    )
    assert sandbox.osc(*command, jump, "--json").json["state"] == "ready"
    assert sandbox.osc("verify", "a", "--json").failed_checks == []
    assert sandbox.osc.on_host("a", "etcd3", "ls /dev/vd*") == "/dev/vda\n"
    assert "Cannot reach" in sandbox.osc("install", "a", "--ssh-jump=", status=22).stderr
