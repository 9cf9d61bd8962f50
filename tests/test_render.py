import ast
import re

import bcrypt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osc.model.releases import RELEASES
from osc.model.render import ini_value
from tests.support.cli import ROOT
from tests.support.golden import assert_matches

MASTER = "127.1.0.5|127.2.0.5"
NODES = "127.1.0.6|127.2.0.6,127.1.1.7|127.2.0.7"
VALUES = st.recursive(
    st.text() | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


def render(osc, *flags, nodes=f"{MASTER},{NODES}", **env):
    osc("render", f"-m={MASTER}", f"-n={nodes}", "--output=out", *flags, **env)
    out = osc.home / "out"
    return {
        str(path.relative_to(out)): path.read_text() for path in out.rglob("*") if path.is_file()
    }


def flags_for(release, *, has_three_masters=False):
    """For the hosts of `render`, with those that the release or the layout needs besides."""
    masters = [f"-m={MASTER},127.1.0.2,127.1.0.3", "--load-balancer=127.1.0.4|127.2.0.4"]
    name_server = ["--name-server=127.1.0.53"] * release.runs_dnsmasq
    login = ["--registry-username=me"] * release.registry_needs_login
    return [*release.flags.split(), *name_server, *login, *masters * has_three_masters]


def without_hashes(text):
    return re.sub(r"\$2y\$10\$[./\w]{53}", "HASH", text)


@pytest.mark.parametrize("version", RELEASES)
def test_a_releases_files_match_their_golden_copies(offline, version):
    files = render(offline, *flags_for(RELEASES[version]))
    assert_matches(
        ROOT / "tests/golden" / version / "inventory", without_hashes(files["inventory"])
    )
    assert_matches(ROOT / "tests/golden/htpasswd", without_hashes(files["htpasswd"]))


def test_the_inventory_of_three_masters_matches_its_golden_copy(offline):
    inventory = render(offline, *flags_for(RELEASES["3.1"], has_three_masters=True))["inventory"]
    assert_matches(ROOT / "tests/golden/three-masters", without_hashes(inventory))


def test_the_name_servers_files_match_their_golden_copies(offline):
    files = {
        name: text for name, text in render(offline).items() if name.endswith((".conf", ".zone"))
    }
    assert_matches(
        ROOT / "tests/golden/dns", "".join(f"==> {name}\n{files[name]}" for name in sorted(files))
    )


def test_a_master_that_is_not_listed_as_a_node_takes_no_pods(offline):
    inventory = render(offline, nodes=NODES)["inventory"]
    assert_matches(
        ROOT / "tests/golden/nodes-without-master", inventory[inventory.index("[nodes]") :]
    )


@pytest.mark.parametrize("version", RELEASES)
def test_every_variable_is_one_that_the_releases_installer_reads(offline, version):
    release = RELEASES[version]
    flags = flags_for(release, has_three_masters=not release.why_one_master)
    site = {"OSC_HTTP_PROXY": "http://127.0.0.1:3128", "OSC_REGISTRY": "mirror.test"}
    inventory = render(offline, *flags, "--router-port=8080", **site)["inventory"]
    used = set(re.findall(r"(?:^| )(\w+)=", inventory, re.MULTILINE))
    assert "oreg_url" in used
    assert used - release.installer_variables == {"ansible_ssh_user", "ansible_ssh_port"}


def test_a_password_stays_the_text_that_was_typed(offline):
    (offline.home / "osc.yml").write_text("users: {a: 007, b: yes, c: 1.10, d: ' é#{{ x }}'}")
    hashes = dict(
        line.split(":") for line in render(offline, "--config=osc.yml")["htpasswd"].splitlines()
    )
    for user, password in {"a": "007", "b": "yes", "c": "1.10", "d": " é#{{ x }}"}.items():
        assert bcrypt.checkpw(password.encode(), hashes[user].encode())


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (MASTER, "besides the master"),
        ("127.1.0.6,127.1.0.6", "more than one host has the address 127.1.0.6"),
        ("node.test", "give the address of node.test"),
        ("127.1.0.256", "is not HOST or"),
        ("10.1.0.6", "pod_network: 10.1.0.0/16 overlaps the host 10.1.0.6"),
    ],
)
def test_bad_hosts_are_refused(offline, nodes, message):
    assert message in offline("render", "-m", MASTER, "-n", nodes, "-o", "out", status=2).stderr
    assert not (offline.home / "out").exists()


@given(VALUES)
def test_any_variable_is_one_line_of_ascii_that_reads_back_the_same(value):
    text = ini_value(value)
    assert re.fullmatch(r"[ -~]+", text)
    assert "#" not in text
    try:
        read = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        read = text
    assert (type(read), read) == (type(value), value)
