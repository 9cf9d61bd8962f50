"""A cluster's master: its objects, and the controllers that act on them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins import builds, image_streams, routing, workloads
from osc.sandbox.standins.cluster_objects import Object, Store, is_ready, new
from osc.sandbox.web import HttpError, Request, Response, serve


class Master(Store):
    def __init__(self, version: str) -> None:
        super().__init__(version)
        self.tokens: dict[str, str] = {}
        self._lock = threading.RLock()
        self.create("", new("SecurityContextConstraints", "privileged", users=["system:admin"]))
        for name in ("default", "openshift"):
            self.create("", new("Namespace", name))

    @contextmanager
    def session(self) -> Iterator[None]:
        """Hold the objects for one request. The controllers take one step before it."""
        with self._lock:
            self._watch_nodes()
            image_streams.import_all(self)
            routing.give_addresses(self)
            workloads.control(self)
            builds.control(self, self._lock)
            self._open_host_ports()
            yield

    def register(self, name: str, machine: Machine, unit: str) -> None:
        with self._lock:
            self.nodes[name] = machine, unit
            if not self.find("nodes", "", name):
                self.create("", new("Node", name, spec={}))["metadata"]["labels"] = {}

    def evacuate(self, name: str) -> None:
        if not self.get("nodes", "", name)["spec"].get("unschedulable"):
            raise HttpError(400, f"Node '{name}' must be unschedulable to perform evacuation.")
        for pod in self.items("pods"):
            if pod["spec"].get("nodeName") != name:
                continue
            if self.release in ("3.1", "3.2"):  # 3.0's pods go at once, and 3.11's drain waits
                workloads.begin_to_end(pod)
            else:
                self.delete("pods", pod["metadata"]["namespace"], pod["metadata"]["name"])

    def _watch_nodes(self) -> None:
        for node in self.items("nodes"):
            machine, unit = self.nodes[node["metadata"]["name"]]
            condition = {"type": "Ready", "status": "True"}
            if unit not in machine.services:
                condition |= {
                    "status": "Unknown",
                    "message": "Kubelet stopped posting node status.",
                }
            node["status"] = {"conditions": [condition]}

    def _open_host_ports(self) -> None:
        for pod in filter(is_ready, self.items("pods")):
            machine, unit = self.nodes[pod["spec"]["nodeName"]]
            for port in pod["spec"]["containers"][0].get("ports", ()):
                if (
                    unit in machine.services
                    and port.get("hostPort")
                    and port["containerPort"] == 80
                ):
                    machine.listen(port["hostPort"], serve(partial(self._route, pod)))

    def _route(self, router: Object, request: Request) -> Response:
        with self.session():
            return routing.through_router(self, router, request)
