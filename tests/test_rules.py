"""Rules that span settings, in process."""

import pytest

from osc.model import rules
from osc.model.spec import Spec


def broken(**settings):
    return dict(rules.broken(Spec(name="a", **settings).completed()))


@pytest.mark.parametrize(
    ("settings", "holder"),
    [
        ({"api_port": 6443}, None),
        ({"api_port": 2379}, "etcd"),
        ({"router_port": 1936}, "the router"),
        ({"ssh_port": 10250}, "the node"),
        ({"api_port": 8053}, None),
        ({"api_port": 8053, "ose_version": "3.2"}, "the cluster's DNS"),
        ({"api_port": 8444, "ose_version": "3.1"}, None),
        ({"api_port": 8444, "ose_version": "3.1", "num_masters": 3}, "the controllers"),
        ({"api_port": 8444, "ose_version": "3.11"}, "the controllers"),
        ({"api_port": 9000, "ose_version": "3.1"}, None),
        (
            {"api_port": 9000, "ose_version": "3.1", "num_masters": 3},
            "the load balancer's statistics",
        ),
    ],
)
def test_a_port_is_refused_only_where_the_platform_holds_it(settings, holder):
    name, port = next(iter(settings.items()))
    assert broken(**settings) == ({name: f"port {port} is taken by {holder}"} if holder else {})


@pytest.mark.parametrize(
    ("distribution", "password", "is_refused"),
    [
        ("enterprise", "eyJhbGci.eyJzdWIi-_|$;", False),
        *(("enterprise", f"a{mark}b", True) for mark in " '\"\\"),
        ("okd", "a 'b", False),
    ],
)
def test_a_password_that_the_installer_would_split_is_refused(distribution, password, is_refused):
    login = {"registry_username": "123|osc", "registry_password": password}
    found = broken(ose_version="3.11", distribution=distribution, **login)
    assert list(found) == (["registry_password"] if is_refused else [])
