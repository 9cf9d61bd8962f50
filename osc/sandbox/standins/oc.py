"""oc and oadm."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from string import Template
from typing import Any

import yaml

from osc.sandbox.standins import pki, workloads
from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.cluster_objects import KINDS, Object, labels_of, merge, new, plural
from osc.sandbox.standins.master import Master
from osc.sandbox.standins.platform import reach_master
from osc.sandbox.web import HttpError

# Like the real ones, the registry and the router get a secret in their environment.
_KEY_DATA = {"name": "OPENSHIFT_KEY_DATA", "value": "a-rehearsal-pod-secret"}
_COMMON = ("--config=", "--server=", "-n|--namespace=")
_OC_FLAGS = (
    "-o|--output=", "-f|--filename=", "--selector=", "--overwrite", "--all-namespaces",
    "--patch=", "--grace-period=", "--force", "--ignore-not-found",
)  # fmt: skip
_COMPONENT = ("--service-account=", "--selector=", "--images=", "--credentials=", "--replicas=")
_OADM_FLAGS = {
    "registry": (*_COMPONENT, "--mount-host=", "--output=", "--tls-certificate="),
    "router": (*_COMPONENT, "--ports=", "--host-network=", "--default-cert=", "--output="),
    "manage-node": ("--schedulable=", "--evacuate", "--force"),
    "drain": ("--force", "--ignore-daemonsets", "--delete-local-data", "--timeout="),
    "ca": (
        "--hostnames=",
        "--signer-cert=",
        "--signer-key=",
        "--signer-serial=",
        "--cert=",
        "--key=",
    ),
}


@contextmanager
def _logged_in(call: Call, options: Any) -> Iterator[Master]:
    kubeconfig = yaml.safe_load(_file(call, options.config or "/root/.kube/config"))
    master = reach_master(
        call.machine,
        call.surroundings,
        options.server or kubeconfig["clusters"][0]["cluster"]["server"],
    )
    try:
        with master.session():
            yield master
    except HttpError as error:
        raise CommandError(f"Error from server: {error.message}") from error


def _file(call: Call, path: str | None) -> str:
    if not (path and (text := call.files.read(call.absolute(path)))):
        raise CommandError(f"error: open {path}: no such file or directory")
    return text


def oc(call: Call) -> int:
    if call.argv[1:2] == ["adm"]:
        oadm(replace(call, argv=["oc adm", *call.argv[2:]]))
        return 0
    options = call.parse(*_COMMON, *_OC_FLAGS)
    namespace = options.namespace or "default"
    with _logged_in(call, options) as master:
        match options.words:
            case ["get", kinds, *name] if len(name) < 2:
                scope = None if options.all_namespaces else namespace
                _get(call, master, scope, kinds.split(","), name, options.output)
            case ["create" | "replace" as verb] if options.filename:
                return _send(call, master, namespace, options.filename, replace=verb == "replace")
            case ["delete", "deploymentconfig", name]:
                workloads.reap(master, namespace, name)
            case ["delete", kind, name]:
                if master.find(plural(kind), namespace, name) or not options.ignore_not_found:
                    master.delete(plural(kind), namespace, name)
            case ["delete", kind] if options.selector:
                wanted = labels_of(options.selector).items()
                for item in master.items(plural(kind), namespace):
                    if wanted <= item["metadata"].get("labels", {}).items():
                        master.delete(plural(kind), namespace, item["metadata"]["name"])
            case ["patch", kind, name] if options.patch:
                merge(master.get(plural(kind), namespace, name), json.loads(options.patch))
                call.say(f"{kind}/{name} patched")
            case ["rollout", "status", "deploymentconfig", name]:
                master.get("deploymentconfigs", namespace, name)
            case ["label", "node", name, *labels]:
                master.get("nodes", "", name)["metadata"]["labels"] |= labels_of(",".join(labels))
            case _:
                raise CommandError(f'Error: unknown command "{" ".join(options.words)}" for "oc"')
    return 0


def _get(
    call: Call,
    master: Master,
    namespace: str | None,
    kinds: list[str],
    name: list[str],
    form: str | None,
) -> None:
    if unknown := [kind for kind in kinds if plural(kind) not in KINDS]:
        raise CommandError(f'error: no resource "{unknown[0]}" has been defined')
    if form not in (None, "json"):
        raise CommandError(f'error: output format "{form}" not recognized')
    if name:
        items = [master.get(plural(kinds[0]), namespace or "", name[0])]
    else:
        items = [item for kind in kinds for item in master.items(plural(kind), namespace)]
    if form:
        call.say(json.dumps(items[0] if name else {"kind": "List", "items": items}, indent=4))
    else:
        call.say("\n".join(["NAME", *(item["metadata"]["name"] for item in items)]))


def _send(call: Call, master: Master, namespace: str, source: str, *, replace: bool) -> int:
    if source == "-":
        texts = [call.read_input()]
    else:
        paths = [f"{source}/{name}" for name in call.files.names(call.absolute(source))] or [source]
        texts = [_file(call, path) for path in paths]
    status, done = 0, "replaced" if replace else "created"
    for document in map(json.loads, texts):
        for item in document.get("items", [document]):
            try:
                master.create(namespace, item, replace=replace)
                call.say(f'{item["kind"].lower()} "{item["metadata"]["name"]}" {done}')
            except HttpError as error:
                call.say(f"Error from server: {error.message}", as_error=True)
                status = 1
    return status


def oadm(call: Call) -> None:
    verb = next((word for word in call.argv[1:] if not word.startswith("-")), "")
    if verb not in _OADM_FLAGS:
        raise CommandError(f'Error: unknown command "{verb}" for "oadm"')
    options = call.parse(*_COMMON, *_OADM_FLAGS[verb])
    if options.words == ["ca", "create-server-cert"]:
        _file(call, options.signer_serial)
        signer = pki.Pair(_file(call, options.signer_cert), _file(call, options.signer_key))
        pair = pki.issue(options.hostnames, signer, options.hostnames.split(","))
        call.files.write(call.absolute(options.cert), pair.certificate)
        call.files.write(call.absolute(options.key), pair.key, 0o600)
        return
    with _logged_in(call, options) as master:
        match options.words:
            case ["manage-node", name] if options.evacuate:
                master.evacuate(name)
            case ["drain", name]:
                master.evacuate(name)
            case ["manage-node", name]:
                master.get("nodes", "", name)["spec"] = (
                    {} if options.schedulable == "true" else {"unschedulable": True}
                )
            case ["registry"]:
                container = {
                    "privileged": bool(options.mount_host),
                    "ports": [{"containerPort": 5000}],
                    "tls": bool(options.tls_certificate),
                }
                _deploy(call, master, options, "docker-registry", "docker-registry", container)
            case ["router", name]:
                _deploy(
                    call, master, options, name, "haproxy-router", _router(call, master, options)
                )
            case _:
                raise CommandError(f'Error: unknown command "{" ".join(options.words)}" for "oadm"')


def _router(call: Call, master: Master, options: Any) -> Object:
    if options.default_cert:
        _file(call, options.default_cert)
    namespace = options.namespace or "default"
    exists = master.find("services", namespace, options.words[1]) and not options.output
    if not (exists or workloads.is_privileged(master, namespace, options.service_account)):
        raise CommandError("error: unable to validate service account, host ports are forbidden")
    pairs = [pair.split(":") for pair in (options.ports or "80:80,443:443").split(",")]
    if options.host_network != "false" and any(inner != outer for inner, outer in pairs):
        raise CommandError(
            "error: For host networking mode, the container and host ports must match"
        )
    return {
        "ports": [{"containerPort": int(inner), "hostPort": int(outer)} for inner, outer in pairs]
    }


def _deploy(
    call: Call, master: Master, options: Any, name: str, component: str, container: Object
) -> None:
    namespace = options.namespace or "default"
    only_print = options.output == "json"
    if master.find("services", namespace, name) and not only_print:
        call.say(
            f'{"Router" if "router" in component else "Docker registry"} "{name}" service exists'
        )
        return
    _file(call, options.credentials)
    image = Template(options.images or "").substitute(
        component=component, version=f"v{master.version}"
    )
    if component not in image:
        raise CommandError(f"error: --images={options.images} does not name the component")
    pod = {
        "serviceAccountName": options.service_account,
        "nodeSelector": labels_of(options.selector or ""),
        "volumes": [
            {"hostPath": {"path": path}}
            if (path := getattr(options, "mount_host", ""))
            else {"emptyDir": {}}
        ],
        "containers": [
            {"name": component.rpartition("-")[2], "image": image, "env": [_KEY_DATA], **container}
        ],
    }
    selector = {name: "default"}
    spec = {"selector": selector, "triggers": [{"type": "ConfigChange"}], "template": {"spec": pod}}
    items = [
        new("DeploymentConfig", name, spec=spec),
        new("Service", name, spec={"selector": selector}),
    ]
    if "router" in component and master.release in ("3.0", "3.1"):
        call.say("password for stats user admin has been set to rehearsal")
    if only_print:
        call.say(json.dumps({"kind": "List", "items": items}))
        return
    for item in items:
        master.create(namespace, item)
    call.say(f"deploymentconfigs/{name}\nservices/{name}")
