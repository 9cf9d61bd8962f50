"""The 3.11 installer's own checks of an inventory, which need no host."""

import subprocess

import pytest

from osc.model.releases import RELEASES
from tests.real.guests import PYTHON2, old_ansible
from tests.test_render import flags_for, render
from tests.upstream.site.programs import INSTALLER

pytestmark = [pytest.mark.real, pytest.mark.upstream]
PLAYBOOK = """
- import_playbook: playbooks/init/evaluate_groups.yml
- hosts: oo_all_hosts
  gather_subset: ["!all", "!min", python]
  roles: [openshift_facts, openshift_sanitize_inventory]
- hosts: oo_first_master
  gather_facts: false
  roles: [openshift_facts, lib_utils]
  tasks:
    - sanity_checks: {check_hosts: "{{ groups.oo_all_hosts }}"}
    - node_group_checks: {}
"""


@pytest.fixture
def check(offline):
    if not INSTALLER.exists():
        pytest.skip("needs the installer's repository; see tests/upstream/README.md")
    tag = RELEASES["okd-3.11"].installer.ref
    archive = subprocess.check_output(["git", "-C", INSTALLER, "archive", tag])
    subprocess.run(["tar", "-xC", offline.home], input=archive, check=True)
    (offline.home / "check.yml").write_text(PLAYBOOK)

    def run(release, *variables):
        _, env = old_ansible(release)
        facts = f"ansible_distribution=RedHat ansible_python_interpreter={PYTHON2}"
        program = env["PYTHONPATH"] / "bin/ansible-playbook"
        options = ["--connection=local", "--inventory=out/inventory", "-e", facts, *variables]
        return subprocess.run(
            ["unshare", "--net", PYTHON2, program, *options, "check.yml"],
            cwd=offline.home,
            env=offline.environment(**env, ANSIBLE_LOG_PATH="/dev/null"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize("three", [False, True], ids=["one-master", "three-masters"])
@pytest.mark.parametrize("name", ["3.11", "okd-3.11"])
def test_the_inventory_passes_and_a_spoilt_one_does_not(offline, check, name, three):
    release = RELEASES[name]
    login = {"OSC_REGISTRY_PASSWORD": "secret"} if release.registry_needs_login else {}
    render(offline, *flags_for(release, has_three_masters=three), **login)
    result = check(release)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr
    assert "TASK [node_group_checks]" in result.stdout
    spoilt = check(release, "-e", "openshift_hostname=removed")
    assert spoilt.returncode
    assert "Found removed variables: openshift_hostname" in spoilt.stdout
