"""The life of a cluster of each later release, from a stock image on."""

import json

import pytest

from osc.model.releases import RELEASES
from osc.model.spec import Spec
from osc.sandbox.standins import pki

PASSWORD = "X_q7#to$ken;&"


@pytest.mark.parametrize("name", ["3.2", "3.11", "okd-3.11"])
@pytest.mark.exhaustive
def test_build_provision_verify_and_scale(sandbox, name):
    release, osc, empty = RELEASES[name], sandbox.osc, sandbox.census()
    if release.registry_needs_login:
        osc = osc.having(OSC_REGISTRY_USERNAME="123|robot", OSC_REGISTRY_PASSWORD=PASSWORD)
    if release.repos:  # so that the record's own repos must do
        osc = osc.having(OSC_REPOS="", OSC_RHSM_ORG="1", OSC_RHSM_ACTIVATION_KEY="a-key")
    image = osc("create-base-image", *release.flags.split(), "--json").json["image"]
    osc("manage-image", "--action=promote", "--skip-test")
    assert sandbox.images()[image["id"]]["name"] == release.base_image

    made = osc(
        "provision", "--name=a", "--num-nodes=1", *release.flags.split(), "--json", ARTIFACTS="out"
    )
    assert (made.json["state"], made.json["image_id"]) == ("ready", image["id"])
    assert made.json["hosts"][-1]["roles"] == ["dns"]
    osc("verify", "a", "--s2i")
    sandbox.sdk.compute.reboot_server(sandbox.server("node2-a"), "HARD")
    assert osc.on_host("a", "node2", "dig +short master.ose.example.com").startswith("127.")
    osc("status", "a", "--check", OSC_REGISTRY_PASSWORD="")
    kept = "".join(path.read_text() for path in osc.home.glob("out/**/*") if path.is_file())
    assert "X_q7" not in kept + (osc.cluster_directory("a") / "state.json").read_text()

    assert osc("scale", "a", "--num-nodes=2", "--json").changed[-1] == "install"
    assert "node2" not in (osc.cluster_directory("a") / "logs/installer.log").read_text()
    shrunk = osc("scale", "a", "--num-nodes=1", "--yes", "--json")
    assert ("unsubscribe" in shrunk.changed, shrunk.json.get("still_subscribed", [])) == (
        bool(release.repos),
        [],
    )
    assert len(json.loads(osc.on_host("a", "master", "oc get nodes -o json"))["items"]) == 2
    (listed,) = osc("list", "--json").json["clusters"]
    assert (listed["ose_version"], listed["distribution"]) == (
        release.version,
        release.distribution,
    )
    osc("delete", "a")
    assert sandbox.census() == empty


def test_3_2_from_its_base_image(sandbox):
    """The manual's own commands do this for the releases after it."""
    assert sandbox.osc("provision", "-v=3.2", "--num-nodes=1", "--json").json["state"] == "ready"


def test_the_registry_of_3_11_trusts_the_sites_cas_for_as_long_as_they_are_given(sandbox):
    osc, ca = sandbox.osc, pki.issue("corp").certificate
    (osc.home / "ca.pem").write_text(ca)

    def given():
        cas, registry = (
            json.loads(osc.on_host("a", "master", f"oc get {what} -o json"))
            for what in ("configmap osc-site-cas", "deploymentconfig docker-registry")
        )
        return cas["data"]["site.pem"].strip(), registry["spec"]["template"]

    flags = ("--name=a", "-v=3.11", "--distribution=okd", "--num-nodes=1")
    osc("provision", *flags, "--ca-files=ca.pem")
    cas, template = given()
    (container,) = template["spec"]["containers"]
    assert cas == ca.strip()
    assert {"name": "SSL_CERT_DIR", "value": "/etc/osc-site-cas"} in container["env"]
    osc("install", "a", "--ca-files=", "--actions=post")
    cas, restarted = given()
    assert (cas, restarted["spec"]) == ("", template["spec"])
    assert restarted["metadata"] != template["metadata"]


@pytest.mark.exhaustive
def test_a_failure_under_ansible_2_is_named(sandbox):
    sandbox.create("a", "-v=3.2")
    sandbox.osc("install", "a", "--actions=prep,dns")
    sandbox.osc.on_host("a", "node2", "systemctl stop NetworkManager")
    error = sandbox.osc("install", "a", "--json", status=10).json["error"]["message"]
    assert error.startswith('The installer failed on node2.ose.example.com at "Gather facts')
    assert error.endswith("NetworkManager must be enabled")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-v=3.10", "'3.10' is not a known release; those are 3.0, 3.1, 3.2, 3.11"),
        ("--distribution=OKD", "okd has only 3.11, not 3.0"),
        ("--distribution=origin", "is not enterprise or okd"),
        ("-v=3.11 --distribution=okd --rhsm-org=1", "okd-3.11 takes no subscription"),
        ("-v=3.1 --num-masters=2", "must be 1 or 3"),
        ("-v=3.1 --num-masters=3 --num-etcd=1", "each of the 3 masters is a member"),
        ("-v=3.2 -m=127.1.0.1 -n=127.1.0.2", "name_server: needed"),
        ("-v=3.1 -m=127.1.0.1,127.1.0.2,127.1.0.3 -n=127.1.0.4", "load_balancer: goes with"),
        ("-v=3.2 -m=127.1.0.1 -n=127.1.0.2 --name-server=127.1.0.2", "more than one host has"),
    ],
)
def test_what_a_release_cannot_do_is_refused(offline, flags, cause):
    assert cause in offline("validate", *flags.split(), status=2).stderr


def test_okd_needs_no_source_and_3_11_needs_a_login_before_anything_is_made(sandbox_cloud, proxy):
    osc = sandbox_cloud.osc.having(OSC_REPOS="", OSC_REGISTRY="", **proxy.env)
    osc("provision", "-v=3.11", "--distribution=okd", "--dry-run")
    assert "registry_password: needed" in osc("provision", "-v=3.11", status=2).stderr
    assert proxy.writes == []


@pytest.mark.parametrize(
    ("settings", "ref"),
    [
        ({}, "938681d8"),
        ({"ose_version": "3.2"}, "938681d8"),
        ({"ose_version": "3.11"}, "589edb77"),
        ({"s2i_repo": "https://github.com/openshift/ruby-ex.git"}, "938681d8"),
        ({"s2i_repo": "http://127.0.0.1/mirrors/ruby-ex/"}, "938681d8"),
        ({"s2i_builder": "ruby:2.0"}, "938681d8"),
        ({"s2i_builder": "ruby:2.7"}, ""),
        ({"s2i_repo": "http://127.0.0.1/my-ruby-ex.git"}, ""),
        ({"s2i_ref": "topic"}, "topic"),
    ],
)
def test_only_the_default_sample_on_the_default_builder_is_pinned(settings, ref):
    assert Spec(**settings).sample_ref[:8] == ref
