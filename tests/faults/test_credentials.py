"""Cloud credentials as people have them."""

import json
import ssl
from ipaddress import IPv4Network
from pathlib import Path

import pytest
import yaml

from osc.sandbox.cloud.api import CloudApi
from osc.sandbox.datacenter import Datacenter
from osc.sandbox.network import Network, free_port
from osc.sandbox.standins import pki
from osc.sandbox.standins.mirror import Mirror
from osc.sandbox.web import serve

PLAN = ("provision", "--no-install", "--dry-run", "--num-nodes=1")


def with_cloud(osc, entry, secure=None):
    files = {"OS_CLIENT_CONFIG_FILE": entry, "OS_CLIENT_SECURE_FILE": secure or {}}
    for name, contents in files.items():
        (osc.home / f"{name}.yaml").write_text(yaml.safe_dump({"clouds": {"mine": contents}}))
    return osc.having(OS_CLOUD="mine", **{name: osc.home / f"{name}.yaml" for name in files})


@pytest.mark.real
def test_every_form_works_with_its_quota_check(lab):
    demo = yaml.safe_load(Path(lab.osc.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["demo"]
    auth, url = demo["auth"], {"auth_url": demo["auth"]["auth_url"]}
    user = {key: auth[key] for key in ("username", "password", "user_domain_name")}
    made = lab.sdk.identity.create_application_credential(lab.sdk.current_user_id, "osc-test")
    application = {
        "application_credential_id": made.id,
        "application_credential_secret": made.secret,
    }
    openrc = {f"OS_{key.upper()}": value for key, value in auth.items()}
    forms = [
        lambda: with_cloud(
            lab.osc, {"auth": url | user | {"project_id": lab.sdk.current_project_id}}
        ),
        lambda: with_cloud(
            lab.osc, {"auth_type": "v3applicationcredential", "auth": url | application}
        ),
        lambda: with_cloud(
            lab.osc, {"auth": auth | {"password": None}}, {"auth": {"password": auth["password"]}}
        ),
        lambda: lab.osc.having(
            OS_CLOUD="", OS_IDENTITY_API_VERSION=3, OS_INTERFACE="public", **openrc
        ),
    ]
    lab.set_quotas(floatingip=1)
    for form in forms:
        error = form()(*PLAN, "--image=centos7", "--debug", status=11).stderr
        assert "quota for floating IPs: 2 needed" in error
        assert made.secret not in error
    lab.sdk.identity.delete_application_credential(lab.sdk.current_user_id, made)


@pytest.mark.real
def test_an_administrator_touches_only_their_own_project(lab):
    lab.create("a", "--ttl=1s")
    lab.new_image("ose3_1-base", visibility="private")
    before = lab.census(), lab.images()
    admin = lab.osc.having(OS_CLOUD="admin", OSC_STATE_DIR=lab.osc.home / "admin")
    assert admin("list", "--json").json["clusters"] == []
    assert admin("manage-image", "--action=list", "--json").json["images"] == []
    assert admin("reap", "--json").json["clusters"] == []
    assert "Nothing to delete" in admin("delete", "a").stdout
    assert (lab.census(), lab.images()) == before


def test_a_private_ca_is_needed_and_enough(offline):
    address, network, ca = "127.0.0.1", Network(), pki.issue("corp")
    port = free_port(address, 15443)
    (offline.home / "ca.pem").write_text(ca.certificate)
    (offline.home / "server.pem").write_text("".join(pki.issue("cloud", ca, [address])))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(offline.home / "server.pem")
    ranges = IPv4Network("127.98.0.0/24"), IPv4Network("127.98.1.0/24")
    hosts = Datacenter(offline.home, network, Mirror(address), 2222)
    api = CloudApi(f"https://{address}:{port}", *ranges, hosts, "")
    close = network.listen(address, port, serve(api.answer, tls))
    try:
        error = with_cloud(offline, api.credentials)("list", status=11).stderr
        assert "certificate verify failed" in error
        assert "cacert" in error
        with_cloud(offline, api.credentials | {"cacert": str(offline.home / "ca.pem")})(*PLAN)
    finally:
        close()


def test_of_several_regions_the_chosen_one_is_used_and_a_clusters_own_is_kept(sandbox_cloud, proxy):
    def add_a_dead_region(exchange):
        status, headers, body = exchange.forward()
        answer = json.loads(body)
        for service in answer["token"]["catalog"]:
            (own,) = service["endpoints"]
            dead = own | {"region": "Two", "region_id": "Two", "url": own["url"] + "/two"}
            service["endpoints"] = [dead, own]
        return status, headers, json.dumps(answer).encode()

    proxy.on("POST .*/tokens", add_a_dead_region, None)
    entry = json.loads(Path(sandbox_cloud.osc.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"][
        "sandbox"
    ]
    osc = with_cloud(
        sandbox_cloud.osc.having(**proxy.env),
        {"auth": entry["auth"], "regions": ["Two", "RegionOne"]},
    )
    osc("provision", "--no-install", "--name=a", OS_REGION_NAME="RegionOne")
    assert not [line for line in proxy.requests if "/two" in line]
    assert "(RegionOne), but the credentials are for" in osc("delete", "a", status=2).stderr
