"""Finds the image that servers boot from."""

from dataclasses import dataclass
from typing import Any

from osc.cloud.connection import Cloud
from osc.model.errors import ImageError, OscError, UsageError
from osc.model.settings import suggestion
from osc.model.spec import Spec


@dataclass(frozen=True)
class Image:
    id: str
    name: str
    status: str
    min_disk_gb: int
    min_ram_mb: int
    distro: str

    @property
    def looks_like_rhel_7(self) -> bool:
        name = self.name.lower()
        return ("rhel" in name or self.distro == "rhel") and "7" in name


def list_images(cloud: Cloud, **filters: str) -> list[Image]:
    found = cloud.list("images", lambda: cloud.sdk.image.images(limit=1000, **filters))
    return [_image(item) for item in found]


def _image(item: Any) -> Image:
    return Image(
        id=item.id,
        name=item.name or "",
        status=item.status,
        min_disk_gb=item.min_disk or 0,
        min_ram_mb=item.min_ram or 0,
        distro=item.os_distro or "",
    )


def boot_image(cloud: Cloud, spec: Spec, recorded_id: str) -> Image:
    """The image that the cluster's other servers have, if it is still there; else the spec's."""
    if recorded_id and (recorded := list_images(cloud, id=recorded_id)):
        return recorded[0]
    wanted = spec.image or spec.release.base_image
    failure: type[OscError] = UsageError if spec.image else ImageError
    matches = [image for image in list_images(cloud, name=wanted) if image.name == wanted]
    if not matches:
        images = list_images(cloud)
        matches = [image for image in images if image.id == wanted]
        if not matches and spec.image:
            near = suggestion(wanted, (image.name for image in images))
            raise UsageError(f"image: there is no image named {wanted!r}{near or '.'}")
        if not matches:
            raise _no_base_image(spec, images)
    if len(matches) > 1:
        raise failure(
            f"image: more than one is named {wanted!r}: {', '.join(i.id for i in matches)}.",
            remedy="Give the ID of the one that you mean with --image.",
        )
    if matches[0].status != "active":
        raise failure(f"image: {wanted!r} is {matches[0].status}, not active.")
    return matches[0]


def _no_base_image(spec: Spec, images: list[Image]) -> ImageError:
    stock = [image.name for image in images if image.looks_like_rhel_7][:5]
    choices = f"; this project has {', '.join(stock)}" if stock else ""
    return ImageError(
        f"image: this project has no base image {spec.release.base_image}.",
        remedy=f"Boot a stock RHEL 7 image with --image{choices}.",
    )
