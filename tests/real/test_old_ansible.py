"""Each release's own Ansible, on Python 2.7, reads the rendered inventories."""

import json
import random
import subprocess

import pytest

from osc.model.releases import RELEASES
from tests.real.guests import PYTHON2, old_ansible
from tests.test_render import flags_for, render

pytestmark = pytest.mark.real
DUMP = """
import json, sys
from ansible import __version__
path = sys.argv[1]
if __version__.startswith("1."):
    from ansible.inventory import Inventory
    from ansible.utils.template import template
    hosts = Inventory(path)
    read = lambda host: template(".", hosts.get_variables(host.name), {})
else:
    from ansible.parsing.dataloader import DataLoader
    from ansible.template import Templar
    loader = DataLoader()
    if __version__.startswith("2.2"):
        from ansible.inventory import Inventory
        from ansible.vars import VariableManager
        manager = VariableManager()
        hosts = Inventory(loader, manager, path)
        given = lambda host: manager.get_vars(loader, host=host)
    else:
        from ansible.inventory.manager import InventoryManager
        from ansible.vars.manager import VariableManager
        hosts = InventoryManager(loader, path)
        given = lambda host: VariableManager(loader, hosts).get_vars(host=host)
    read = lambda host: Templar(loader).template(given(host))
variables = dict((host.name, read(host)) for host in hosts.get_hosts("OSEv3"))
names = ("masters", "etcd", "nodes", "lb")
groups = dict((name, [host.name for host in hosts.get_hosts(name)]) for name in names)
json.dump([__version__, groups, variables], sys.stdout)
"""


def parsed(osc, release):
    wanted, env = old_ansible(release)
    output = subprocess.check_output(
        [PYTHON2, "-c", DUMP, osc.home / "out/inventory"], env=osc.environment(**env)
    )
    version, groups, variables = json.loads(output)
    assert version == wanted
    return groups, variables


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_groups_and_variables_have_the_types_that_the_installer_needs(offline, release):
    render(offline, *flags_for(release))
    groups, variables = parsed(offline, release)
    master, *nodes = (f"{name}.ose.example.com" for name in ("master", "node2", "node3"))
    assert groups == {"masters": [master], "etcd": [master], "nodes": [master, *nodes], "lb": []}
    own = variables[master]
    (provider,) = own["openshift_master_identity_providers"]
    if release.installs_hosted:
        assert "filename" not in provider
        assert own["openshift_master_htpasswd_users"]["joe"].startswith("$2y$")
        assert own["openshift_release"] == "3.11"
        assert own["openshift_enable_service_catalog"] in (False, "False")
    else:
        assert provider["filename"] == release.htpasswd_file
        assert own["openshift_node_labels"] == {"region": "infra", "zone": "default"}
        assert (own["openshift_schedulable"], own["openshift_ip"]) == (True, "127.1.0.5")
    assert own["oreg_url"] == f"{release.registry}/{release.image_path}${{component}}:${{version}}"
    assert own["openshift_public_hostname"] == "127.2.0.5"
    assert own["openshift_master_portal_net"] == "172.30.0.0/16"


@pytest.mark.parametrize("name", ["3.1", "3.2", "3.11"])
def test_three_masters_are_the_etcd_members_behind_one_balancer(offline, name):
    render(offline, *flags_for(RELEASES[name], has_three_masters=True))
    groups, variables = parsed(offline, RELEASES[name])
    assert (len(groups["masters"]), len(groups["lb"])) == (3, 1)
    assert groups["etcd"] == groups["masters"]
    own = variables[groups["masters"][2]]
    assert own.get("openshift_master_cluster_method", "native") == "native"
    assert own["openshift_master_cluster_hostname"] == groups["lb"][0]


@pytest.mark.parametrize("release", ["3.0", "3.2", "3.11"])
def test_awkward_values_come_out_as_they_went_in(offline, release):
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
    render(offline, "--vars-from=vars.yml", *flags_for(RELEASES[release]))
    read = parsed(offline, RELEASES[release])[1]["node2.ose.example.com"]
    assert {name: read.get(name) for name in given} == given
