"""The sandbox's own promises: it stays inside, it is strict, and it never reaches a real cloud."""

import os
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from tests.support.cli import OSC, ROOT


@pytest.fixture(scope="module")
def host(module_sandbox):
    module_sandbox.create("a")
    return lambda command, status=0: module_sandbox.osc("ssh", "a", "--", command, status=status)


def test_a_write_anywhere_stays_inside(host, module_sandbox):
    name = f"osc-test-{uuid.uuid4().hex}"
    own = ["/", "/etc", "/usr", "/usr/bin", "/tmp", "/var/log", "/root", "/dev", "/run", "/home"]
    shared = [
        "/usr/lib",
        "/.machine/usr",
        "/.machine/usr/bin",
        sys.base_prefix.replace("/usr", "/.machine/usr"),
    ]
    written = host(
        f"for d in {shlex.join(own + shared)}; do touch $d/{name} && echo $d; done; true"
    )
    assert written.stdout.split() == own
    outside = [*own, "/usr/lib", sys.base_prefix]
    assert not [directory for directory in outside if Path(directory, name).exists()]
    module_sandbox.osc.on_host("a", "node2", f"ls /etc/{name}", status=2)


def test_root_on_a_host_cannot_make_the_machines_files_writable(host):
    remount = "import ctypes; print(ctypes.CDLL(None).mount(None, b'/usr/lib', None, 0x1020, None))"
    assert host(f"python -c {shlex.quote(remount)}").stdout == "-1\n"
    host("test -w /proc/sys/kernel/hostname", status=1)


def test_a_host_sees_neither_the_machines_homes_nor_its_processes(host, module_sandbox):
    host(f"test -e {shlex.quote(str(ROOT / 'pyproject.toml'))}", status=1)
    host(f"test -e {module_sandbox.osc.home}", status=1)
    assert "osc.sandbox.daemon" not in host("cat /proc/[0-9]*/cmdline").stdout


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("apt-get update", "command not found"),
        ("oc get nodes", "command not found"),
        ("yum --frobnicate install git", "unrecognized arguments"),
        ("yum -y install git", "no enabled repos"),
        ("systemctl start docker", "Unit not found"),
        ("curl http://name.invalid/", "a rehearsal has only loopback"),
    ],
)
def test_the_stand_ins_are_strict(host, command, complaint):
    result = host(command, status=None)
    assert result.status != 0
    assert complaint in result.stderr


def test_security_groups_are_enforced(sandbox):
    sandbox.create("a", "--allow-from=127.9.9.9/32")
    assert "Cannot reach" in sandbox.osc("install", "a", "--boot-timeout=1s", status=22).stderr


def test_it_displaces_a_real_clouds_settings_even_once_it_is_down(offline):
    config = offline.home / ".config/openstack/clouds.yaml"
    config.parent.mkdir(parents=True)
    config.write_text("clouds: {prod: {auth: {auth_url: 'http://127.0.0.1:9'}}}")
    script = """
        eval "$(osc sandbox env)"
        env | grep -c real-secret
        osc list
        osc sandbox exec -- osc sandbox down
        osc list --os-cloud=prod 2>&1
    """
    real = {"OS_PASSWORD": "real-secret", "OS_CLOUD": "prod", "OSC_RHSM_PASSWORD": "real-secret"}
    env = offline.environment(PATH=f"{OSC.parent}:{os.defpath}", **real)
    result = subprocess.run(["sh", "-c", script], env=env, capture_output=True, text=True)
    assert result.stdout.startswith("0\nThere are no clusters in project sandbox")
    assert "Cloud prod was not found" in result.stdout
    assert "The sandbox is stopped and empty." in result.stderr


def test_without_user_namespaces_it_says_how_to_get_them_and_the_cloud_works(sandbox, offline):
    # In a user namespace of the test's own, which then allows no more.
    script = f"""
        echo 0 >/proc/sys/user/max_user_namespaces
        {OSC} sandbox exec --state-dir=bare -- osc provision --no-install; status=$?
        {OSC} sandbox down --state-dir=bare; exit $status
    """
    command = ["unshare", "--user", "--map-root-user", "sh", "-c", script]
    result = subprocess.run(
        command, env=offline.environment(), cwd=offline.home, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "sysctl user.max_user_namespaces" in result.stderr
