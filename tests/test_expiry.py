"""--ttl, extend and reap. Time passes by moving the cloud's clock, which is the one that counts."""

import signal
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.support import proxy as faults
from tests.support.cli import finish


def later(proxy, **span):
    def action(exchange):
        status, headers, body = exchange.forward()
        date = format_datetime(datetime.now(UTC) + timedelta(**span), usegmt=True)
        return (
            status,
            {k: v for k, v in headers.items() if k.lower() != "date"} | {"Date": date},
            body,
        )

    proxy.clear()
    proxy.on("", action, None)
    return proxy.env


def listed(cloud):
    return {cluster["id"]: cluster for cluster in cloud.osc("list", "--json").json["clusters"]}


def hours_left(cluster):
    left = datetime.fromisoformat(cluster["expires_at"]) - datetime.now(UTC)
    return round(left.total_seconds() / 3600, 1)


def kill_at(cloud, proxy, pattern, *arguments):
    def kill(exchange):
        exchange.forward()
        process.kill()

    proxy.on(pattern, kill)
    process = cloud.osc.start(*arguments, **proxy.env)
    assert finish(process).status == -signal.SIGKILL


@pytest.mark.exhaustive_on_lab
def test_reap_from_any_machine_takes_exactly_what_has_expired(cloud, proxy):
    longest_name = "n" * 48
    cloud.create(longest_name, "--ttl=1h")
    cloud.osc("extend", longest_name, "--ttl=9h")
    before = cloud.census()
    image = f"--image={cloud.image}"
    kill_at(
        cloud, proxy, "POST .*/ports", "provision", "--no-install", "--name=half", "--ttl=2h", image
    )
    build = ("create-base-image", f"--source-image={cloud.image}", "--repos=http://127.0.0.1/a")
    kill_at(cloud, proxy, "POST .*/ports", *build)
    clusters = listed(cloud)
    (builder,) = [name for name in clusters if clusters[name]["purpose"] == "builder"]
    assert [hours_left(clusters[name]) for name in ("half", builder, longest_name)] == [2, 3, 9]
    assert clusters[longest_name]["owner"] == cloud.osc.env["OS_CLOUD"]

    elsewhere = cloud.osc.having(OSC_STATE_DIR=cloud.osc.home / "elsewhere")
    assert "Nothing to reap" in elsewhere("reap").stdout
    planned = elsewhere("reap", "--dry-run", "--json", **later(proxy, hours=2.5)).json["clusters"]
    assert [cluster["id"] for cluster in planned] == ["half"]
    assert proxy.writes == []
    reaped = elsewhere("reap", "--json", **later(proxy, hours=8)).json["clusters"]
    assert {c["id"]: c["state"] for c in reaped} == {"half": "deleted", builder: "deleted"}
    assert cloud.census() == before


def test_only_extend_moves_the_expiry(sandbox_cloud, proxy):
    cloud = sandbox_cloud
    first = cloud.create("a", "--ttl=4h", "--json").json["expires_at"]
    assert cloud.create("a", "--ttl=9h", "--json").json["expires_at"] == first
    heading, row = cloud.osc("list").stdout.splitlines()
    assert heading.split()[-3:] == ["OWNER", "AGE", "EXPIRES"]
    assert row.split()[-4:] == ["sandbox", "0m", "in", "4h"]
    assert "would expire" in cloud.osc("extend", "a", "--ttl=1d", "--dry-run").stdout
    assert listed(cloud)["a"]["expires_at"] == first
    assert cloud.osc("extend", "a", "--ttl=Never").stdout == "a will never expire.\n"
    assert "Nothing to reap" in cloud.osc("reap", **later(proxy, days=9999)).stdout
    assert "osc extend a" in cloud.create("a", "--ttl=1h").stderr
    for flags, cause in (((), "ttl: needed"), (["--ttl=0"], "from 1s"), (["--ttl=soon"], "not a")):
        assert cause in cloud.osc("extend", "a", *flags, status=2).stderr
    assert "no cluster named b" in cloud.osc("extend", "b", "--ttl=1h", status=2).stderr


def test_a_run_keeps_an_extension_that_came_meanwhile_and_is_not_reaped(sandbox, proxy):
    sandbox.create("a", "--ttl=1h")
    reaper, said = faults.Proxy(), []

    def meanwhile(exchange):
        said.append(sandbox.osc("reap", **later(reaper, hours=2)).stderr)
        reply = exchange.forward()
        sandbox.osc("extend", "a", "--ttl=5h")
        return reply

    proxy.on("GET .*/security-groups", meanwhile)
    sandbox.osc("install", "a", "--repos=http://127.0.0.1:9/none", status=44, **proxy.env)
    reaper.close()
    assert "left for the next time" in said[0]
    assert (listed(sandbox)["a"]["state"], hours_left(listed(sandbox)["a"])) == ("failed", 5)


@pytest.mark.parametrize("command", [("reap",), ("delete", "a", "b")])
@pytest.mark.exhaustive
def test_one_cluster_that_will_not_go_does_not_keep_another(sandbox_cloud, proxy, command):
    cloud = sandbox_cloud
    for name in "ab":
        cloud.create(name, "--ttl=1h")
    env = later(proxy, hours=2)
    proxy.on(f"DELETE .*/{cloud.server('master-a').id}", faults.answer(403), None, first=True)
    result = cloud.osc(*command, "--json", status=11, **env)
    assert [cluster["state"] for cluster in result.json["clusters"]] == ["failed", "deleted"]
    assert list(listed(cloud)) == ["a"]
    assert [cloud.osc.cluster_directory(name).exists() for name in "ab"] == [True, False]
