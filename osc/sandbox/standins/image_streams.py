"""The installer's image streams, and the master's importer."""

import hashlib
import json

from osc.sandbox.standins.cluster_objects import Object, Store, new, now
from osc.sandbox.standins.pulls import pull_problem
from osc.sandbox.standins.revisions import Revision

_IMPORT_ENDED = "openshift.io/image.dockerRepositoryCheck"


def example_file(revision: Revision, deployment_type: str, mirror: str) -> tuple[str, str]:
    """The name and the text of the file of streams. The installer moves only Red Hat's."""
    red_hat = "registry.redhat.io" if revision.has_static_pods else "registry.access.redhat.com"
    system, registry, folder = "rhel7", mirror or red_hat, "rhscl"
    if deployment_type == "origin":
        system, registry, folder = "centos7", "docker.io", "centos"

    def repository(version: str) -> str:
        name = f"ruby-{version.replace('.', '')}-{system}"
        return f"{registry}/{'openshift3' if version == '2.0' else folder}/{name}"

    def follower(name: str, leader: str) -> Object:
        return {"name": name, "from": {"kind": "ImageStreamTag", "name": leader}}

    spec: Object
    if len(revision.rubies) == 1:
        tags = [{"name": "latest"}, follower(revision.rubies[0], "latest")]
        spec = {"dockerImageRepository": repository(revision.rubies[0]), "tags": tags}
    else:
        spec = {"tags": [follower("latest", revision.rubies[-1])]}
        for version in revision.rubies:
            origin = {"kind": "DockerImage", "name": f"{repository(version)}:latest"}
            spec["tags"].append({"name": version, "from": origin})
    streams = {"kind": "ImageStreamList", "items": [new("ImageStream", "ruby", spec=spec)]}
    return f"image-streams-{system}.json", json.dumps(streams, indent=2)


def import_all(store: Store) -> None:
    for stream in store.items("imagestreams"):
        if _IMPORT_ENDED not in stream["metadata"].setdefault("annotations", {}):
            _import(store, stream)


def _import(store: Store, stream: Object) -> None:
    ending = now()
    for tag in stream["spec"].get("tags", ()):
        origin = tag.get("from") or {
            "kind": "DockerImage",
            "name": f"{stream['spec']['dockerImageRepository']}:{tag['name']}",
        }
        if origin["kind"] != "DockerImage":
            continue
        repository = origin["name"].rpartition(":")[0]
        if not pull_problem(origin["name"]):
            digest = digest_of(repository)
            image = new("Image", digest, dockerImageReference=f"{repository}@{digest}")
            add_image(store, stream, tag["name"], image | {"dockerImageMetadata": {"Id": "1" * 64}})
        elif store.release in ("3.0", "3.1"):
            path = repository.partition("/")[2]
            ending = f'tag "{tag["name"]}" has not been set on repository "{path}"'
        else:
            message = f'dockerimage "{origin["name"]}" not found'
            failure = {"type": "ImportSuccess", "status": "False", "message": message}
            _entry(stream, tag["name"])["conditions"] = [failure]
    stream["metadata"]["annotations"][_IMPORT_ENDED] = ending


def digest_of(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def add_image(store: Store, stream: Object, tag: str, image: Object) -> None:
    name = image["metadata"]["name"]
    if not store.find("images", "", name):
        store.create("", {"kind": "Image", "apiVersion": "v1", **image})
    followers = [
        other["name"]
        for other in stream["spec"].get("tags", ())
        if other.get("from") == {"kind": "ImageStreamTag", "name": tag}
    ]
    for entry in (_entry(stream, each) for each in (tag, *followers)):
        item = {"image": name, "dockerImageReference": image["dockerImageReference"]}
        entry |= {"items": [item, *(entry["items"] or ())], "conditions": []}


def resolve(store: Store, namespace: str, name_and_tag: str) -> str:
    """What a build or a pod would pull; or nothing, if the tag stands for no image."""
    name, _, tag = name_and_tag.partition(":")
    stream = store.find("imagestreams", namespace, name) or {"status": {}}
    for entry in stream["status"].get("tags", ()):
        if entry["tag"] == tag and entry["items"]:
            return str(store.get("images", "", entry["items"][0]["image"])["dockerImageReference"])
    return ""


def is_pushed(store: Store, reference: str) -> bool:
    image = store.find("images", "", reference.partition("@")[2])
    return bool(image and "dockerImageManifest" in image)


def _entry(stream: Object, tag: str) -> Object:
    entries: list[Object] = stream["status"].setdefault("tags", [])
    if not any(entry["tag"] == tag for entry in entries):
        entries.append({"tag": tag, "items": None})
    return next(entry for entry in entries if entry["tag"] == tag)
