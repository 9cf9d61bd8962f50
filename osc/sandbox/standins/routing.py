"""The ways to a pod: from a node by an address of the cluster's, and through the router."""

import re
from ipaddress import ip_address, ip_network

from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins.cluster_objects import Object, Store, is_ready
from osc.sandbox.web import Request, Response

_LIVE_RULES = "/run/iptables"


def give_addresses(store: Store) -> None:
    services = store.items("services")
    for service in services:
        if "clusterIP" not in service["spec"]:
            taken = {other["spec"].get("clusterIP") for other in services}
            network = ip_network(store.config["networkConfig"]["serviceNetworkCIDR"])
            free = (str(network[-n]) for n in range(2, network.num_addresses))
            service["spec"]["clusterIP"] = next(a for a in free if a not in taken)


def is_internal(store: Store, address: str) -> bool:
    networks = store.config["networkConfig"].values()
    return any(ip_address(address) in ip_network(network) for network in networks)


def reach(store: Store, node: Machine, address: str) -> Object | None:
    """The pod that answers a node at an address. A rule in the node's OUTPUT chain cuts it off."""
    cut_off = re.findall(r"^-A OUTPUT -d (\S+) -j", node.files.read(_LIVE_RULES), re.MULTILINE)
    if any(ip_address(address) in ip_network(network) for network in cut_off):
        return None
    for service in store.items("services"):
        if service["spec"].get("clusterIP") == address and (pod := _behind(store, service)):
            return reach(store, node, pod["status"]["podIP"])
    pods = (pod for pod in store.items("pods") if pod["status"].get("podIP") == address)
    return next((pod for pod in pods if _is_up(store, pod)), None)


def through_router(store: Store, router: Object, request: Request) -> Response:
    for route in store.items("routes"):
        spec = route["spec"]
        service = store.find("services", route["metadata"]["namespace"], spec["to"]["name"])
        if spec["host"] == request.headers.get("host") and service and _is_up(store, router):
            tls = spec.get("tls", {})
            policy = (tls.get("termination"), tls.get("insecureEdgeTerminationPolicy"))
            pod = _behind(store, service)
            if pod and speaks_tls(pod) == (policy == ("reencrypt", "Allow")):
                return answer(pod, request.path)
    return Response(503, "<html><body><h1>503 Service Unavailable</h1></body></html>")


def speaks_tls(pod: Object) -> bool:
    return bool(pod["spec"]["containers"][0].get("tls"))


def answer(pod: Object, path: str) -> Response:
    if "docker-registry" not in pod["spec"]["containers"][0]["image"]:
        return Response(200, "<html><body>A rehearsal application</body></html>")
    if path != "/v2/":
        return Response(404, "404 page not found")
    version = {"Docker-Distribution-Api-Version": "registry/2.0"}
    return Response(401, {"errors": [{"code": "UNAUTHORIZED"}]}, version)


def _behind(store: Store, service: Object) -> Object | None:
    for pod in store.items("pods", service["metadata"]["namespace"]):
        is_selected = (
            service["spec"]["selector"].items() <= pod["metadata"].get("labels", {}).items()
        )
        if is_selected and _is_up(store, pod):
            return pod
    return None


def _is_up(store: Store, pod: Object) -> bool:
    if not is_ready(pod) or pod["spec"]["containers"][0].get("command"):  # which has ended
        return False
    return "docker" in store.nodes[pod["spec"]["nodeName"]][0].services
