"""Builds an application from source, deploys it and fetches it, in a project of its own."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from osc.model.randomness import random_text
from osc.openshift import probes
from osc.openshift.api import Api, FailedError, NotYetError, describe, path_of

Wait = Callable[[Callable[[], Any]], Any]  # tries a probe until it passes or its time is up
_APP = "sample"
_PORT = 8080
_LOG_LINES = 10


def build_and_fetch(api: Api, wait: Wait) -> str:
    spec = api.cluster.spec
    builder = spec.s2i_builder or spec.release.s2i_builder
    project = f"osc-s2i-{random_text(8).lower()}"
    wait(lambda: _builder_imported(api, builder))
    try:
        wait(lambda: api.create(path_of("projectrequests"), "ProjectRequest", project))
        wait(lambda: _builder_can_push(api, project))
        wait(lambda: _create_application(api, project, builder))
        wait(lambda: _built(api, project))
        wait(lambda: probes.deployed(api, _APP, project))
        with probes.temporary_route(api, project, _APP) as route:
            wait(lambda: _answers(route))
    finally:
        with suppress(NotYetError, FailedError):
            api.delete(path_of("projects", name=project))
    return f"{spec.s2i_repo} was built on {builder}, deployed and fetched"


def _builder_imported(api: Api, builder: str) -> None:
    name, _, tag = builder.partition(":")
    streams = {s["metadata"]["name"]: s for s in api.items(path_of("imagestreams", "openshift"))}
    if name not in streams:
        raise FailedError(f"project openshift has no image stream {name}")
    tags = streams[name].get("status", {}).get("tags") or ()
    if not any(entry["tag"] == (tag or "latest") for entry in tags):
        raise NotYetError(f"the builder {builder} has not been imported")


def _builder_can_push(api: Api, project: str) -> None:
    """A build that starts before its account has a registry secret fails at the very end."""
    if not api.get(path_of("serviceaccounts", project, "builder")).get("imagePullSecrets"):
        raise NotYetError("the builder account has no secret for the registry")


def _create_application(api: Api, project: str, builder: str) -> None:
    spec = api.cluster.spec
    output = {"kind": "ImageStreamTag", "name": f"{_APP}:latest"}
    labels = {"deploymentconfig": _APP}
    builder_tag = builder if ":" in builder else f"{builder}:latest"
    proxy = spec.proxy_for(spec.s2i_repo)
    git_proxy = {"httpProxy": proxy, "httpsProxy": proxy} if proxy else {}
    environment = [
        {"name": name, "value": value} for name, value in api.cluster.proxy_environment.items()
    ]
    objects = {
        "ImageStream": {},
        "BuildConfig": {
            "triggers": [],
            "source": {
                "type": "Git",
                "git": {"uri": spec.s2i_repo, "ref": spec.s2i_ref or "", **git_proxy},
            },
            "strategy": {
                "type": "Source",
                "sourceStrategy": {
                    "env": environment,
                    "from": {
                        "kind": "ImageStreamTag",
                        "namespace": "openshift",
                        "name": builder_tag,
                    },
                },
            },
            "output": {"to": output},
        },
        "DeploymentConfig": {
            "replicas": 1,
            "selector": labels,
            "strategy": {"type": "Recreate"},
            "triggers": [
                {
                    "type": "ImageChange",
                    "imageChangeParams": {
                        "automatic": True,
                        "containerNames": [_APP],
                        "from": output,
                    },
                }
            ],
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "containers": [
                        {"name": _APP, "image": _APP, "ports": [{"containerPort": _PORT}]}
                    ]
                },
            },
        },
        "Service": {"selector": labels, "ports": [{"port": _PORT, "targetPort": _PORT}]},
    }
    for kind, object_spec in objects.items():
        api.create(path_of(f"{kind.lower()}s", project), kind, _APP, spec=object_spec)


def _built(api: Api, project: str) -> None:
    builds = api.items(path_of("builds", project))
    if not builds:
        api.create(path_of("buildconfigs", project, f"{_APP}/instantiate"), "BuildRequest", _APP)
        raise NotYetError("the build has not started")
    name, status = builds[0]["metadata"]["name"], builds[0]["status"]
    if status["phase"] in ("Failed", "Error", "Cancelled"):
        try:
            log = api.text(path_of("builds", project, f"{name}/log"))
        except NotYetError:
            log = status.get("message", "It left no log.")
        ending = "\n".join(log.splitlines()[-_LOG_LINES:])
        raise FailedError(f"the build ended as {status['phase']}:\n{ending}")
    if status["phase"] != "Complete":
        raise NotYetError(f"the build is {status['phase']}")


def _answers(route: probes.Route) -> None:
    response = route.get("/")
    if response.status != 200:
        raise NotYetError(f"{route.hostname} gave {describe(response)}")
