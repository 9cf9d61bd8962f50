"""Real Ansible 1.9.4, on Python 2.7, reads the rendered inventories."""

import json
import random
import subprocess

import pytest

from osc.model.releases import RELEASES
from tests.real.guests import PYTHON2
from tests.test_render import render

pytestmark = pytest.mark.real
DUMP = """
import json, sys
from ansible import __version__, inventory
from ansible.utils.template import template
hosts = inventory.Inventory(sys.argv[1])
variables = dict((h.name, hosts.get_variables(h.name)) for h in hosts.get_hosts("OSEv3"))
groups = dict((name, hosts.list_hosts(name)) for name in ("masters", "etcd", "nodes"))
json.dump([__version__, groups, template(".", variables, {})], sys.stdout)
"""


def parsed(osc):
    output = subprocess.check_output(
        [PYTHON2, "-c", DUMP, osc.home / "out/inventory"], env=osc.environment()
    )
    version, groups, variables = json.loads(output)
    assert version == "1.9.4"
    return groups, variables


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_groups_and_variables_have_the_types_that_the_installer_needs(offline, release):
    render(offline, f"--ose-version={release.version}")
    groups, variables = parsed(offline)
    master, *nodes = (f"{name}.ose.example.com" for name in ("master", "node2", "node3"))
    assert groups == {"masters": [master], "etcd": [master], "nodes": [master, *nodes]}
    own = variables[master]
    assert own["openshift_master_identity_providers"][0]["filename"] == release.htpasswd_file
    assert own["openshift_node_labels"] == {"region": "infra", "zone": "default"}
    assert own["openshift_schedulable"] is True
    assert own["oreg_url"] == "registry.access.redhat.com/openshift3/ose-${component}:${version}"
    assert (own["openshift_ip"], own["openshift_public_hostname"]) == ("127.1.0.5", "127.2.0.5")
    assert own["openshift_master_portal_net"] == "172.30.0.0/16"


def test_awkward_values_come_out_as_they_went_in(offline):
    chance = random.Random(1)
    pieces = [
        *"#;'\"\\ =[]},:$%é日😀\t\n",
        "{ ",
        "True",
        "None",
        "1",
        "0x1",
        "1.10",
        "a",
        "u'",
        ":vars]",
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in range(400)]
    values = [*texts, *([text, {text: [True, None, 7]}] for text in texts[:50])]
    given = {f"v{number}": value for number, value in enumerate(values)}
    (offline.home / "vars.yml").write_text(json.dumps(given, ensure_ascii=False))
    render(offline, "--vars-from=vars.yml")
    read = parsed(offline)[1]["node2.ose.example.com"]
    assert {name: read.get(name) for name in given} == given
