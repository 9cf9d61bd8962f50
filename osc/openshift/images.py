"""Removes the images that a project's builds pushed. Deleting the project does not."""

import json

from osc.openshift.api import Api, Object, path_of

# A tar file with nothing in it, which schema 1 lists for each step that changed no file.
_EMPTY_LAYER = "sha256:a3ed95caeb02ffe68cdd9fd84406680ae93d633cb16422d00e8a7c22955b46d4"


def own_blobs(image: Object) -> list[str]:
    """The digests of what an S2I build added to its builder: one layer, and a configuration.

    The builder's layers are left, since a user's build may be about to push an image over them.
    """
    manifest = json.loads(image.get("dockerImageManifest") or "{}")
    if "fsLayers" in manifest:
        top_first = [layer["blobSum"] for layer in manifest["fsLayers"]]
    else:
        top_first = [layer["name"] for layer in reversed(image.get("dockerImageLayers") or ())]
    blobs = [layer for layer in top_first if layer != _EMPTY_LAYER][:1]
    identity = (image.get("dockerImageMetadata") or {}).get("Id", "")
    if identity.startswith("sha256:"):  # only schema 2 keeps the configuration as a blob
        blobs.append(identity)
    return blobs


def remove_pushed(api: Api, project: str, stream_name: str) -> list[str]:
    """Return the digests of the blobs that only those images used."""
    stream = api.find(path_of("imagestreams", project, stream_name)) or {}
    tags = (stream.get("status") or {}).get("tags") or ()
    blobs = []
    for name in {item["image"] for tag in tags for item in tag.get("items") or ()}:
        blobs += own_blobs(api.find(path_of("images", name=name)) or {})
        api.delete(path_of("images", name=name))
    return blobs
