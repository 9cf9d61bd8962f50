import json
import threading
from pathlib import Path

import pytest

from osc.sandbox.web import fetch
from tests.support.cli import command_lines

PASSWORD = "s3cret {{ 7*7 }} $HOME '\"\\é"
PROVISION = ("provision", "--name=a", "--num-nodes=1", "--image=rhel-7", "--repos=")


def subscribed(osc):
    return json.loads(fetch(f"http://{osc.env['OSC_REGISTRY']}/mirror/subscriptions")[1])


def files_holding(text, *directories):
    paths = [path for directory in directories for path in Path(directory).rglob("*")]
    regular = [path for path in paths if path.is_file() and not path.is_symlink()]
    return [path for path in regular if text.encode() in path.read_bytes()]


def test_a_password_subscribes_the_hosts_is_seen_nowhere_and_delete_releases_them(sandbox):
    osc, done, sightings = sandbox.osc, threading.Event(), []

    def watch():
        while not done.wait(0.01):
            sightings.extend(line for line in command_lines() if "s3cret" in line)

    threading.Thread(target=watch, daemon=True).start()
    flags = ("--rhsm-username=me", "--rhsm-pool=8a85", "--debug")
    refused = osc(*PROVISION, *flags, status=44, OSC_RHSM_PASSWORD=f"wrong {PASSWORD}")
    assert "Invalid username or password" in refused.stderr
    result = osc(*PROVISION, *flags, OSC_RHSM_PASSWORD=PASSWORD)
    done.set()

    assert subscribed(osc) == ["master-a", "node2-a"]
    repos = osc.on_host("a", "node2", "subscription-manager repos --list-enabled")
    assert ("ose-3.0-rpms" in repos, "rt-rpms" in repos) == (True, False)
    assert "s3cret" not in refused.output + result.output
    assert (sightings, files_holding("s3cret", osc.home)) == ([], [])
    assert osc(*PROVISION, "--json").changed == []  # a finished cluster needs no password
    assert osc("delete", "a", "--json").json["still_subscribed"] == []
    assert subscribed(osc) == []


@pytest.mark.exhaustive
def test_a_registration_that_came_with_the_image_is_neither_used_nor_ended(sandbox):
    osc = sandbox.osc.having(OSC_RHSM_ORG="007", OSC_RHSM_ACTIVATION_KEY="the-key")
    for name in ("prepared", "untouched"):
        sandbox.create(name)
    osc.on_host(
        "untouched",
        "master",
        "subscription-manager register --name=shared --org=1 --activationkey=k",
    )
    identity = osc.on_host("untouched", "master", "cat /etc/pki/consumer/cert.pem")
    osc.on_host(
        "prepared",
        "master",
        f"mkdir -p /etc/pki/consumer; printf {identity} >/etc/pki/consumer/cert.pem",
    )
    osc("install", "prepared", "--actions=prep")
    osc("install", "untouched", "--actions=dns", status=None)
    assert subscribed(osc) == ["master-prepared", "node2-prepared", "shared"]
    osc("delete", "prepared", "untouched")
    assert subscribed(osc) == ["shared"]


@pytest.mark.exhaustive
def test_hosts_that_cannot_be_released_are_listed(sandbox):
    osc = sandbox.osc.having(OSC_RHSM_ORG="007", OSC_RHSM_ACTIVATION_KEY="the-key")
    for name in ("a", "b"):
        sandbox.create(name, "--repos=")
        osc("install", name, "--repos=", "--actions=prep")
    sandbox.sdk.compute.stop_server(sandbox.server("node2-a"))
    (left,) = osc("delete", "a", "--json").json["still_subscribed"]
    assert (left["name"], "Cannot reach" in left["reason"]) == ("node2-a", True)

    output = osc("delete", "b", OSC_STATE_DIR=osc.home / "elsewhere").stdout
    assert "master-b  This machine has no key for it." in output
    assert subscribed(osc) == ["master-b", "node2-a", "node2-b"]
    assert osc("list", "--json").json["clusters"] == []
