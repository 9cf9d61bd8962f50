"""Clouds that misbehave for longer than one request."""

import json
import re
import threading
import time
from pathlib import Path

import pytest

from tests.faults.forked import forker
from tests.support import proxy as faults

CREATE = ("provision", "--no-install", "--name=a", "--num-nodes=1", "--image=rhel-7")


@pytest.fixture
def cloud(sandbox_cloud):
    return sandbox_cloud


@pytest.fixture
def osc(cloud, proxy):
    """Through the proxy, with its pauses cut short."""
    with forker(cloud.osc.home) as run:
        yield lambda *arguments, **options: run(
            cloud.osc.having(**proxy.env), *arguments, **options
        )


def cut_short(exchange):
    status, headers, body = exchange.forward()
    return status, headers, body[: len(body) // 2]


@pytest.mark.parametrize(
    ("pattern", "fault", "times"),
    [
        ("POST .*/servers$", faults.answer(429), 12),
        ("POST .*/floatingips", faults.answer(409), 2),
        ("POST .*/volumes", faults.answer(503), 4),
        ("GET .*/ports", cut_short, 2),
        ("GET .*/servers/detail", faults.answer(400, "marker [x] not found"), 2),
        ("DELETE .*/security-groups", faults.answer(409), 2),
        ("DELETE .*/ports", faults.answer(401), 1),
        ("GET .*/volumes/detail", faults.edit_reply('"available"', '"creating"'), 5),
        ("GET .*/quotas/", faults.lose_reply, 2),
    ],
    ids=[
        "429",
        "409",
        "503",
        "cut-short",
        "lost-marker",
        "409-delete",
        "401",
        "slow-volume",
        "quota",
    ],
)
def test_a_passing_fault_is_ridden_out(cloud, osc, proxy, pattern, fault, times):
    before, injected = cloud.census(), proxy.on(pattern, fault, times)
    osc(*CREATE)
    assert len(cloud.census()["servers"]) == 2
    osc("delete", "a")
    assert (injected.hits, cloud.census()) == (times, before)


def test_retry_after_is_obeyed(cloud, proxy):
    asked = []

    def note(exchange):
        asked.append(time.monotonic())
        return (
            exchange.forward()
            if asked[1:]
            else faults.answer(429, **{"Retry-After": "2"})(exchange)
        )

    proxy.on("GET .*/ports", note, 2)
    cloud.osc("list", **proxy.env)
    assert asked[1] - asked[0] >= 2


@pytest.mark.parametrize(
    ("pattern", "fault", "cause"),
    [
        ("POST .*/servers$", faults.answer(503), "create the server .*injected fault"),
        ("POST .*/floatingips", faults.answer(409, "No more IP addresses available"), "No more IP"),
        ("GET .*/servers/detail", faults.edit_reply('"ACTIVE"', '"BUILD"'), "Not active after 1 s"),
        (
            "GET .*/volumes/detail",
            faults.edit_reply('"available"', '"error"'),
            "could not make the volume",
        ),
        ("POST .*/tokens", faults.edit_reply("block-storage", "other"), "no volume service"),
    ],
    ids=["503", "no-address", "stuck-in-build", "bad-volume", "no-cinder"],
)
def test_a_lasting_fault_ends_with_its_cause_and_delete_still_works(
    cloud, osc, proxy, pattern, fault, cause
):
    before = cloud.census()
    proxy.on(pattern, fault, None)
    error = osc(*CREATE, "--boot-timeout=1s", "--json", status=11).json["error"]
    assert re.search(cause, error["message"])
    osc("delete", "a")
    assert cloud.census() == before


def test_a_request_that_never_answers_ends_at_the_clouds_own_time_limit(cloud, osc, proxy):
    file = Path(cloud.osc.env["OS_CLIENT_CONFIG_FILE"])
    config = json.loads(file.read_text())
    config["clouds"]["sandbox"]["api_timeout"] = 0.4
    file.write_text(json.dumps(config))
    released = threading.Event()
    proxy.on("GET .*/floatingips", lambda _: released.wait(60) and None, None)
    error = osc("list", status=11).stderr
    released.set()
    assert "Could not list floating IPs" in error
    assert "timed out" in error


def test_a_volume_that_is_slow_to_detach_is_waited_for(cloud, osc, proxy):
    before = cloud.census()
    keep_volumes = faults.edit_request(
        lambda body: [
            d.update(delete_on_termination=False) for d in body["server"]["block_device_mapping_v2"]
        ]
    )
    proxy.on("POST .*/servers$", keep_volumes, None)
    osc(*CREATE)
    slow = proxy.on("GET .*/volumes/detail", faults.edit_reply('"available"', '"detaching"'), 6)
    osc("delete", "a")
    assert (slow.hits, cloud.census()) == (6, before)


def test_with_the_volume_service_down_delete_removes_the_rest_and_says_so(cloud, osc, proxy):
    before = cloud.census()
    osc(*CREATE)
    proxy.on("/volume/", faults.answer(503), None)
    assert "any volumes: Could not list volumes" in osc("delete", "a", status=11).stderr
    assert cloud.added_since(before).keys() == {"groups", "rules"}
    proxy.clear()
    osc("delete", "a")
    assert cloud.census() == before


def test_a_dead_node_is_replaced_and_a_dead_master_is_not(cloud, osc, proxy):
    def in_error(server_id):
        def action(exchange):
            status, headers, body = exchange.forward()
            listing = json.loads(body)
            for server in listing["servers"]:
                server |= {"status": "ERROR"} if server["id"] == server_id else {}
            return status, headers, json.dumps(listing).encode()

        proxy.on("GET .*/servers/detail", action, None, first=True)

    osc(*CREATE)
    before, master, node = cloud.census(), cloud.server("master-a").id, cloud.server("node2-a").id
    in_error(node)
    osc(*CREATE)
    assert cloud.added_since(before) == {"servers": 1, "volumes": 1}
    assert [len(ids) for ids in cloud.census().values()] == [len(ids) for ids in before.values()]
    in_error(master)
    assert "is ERROR" in osc(*CREATE, status=11).stderr
    assert cloud.server("master-a").id == master


def test_a_rival_is_seen_even_if_the_anchors_reply_was_lost(cloud, osc, proxy):
    def overtake(exchange):
        cloud.create("a", OSC_STATE_DIR=cloud.osc.home / "rival")
        exchange.forward()

    proxy.on("POST .*/security-groups$", overtake)
    assert "another state directory" in osc(*CREATE, status=2).stderr
    assert [len(cloud.census()[kind]) for kind in ("servers", "groups")] == [2, 5]


def test_images_in_pages_of_two_are_all_seen(cloud, osc, proxy):
    def two_at_a_time(exchange):
        exchange.url = exchange.url.replace("limit=1000", "limit=2")
        return exchange.forward()

    whole = osc("manage-image", "--action=list", "--json").json["images"]
    proxy.on("GET .*/images", two_at_a_time, None)
    assert osc("manage-image", "--action=list", "--json").json["images"] == whole
    assert len(whole) == 5
