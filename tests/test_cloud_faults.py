"""Creating and deleting while the cloud, or osc itself, fails."""

import json
import signal
import threading
from pathlib import Path

import pytest

from tests.support import proxy as faults
from tests.support.cli import finish, read_until

WHOLE = {"servers": 2, "volumes": 3, "ports": 2, "addresses": 2, "groups": 4, "rules": 17}
CREATES = ("security-groups", "ports", "volumes", "servers", "floatingips", "security-group-rules")
NO_INSTALL = ("provision", "--no-install", "--name=a", "--image=rhel-7", "--num-nodes=1")


@pytest.fixture
def cloud(sandbox_cloud):
    return sandbox_cloud


@pytest.mark.parametrize("collection", CREATES)
@pytest.mark.parametrize(
    "fault", [faults.answer(500), faults.lose_reply], ids=["error", "lost-reply"]
)
def test_a_failed_create_is_ridden_out_with_no_duplicate(cloud, proxy, collection, fault):
    before = cloud.census()
    injected = proxy.on(f"POST .*/{collection}$", fault)
    cloud.create("a", **proxy.env)
    assert injected.hits == 1
    assert cloud.added_since(before) == WHOLE


@pytest.mark.parametrize("collection", CREATES)
def test_osc_killed_just_after_a_create_can_resume_and_can_delete(cloud, proxy, collection):
    before = cloud.census()

    def die_midway():
        def kill(exchange):
            exchange.forward()
            process.kill()

        proxy.on(f"POST .*/{collection}$", kill)
        process = cloud.osc.start(*NO_INSTALL, **proxy.env)
        assert finish(process).status == -signal.SIGKILL

    die_midway()
    cloud.create("a")
    assert cloud.added_since(before) == WHOLE
    cloud.osc("delete", "a")
    die_midway()
    cloud.osc("delete", "a", OSC_STATE_DIR=cloud.osc.home / "elsewhere")
    assert cloud.census() == before


def test_passing_errors_are_retried_and_a_lasting_one_names_what_is_left(cloud, proxy):
    before = cloud.census()
    proxy.on("POST .*/servers$", faults.answer(429, **{"Retry-After": "1"}))
    proxy.on(r"GET .*/servers\?", faults.answer(503))
    cloud.create("a", **proxy.env)
    master = cloud.server("master-a")
    proxy.on(f"DELETE .*/servers/{master.id}", faults.answer(500), None)
    proxy.on("DELETE .*/servers/", faults.answer(500))
    error = cloud.osc("delete", "a", status=11, **proxy.env).stderr
    assert f"server master-a ({master.id}): injected fault" in error
    assert "node2" not in error
    cloud.osc("delete", "a")
    assert cloud.census() == before


def test_a_server_that_fails_to_boot_is_replaced(cloud, proxy):
    before = cloud.census()

    flavor = next(
        flavor for flavor in cloud.sdk.compute.flavors() if flavor.name == "m1.impossible"
    )
    proxy.on(
        "POST .*/servers$",
        faults.edit_request(lambda body: body["server"].update(flavorRef=flavor.id)),
    )
    assert "No valid host was found. Trying again." in cloud.create("a", **proxy.env).stderr
    assert cloud.added_since(before) == WHOLE


def test_servers_that_never_boot_end_with_their_fault_and_the_way_on(cloud):
    before = cloud.census()
    result = cloud.create("a", "--flavor=m1.impossible", status=11)
    assert "failed to boot: No valid host was found" in result.stderr
    assert "To resume: osc provision --name=a\nTo delete: osc delete a\n" in result.stderr
    assert result.stdout.endswith("Environment ID: a\n")
    cloud.osc("delete", "a")
    assert cloud.census() == before


def test_a_server_in_error_that_once_ran_is_never_given_up(cloud, proxy):
    cloud.create("a")
    proxy.on("GET .*/servers/detail", faults.edit_reply('"ACTIVE"', '"ERROR"'), None)
    assert "is ERROR" in cloud.create("a", status=11, **proxy.env).stderr
    assert proxy.writes == []


def test_quota_taken_after_the_check_is_named_and_a_rerun_finishes(cloud, proxy):
    def take_quota(exchange):
        cloud.set_quotas(floatingip=1)
        return exchange.forward()

    before = cloud.census()
    proxy.on("POST .*/ports$", take_quota)
    assert (
        "Quota exceeded for resources: ['floatingip']"
        in cloud.create("a", status=11, **proxy.env).stderr
    )
    cloud.set_quotas(floatingip=2)
    cloud.create("a")
    assert cloud.added_since(before) == WHOLE


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (None, 124)]
)
def test_a_request_that_never_answers_does_not_keep_osc_from_stopping(cloud, proxy, stop, status):
    released = threading.Event()
    proxy.on("POST .*/servers$", lambda _: released.wait(60) and None)
    process = cloud.osc.start(
        *NO_INSTALL, "--json", f"--timeout={'1h' if stop else '5s'}", **proxy.env
    )
    read_until(process, "creating servers")
    if stop:
        process.send_signal(stop)
    result = finish(process, timeout_s=30)
    released.set()
    assert result.status == status
    assert 'during "Create the servers"' in result.json["error"]["message"]
    assert cloud.create("a", "--json").json["state"] == "created"


def test_of_two_runners_that_race_for_a_name_the_loser_harms_nothing(cloud, proxy):
    before, elsewhere = cloud.census(), cloud.osc.home / "elsewhere"

    def overtake(exchange):
        cloud.create("a", OSC_STATE_DIR=elsewhere)
        return exchange.forward()

    proxy.on("POST .*/security-groups$", overtake)
    assert "made from another state directory" in cloud.create("a", status=2, **proxy.env).stderr
    assert "left alone" in cloud.osc("delete", "a").stderr
    assert cloud.added_since(before) == WHOLE
    assert cloud.create("a", "--json", OSC_STATE_DIR=elsewhere).changed == []


def test_a_second_run_on_one_cluster_is_refused_and_names_the_first(cloud, proxy):
    refusals = []

    def meanwhile(exchange):
        refusals.append(cloud.osc("delete", "a", status=None))
        return exchange.forward()

    proxy.on("POST .*/ports$", meanwhile)
    first = cloud.osc.start(*NO_INSTALL, **proxy.env)
    assert finish(first).status == 0
    assert refusals[0].status == 2
    assert f"process {first.pid}" in refusals[0].stderr


def test_global_addresses_need_allow_from_before_anything_is_made(cloud, proxy):
    # Only osc's view changes. Nothing dials the address: --no-install uses no SSH.
    proxy.on("GET .*/routers", faults.edit_reply(r"127\.\d+\.32\.1\b", "192.0.0.9"), None)
    assert "allow_from: needed" in cloud.create("a", status=2, **proxy.env).stderr
    assert proxy.writes == []
    cloud.create("a", "--allow-from=127.0.0.0/8", **proxy.env)


def test_global_addresses_that_show_only_once_allocated_are_never_opened(cloud, proxy):
    proxy.on("POST .*/floatingips", faults.edit_reply(r"127\.\d+\.32\.\d+", "192.0.0.9"), None)
    assert "allow_from: needed" in cloud.create("a", status=2, **proxy.env).stderr
    assert not [line for line in proxy.writes if "rules" in line]


def test_a_wrong_cloud_password_is_named_and_never_shown(cloud):
    config = json.loads(Path(cloud.osc.env["OS_CLIENT_CONFIG_FILE"]).read_text())
    auth = config["clouds"]["sandbox"]["auth"] | {"password": "not-the-password"}
    openrc = {f"OS_{name.upper()}": value for name, value in auth.items()}
    result = cloud.osc("list", "--debug", status=11, OS_CLOUD="", **openrc)
    assert "Could not log in at" in result.stderr
    assert "not-the-password" not in result.output
