"""One look at each part of a cluster. Each returns what it saw, or raises what is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

import urllib3

from osc.model.cluster import Role
from osc.model.errors import SshError
from osc.model.randomness import random_text
from osc.model.redaction import protect
from osc.openshift.api import Api, FailedError, NotYetError, describe, path_of

REGISTRY = "docker-registry"
_LOGIN = "/oauth/authorize?response_type=token&client_id=openshift-challenging-client"


def healthy(api: Api) -> str:
    for path in ("/healthz", "/healthz/ready"):
        response = api.as_anyone(path)
        if response.status != 200 or response.data.strip() != b"ok":
            raise NotYetError(f"{path} gave {describe(response)}")
    return f"{api.cluster.api_url} is healthy"


def masters_healthy(api: Api) -> str:
    masters, troubles = api.cluster.having(Role.MASTER), []
    for master in masters:
        try:
            response = api.from_master(master, "/healthz/ready")
            troubles += [f"{master.hostname} gave {describe(response)}"] * (response.status != 200)
        except (NotYetError, SshError) as error:
            troubles.append(f"{master.hostname}: {error}")
    if troubles:
        raise NotYetError("; ".join(troubles))
    return f"all {len(masters)} are healthy"


def unready_nodes(api: Api) -> dict[str, str]:
    """What is wrong with each expected node. An empty list of nodes is no error to the API."""
    nodes = {node["metadata"]["name"]: node for node in api.items(path_of("nodes"))}
    return {
        host.hostname: "is not Ready" if host.hostname in nodes else "has not registered"
        for host in api.cluster.nodes
        if not _is_ready(nodes.get(host.hostname, {}))
    }


def nodes_ready(api: Api) -> str:
    if unready := [f"{name} {trouble}" for name, trouble in unready_nodes(api).items()]:
        more = f"; and {len(unready) - 5} more" if len(unready) > 5 else ""
        raise NotYetError("; ".join(unready[:5]) + more)
    return f"all {len(api.cluster.nodes)} are Ready"


def deployed(api: Api, name: str, namespace: str = "default") -> str:
    pods = api.items(path_of("pods", namespace))
    own = [
        pod for pod in pods if (pod["metadata"].get("labels") or {}).get("deploymentconfig") == name
    ]
    for pod in own:
        if pod["status"].get("phase") == "Running" and _is_ready(pod):
            return f"{pod['metadata']['name']} is running on {pod['spec'].get('nodeName')}"
    deployers = [
        pod
        for pod in pods
        if pod["metadata"]["name"].startswith(f"{name}-")
        and pod["metadata"]["name"].endswith("-deploy")
    ]
    troubles = [_pod_trouble(pod) for pod in own or deployers]
    raise NotYetError("; ".join(troubles) or f"there is no {name} pod")


@contextmanager
def temporary_route(api: Api, namespace: str, service: str) -> Iterator["Route"]:
    route = Route(api, namespace, service)
    try:
        yield route
    finally:
        with suppress(NotYetError, FailedError):
            api.delete(path_of("routes", namespace, route.name))


class Route:
    def __init__(self, api: Api, namespace: str, service: str) -> None:
        self._api, self._namespace, self._service = api, namespace, service
        self._exists = False
        self.name = f"osc-check-{random_text(8).lower()}"
        self.hostname = f"{self.name}.{api.cluster.spec.apps_domain}"

    def get(self, path: str) -> urllib3.BaseHTTPResponse:
        if not self._exists:
            spec = {"host": self.hostname, "to": {"kind": "Service", "name": self._service}}
            if self._service == REGISTRY and self._api.cluster.spec.release.installs_hosted:
                spec["tls"] = {
                    "termination": "reencrypt",
                    "insecureEdgeTerminationPolicy": "Allow",
                    "destinationCACertificate": self._api.ca.read_text(),
                }
            self._api.create(path_of("routes", self._namespace), "Route", self.name, spec=spec)
            self._exists = True
        return self._api.through_router(self.hostname, path)


def registry_answers(route: Route) -> str:
    response = route.get("/v2/")
    # The router has error pages of its own; only the registry sends this header.
    if "Docker-Distribution-API-Version" not in response.headers:
        raise NotYetError(f"{route.hostname} gave {describe(response)}, not the registry's reply")
    return f"the registry answered at {route.hostname}"


def logs_in(api: Api, user: str, password: str) -> str:
    """Return the token."""
    response = _log_in(api, user, password)
    fragment = urlsplit(response.headers.get("Location", "")).fragment
    token = parse_qs(fragment).get("access_token", [""])[0]
    if response.status != 302 or not token:
        meaning = {
            401: "the password was refused",
            500: "the master cannot read the password's hash",
        }
        raise FailedError(
            f"{user}: {meaning.get(response.status, 'no token')} (HTTP {response.status})"
        )
    protect(token)
    identity = api.as_anyone(path_of("users", name="~"), {"Authorization": f"Bearer {token}"})
    if identity.status != 200 or identity.json()["metadata"]["name"] != user:
        raise FailedError(f"{user}: the token is not this user's ({describe(identity)})")
    return token


def refuses_wrong_password(api: Api, user: str) -> str:
    response = _log_in(api, user, random_text(20))
    if response.status != 401:
        raise FailedError(f"a wrong password for {user} gave HTTP {response.status}, not 401")
    return f"a wrong password for {user} is refused"


def _log_in(api: Api, user: str, password: str) -> urllib3.BaseHTTPResponse:
    headers = urllib3.make_headers(basic_auth=f"{user}:{password}", basic_auth_encoding="utf-8")
    return api.as_anyone(_LOGIN, {**headers, "X-CSRF-Token": "1"})


def _is_ready(item: Any) -> bool:
    conditions = (item.get("status") or {}).get("conditions") or ()
    return any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions)


def _pod_trouble(pod: Any) -> str:
    status = pod["status"]
    states = [c.get("state") or {} for c in status.get("containerStatuses") or ()]
    reasons = [state["waiting"].get("reason", "") for state in states if "waiting" in state]
    if not pod["spec"].get("nodeName"):
        reasons.append("on no node yet")
    why = ", ".join(filter(None, [status.get("message"), *reasons]))
    phase = "not ready" if status.get("phase") == "Running" else status.get("phase")
    return f"{pod['metadata']['name']} is {phase}" + (f" ({why})" if why else "")
