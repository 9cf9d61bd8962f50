"""subscription-manager: its stand-in beside the real one, and the role's tasks on the real ones."""

import json
import shlex
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from osc.hosts.subscriptions import unregistering
from osc.model.files import PLAYBOOKS
from osc.model.releases import RELEASES
from osc.sandbox.standins import pki
from tests.sources.candlepin import POOL, Candlepin, product_certificate
from tests.sources.hosts import must, private_root, rehearsal_host, supplied
from tests.sources.servers import serving

pytestmark = pytest.mark.real
OSE = "rhel-7-server-ose-3.1-rpms"
NOTHING_SUBSCRIBED = "Unable to find available subscriptions"

# Arguments, exit status, and part of the output.
WITH_SIMPLE_ACCESS = [
    ("identity", 1, "not yet registered"),
    ("register --name=a --org=007 --activationkey=wrong", 70, "activation key"),
    ("register --name=a --org=007 --activationkey=k", 1, NOTHING_SUBSCRIBED),
    ("identity", 0, ", a\n"),
    ("list --consumed", 0, "Pool ID:             Not Available"),
    ("attach --auto", 1, NOTHING_SUBSCRIBED),
    (f"attach --pool={POOL}", 1, "simple content access"),
    (f"repos --enable=absent --enable={OSE}", 1, "absent is not a valid repository ID"),
    ("repos --list-enabled", 0, f"Repo ID:   {OSE}"),
]
WITH_POOLS = [
    ("register --name=a --org=pools --activationkey=k", 1, NOTHING_SUBSCRIBED),
    ("list --consumed", 0, "No consumed subscription pools"),
    ("repos --list-enabled", 0, "no repositories available"),
    ("attach --auto", 0, "Status:       Subscribed"),
    (f"repos --enable={OSE}", 1, "is not a valid repository ID"),
    (f"attach --pool={POOL}", 0, "Successfully attached"),
    (f"repos --enable={OSE}", 0, ""),
]


@contextmanager
def real_host(directory, version, portal):
    """In a network of its own, since a client may look for a cloud's metadata."""
    layer, ca = supplied(f"subscription-manager-{version}"), pki.issue("portal")
    (certificate := directory / "portal.pem").write_text(
        "".join(pki.issue("localhost", ca, ["localhost"]))
    )
    with private_root(directory / "host", layer, has_own_network=True) as run, ExitStack() as stack:
        port = run.in_its_network(
            lambda: stack.enter_context(serving(portal, certificate=certificate))
        )
        must(
            run,
            f"""echo '{ca.certificate}' >/etc/rhsm/ca/portal.pem
            echo '{product_certificate()}' >/etc/pki/product/69.pem
            sed -i -e 's/^hostname *=.*/hostname = localhost/' -e 's/^port *=.*/port = {port}/' \
                -e 's,^baseurl *=.*,baseurl = https://127.0.0.1:1,' /etc/rhsm/rhsm.conf""",
        )
        yield run


@pytest.mark.parametrize("client", ["stand-in", pytest.param("1.15.9", marks=pytest.mark.upstream)])
@pytest.mark.parametrize("steps", [WITH_SIMPLE_ACCESS, WITH_POOLS], ids=["simple access", "pools"])
def test_the_stand_in_answers_as_the_client_of_rhel_7_2(tmp_path, client, steps):
    if client == "stand-in":
        host = rehearsal_host(tmp_path, "127.72")
    else:
        host = real_host(tmp_path, client, Candlepin(steps is WITH_SIMPLE_ACCESS))
    with host as run:
        for arguments, status, words in steps:
            answer = run(f"subscription-manager {arguments}")
            assert (answer[0], words in answer[1]) == (status, True), (arguments, answer)
        for name, status in (("", 0), ("another", 0), ("a", 1)):
            must(run, unregistering(name))
            assert run("subscription-manager identity")[0] == status
        config = "subscription-manager config --server.proxy_hostname={} --server.proxy_port={}"
        has_proxy = "grep -E '^proxy_(hostname|port) *= *[0-9]' /etc/rhsm/rhsm.conf"
        must(run, f"{config.format('127.0.0.1', 1)} && subscription-manager clean && {has_proxy}")
        must(run, f"{config.format('', '')} && ! {has_proxy}")


def subscribe(run, secret="s3cret", **subscription):
    """Run the role's own tasks, and return Ansible's exit status and output."""
    given = {"username": "", "org": "", "pool": "", "repos": RELEASES["3.1"].repos} | subscription
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "vars": {
            "ansible_python_interpreter": sys.executable,
            "osc_proxy": {},
            "osc_system_name": "node2-a",
            "osc_subscription": given,
            "osc_subscription_secret": secret,
        },
        "tasks": [
            {"import_role": {"name": str(PLAYBOOKS / "roles/sources"), "tasks_from": "subscribe"}}
        ],
    }
    must(run, f"echo {shlex.quote(json.dumps([play]))} >/run/play.yml")
    ansible = Path(sys.executable).with_name("ansible-playbook")
    return run(f"ANSIBLE_PIPELINING=1 {ansible} /run/play.yml </dev/null 2>&1")


@pytest.mark.upstream
@pytest.mark.parametrize("client", ["1.13.22", "1.15.9", "1.24.42", "1.24.54"])
@pytest.mark.parametrize(
    ("has_simple_access", "account"),
    [
        (True, {"org": "007"}),
        (True, {"username": "me", "pool": POOL}),
        (False, {"org": "007", "pool": POOL}),
    ],
    ids=["simple access by key", "simple access with a pool", "a pool by key"],
)
def test_each_client_subscribes_once_and_is_released(tmp_path, client, has_simple_access, account):
    portal = Candlepin(has_simple_access)
    with real_host(tmp_path, client, portal) as run:
        for is_rerun in (False, True):
            status, output = subscribe(run, **account)
            assert (status, "changed=0" in output) == (0, is_rerun), output
        enabled = must(run, "subscription-manager repos --list-enabled | sed -n 's/^Repo ID: *//p'")
        assert sorted(enabled.split()) == sorted(RELEASES["3.1"].repos)
        must(run, unregistering("node2-a"))
        assert portal.consumer is None


@pytest.mark.upstream
def test_a_refusal_is_given_in_the_portals_words(tmp_path):
    with real_host(tmp_path, "1.15.9", Candlepin(has_simple_access=False)) as run:
        assert "Invalid username or password" in subscribe(run, "wrong", username="me")[1]
        status, output = subscribe(run, username="me", pool="0123")
        assert status == 2
        for words in ("rhsm_pool: ", f"{OSE} is not a valid", "id 0123 could not be found"):
            assert words in output
