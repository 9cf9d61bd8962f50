"""The few calls that osc makes to Kubernetes, with errors in users' words."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import urllib3
import websocket
import yaml
from kubernetes import client, config, stream

from osc.hosts.jobs.manifest import CONTAINER
from osc.model.concurrency import pause
from osc.model.errors import ExecutorError, UsageError

Object = dict[str, Any]
_TIMEOUT_S = 20
_RETRY_PAUSES_S = (0.5, 1, 2)
_PASSING_STATUSES = (0, 429, 500, 502, 503, 504)
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class KubernetesError(ExecutorError):
    status = 0


class Kubernetes:
    """One namespace, reached as kubectl would: by the kubeconfig, else as this very pod."""

    def __init__(self, namespace: str | None, scratch: Path) -> None:
        settings = client.Configuration()
        paths = os.environ.get("KUBECONFIG") or str(Path("~/.kube/config").expanduser())
        try:
            if "KUBERNETES_SERVICE_HOST" in os.environ and not any(
                Path(path).is_file() for path in paths.split(os.pathsep)
            ):
                config.load_incluster_config(settings)
                current = _OWN_NAMESPACE.read_text().strip()
            else:
                config.load_kube_config(paths, None, settings, False, temp_file_path=str(scratch))
                current = config.list_kube_config_contexts(paths)[1]["context"].get("namespace")
        except (config.ConfigException, yaml.YAMLError, OSError) as error:
            reason = "not valid YAML" if isinstance(error, yaml.YAMLError) else error
            raise UsageError(
                f"executor: no usable kubeconfig in {paths}: {reason}", remedy="Set KUBECONFIG."
            ) from None
        settings.retries = False
        websocket.setdefaulttimeout(_TIMEOUT_S)
        self.namespace: str = namespace or current or "default"
        self._host = settings.host
        connection = client.ApiClient(settings)
        self._batch, self._core = client.BatchV1Api(connection), client.CoreV1Api(connection)

    def jobs(self, labels: Mapping[str, str]) -> list[Object]:
        return self._list("Jobs", self._batch.list_namespaced_job, label_selector=_all_of(labels))

    def pods(self, labels: Mapping[str, str]) -> list[Object]:
        return self._list("pods", self._core.list_namespaced_pod, label_selector=_all_of(labels))

    def warnings(self, item: Object) -> list[Object]:
        fields = _all_of({"involvedObject.uid": item["metadata"]["uid"], "type": "Warning"})
        return self._list("events", self._core.list_namespaced_event, field_selector=fields)

    def create(self, job: Object, *, dry_run: bool = False) -> None:
        options: Object = {"dry_run": "All"} if dry_run else {}
        try:
            self._call("create a Job", self._batch.create_namespaced_job, body=job, **options)
        except KubernetesError as error:
            if error.status != 409:  # which is the answer when a try with a lost reply took effect
                raise

    def delete_jobs(self, labels: Mapping[str, str], *, patient: bool = True) -> None:
        self._call(
            "delete Jobs",
            self._batch.delete_collection_namespaced_job,
            patient=patient,
            label_selector=_all_of(labels),
            propagation_policy="Background",
        )

    def attach(self, pod: Object) -> Any:
        name = pod["metadata"]["name"]
        try:
            return stream.stream(
                self._core.connect_get_namespaced_pod_attach,
                name,
                self.namespace,
                container=CONTAINER,
                stdin=True,
                stdout=True,
                stderr=True,
                binary=True,
                _preload_content=False,
            )
        except client.ApiException as error:
            reason = str(error.reason).rpartition("-+-+- ")[2]  # the client puts headers first
            raise KubernetesError(f"Could not attach to the pod {name}: {reason[:500]}") from error

    def _list(self, what: str, method: Callable[..., Any], **selector: Any) -> list[Object]:
        return list(self._call(f"list {what}", method, **selector)["items"])

    def _call(
        self, action: str, method: Callable[..., Any], *, patient: bool = True, **options: Any
    ) -> Any:
        pauses = iter(_RETRY_PAUSES_S if patient else ())
        while True:
            try:
                response = method(
                    self.namespace,
                    **options,
                    _preload_content=False,
                    _request_timeout=_TIMEOUT_S if patient else 3,
                )
                status, body = response.status, response.data
                if status < 300:
                    return json.loads(body)
            except client.ApiException as error:
                status, body = error.status or 0, error.body or error.reason
            except urllib3.exceptions.HTTPError as error:
                status, body = 0, str(error)
            if status not in _PASSING_STATUSES or (pause_s := next(pauses, None)) is None:
                failure = KubernetesError(
                    f"Could not {action} in namespace {self.namespace} at {self._host}: "
                    f"{_message(body)}",
                    remedy="osc's container/rbac.yml has all that it needs." * (status == 403),
                )
                failure.status = status
                raise failure
            pause(pause_s)


def _all_of(pairs: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in pairs.items())


def _message(body: Any) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return str(body)[:500]
