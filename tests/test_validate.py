"""`validate`, `schema`, completion, and the bash tools' files. None of this needs a cloud."""

import jsonschema
import pytest
import yaml

from tests.support.cli import ROOT

CONF = """\
## Our site
#CONF_LOGFILE=~/old.log # Default: none
CONF_ENV_ID=team
CONF_OS_FLAVOR=m1.large # Default: m1.medium
CONF_IMAGE_NAME= # Default: the base image
CONF_SECURITY_GROUP_MASTER=corp,web
export CONF_OPENSHIFT_VERSION="3.1"
CONF_OPENSHIFT_USERS='joe:a#b alice:$(reboot)'  # two users
CONF_PROVISION_COMPONENTS=openshift
CONF_OPENSHIFT_IDENTITY_PROVIDER=htpasswd_auth
CONF_OPENSHIFT_MASTER_FILES=site.cfg:/etc/one site.cfg:/etc/two
"""


def validated(osc, text, *flags, name="osc.yml", **options):
    (osc.home / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return osc("validate", f"--config={name}", "--json", *flags, **options)


def test_it_prints_every_setting_with_its_origin_and_no_secret(offline):
    text = "flavor: big\nrhsm_org: 0123\nusers: {joe: hunter2}"
    env = {"OSC_RHSM_ACTIVATION_KEY": "hunter2", "OSC_NUM_NODES": "5"}
    result = validated(offline, text, "-v=v3.1.1", **env)
    spec, origins = result.json["spec"], result.json["origins"]
    shown = {
        name: (spec[name], origins[name])
        for name in ("rhsm_org", "num_nodes", "ose_version", "domain")
    }
    assert shown == {
        "rhsm_org": ("0123", "osc.yml, line 2"),
        "num_nodes": (5, "OSC_NUM_NODES"),
        "ose_version": ("3.1", "--ose-version"),
        "domain": ("ose.example.com", "default"),
    }
    as_text = offline("validate", "--config=osc.yml", **env)
    assert yaml.safe_load(as_text.stdout)["flavor"] == "big"
    assert "hunter2" not in result.output + as_text.output
    assert "registry.access.redhat.com" in offline("validate", OSC_USERS="joe:redhat").stdout


def test_problems_of_every_kind_come_at_once_with_file_line_and_key(offline):
    (offline.home / "more.yml").write_text("a: 1\noreg_url: x")
    text = (
        "flavour: a\nkey: a\nkey: b\nnum_etcd: 2\ndomain: -x\npod_network: 172.30.0.0/15\n"
        "vars:\n  a: 1\n  openshift_ip: x\nvars_from: more.yml\nca_files: [more.yml]\n"
        "master_files: [more.yml:/etc/origin/x]\n"
    )
    message = validated(offline, text, status=2).json["error"]["message"]
    for problem in (
        "flavour (osc.yml, line 1): there is no such setting; did you mean flavor?",
        "osc.yml, line 3: key is given twice",
        "num_etcd (osc.yml, line 4): 2 members",
        "domain (osc.yml, line 5): '-x' is not a DNS name",
        "pod_network (osc.yml, line 6): 172.30.0.0/15 overlaps service_network",
        "vars (osc.yml, line 9): openshift_ip: osc sets this itself",
        "more.yml, line 2): oreg_url: osc sets this itself; use the setting registry",
        "more.yml holds no certificate",
        "3.0 is configured in /etc/openshift",
    ):
        assert problem in message
    assert message.startswith("9 problems")


def test_a_variable_that_the_installer_never_reads_gets_a_warning(offline):
    text = "vars:\n  osm_use_cockpit: false\n  osm_default_node_selecter: a=b\n  ansible_x: y"
    (warning,) = validated(offline, text, "-v=3.1").json["warnings"]
    assert warning == (
        "vars (osc.yml, line 3): osm_default_node_selecter: the installer of 3.1 never reads this; "
        "did you mean osm_default_node_selector?"
    )
    assert (
        "osm_use_cockpit: the installer of 3.0 never reads this" in validated(offline, text).stderr
    )


def test_it_checks_a_change_against_an_existing_cluster(sandbox_cloud):
    sandbox_cloud.create("a", "--flavor=m1.small")
    osc = sandbox_cloud.osc
    assert osc("validate", "--name=a", "--json").json["origins"]["flavor"] == "the cluster"
    error = osc("validate", "--name=a", "--pod-network=10.2.0.0/16", status=2).stderr
    assert "pod_network: cannot change from 10.1.0.0/16 to 10.2.0.0/16" in error
    words = {"_OSC_COMPLETE": "bash_complete", "COMP_CWORD": "2"}
    assert osc(COMP_WORDS="osc delete ", **words).stdout == "plain,a\n"
    assert osc(COMP_WORDS="osc provision --num-n", **words).stdout == "plain,--num-nodes\n"


@pytest.mark.parametrize(
    "saved",
    [
        CONF.encode(),
        CONF.encode("utf-8-sig"),
        CONF.encode("utf-16"),
        CONF.replace("\n", "\r\n\r\n").encode(),
    ],
    ids=["clean", "bom", "utf-16", "crlf"],
)
def test_a_conf_file_is_read_as_data(offline, saved):
    spec = validated(
        offline, saved, name="site.cfg", CONF_VOLUME_SIZE="20", CONF_ENV_ID="loses"
    ).json["spec"]
    wanted = {
        "name_prefix": "team",
        "flavor": "m1.large",
        "image": None,
        "security_groups": ["corp", "web"],
        "node_security_groups": ["ose3-node"],
        "ose_version": "3.1",
        "volume_size": 20,
        "identity_providers": [],
        "master_files": [f"{offline.home}/site.cfg:/etc/{name}" for name in ("one", "two")],
    }
    assert {name: spec[name] for name in wanted} == wanted
    assert list(spec["users"]) == ["joe", "alice"]


def test_a_conf_file_provisions_with_its_prefix_groups_and_passwords(sandbox_cloud):
    osc, neutron = sandbox_cloud.osc, sandbox_cloud.sdk.network
    groups = {
        name: neutron.create_security_group(name=name).id for name in ("corp", "web", "ose3-node")
    }
    (osc.home / "site.cfg").write_text(CONF)
    name = osc("provision", "--no-install", "--config=site.cfg", "--json").json["id"]
    assert (name[:5], len(name)) == ("team-", 13)
    assert sandbox_cloud.port(f"master-{name}").security_group_ids == [
        groups["corp"],
        groups["web"],
    ]
    assert sandbox_cloud.port(f"node2-{name}").security_group_ids == [groups["ose3-node"]]
    assert osc("credentials", name, "--json").json["users"] == {"joe": "a#b", "alice": "$(reboot)"}


def test_a_conf_key_with_no_effect_is_refused_by_name(offline):
    text = (
        "CONF_PROVISION_COMPONENTS=openshift,cicd\nCONF_OS_FLAVOUR=x\nCONF_STORAGE_SIZE_OSE=2\n"
        "rm -rf x\nCONF_VOLUME_SIZE=big"
    )
    message = validated(offline, text, name="site.cfg", status=2).json["error"]["message"]
    for problem in (
        "CONF_PROVISION_COMPONENTS (site.cfg, line 1): osc does not make the Jenkins",
        "did you mean CONF_OS_FLAVOR?",
        "CONF_STORAGE_SIZE_OSE (site.cfg, line 3): the volume is all Docker's",
        "site.cfg, line 4: not of the form",
        "volume_size (site.cfg, line 5, CONF_VOLUME_SIZE)",
    ):
        assert problem in message


def test_a_conf_provider_is_read_from_its_file_and_osc_keeps_the_htpasswd_path(offline):
    provider = "{'name': 'old', 'kind': 'HTPasswdPasswordIdentityProvider', 'filename': '/old'}"
    (offline.home / "provider").write_text(provider)
    (offline.home / "site.cfg").write_text("CONF_OPENSHIFT_IDENTITY_PROVIDER=provider")
    offline("render", "--config=site.cfg", "-v=3.1", "-m=127.0.0.5", "-n=127.0.0.6", "-o=out")
    inventory = (offline.home / "out/inventory").read_text()
    assert "'name': 'old'" in inventory
    assert "/old" not in inventory


def test_the_schema_takes_the_example_and_refuses_mistakes(offline):
    validator = jsonschema.Draft202012Validator(offline("schema").json)
    validator.check_schema(validator.schema)
    example = ROOT / "examples/osc.yml"
    validator.validate(yaml.safe_load(example.read_text()))
    assert offline("validate", f"--config={example}", "--json").json["warnings"] == []
    for mistake in (
        {"num_node": 1},
        {"num_nodes": 0},
        {"dns": "mine"},
        {"floating_ips": "x"},
        {"vars": []},
    ):
        assert not validator.is_valid(mistake)
