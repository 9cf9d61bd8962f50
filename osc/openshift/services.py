"""The service network, as each node sees it: its service proxy, and its way to a pod."""

from collections.abc import Callable, Mapping, Sequence

from osc.model.cluster import Host
from osc.model.randomness import random_text
from osc.openshift.api import Api, Object, path_of
from osc.openshift.deployments import REGISTRY
from osc.openshift.errors import MissingError, NotYetError
from osc.openshift.health import some_of
from osc.openshift.routes import REGISTRY_HEADER
from osc.openshift.waiting import Wait

# Has each node fetch a URL. Returns the head of its reply, or why there was none.
AskNodes = Callable[[Sequence[Host], str], Mapping[Host, str]]
_REGISTRY_PORT = 5000
_MOST_EXAMINED = 5


def nodes_reach_services(
    api: Api, ask: AskNodes, nodes: Sequence[Host], registry_pod: Object, wait: Wait
) -> str:
    if not (service := wait(lambda: api.find(path_of("services", "default", REGISTRY)))):
        raise MissingError(f"project default has no service {REGISTRY}")
    survey = _Survey(api, ask, nodes, registry_pod["status"]["podIP"])
    survey.require(service, "the registry's service", wait)
    # A proxy that has died leaves its rules in the kernel, and only a new service shows that.
    name = f"osc-check-{random_text(8).lower()}"
    spec = {"selector": service["spec"]["selector"], "ports": [{"port": _REGISTRY_PORT}]}
    path = path_of("services", "default", name)
    with api.deleting_afterwards(path):
        wait(lambda: api.create(path_of("services", "default"), "Service", name, spec=spec))
        patient = wait.for_new_object()
        survey.require(patient(lambda: api.get(path)), "a new service", patient)
    count, address = len(api.cluster.nodes), service["spec"]["clusterIP"]
    who = f"all {count} nodes" if len(nodes) == count else f"the {len(nodes)} nodes that are up"
    return f"{who} reach the registry at {address}, and by a new service"


class _Survey:
    def __init__(self, api: Api, ask: AskNodes, nodes: Sequence[Host], pod_address: str) -> None:
        self._ask, self._nodes, self._pod_address = ask, nodes, pod_address
        self._scheme = "https" if api.cluster.spec.release.installs_hosted else "http"

    def require(self, service: Object, title: str, wait: Wait) -> None:
        """Wait until every node has reached the service. One that has is not asked again."""
        address = service["spec"]["clusterIP"]
        failures = dict.fromkeys(self._nodes, "")

        def all_have_reached() -> None:
            nonlocal failures
            if failures := self._failures(list(failures), address):
                names = some_of([host.hostname for host in failures])
                raise NotYetError(f"{title} at {address} does not answer on {names}")

        try:
            wait(all_have_reached)
        except NotYetError as error:
            examined = list(failures)[:_MOST_EXAMINED]
            cut_off = self._failures(examined, self._pod_address)
            for host in examined:
                if host in cut_off:
                    verdict = f"Nor does the registry's pod at {self._pod_address} answer there."
                else:
                    verdict = "It reaches the registry's pod, so its service proxy is at fault."
                error.add_evidence([f"{host.hostname}: {failures[host]}", f"  {verdict}"])
            raise

    def _failures(self, nodes: Sequence[Host], address: str) -> dict[Host, str]:
        replies = self._ask(nodes, f"{self._scheme}://{address}:{_REGISTRY_PORT}/v2/")
        return {
            host: reply.strip().partition("\n")[0].strip()
            for host, reply in replies.items()
            if REGISTRY_HEADER.lower() not in reply.lower()
        }
