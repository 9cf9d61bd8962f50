"""S2I builds: each has a pod, which clones, pulls the builder and pushes to the registry."""

import json
import threading
from contextlib import AbstractContextManager, suppress

from osc.sandbox.standins import image_streams, routing
from osc.sandbox.standins.calls import CommandError
from osc.sandbox.standins.cluster_objects import Object, Store, is_ready, new
from osc.sandbox.standins.downloads import remote_refs
from osc.sandbox.standins.pulls import pull_problem
from osc.sandbox.web import HttpError


def start(store: Store, namespace: str, name: str) -> Object:
    spec = store.get("buildconfigs", namespace, name)["spec"]
    origin = spec["strategy"]["sourceStrategy"]["from"]
    builder = image_streams.resolve(store, origin.get("namespace", namespace), origin["name"])
    if not builder:
        raise HttpError(404, f'imageStreamTag "{origin["name"]}" not found')
    name = f"{name}-{len(store.items('builds', namespace)) + 1}"
    store.create(namespace, new("Pod", f"{name}-build", spec={"containers": [{"name": "build"}]}))
    build = new("Build", name, spec=spec | {"builder": builder}, status={"phase": "Pending"})
    return store.create(namespace, build)


def control(store: Store, lock: AbstractContextManager[object]) -> None:
    for build in store.items("builds"):
        pod = store.get(
            "pods", build["metadata"]["namespace"], f"{build['metadata']['name']}-build"
        )
        if build["status"]["phase"] == "Pending" and is_ready(pod):
            build["status"]["phase"] = "Running"
            threading.Thread(target=_run, args=(store, lock, build, pod), daemon=True).start()


def _run(store: Store, lock: AbstractContextManager[object], build: Object, pod: Object) -> None:
    git, key = (
        build["spec"]["source"]["git"],
        (pod["metadata"]["namespace"], pod["metadata"]["name"]),
    )
    store.logs[key] = f'Downloading "{git["uri"]}" ...\n'
    try:
        if (git.get("ref") or "master") not in remote_refs(git["uri"]):
            raise CommandError(
                f"error: pathspec '{git['ref']}' did not match any file(s) known to git."
            )
        _pull(store, build["spec"]["builder"])
        with lock, suppress(HttpError):  # its project may be gone
            _push(store, build, pod)
        status, words = 0, "Successfully pushed"
    except CommandError as error:
        status, words = 255, str(error)
    with lock:
        store.logs[key] += f"{words}\n"
        container = {"name": "build", "state": {"terminated": {"exitCode": status}}}
        pod["status"] = {
            "phase": "Failed" if status else "Succeeded",
            "containerStatuses": [container],
        }
        build["status"]["phase"] = "Failed" if status else "Complete"


def _pull(store: Store, image: str) -> None:
    # The mirror makes schema 1 manifests on request, so it has none under their digests.
    is_unknown = "@" in image and store.release != "3.11"
    if is_unknown or pull_problem(image.partition("@")[0]):
        raise CommandError(f"Build error: unable to get {image}")


def _push(store: Store, build: Object, pod: Object) -> None:
    namespace = build["metadata"]["namespace"]
    service = store.find("services", "default", "docker-registry")
    node, _ = store.nodes[pod["spec"]["nodeName"]]
    if not (service and (registry := routing.reach(store, node, service["spec"]["clusterIP"]))):
        raise CommandError("Build error: Failed to push image. The registry does not answer.")
    stream, _, tag = build["spec"]["output"]["to"]["name"].partition(":")
    layers = [image_streams.digest_of(text) for text in (namespace, build["spec"]["builder"])]
    manifest = json.dumps({"fsLayers": [{"blobSum": layer} for layer in layers]})
    digest = image_streams.digest_of(manifest)
    reference = f"{service['spec']['clusterIP']}:5000/{namespace}/{stream}@{digest}"
    image = new("Image", digest, dockerImageReference=reference, dockerImageManifest=manifest)
    image_streams.add_image(store, store.get("imagestreams", namespace, stream), tag, image)
    if volume := registry["spec"]["volumes"][0].get("hostPath"):
        files = store.nodes[registry["spec"]["nodeName"]][0].files
        root = f"{volume['path']}/docker/registry/v2"
        for layer in layers:
            digits = layer.removeprefix("sha256:")
            files.write(f"{root}/blobs/sha256/{digits[:2]}/{digits}/data", "")
            files.write(
                f"{root}/repositories/{namespace}/{stream}/_layers/sha256/{digits}/link", layer
            )
