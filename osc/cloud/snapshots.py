"""Turns a server into an image."""

from collections.abc import Iterator, Sequence
from functools import partial

from osc.cloud.connection import Cloud, RequestError, checked
from osc.cloud.images import Image, delete_image, list_images, read_image
from osc.cloud.marks import METADATA_KEY, Mark, read_mark
from osc.cloud.resources import Resource
from osc.model.concurrency import attempts
from osc.model.errors import CloudError, ImageError
from osc.model.report import Progress

_FOREVER_S = 10**9  # an upload takes as long as the disk is large; --timeout bounds it


def stop_server(cloud: Cloud, server: Resource, timeout_s: float) -> None:
    compute = cloud.sdk.compute
    try:
        cloud.call(f"stop the {server}", partial(compute.stop_server, server.id))
    except RequestError as error:
        if error.status != 409:  # which is the answer when a try with a lost reply took effect
            raise
    for _ in attempts(timeout_s):
        if (
            cloud.call(f"read the {server}", partial(compute.get_server, server.id)).status
            == "SHUTOFF"
        ):
            return
    raise CloudError(f"The {server} has not stopped after {timeout_s} s.")


def take_snapshot(cloud: Cloud, server: Resource, name: str, progress: Progress) -> Image:
    """Return the image once it is active. It bears the server's mark until that is removed."""
    action = {
        "createImage": {"name": name, "metadata": {METADATA_KEY: str(server.mark.on("image"))}}
    }

    def ask() -> str:
        post = partial(
            cloud.sdk.compute.post, f"/servers/{server.id}/action", json=action, microversion="2.1"
        )
        response = cloud.call(f"snapshot the {server}", lambda: checked(post()), repeatable=False)
        return str(response.headers["Location"].rpartition("/")[2])

    owner = Mark(*server.owner)
    image_id = cloud.make_sure(ask, lambda: next((i.id for i in _unfinished(cloud, [owner])), None))
    for _ in attempts(_FOREVER_S, longest_pause_s=10):
        image = read_image(cloud, image_id)
        if not image or image.status not in ("queued", "saving", "uploading", "importing"):
            break
        progress.doing(f"the image is {image.status}")
    if not image or image.status != "active":
        raise ImageError(f"The snapshot {name} failed: it is {image.status if image else 'gone'}.")
    return image


def remove_unfinished_images(cloud: Cloud, builders: Sequence[Mark]) -> None:
    for image in _unfinished(cloud, builders) if builders else ():
        delete_image(cloud, image)


def _unfinished(cloud: Cloud, builders: Sequence[Mark]) -> Iterator[Image]:
    for image in list_images(cloud):
        mark = read_mark(image.properties.get(METADATA_KEY))
        if image.is_ours and mark and Mark(mark.cluster, mark.token) in builders:
            yield image
