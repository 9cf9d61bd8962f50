"""Fetches from a service through the router, by a route that is made for the purpose."""

from collections.abc import Callable

import urllib3

from osc.model.randomness import random_text
from osc.openshift.api import Api, Object, describe, path_of
from osc.openshift.deployments import REGISTRY
from osc.openshift.errors import NotYetError
from osc.openshift.waiting import Wait

# The router has error pages of its own; only the registry sends this header.
REGISTRY_HEADER = "Docker-Distribution-API-Version"


def registry_answers(api: Api, wait: Wait) -> str:
    spec: Object = {"to": {"kind": "Service", "name": REGISTRY}}
    if api.cluster.spec.release.installs_hosted:
        spec["tls"] = {
            "termination": "reencrypt",
            "insecureEdgeTerminationPolicy": "Allow",
            "destinationCACertificate": api.ca.read_text(),
        }
    host = _fetch(api, wait, "default", spec, "/v2/", lambda r: REGISTRY_HEADER in r.headers)
    return f"the registry answered at {host}"


def application_answers(api: Api, wait: Wait, project: str, service: str) -> None:
    spec = {"to": {"kind": "Service", "name": service}}
    _fetch(api, wait, project, spec, "/", lambda response: response.status == 200)


def _fetch(
    api: Api,
    wait: Wait,
    namespace: str,
    spec: Object,
    path: str,
    is_right: Callable[[urllib3.BaseHTTPResponse], bool],
) -> str:
    """Return the route's host name."""
    name = f"osc-check-{random_text(8).lower()}"
    host = f"{name}.{api.cluster.spec.apps_domain}"

    def answers() -> None:
        if not is_right(response := api.through_router(host, path)):
            service = spec["to"]["name"]
            raise NotYetError(f"{host} gave {describe(response)}, not the reply of {service}")

    with api.deleting_afterwards(path_of("routes", namespace, name)):
        routes = path_of("routes", namespace)
        wait(lambda: api.create(routes, "Route", name, spec=spec | {"host": host}))
        wait.for_new_object()(answers)
    return host
