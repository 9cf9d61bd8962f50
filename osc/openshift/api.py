"""HTTP to the master and the router. It dials addresses and verifies names, so it needs no DNS."""

import json
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import urllib3

from osc.model.cluster import Cluster, Host
from osc.model.errors import SshError
from osc.openshift.errors import FailedError, NotYetError, UnmetError

Object = dict[str, Any]  # as the API gives it; a field that is empty may be missing or null
Locate = Callable[[Host, int], tuple[str, int]]  # where to dial for a port of a host
_TIMEOUT_S = 10
_OPENSHIFT_KINDS = (
    "buildconfigs", "builds", "deploymentconfigs", "images", "imagestreammappings", "imagestreams",
    "projectrequests", "projects", "routes", "users",
)  # fmt: skip


def path_of(kind: str, namespace: str = "", name: str = "") -> str:
    root = "/oapi/v1" if kind in _OPENSHIFT_KINDS else "/api/v1"
    return "/".join(filter(None, [root, namespace and f"namespaces/{namespace}", kind, name]))


def name_of(item: Object) -> str:
    return str(item["metadata"]["name"])


def annotations_of(item: Object) -> dict[str, str]:
    return item["metadata"].get("annotations") or {}


def condition_of(status: Object, kind: str) -> Object:
    """The condition of this type, or an empty one."""
    return next((c for c in status.get("conditions") or () if c.get("type") == kind), {})


class Api:
    def __init__(self, cluster: Cluster, ca: Path, admin_certificate: Path, locate: Locate) -> None:
        self.cluster, self.ca, self._locate = cluster, ca, cache(locate)
        self._admin = self._pool(cluster.api_host, admin_certificate)
        # A client certificate would win over any password or token in the request.
        self._anyone = self._pool(cluster.api_host, None)

    @cached_property
    def _router(self) -> urllib3.HTTPConnectionPool:
        return urllib3.HTTPConnectionPool(
            *self._address(self.cluster.infra, self.cluster.spec.router_port)
        )

    def _address(self, host: Host, port: int) -> tuple[str, int]:
        try:
            return self._locate(host, port)
        except SshError as error:
            if host == self.cluster.api_host:
                raise
            # With three masters the API outlives this host, so only the check at hand fails.
            raise NotYetError(error.cause) from error

    def _pool(self, host: Host, certificate: Path | None) -> urllib3.HTTPConnectionPool:
        context = ssl.create_default_context(cafile=self.ca)
        # OpenShift 3's certificates lack the key identifiers that Python 3.13 insists on.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if certificate:
            context.load_cert_chain(certificate)
        return urllib3.HTTPSConnectionPool(
            *self._address(host, self.cluster.spec.api_port),
            ssl_context=context,
            server_hostname=host.hostname,
        )

    def as_anyone(
        self, path: str, headers: Mapping[str, str] | None = None
    ) -> urllib3.BaseHTTPResponse:
        return _request(self._anyone, "GET", path, headers=headers)

    def from_master(self, master: Host, path: str) -> urllib3.BaseHTTPResponse:
        """Past the load balancer."""
        with self._pool(master, None) as pool:
            return _request(pool, "GET", path)

    def through_router(self, hostname: str, path: str) -> urllib3.BaseHTTPResponse:
        return _request(
            self._router, "GET", path, headers={"Host": hostname, "Connection": "close"}
        )

    def text(self, path: str) -> str:
        return self._as_admin("GET", path).data.decode(errors="replace")

    def get(self, path: str) -> Object:
        return _parsed(path, self._as_admin("GET", path))

    def find(self, path: str) -> Object | None:
        response = self._as_admin("GET", path, accept=404)
        return None if response.status == 404 else _parsed(path, response)

    def items(self, path: str) -> list[Object]:
        return self.get(path).get("items") or []

    def create(self, path: str, kind: str, name: str, **fields: Any) -> None:
        """Create an object. One that a try with a lost reply has made will do."""
        body = {"kind": kind, "apiVersion": "v1", "metadata": {"name": name}, **fields}
        self._as_admin("POST", path, accept=409, json=body)

    def post_if_served(self, path: str, body: Object) -> bool:
        """Return whether this release has the path."""
        return self._as_admin("POST", path, accept=404, json=body).status != 404

    def post(self, path: str, body: Object) -> None:
        self._as_admin("POST", path, json=body)

    def replace(self, path: str, item: Object) -> None:
        """Write back what `get` gave. If it has changed meanwhile, that is a NotYetError."""
        self._as_admin("PUT", path, json=item)

    def delete(self, path: str) -> None:
        self._as_admin("DELETE", path, accept=404)

    @contextmanager
    def deleting_afterwards(self, path: str) -> Iterator[None]:
        try:
            yield
        finally:
            with suppress(UnmetError):  # it must not hide the check's own outcome
                self.delete(path)

    def _as_admin(
        self, method: str, path: str, accept: int = 200, **options: Any
    ) -> urllib3.BaseHTTPResponse:
        response = _request(self._admin, method, path, **options)
        if response.status >= 300 and response.status != accept:
            failure = FailedError if response.status in (401, 422) else NotYetError
            raise failure(f"{method} {path} gave {describe(response)}")
        return response


def describe(response: urllib3.BaseHTTPResponse) -> str:
    try:
        text = str(response.json()["message"])
    except (ValueError, KeyError, TypeError):
        text = "" if b"<html" in response.data else response.data.decode(errors="replace")
    return f"HTTP {response.status} {' '.join(text.split())[:300]}".strip()


def _parsed(path: str, response: urllib3.BaseHTTPResponse) -> Object:
    try:
        return dict(json.loads(response.data))
    except (ValueError, TypeError):
        raise NotYetError(f"GET {path} did not answer with JSON") from None


def _request(
    pool: urllib3.HTTPConnectionPool, method: str, path: str, **options: Any
) -> urllib3.BaseHTTPResponse:
    try:
        return pool.request(
            method, path, redirect=False, retries=False, timeout=_TIMEOUT_S, **options
        )
    except urllib3.exceptions.HTTPError as error:
        reason = error.__cause__ or error
        raise NotYetError(f"no answer from {pool.host}:{pool.port}: {reason}") from error
