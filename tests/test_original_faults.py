"""The two faults of the bash tools' 3.1 support, put back into a copy of osc."""

import shutil
import sys
from dataclasses import replace

import pytest

from osc.sandbox.standins.revisions import REVISIONS
from tests.support.cli import ROOT


def altered(osc, file, old, new):
    copy = osc.home / "altered"
    for directory in ("osc", "templates", "playbooks"):
        shutil.copytree(ROOT / directory, copy / directory)
    text = (copy / file).read_text()
    assert text.count(old) == 1
    (copy / file).write_text(text.replace(old, new))
    return replace(osc.having(PYTHONPATH=copy), program=(sys.executable, "-m", "osc"))


def test_an_unpinned_installer_fails_the_node_check_and_the_cause_is_named(sandbox):
    pinned = 'RpmInstaller(packages=("atomic-openshift-utils",))'
    tip = f'GitInstaller(ref="master", commit="{REVISIONS["master"].commit}")'
    osc = altered(sandbox.osc, "osc/model/releases.py", pinned, tip)
    result = osc("provision", "--ose-version=3.1", "--json", status=10)
    assert "nodes" in result.failed_checks
    message = result.json["error"]["message"]
    assert 'at "openshift_node | Start and enable node"' in message
    assert "dnsIP: invalid value" in message


@pytest.mark.exhaustive
def test_the_htpasswd_path_of_3_0_fails_the_login_check_and_the_cause_is_named(sandbox):
    derived, copied = "release.htpasswd_file", "'/etc/openshift/openshift-passwd'"
    osc = altered(sandbox.osc, "templates/base/inventory.j2", derived, copied)
    result = osc("provision", "--name=a", "--ose-version=3.1", "--json", status=12)
    assert result.failed_checks == ["login"]
    assert "reads its users from /etc/openshift/openshift-passwd" in result.json["error"]["message"]
    assert sandbox.osc("provision", "--name=a", "--json").changed == ["install", "post"]


@pytest.mark.exhaustive
def test_a_moved_tag_is_refused(sandbox):
    osc = altered(sandbox.osc, "osc/model/releases.py", 'ref="v3.0.2-2"', 'ref="master"')
    assert "master is commit a2dc715e5" in osc("provision", "--num-nodes=1", status=44).stderr
