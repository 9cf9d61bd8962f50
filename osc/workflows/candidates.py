"""Finds the image and the release that `manage-image` means when it is not told."""

from datetime import date

from osc.cloud.connection import Cloud
from osc.cloud.image_choice import usable
from osc.cloud.images import BUILD, Image
from osc.cloud.lineage import Lineage
from osc.model.errors import ImageError, UsageError
from osc.model.releases import RELEASES, Release


def named(name: str, images: list[Image], release: Release | None) -> Image:
    if not name:
        raise UsageError("--image-name is empty.")  # as from a variable that a script never set
    return usable("image_name", name, images, release, ImageError)


def release_of(image: Image, images: list[Image]) -> Release:
    for release in RELEASES.values():
        if image.release == release.name or image in Lineage(release, images).contenders:
            return release
    raise UsageError(f"ose_version: needed, because osc did not build {image}.")


def newest_candidate(cloud: Cloud, images: list[Image], release: Release | None) -> Image:
    """The caller's; or, if there is none, the current image that the caller built last."""

    def is_callers(image: Image) -> bool:
        return image.record(BUILD).get("user") == cloud.user_id and image.status == "active"

    lineages = [Lineage(r, images) for r in ([release] if release else RELEASES.values())]
    newest: dict[Release, Image] = {}
    for lineage in lineages:
        since = lineage.current.created_at if lineage.current else ""
        if newer := [i for i in lineage.candidates if is_callers(i) and i.created_at >= since]:
            newest[lineage.release] = newer[-1]
    if newest:
        listing = "".join(f"\n- {r.name}: {image}" for r, image in newest.items())
        return newest[_only(list(newest), "a new candidate", listing)]
    # So that the same command can finish a promotion that was killed after it took effect.
    if current := [i for lineage in lineages for i in lineage.promoted[-1:] if is_callers(i)]:
        untidy = [lineage.current for lineage in lineages if any(lineage.renames(date.today()))]
        return max(current, key=lambda image: (image in untidy, image.created_at))
    raise ImageError(
        "You have no candidate that is newer than the current image.",
        remedy="Build one with `osc create-base-image`, or name one with --image-name.",
    )


def promoted_release(images: list[Image]) -> Release:
    releases = [release for release in RELEASES.values() if Lineage(release, images).promoted]
    if not releases:
        raise ImageError("Nothing to roll back: osc has promoted no image in this project.")
    return _only(releases, "been promoted")


def _only(releases: list[Release], have: str, listing: str = "") -> Release:
    if len(releases) > 1:
        ending = f":{listing}" if listing else "."
        versions = " and ".join(release.name for release in releases)
        raise UsageError(
            f"ose_version: needed, because {versions} have each {have}{ending}",
            remedy="Say which with --ose-version.",
        )
    return releases[0]
