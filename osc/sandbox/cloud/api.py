"""The cloud's services behind one address."""

import threading
from ipaddress import IPv4Network

from osc.sandbox.cloud.cinder import Cinder
from osc.sandbox.cloud.glance import Glance
from osc.sandbox.cloud.keystone import NAME, Keystone
from osc.sandbox.cloud.neutron import Neutron
from osc.sandbox.cloud.nova import Nova
from osc.sandbox.cloud.store import Store
from osc.sandbox.datacenter import Datacenter
from osc.sandbox.standins.catalog import SEEDED_IMAGES
from osc.sandbox.web import HttpError, Request, Response, Route, dispatch


class CloudApi:
    def __init__(
        self,
        url: str,
        private: IPv4Network,
        external: IPv4Network,
        datacenter: Datacenter,
        public_key: str,
    ) -> None:
        store = Store(url)
        store.add("keypair", name=NAME, public_key=public_key)
        self._keystone = Keystone(store)
        neutron = Neutron(store, private, external)
        self._lock = threading.Lock()
        self._open_routes: list[Route] = [
            *self._keystone.routes,
            (
                "GET",
                r"/compute(?:/v2\.1)?",
                lambda _: store.versions("/compute/v2.1", "v2.1", "2.93"),
            ),
            ("GET", "/volume(?:/v3)?", lambda _: store.versions("/volume/v3", "v3.0", "3.70")),
            ("GET", "/image", lambda _: store.versions("/image/v2", "v2.9")),
            ("GET", "/network", lambda _: store.versions("/network/v2.0", "v2.0")),
        ]
        glance = Glance(store, SEEDED_IMAGES)
        services = (neutron, glance, Nova(store, neutron, glance, datacenter), Cinder(store))
        self._routes = [route for service in services for route in service.routes]
        self.credentials = {
            "region_name": "RegionOne",
            "auth": {
                "auth_url": f"{url}/identity/v3",
                "username": NAME,
                "password": self._keystone.password,
                "project_name": NAME,
                "user_domain_name": "Default",
                "project_domain_name": "Default",
            },
        }

    def answer(self, request: Request) -> Response:
        with self._lock:
            try:
                if request.path.startswith("/identity") or request.path.rstrip("/").count("/") < 3:
                    return dispatch(self._open_routes, request)
                self._keystone.require_token(request)
                return dispatch(self._routes, request)
            except HttpError as error:
                return Response(
                    error.status, {"error": {"message": error.message, "code": error.status}}
                )
