"""Waits for a deployment config to have a pod that serves, and deploys it again if asked."""

from collections.abc import Collection

from osc.openshift import evidence, pods
from osc.openshift.api import Api, Object, annotations_of, name_of, path_of
from osc.openshift.errors import FailedError, MissingError, NotYetError, StuckError, UnmetError
from osc.openshift.rollouts import PHASE, Rollout
from osc.openshift.waiting import Wait

REGISTRY, ROUTER = "docker-registry", "router"
_CANCELLED = "openshift.io/deployment.cancelled"


class Deployment:
    def __init__(
        self, api: Api, name: str, namespace: str = "default", lost_nodes: Collection[str] = ()
    ) -> None:
        self._api, self._name, self._namespace = api, name, namespace
        self._lost_nodes = lost_nodes
        self._path = path_of("deploymentconfigs", namespace, name)
        self._earlier_restarts: dict[str, int] = {}
        self._rollout: Rollout | None = None

    def await_pod(self, wait: Wait) -> Object:
        try:
            return wait(self._serving_pod)
        except UnmetError as error:
            if (rollout := self._rollout) and rollout.current:
                events = evidence.last_events(rollout.events, rollout.current, error.cause)
                error.add_evidence(evidence.ends_of_logs(self._api, rollout.suspects[:1]) + events)
            raise

    def is_serving(self) -> bool:
        return any(map(self._serves, self._list("pods")))

    def deploy_again(self) -> None:
        config = self._api.get(self._path)
        version = config["status"].get("latestVersion", 0)
        # Origin 1.0 and 1.1 start no deployment until the one before it has ended.
        path = path_of("replicationcontrollers", self._namespace, f"{self._name}-{version}")
        latest = self._api.find(path)
        if latest and annotations_of(latest).get(PHASE) not in ("Complete", "Failed"):
            latest["metadata"]["annotations"] = annotations_of(latest) | {_CANCELLED: "true"}
            self._api.replace(path, latest)
        # As oc does it: the request is newer than Origin 1.2, and 3.11 ignores a written status.
        request = {"kind": "DeploymentRequest", "apiVersion": "v1", "name": self._name}
        if not self._api.post_if_served(f"{self._path}/instantiate", request | {"force": True}):
            config["status"]["latestVersion"] = version + 1
            self._api.replace(self._path, config)

    def _serving_pod(self) -> Object:
        self._rollout = None
        every_pod = self._list("pods")
        for pod in every_pod:
            self._earlier_restarts.setdefault(name_of(pod), pods.restarts_of(pod))
        stranded = ""
        for pod in filter(self._serves, every_pod):
            if (node := pod["spec"].get("nodeName")) not in self._lost_nodes:
                return pod
            # Nobody is left to say that such a pod has stopped.
            stranded = f"{name_of(pod)} is on {node}, which is not Ready"
        if stranded:
            raise FailedError(stranded)
        if not (config := self._api.find(self._path)):
            raise MissingError(f"project {self._namespace} has no deployment config {self._name}")
        self._rollout = Rollout(
            config, self._list("replicationcontrollers"), every_pod, self._list("events")
        )
        trouble = self._rollout.trouble(self._earlier_restarts)
        raise StuckError(trouble.text) if trouble.is_final else NotYetError(trouble.text)

    def _serves(self, pod: Object) -> bool:
        labels = pod["metadata"].get("labels") or {}
        return labels.get("deploymentconfig") == self._name and pods.is_serving(pod)

    def _list(self, kind: str) -> list[Object]:
        return self._api.items(path_of(kind, self._namespace))
