"""Runs a playbook as a Job, through ansible-runner's transmit, worker and process stages."""

import io
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import websocket

from osc.hosts import runner
from osc.hosts.events import Listener
from osc.hosts.executors import Parcel
from osc.hosts.jobs import manifest
from osc.hosts.jobs.access import lent_key
from osc.hosts.jobs.api import Kubernetes, KubernetesError, Object
from osc.hosts.ssh import Ssh
from osc.model.concurrency import attempts, stopping
from osc.model.errors import ExecutorError
from osc.model.spec import Spec

_START_S = 900  # for a pod that has no trouble but a slow pull
_ORPHAN_S = 120
_LAST_WORDS_S = 5
_CHUNK = 1 << 16
_HOPELESS = ("InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError")
_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")


class JobExecutor:
    def __init__(self, spec: Spec, token: str) -> None:
        self._spec, self._token = spec, token

    def check(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            api = Kubernetes(self._spec.executor_namespace, Path(scratch))
            api.create(manifest.job(self._spec, self._token, "check", 1), dry_run=True)

    def execute(self, parcel: Parcel, ssh: Ssh, listener: Listener) -> None:
        api = Kubernetes(self._spec.executor_namespace, ssh.scratch)
        job = manifest.job(self._spec, self._token, parcel.playbook, len(parcel.hosts))
        labels = job["metadata"]["labels"]
        self._remove_orphans(api, listener.doing)
        try:
            api.create(job)
            with lent_key(parcel, ssh):
                pod = self._await_pod(api, labels, listener.doing)
                if not _relay(parcel, api.attach(pod), listener):
                    raise ExecutorError(
                        f"Lost the pod {pod['metadata']['name']}: {_last_words(api, labels)}"
                    )
        finally:
            # One that stays ends by itself, and the next run removes it.
            with suppress(KubernetesError):
                api.delete_jobs(labels, patient=not stopping.is_set())

    def _remove_orphans(self, api: Kubernetes, say: Callable[[str], None]) -> None:
        """Two playbooks must never work on one host at once."""
        labels = manifest.cluster_labels(self._spec, self._token)
        if api.jobs(labels):
            say("removing the Job that an earlier run left")
            api.delete_jobs(labels)
        for _ in attempts(_ORPHAN_S, longest_pause_s=1):
            running = [pod for pod in api.pods(labels) if "running" in _container_state(pod)]
            if not running:
                return
        raise ExecutorError(
            f"The pod {running[0]['metadata']['name']}, of an earlier run, "
            f"has not stopped after {_ORPHAN_S} s."
        )

    def _await_pod(
        self, api: Kubernetes, labels: dict[str, str], say: Callable[[str], None]
    ) -> Object:
        troubled_since = None
        for _ in attempts(_START_S, first_pause_s=0.1, longest_pause_s=1):
            pod = next(iter(api.pods(labels)), None)
            if pod and "running" in _container_state(pod):
                return pod
            if pod and pod["status"]["phase"] in ("Failed", "Succeeded"):
                raise ExecutorError(f"The pod ended before its run began: {_ending(pod)}")
            if not (trouble := _trouble(api, labels, pod)):
                troubled_since = None
                continue
            say(f"the pod cannot start: {trouble}")
            troubled_since = troubled_since or time.monotonic()
            waited_s = time.monotonic() - troubled_since
            if waited_s >= self._spec.executor_timeout or trouble.startswith(_HOPELESS):
                raise ExecutorError(
                    f"The pod cannot start in namespace {api.namespace}: {trouble}",
                    remedy="If that passes, as when nodes are added, raise --executor-timeout.",
                )
        raise ExecutorError(f"The pod has not started after {_START_S} s.")


def _container_state(pod: Object) -> Object:
    statuses = pod["status"].get("containerStatuses", ())
    return next((s["state"] for s in statuses if s["name"] == manifest.CONTAINER), {})


def _trouble(api: Kubernetes, labels: dict[str, str], pod: Object | None) -> str:
    """Kubernetes' own reason for a pod that is not on its way."""
    if not pod:
        jobs = api.jobs(labels)
        return _reason(*api.warnings(jobs[0])[-1:]) if jobs else "its Job has been deleted"
    waiting = _container_state(pod).get("waiting", {})
    if waiting.get("reason") not in (None, *_ON_ITS_WAY):
        return _reason(waiting)
    conditions = {entry["type"]: entry for entry in pod["status"].get("conditions", ())}
    if conditions.get("PodScheduled", {}).get("status") == "False":
        return _reason(conditions["PodScheduled"])
    # Only an event tells of a network that cannot be attached.
    lacks_network = conditions.get("PodReadyToStartContainers", {}).get("status") != "True"
    events = [e for e in api.warnings(pod) if e["reason"] == "FailedCreatePodSandBox"]
    return _reason(*events[-1:]) if lacks_network else ""


def _reason(*entries: Object) -> str:
    parts = (entry.get(key, "").strip() for entry in entries for key in ("reason", "message"))
    return ": ".join(filter(None, parts))


def _ending(pod: Object) -> str:
    ended = _container_state(pod).get("terminated", {})
    return _reason(pod["status"]) or _reason(ended)[-1000:]


def _last_words(api: Kubernetes, labels: dict[str, str]) -> str:
    for _ in attempts(_LAST_WORDS_S):
        pods = api.pods(labels)
        if not pods or pods[0]["metadata"].get("deletionTimestamp"):
            return "it was deleted."
        if ending := _ending(pods[0]):
            return ending
    return "the connection to it broke."


def _relay(parcel: Parcel, connection: Any, listener: Listener) -> bool:
    """Send the run, and hear its events. Return whether the worker saw it to its end."""
    import ansible_runner

    channel = _Channel(connection, listener.tick)
    common = {"private_data_dir": str(parcel.directory), "cancel_callback": stopping.is_set}
    try:
        ansible_runner.run(
            streamer="transmit",
            _output=io.BufferedWriter(channel, _CHUNK),
            **runner.arguments(parcel.playbook, len(parcel.hosts), parcel.secret),
            **common,
        )
        processor = ansible_runner.run(
            streamer="process",
            _input=io.BufferedReader(channel),
            event_handler=listener.hear,
            quiet=True,
            **common,
        )
    except (OSError, websocket.WebSocketException):
        return False
    finally:
        connection.close(timeout=1)
    return processor.status in ("successful", "failed")


class _Channel(io.RawIOBase):
    """The pod's standard input and output, as a file."""

    name = "pod"

    def __init__(self, connection: Any, tick: Callable[[], None]) -> None:
        self._connection, self._tick, self._unread = connection, tick, b""

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Its reader and its writer would each close it for the other."""

    def write(self, data: Any) -> int:
        self._connection.write_stdin(chunk := bytes(data[:_CHUNK]))
        return len(chunk)

    def readinto(self, buffer: Any) -> int:
        deadline = time.monotonic() + 4 * runner.KEEPALIVE_S
        while not self._unread and self._connection.is_open() and time.monotonic() < deadline:
            self._unread = self._connection.read_stdout(timeout=0.2)
            self._tick()
        data, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)
