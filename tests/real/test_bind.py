"""Real BIND serves the rendered zones, in a network namespace of its own."""

import subprocess

import pytest

from tests.support.cli import ROOT
from tests.test_render import render

pytestmark = pytest.mark.real
NAMED = ROOT / ".cache/bind/usr/sbin/named"
INSIDE, OUTSIDE, SERVER, FORWARDER = "127.1.0.5", "127.9.0.1", "127.1.0.6", "127.8.0.1"
UPSTREAM = """
options {{ directory "{0}"; pid-file none; session-keyfile none;
    listen-on {{ {1}; }}; listen-on-v6 {{ none; }};
    recursion no; dnssec-validation no; }};
zone "corp.test" {{ type master; file "corp.zone"; }};
"""


def test_each_view_answers_with_its_own_addresses_and_only_the_cluster_may_recurse(offline):
    files, directory = render(offline), offline.home
    (directory / "out/zones").rename(directory / "osc")
    (directory / "dynamic").mkdir()
    (directory / "osc/forwarders.conf").write_text(f"forward only; forwarders {{ {FORWARDER}; }};")
    config = (
        files["named.conf"]
        .replace("/var/named", str(directory))
        .replace("/run/named", str(directory))
    )
    (directory / "named.conf").write_text(config)
    (directory / "upstream.conf").write_text(UPSTREAM.format(directory, FORWARDER))
    (directory / "corp.zone").write_text(
        "$TTL 1\n@ SOA a. b. 1 1 1 1 1\n@ NS a.\ngit A 127.7.7.7\n"
    )
    subprocess.run(["named-checkconf", "-z", directory / "named.conf"], check=True)

    expected = {
        (INSIDE, "node3.ose.example.com"): "127.1.1.7",
        (OUTSIDE, "node3.ose.example.com"): "127.2.0.7",
        (INSIDE, "any.apps.ose.example.com"): "127.1.0.5",
        (OUTSIDE, "any.apps.ose.example.com"): "127.2.0.5",
        (INSIDE, "ns1.ose.example.com"): SERVER,
        (INSIDE, "-x 127.1.1.7"): "node3.ose.example.com.",
        (OUTSIDE, "-x 127.2.0.5"): "master.ose.example.com.",
        (INSIDE, "other.ose.example.com"): "",
        (INSIDE, "git.corp.test"): "127.7.7.7",
        (OUTSIDE, "git.corp.test"): "",
    }
    script = f"""
        ip link set lo up; ip address add {SERVER} dev lo; ip address add {FORWARDER} dev lo
        for config in upstream named; do
            {NAMED} -g -n 1 -c {directory}/$config.conf 2>{directory}/$config.log &
            until grep -q ' running$' {directory}/$config.log; do
                kill -0 $! || exit; sleep 0.1
            done
        done
    """
    script += "".join(
        f'echo "$(dig +short -b {client} @{SERVER} {query})"\n' for client, query in expected
    )
    namespaces = [
        "unshare",
        "--user",
        "--map-root-user",
        "--net",
        "--pid",
        "--fork",
        "--kill-child",
    ]
    answers = subprocess.check_output([*namespaces, "sh", "-c", script], text=True, timeout=60)
    assert dict(zip(expected, answers.splitlines(), strict=True)) == expected
