"""The shared image streams: whether a builder is there, and making them fit to build from.

Up to 3.2 a stream names each image by the digest of its schema 1 manifest. A registry that converts
newer manifests serves that one only by tag, so builds can import an image and yet not pull it.
"""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from osc.openshift import stream_tags
from osc.openshift.api import Api, Object, annotations_of, name_of, path_of
from osc.openshift.errors import FailedError, NotYetError
from osc.openshift.stream_tags import IMPORT_ENDED
from osc.openshift.waiting import Wait

PROJECT = "openshift"


def builder_image(api: Api, builder: str) -> str:
    """The image that builds on NAME:TAG will pull."""
    name, _, tag = builder.partition(":")
    if not (stream := api.find(path_of("imagestreams", PROJECT, name))):
        raise FailedError(f"project {PROJECT} has no image stream {name}")
    if image := stream_tags.newest(stream, tag):
        return str(image["dockerImageReference"])
    if not stream_tags.may_have(stream, tag):
        raise FailedError(f"the image stream {name} has no tag {tag}")
    if failure := stream_tags.import_failure(stream, tag):
        again = f"osc install {api.cluster.spec.name} --force --actions=post"
        raise FailedError(
            f"the builder {builder} could not be imported: {failure}",
            remedy=f"Once the registry has the image, `{again}` imports it again.",
        )
    raise NotYetError(f"the builder {builder} has not been imported")


def settle_imports(api: Api, wait: Wait) -> None:
    """Give each failed import a second try, which OpenShift itself never does."""
    _await_imports(api, wait)
    failed = [
        stream
        for stream in _streams(api, wait)
        if any(stream_tags.import_failure(stream, tag) for tag in stream_tags.sources(stream))
    ]
    for stream in failed:
        wait(partial(_note_import, api, name_of(stream), ended_at=""))
    if failed:
        _await_imports(api, wait)


def pull_by_tag(api: Api, wait: Wait, *, ends_imports: bool) -> int:
    """Make the streams name their images by tag. Return how many tags that changed.

    A stream whose import has not ended is left alone, unless `ends_imports`.
    """
    if api.cluster.spec.release.docker.reads_schema_2:
        return 0
    count = 0
    for stream in _streams(api, wait):
        tags = stream_tags.to_pull_by_tag(stream, api.cluster.spec.registry)
        if tags and IMPORT_ENDED not in annotations_of(stream):
            if not ends_imports:
                continue
            # Or the importer's next try would bring the digests back.
            now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            wait(partial(_note_import, api, name_of(stream), ended_at=now))
        for tag, source in tags.items():
            wait(partial(_map, api, stream, tag, source))
        count += len(tags)
    return count


def _streams(api: Api, wait: Wait) -> list[Object]:
    return wait(lambda: api.items(path_of("imagestreams", PROJECT)))


def _await_imports(api: Api, wait: Wait) -> None:
    """For as long as the importer gets on. One that meets a passing fault never says so."""
    last_seen = None

    def is_getting_on() -> bool:
        nonlocal last_seen
        streams = api.items(path_of("imagestreams", PROJECT))
        busy = {
            name_of(stream): len(stream["status"].get("tags") or ())
            for stream in streams
            if stream_tags.sources(stream) and IMPORT_ENDED not in annotations_of(stream)
        }
        if busy and busy == last_seen:
            raise NotYetError(f"{len(busy)} of {len(streams)} are being imported")
        last_seen = busy
        return bool(busy)

    if not api.cluster.spec.release.docker.reads_schema_2:  # else nothing follows them
        with suppress(NotYetError):
            while wait(is_getting_on):
                continue


def _note_import(api: Api, name: str, *, ended_at: str) -> None:
    """Without the note, the master imports the stream anew."""
    path = path_of("imagestreams", PROJECT, name)
    stream = api.get(path)
    notes = {key: text for key, text in annotations_of(stream).items() if key != IMPORT_ENDED}
    stream["metadata"]["annotations"] = notes | ({IMPORT_ENDED: ended_at} if ended_at else {})
    api.replace(path, stream)


def _map(api: Api, stream: Object, tag: str, source: str) -> None:
    """Builds take the reference from the Image, which cannot be changed. So this makes a copy."""
    image: Object = {"dockerImageReference": source}
    digest = (stream_tags.newest(stream, tag) or {}).get("image", "")
    if digest and (imported := api.find(path_of("images", name=digest))):
        # `oc new-app` reads the image's ports and labels from this.
        image["dockerImageMetadata"] = imported.get("dockerImageMetadata")
    image["metadata"] = {"name": hashlib.sha256(f"{source} {digest}".encode()).hexdigest()}
    mapping = {"kind": "ImageStreamMapping", "apiVersion": "v1", "tag": tag, "image": image}
    metadata = {"name": name_of(stream), "namespace": PROJECT}
    api.post(path_of("imagestreammappings", PROJECT), mapping | {"metadata": metadata})
