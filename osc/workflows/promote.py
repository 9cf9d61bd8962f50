"""Makes an image a release's current one: a candidate, once it is proved; or the one before."""

from datetime import date

from osc.cloud.connection import Cloud, RequestError
from osc.cloud.image_choice import usable
from osc.cloud.images import TEST, Image, list_images, update_image
from osc.cloud.lineage import Lineage, Update
from osc.model.errors import ImageError
from osc.model.releases import Release
from osc.model.report import Report
from osc.workflows import candidates
from osc.workflows.aftermath import remove_abandoned
from osc.workflows.context import Context
from osc.workflows.images import describe_images, given_release
from osc.workflows.trial import prove

_RENAME_ROUNDS = 5


def promote(context: Context, name: str | None, *, skip_test: bool, visibility: str | None) -> None:
    report, release, cloud = context.report, given_release(context), context.connect()
    images = list_images(cloud)
    if name is None:
        image = candidates.newest_candidate(cloud, images, release)
    else:
        image = candidates.named(name, images, release)
    release = release or candidates.release_of(image, images)
    is_current = Lineage(release, images).current == image
    if not (image.is_ours or is_current):
        raise ImageError(
            f"image_name: {image} belongs to another project, which alone can change it."
        )
    needs_test = not (is_current or skip_test or image.record(TEST).get("result") == "passed")
    report.facts["outcome"] = {
        "action": "unchanged" if is_current else "promote",
        "id": image.id,
        "name": image.name,
        **release.settings,
        "test": needs_test,
    }
    if not is_current:
        report.progress.say(f"Promoting {image} to {release.base_image}")
    if not context.dry_run:
        remove_abandoned(context)
        if needs_test:
            prove(context, cloud, image, release)
        changed_visibility = visibility and visibility != image.visibility
        _make_current(
            cloud, image, release, report, {"visibility": visibility} if changed_visibility else {}
        )
    describe_images(cloud, [release], report)


def roll_back(context: Context) -> None:
    report, release, cloud = context.report, given_release(context), context.connect()
    images = list_images(cloud)
    release = release or candidates.promoted_release(images)
    image = Lineage(release, images).previous()
    if image.status != "active":
        raise ImageError(f"Cannot roll back to {image}: it is {image.status}, not active.")
    report.facts["outcome"] = {
        "action": "rollback",
        "id": image.id,
        "name": image.name,
        **release.settings,
    }
    if not context.dry_run:
        _make_current(cloud, image, release, report, {}, is_rollback=True)
    describe_images(cloud, [release], report)


def _make_current(
    cloud: Cloud,
    image: Image,
    release: Release,
    report: Report,
    extra: Update,
    *,
    is_rollback: bool = False,
) -> None:
    with report.step("promote", f"Make it {release.base_image}") as step:
        lineage = Lineage(release, list_images(cloud))  # afresh: a test takes a long time
        if not (lineage.current and lineage.current.id == image.id):
            latest = usable("image_name", image.id, lineage.images, release, ImageError)
            extra = extra | lineage.promotion(latest, is_rollback=is_rollback)
        if extra:
            step.changed = True
            try:
                update_image(cloud, image, extra)
            except RequestError as error:
                raise ImageError(error.cause) from error
        # Another promotion may be renaming too, so go on until a fresh look finds nothing to do.
        for _ in range(_RENAME_ROUNDS):
            lineage = Lineage(release, list_images(cloud))
            if not (renames := list(lineage.renames(date.today()))):
                break
            step.changed = True
            for renamed, update in renames:
                _rename(cloud, renamed, update, image)
        if not lineage.current or lineage.current.id != image.id:
            raise ImageError(
                f"Another promotion ran at the same time and won: {lineage.current} is current.",
                remedy=f"To replace it, promote again with --image-name={image.id}.",
            )


def _rename(cloud: Cloud, image: Image, update: Update, current: Image) -> None:
    try:
        update_image(cloud, image, update)
    except RequestError as error:
        raise ImageError(
            f"{current} is now current, but the names do not say so yet. {error.cause}",
            remedy=f"Finish with `osc manage-image --action=promote --image-name={current.id}`.",
        ) from error
