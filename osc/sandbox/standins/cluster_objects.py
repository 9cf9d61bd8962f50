"""What a cluster's masters store."""

from datetime import UTC, datetime
from typing import Any

from osc.sandbox.machines.machine import Machine
from osc.sandbox.web import HttpError

Object = dict[str, Any]
CLUSTER_WIDE = ("images", "nodes", "namespaces", "securitycontextconstraints")
KINDS = (
    *CLUSTER_WIDE, "buildconfigs", "builds", "configmaps", "deploymentconfigs", "events",
    "imagestreams", "pods", "replicationcontrollers", "routes", "serviceaccounts", "services",
    "templates",
)  # fmt: skip


def plural(kind: str) -> str:
    return kind.lower() if kind.lower().endswith("s") else f"{kind.lower()}s"


def new(kind: str, name: str, **fields: Any) -> Object:
    return {"kind": kind, "apiVersion": "v1", "metadata": {"name": name}, **fields}


def merge(item: Object, patch: Object) -> None:
    """As a strategic merge does it, for lists whose items have names."""
    for key, value in patch.items():
        if isinstance(value, dict):
            merge(item.setdefault(key, {}), value)
        elif isinstance(value, list):
            for part in value:
                parts = item.setdefault(key, [])
                if same := next((p for p in parts if p.get("name") == part["name"]), None):
                    merge(same, part)
                else:
                    parts.append(part)
        else:
            item[key] = value


def labels_of(selector: str) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in selector.split(",") if pair)


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def is_ready(item: Object) -> bool:
    conditions = item.get("status", {}).get("conditions", ())
    return any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)


class Store:
    def __init__(self, version: str) -> None:
        self.version, self.release = version, version.rpartition(".")[0]
        self.config: Any = {}
        self.logs: dict[tuple[str, str], str] = {}  # by a pod's namespace and name
        self.nodes: dict[str, tuple[Machine, str]] = {}  # each with the unit that must be running
        self._objects: dict[tuple[str, str, str], Object] = {}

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
            old = self.get(kind, namespace, name)
            if kind == "imagestreams" or (kind, self.release) == ("deploymentconfigs", "3.11"):
                item["status"] = old["status"]
        elif self.find(kind, namespace, name):
            raise HttpError(409, f'{kind} "{name}" already exists')
        item.setdefault("status", {})
        self._objects[kind, namespace, name] = item
        if kind == "namespaces" and not replace:
            for account in ("builder", "default"):
                secrets = [{"name": f"{account}-dockercfg"}]
                self.create(name, new("ServiceAccount", account, imagePullSecrets=secrets))
        return item

    def delete(self, kind: str, namespace: str, name: str) -> None:
        doomed = self.get(kind, namespace, name)
        inside = name if kind == "namespaces" else None
        self._objects = {
            k: item for k, item in self._objects.items() if item is not doomed and k[1] != inside
        }

    def record(self, subject: Object, reason: str, message: str) -> None:
        """An event that is repeated is counted, and not stored again."""
        namespace, about = subject["metadata"]["namespace"], subject["metadata"]["name"]
        name = f"{about}.{hash(message) & 0xFFFFFFFF:x}"
        event = self.find("events", namespace, name) or self.create(
            namespace,
            new("Event", name, involvedObject={"name": about}, reason=reason, message=message),
        )
        event |= {"count": event.get("count", 0) + 1, "lastTimestamp": now()}
