"""The master's objects, and the controllers that turn them into pods and builds."""

import copy
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from osc.sandbox.machines.machine import Machine
from osc.sandbox.standins.calls import CommandError
from osc.sandbox.standins.downloads import remote_refs
from osc.sandbox.standins.storage import pull_problem
from osc.sandbox.web import HttpError, Request, Response, serve

Object = dict[str, Any]
CLUSTER_WIDE = ("nodes", "namespaces", "securitycontextconstraints")
KINDS = (
    *CLUSTER_WIDE, "buildconfigs", "builds", "deploymentconfigs", "events", "imagestreams", "pods",
    "replicationcontrollers", "routes", "serviceaccounts", "services", "templates",
)  # fmt: skip
_PHASE = "openshift.io/deployment.phase"
_NODE_SELECTOR = "openshift.io/node-selector"


def plural(kind: str) -> str:
    return kind.lower() if kind.lower().endswith("s") else f"{kind.lower()}s"


def new(kind: str, name: str, **fields: Any) -> Object:
    return {"kind": kind, "apiVersion": "v1", "metadata": {"name": name}, **fields}


def labels_of(selector: str) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in selector.split(",") if pair)


class Master:
    def __init__(self) -> None:
        self.config: Any = {}
        self.tokens: dict[str, str] = {}
        self.build_logs: dict[tuple[str, str], str] = {}
        self._lock = threading.RLock()
        self._objects: dict[tuple[str, str, str], Object] = {}
        self._nodes: dict[str, tuple[Machine, str]] = {}  # each with the unit that must be running
        self.create("", new("SecurityContextConstraints", "privileged", users=["system:admin"]))
        for name in ("default", "openshift"):
            self.create("", new("Namespace", name))

    @contextmanager
    def session(self) -> Iterator[None]:
        """Hold the objects for one request. The controllers take one step before it."""
        with self._lock:
            self._control()
            yield

    def items(self, kind: str, namespace: str | None = None) -> list[Object]:
        wanted = "" if kind in CLUSTER_WIDE else namespace
        return [
            item for (k, n, _), item in self._objects.items() if k == kind and wanted in (n, None)
        ]

    def find(self, kind: str, namespace: str, name: str) -> Object | None:
        return self._objects.get((kind, "" if kind in CLUSTER_WIDE else namespace, name))

    def get(self, kind: str, namespace: str, name: str) -> Object:
        if item := self.find(kind, namespace, name):
            return item
        raise HttpError(404, f'{kind} "{name}" not found')

    def create(self, namespace: str, item: Object, *, replace: bool = False) -> Object:
        kind, name = plural(item["kind"]), item["metadata"]["name"]
        if kind not in KINDS or item.get("apiVersion") != "v1":
            raise HttpError(400, f"no kind {item['kind']!r} is registered for this version")
        if kind in CLUSTER_WIDE:
            namespace = ""
        else:
            self.get("namespaces", "", namespace)
            item["metadata"]["namespace"] = namespace
        if replace:
            self.get(kind, namespace, name)
        elif self.find(kind, namespace, name):
            raise HttpError(409, f'{kind} "{name}" already exists')
        self._objects[kind, namespace, name] = item
        if kind == "namespaces" and not replace:
            self.create(
                name, new("ServiceAccount", "builder", imagePullSecrets=[{"name": "dockercfg"}])
            )
        if kind == "imagestreams":
            source = item["spec"].get("dockerImageRepository")
            imported = item["spec"].get("tags", ()) if source and not pull_problem(source) else ()
            item["status"] = {"tags": [{"tag": tag["name"]} for tag in imported]}
        return item

    def delete(self, kind: str, namespace: str, name: str) -> None:
        doomed = self.get(kind, namespace, name)
        if kind == "pods" and doomed["status"]["phase"] != "Failed":  # its controller makes another
            spec = {key: value for key, value in doomed["spec"].items() if key != "nodeName"}
            metadata = doomed["metadata"] | {"name": f"{name[:-5]}{secrets.token_hex(3)[:5]}"}
            self.create(
                namespace,
                doomed | {"metadata": metadata, "spec": spec, "status": {"phase": "Pending"}},
            )
        inside = name if kind == "namespaces" else None
        self._objects = {
            k: item for k, item in self._objects.items() if item is not doomed and k[1] != inside
        }

    def register(self, name: str, machine: Machine, unit: str) -> None:
        with self._lock:
            self._nodes[name] = machine, unit
            if not self.find("nodes", "", name):
                self.create("", new("Node", name, spec={}))["metadata"]["labels"] = {}

    def evacuate(self, name: str) -> None:
        if not self.get("nodes", "", name)["spec"].get("unschedulable"):
            raise HttpError(400, f"Node '{name}' must be unschedulable to perform evacuation.")
        for pod in self.items("pods"):
            if pod["spec"].get("nodeName") == name:
                self.delete("pods", pod["metadata"]["namespace"], pod["metadata"]["name"])

    def start_build(self, namespace: str, name: str) -> Object:
        config = self.get("buildconfigs", namespace, name)
        number = len(self.items("builds", namespace)) + 1
        return self.create(
            namespace,
            new("Build", f"{name}-{number}", spec=config["spec"], status={"phase": "New"}),
        )

    def _control(self) -> None:
        for node in self.items("nodes"):
            machine, unit = self._nodes[node["metadata"]["name"]]
            ready = "True" if unit in machine.services else "Unknown"
            node["status"] = {"conditions": [{"type": "Ready", "status": ready}]}
        for build in self.items("builds"):
            if build["status"]["phase"] == "New":
                build["status"]["phase"] = "Running"
            elif build["status"]["phase"] == "Running":
                self._build(build)
        for config in self.items("deploymentconfigs"):
            self._deploy(config)
        for pod in self.items("pods"):
            self._run(pod)

    def _build(self, build: Object) -> None:
        namespace, spec = build["metadata"]["namespace"], build["spec"]
        git, builder = spec["source"]["git"], spec["strategy"]["sourceStrategy"]["from"]
        try:
            if not self._has_tag(builder.get("namespace", namespace), builder["name"]):
                raise CommandError(f"The builder {builder['name']} could not be found")
            if (git.get("ref") or "master") not in remote_refs(git["uri"]):
                raise CommandError(
                    f"error: pathspec '{git['ref']}' did not match any file(s) known to git."
                )
            if not self._serving("default", "docker-registry"):
                raise CommandError(
                    "Build error: Failed to push image. The registry does not answer."
                )
            stream, _, tag = spec["output"]["to"]["name"].partition(":")
            self.get("imagestreams", namespace, stream)["status"]["tags"].append({"tag": tag})
            phase, log = "Complete", "Successfully pushed"
        except CommandError as error:
            phase, log = "Failed", str(error)
        build["status"]["phase"] = phase
        self.build_logs[namespace, build["metadata"]["name"]] = log

    def _has_tag(self, namespace: str, name: str) -> bool:
        stream = self.find("imagestreams", namespace, name.partition(":")[0])
        return bool(stream and {"tag": name.partition(":")[2]} in stream["status"]["tags"])

    def _deploy(self, config: Object) -> None:
        namespace, spec = config["metadata"]["namespace"], config["spec"]
        awaited = [
            t["imageChangeParams"]["from"]["name"]
            for t in spec["triggers"]
            if t["type"] == "ImageChange"
        ]
        version = config.setdefault("status", {}).setdefault("latestVersion", 1)
        name = f"{config['metadata']['name']}-{version}"
        if self.find("replicationcontrollers", namespace, name) or not all(
            self._has_tag(namespace, t) for t in awaited
        ):
            return
        pod_spec = copy.deepcopy(spec["template"]["spec"])
        refusal = self._refusal(namespace, pod_spec, is_built=bool(awaited))
        controller = self.create(namespace, new("ReplicationController", name))
        controller["metadata"]["annotations"] = {_PHASE: "Failed" if refusal else "Complete"}
        if refusal:
            status = {"phase": "Failed", "message": refusal}
            self.create(namespace, new("Event", name, reason="FailedCreate", message=refusal))
            self.create(
                namespace, new("Pod", f"{name}-deploy", spec={"nodeName": "-"}, status=status)
            )
        else:
            pod = self.create(
                namespace, new("Pod", f"{name}-x1y2z", spec=pod_spec, status={"phase": "Pending"})
            )
            pod["metadata"]["labels"] = {
                "deploymentconfig": config["metadata"]["name"],
                **spec["selector"],
            }

    def _refusal(self, namespace: str, pod: Object, *, is_built: bool) -> str:
        """Admit a pod and pull its image, or say why that cannot be done."""
        (container,) = pod["containers"]
        annotations = self.get("namespaces", "", namespace)["metadata"].get("annotations", {})
        selector = labels_of(
            annotations.get(_NODE_SELECTOR, self.config["projectConfig"]["defaultNodeSelector"])
        )
        for key, value in selector.items():
            if pod.setdefault("nodeSelector", {}).setdefault(key, value) != value:
                return "pod node label selector conflicts with its project node label selector"
        if container.get("privileged") and not self.is_privileged(
            namespace, pod["serviceAccountName"]
        ):
            return "unable to validate against any security context constraint"
        return "" if is_built else pull_problem(container["image"])

    def is_privileged(self, namespace: str, account: str) -> bool:
        users = self.get("securitycontextconstraints", "", "privileged")["users"]
        exists = self.find("serviceaccounts", namespace, account)
        return bool(exists) and f"system:serviceaccount:{namespace}:{account}" in users

    def _run(self, pod: Object) -> None:
        spec = pod["spec"]
        if pod["status"]["phase"] == "Failed":
            return
        ready = [n for n in self.items("nodes") if n["status"]["conditions"][0]["status"] == "True"]
        fits = (
            node["metadata"]["name"]
            for node in ready
            if not node["spec"].get("unschedulable")
            and spec.get("nodeSelector", {}).items() <= node["metadata"]["labels"].items()
        )
        if name := spec.get("nodeName") or next(fits, None):
            spec["nodeName"] = name
            machine, unit = self._nodes[name]
            is_up = unit in machine.services and "docker" in machine.services
            pod["status"] = {
                "phase": "Running",
                "conditions": [{"type": "Ready", "status": str(is_up)}],
            }
            for port in spec["containers"][0].get("ports", ()):
                if is_up and port.get("hostPort") and port["containerPort"] == 80:
                    machine.listen(port["hostPort"], serve(partial(self._route, pod)))

    def _serving(self, namespace: str, service_name: str) -> Object | None:
        service = self.find("services", namespace, service_name)
        for pod in self.items("pods", namespace) if service else ():
            selected = (
                service
                and service["spec"]["selector"].items() <= pod["metadata"].get("labels", {}).items()
            )
            if selected and _is_ready(pod):
                return pod
        return None

    def _route(self, router: Object, request: Request) -> Response:
        """The router, and behind it the pods."""
        with self.session():
            routes = [
                r for r in self.items("routes") if r["spec"]["host"] == request.headers.get("host")
            ]
            pod = routes and self._serving(
                routes[0]["metadata"]["namespace"], routes[0]["spec"]["to"]["name"]
            )
        # A pod that speaks TLS needs a route that does too.
        tls = routes[0]["spec"].get("tls", {}) if routes else {}
        is_reencrypted = (tls.get("termination"), tls.get("insecureEdgeTerminationPolicy")) == (
            "reencrypt",
            "Allow",
        )
        if not (pod and _is_ready(router)) or is_reencrypted != bool(
            pod["spec"]["containers"][0].get("tls")
        ):
            return Response(503, "<html><body><h1>503 Service Unavailable</h1></body></html>")
        answer: Callable[[Request], Response] = (
            _registry
            if "docker-registry" in pod["spec"]["containers"][0]["image"]
            else _application
        )
        return answer(request)


def _is_ready(pod: Object) -> bool:
    return {"type": "Ready", "status": "True"} in pod["status"].get("conditions", ())


def _registry(request: Request) -> Response:
    if request.path != "/v2/":
        return Response(404, "404 page not found")
    return Response(
        401,
        {"errors": [{"code": "UNAUTHORIZED"}]},
        {"Docker-Distribution-API-Version": "registry/2.0"},
    )


def _application(request: Request) -> Response:
    return Response(200, "<html><body>A rehearsal application</body></html>")
