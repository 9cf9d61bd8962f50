"""The controllers that turn deployment configs into pods, and the nodes that run those."""

import copy
import secrets
import shlex
import time
from ipaddress import ip_network

from osc.sandbox.standins import image_streams
from osc.sandbox.standins.cluster_objects import Object, Store, is_ready, labels_of, new, now
from osc.sandbox.standins.pulls import pull_problem

_PHASE = "openshift.io/deployment.phase"
_CONFIG = "openshift.io/deployment-config.name"
_CANCELLED = "openshift.io/deployment.cancelled"
_NODE_SELECTOR = "openshift.io/node-selector"
_REPORT_EVERY_S = 4  # a real node takes 10


def control(store: Store) -> None:
    for config in store.items("deploymentconfigs"):
        _start_deployment(store, config)
    for controller in store.items("replicationcontrollers"):
        _replicate(store, controller)
    for pod in store.items("pods"):
        if "deletionTimestamp" in pod["metadata"]:
            _finish_ending(store, pod)
        elif pod["status"].get("phase") not in ("Failed", "Succeeded") and _schedule(store, pod):
            _run(store, pod)


def begin_to_end(pod: Object) -> None:
    pod["metadata"]["deletionTimestamp"] = now()
    pod["status"]["nextReport"] = time.monotonic() + _REPORT_EVERY_S


def _finish_ending(store: Store, pod: Object) -> None:
    """Only its node can, and only while that is up and in the cluster."""
    node = store.find("nodes", "", pod["spec"]["nodeName"])
    if node and is_ready(node) and time.monotonic() > pod["status"]["nextReport"]:
        store.delete("pods", pod["metadata"]["namespace"], pod["metadata"]["name"])


def is_privileged(store: Store, namespace: str, account: str) -> bool:
    users = store.get("securitycontextconstraints", "", "privileged")["users"]
    exists = store.find("serviceaccounts", namespace, account)
    return bool(exists) and f"system:serviceaccount:{namespace}:{account}" in users


def reap(store: Store, namespace: str, config: str) -> None:
    """As oc deletes a deployment config: with its deployments and their pods."""
    store.delete("deploymentconfigs", namespace, config)
    for deployment in _deployments(store, namespace, config):
        store.delete("replicationcontrollers", namespace, deployment["metadata"]["name"])
    for pod in store.items("pods", namespace):
        if pod["metadata"].get("labels", {}).get("deploymentconfig") == config:
            store.delete("pods", namespace, pod["metadata"]["name"])


def _deployments(store: Store, namespace: str, config: str) -> list[Object]:
    controllers = store.items("replicationcontrollers", namespace)
    return [c for c in controllers if c["metadata"].get("annotations", {}).get(_CONFIG) == config]


def _start_deployment(store: Store, config: Object) -> None:
    namespace, own_name = config["metadata"]["namespace"], config["metadata"]["name"]
    name = f"{own_name}-{config['status'].setdefault('latestVersion', 1)}"
    earlier = [d["metadata"]["annotations"] for d in _deployments(store, namespace, own_name)]
    is_busy = any(notes[_PHASE] not in ("Complete", "Failed") for notes in earlier)
    if is_busy or store.find("replicationcontrollers", namespace, name):
        return
    template = copy.deepcopy(config["spec"]["template"])
    for trigger in config["spec"]["triggers"]:
        if trigger["type"] == "ImageChange":
            tag = trigger["imageChangeParams"]["from"]["name"]
            if not (image := image_streams.resolve(store, namespace, tag)):
                return
            template["spec"]["containers"][0]["image"] = image
    labels = {"deploymentconfig": own_name, "deployment": name, **config["spec"]["selector"]}
    template["metadata"] = {"labels": labels}
    spec = {"replicas": 1, "selector": labels, "template": template}
    controller = store.create(namespace, new("ReplicationController", name, spec=spec))
    controller["metadata"]["annotations"] = {_PHASE: "New", _CONFIG: own_name}


def _replicate(store: Store, controller: Object) -> None:
    namespace, name = controller["metadata"]["namespace"], controller["metadata"]["name"]
    spec, notes = controller["spec"], controller["metadata"].get("annotations", {})
    pods = [
        pod
        for pod in store.items("pods", namespace)
        if spec["selector"].items() <= pod["metadata"].get("labels", {}).items()
        and "deletionTimestamp" not in pod["metadata"]
    ]
    if notes.get(_PHASE) in ("New", "Running") and _CANCELLED in notes:
        notes[_PHASE], spec["replicas"] = "Failed", 0
    elif notes.get(_PHASE) == "Running" and any(map(is_ready, pods)):
        for earlier in _deployments(store, namespace, notes[_CONFIG]):
            earlier["spec"]["replicas"] = int(earlier is controller)
        notes[_PHASE] = "Complete"
    for pod in pods[spec["replicas"] :]:
        store.delete("pods", namespace, pod["metadata"]["name"])
    if len(pods) < spec["replicas"]:
        pod_name = f"{name}-{secrets.token_hex(3)[:5]}"
        pod = new("Pod", pod_name, spec=copy.deepcopy(spec["template"]["spec"]))
        pod["metadata"]["labels"] = spec["template"]["metadata"]["labels"]
        if refusal := _refusal(store, namespace, pod["spec"]):
            store.record(controller, "FailedCreate", f"Error creating: {refusal}")
            return
        store.create(namespace, pod)
        if notes.get(_PHASE) == "New":
            notes[_PHASE] = "Running"


def _refusal(store: Store, namespace: str, pod: Object) -> str:
    """Admit a pod, or say why that cannot be done."""
    annotations = store.get("namespaces", "", namespace)["metadata"].get("annotations", {})
    default = store.config["projectConfig"]["defaultNodeSelector"]
    for key, value in labels_of(annotations.get(_NODE_SELECTOR, default)).items():
        if pod.setdefault("nodeSelector", {}).setdefault(key, value) != value:
            return "pod node label selector conflicts with its project node label selector"
    if pod["containers"][0].get("privileged") and not is_privileged(
        store, namespace, pod["serviceAccountName"]
    ):
        return "unable to validate against any security context constraint"
    return ""


def _schedule(store: Store, pod: Object) -> bool:
    spec = pod["spec"]
    pod["status"].setdefault("phase", "Pending")
    fits = (
        node["metadata"]["name"]
        for node in store.items("nodes")
        if is_ready(node)
        and not node["spec"].get("unschedulable")
        and spec.get("nodeSelector", {}).items() <= node["metadata"]["labels"].items()
    )
    if name := spec.get("nodeName") or next(fits, None):
        spec["nodeName"] = name
    else:
        store.record(pod, "FailedScheduling", "no nodes available to schedule pods")
    return bool(name)


def _run(store: Store, pod: Object) -> None:
    machine, unit = store.nodes[pod["spec"]["nodeName"]]
    if unit not in machine.services:
        return  # a node that is down reports nothing, so its pods stay as they were
    container = pod["spec"]["containers"][0]
    is_reported = time.monotonic() > pod["status"].get("nextReport", 0)
    if is_ready(pod) and not (container.get("command") and is_reported):
        return
    image, name = container.get("image", ""), container.get("name", "")
    before: Object = next(iter(pod["status"].get("containerStatuses", ())), {})
    status: Object = {"name": name, "restartCount": before.get("restartCount", 0)}
    pod["status"] = {"phase": "Running", "containerStatuses": [status]}
    if image and not image_streams.is_pushed(store, image) and (problem := pull_problem(image)):
        pod["status"]["phase"] = "Pending"
        status["state"] = {"waiting": {"reason": "ImagePullBackOff"}}
        store.record(pod, "Failed", f'Failed to pull image "{image}": {problem}')
    elif before and (command := container.get("command")):  # run on the host, and taken to end
        code, log = machine.run(shlex.join(command))
        store.logs[pod["metadata"]["namespace"], pod["metadata"]["name"]] = log
        status["restartCount"] += 1
        status["state"] = {"waiting": {"reason": "CrashLoopBackOff"}}
        status["lastState"] = {"terminated": {"exitCode": code, "reason": "Error"}}
    else:
        status["state"] = {"running": {"startedAt": now()}}
        taken = {other["status"].get("podIP") for other in store.items("pods")}
        network = ip_network(store.config["networkConfig"]["clusterNetworkCIDR"])
        pod["status"]["podIP"] = next(str(a) for a in network.hosts() if str(a) not in taken)
        pod["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
        # With no readiness probe, even a pod that dies at once is ready until then.
        pod["status"]["nextReport"] = time.monotonic() + _REPORT_EVERY_S
