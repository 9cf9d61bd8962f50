"""Finds the image that a setting, or the lack of one, means."""

import re
from collections.abc import Sequence

from osc.cloud.connection import Cloud
from osc.cloud.images import Image, list_images, read_image
from osc.cloud.lineage import Lineage
from osc.model.errors import ImageError, OscError, UsageError
from osc.model.given import suggestion
from osc.model.releases import RELEASES, Release
from osc.model.spec import Spec


def boot_image(cloud: Cloud, spec: Spec, recorded_id: str) -> Image:
    """The image that the cluster's other servers have, if it is still there; else the spec's."""
    if recorded_id and (recorded := read_image(cloud, recorded_id)):
        return recorded
    images = list_images(cloud)
    if not (spec.image or Lineage(spec.release, images).contenders):
        raise _no_base_image(spec.release, images)
    failure = UsageError if spec.image else ImageError
    return usable("image", spec.image or spec.release.base_image, images, spec.release, failure)


def source_image(cloud: Cloud, spec: Spec) -> Image:
    """What a base image is built from."""
    images = list_images(cloud)
    if spec.source_image:
        return usable("source_image", spec.source_image, images, spec.release, UsageError)
    system = spec.release.system
    stock = [image for image in images if image.is_stock(system)]
    # The builder is updated anyway, and an early 7.x has the most to fetch and the oldest TLS.
    latest = max(map(_minor_version, stock), default=0)
    newest = [image for image in stock if _minor_version(image) == latest]
    if len(newest) != 1:
        found = (
            f"several could be meant: {_listed(newest)}"
            if stock
            else f"none looks like {system.title} 7"
        )
        raise UsageError(
            f"source_image: of this project's images, {found}.",
            remedy=f"Name the stock {system.title} 7 image with --source-image.",
        )
    return newest[0]


def _minor_version(image: Image) -> int:
    """The x of 7.x, or -1 if the image does not say."""
    match = re.search(r"(?<![\d.])7\.(\d)(?!\d)", f"{image.system} {image.name}")
    return int(match[1]) if match else -1


def usable(
    setting: str,
    wanted: str,
    images: Sequence[Image],
    release: Release | None,
    failure: type[OscError],
) -> Image:
    """The one active image with this name or ID, which was not built for another release."""
    lineages = [Lineage(other, images) for other in RELEASES.values() if other.base_image == wanted]
    matches = (
        lineages[0].contenders
        if lineages
        else [image for image in images if wanted in (image.name, image.id)]
    ) or [image for image in images if image.is_ours and image.former_name == wanted]
    if not matches:
        near = suggestion(wanted, (image.name for image in images))
        raise failure(f"{setting}: there is no image named {wanted!r}{near or '.'}")
    if len(matches) > 1:
        ids = ", ".join(image.id for image in matches)
        raise failure(
            f"{setting}: more than one image is named {wanted!r}: {ids}.",
            remedy=f"Give the ID of the one that you mean with --{setting.replace('_', '-')}.",
        )
    (image,) = matches
    if image.status != "active":
        raise failure(f"{setting}: {wanted!r} is {image.status}, not active.")
    made_for = image.release or next((lineage.release.name for lineage in lineages), None)
    if release and made_for not in (None, release.name):
        raise failure(f"{setting}: {wanted!r} is for release {made_for}, not {release.name}.")
    return image


def _no_base_image(release: Release, images: Sequence[Image]) -> ImageError:
    stock = [image.name for image in images if image.is_stock(release.system)][:5]
    choices = f"; this project has {', '.join(stock)}" if stock else ""
    return ImageError(
        f"image: this project has no base image {release.base_image}.",
        remedy=f"Make one:\n  osc create-base-image {release.flags}\n"
        f"  osc manage-image --action=promote {release.flags}\n"
        f"Or boot a stock {release.system.title} 7 image with --image{choices}.",
    )


def _listed(images: Sequence[Image]) -> str:
    return ", ".join(map(str, images[:10]))
