"""Makes an image a release's current one: a candidate, once it is proved; or the one before."""

from dataclasses import replace
from datetime import date

from osc.cloud.connection import Cloud, RequestError
from osc.cloud.image_choice import usable
from osc.cloud.images import BUILD, TEST, Image, list_images, update_image
from osc.cloud.lineage import Lineage, Update
from osc.model.errors import ImageError, OscError, UsageError
from osc.model.releases import RELEASES, Release
from osc.model.report import Report
from osc.model.settings import resolve
from osc.model.spec import random_text
from osc.model.times import stamp
from osc.workflows.aftermath import remove_abandoned, removed_afterwards
from osc.workflows.context import Context
from osc.workflows.images import describe_images, given_release
from osc.workflows.install import Selection
from osc.workflows.provision import provision

_RENAME_ROUNDS = 5


def promote(context: Context, name: str | None, *, skip_test: bool, visibility: str | None) -> None:
    report, release, cloud = context.report, given_release(context), context.connect()
    images = list_images(cloud)
    image = (
        _newest_candidate(cloud, images, release) if name is None else _named(name, images, release)
    )
    release = release or _release_of(image, images)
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
        "ose_version": release.version,
        "distribution": release.distribution,
        "test": needs_test,
    }
    if not is_current:
        report.progress.say(f"Promoting {image} to {release.base_image}")
    if not context.dry_run:
        remove_abandoned(context)
        if needs_test:
            _prove(context, cloud, image, release)
        changed_visibility = visibility and visibility != image.visibility
        _make_current(
            cloud, image, release, report, {"visibility": visibility} if changed_visibility else {}
        )
    describe_images(cloud, [release], report)


def roll_back(context: Context) -> None:
    report, release, cloud = context.report, given_release(context), context.connect()
    images = list_images(cloud)
    release = release or _only(
        [r for r in RELEASES.values() if Lineage(r, images).promoted], "been promoted"
    )
    image = Lineage(release, images).previous()
    if image.status != "active":
        raise ImageError(f"Cannot roll back to {image}: it is {image.status}, not active.")
    report.facts["outcome"] = {
        "action": "rollback",
        "id": image.id,
        "name": image.name,
        "ose_version": release.version,
        "distribution": release.distribution,
    }
    if not context.dry_run:
        _make_current(cloud, image, release, report, {}, is_rollback=True)
    describe_images(cloud, [release], report)


def _named(name: str, images: list[Image], release: Release | None) -> Image:
    if not name:
        raise UsageError("--image-name is empty.")  # as from a variable that a script never set
    return usable("image_name", name, images, release, ImageError)


def _release_of(image: Image, images: list[Image]) -> Release:
    for release in RELEASES.values():
        if image.release == release.name or image in Lineage(release, images).contenders:
            return release
    raise UsageError(f"ose_version: needed, because osc did not build {image}.")


def _newest_candidate(cloud: Cloud, images: list[Image], release: Release | None) -> Image:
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


def _only(releases: list[Release], have: str, listing: str = "") -> Release:
    if not releases:
        raise ImageError("Nothing to roll back: osc has promoted no image in this project.")
    if len(releases) > 1:
        ending = f":{listing}" if listing else "."
        versions = " and ".join(release.name for release in releases)
        raise UsageError(
            f"ose_version: needed, because {versions} have each {have}{ending}",
            remedy="Say which with --ose-version.",
        )
    return releases[0]


def _prove(context: Context, cloud: Cloud, image: Image, release: Release) -> None:
    """Provision a master and one node from the image, verify them, and delete them."""

    def record(result: str) -> None:
        update_image(cloud, image, {TEST: image.new_record(result=result, at=stamp(cloud.now()))})

    name = f"test-{random_text(8)}"
    given = context.given.overridden(
        name=name,
        image=image.id,
        num_nodes=1,
        num_masters=1,
        num_etcd=1,
        dns="bind",
        master="",
        nodes="",
        etcd="",
        load_balancer="",
        name_server="",
        distribution=release.distribution,
        ose_version=release.version,
        ttl=resolve(context.given.about("expiry")).ttl or context.temporary_ttl_s,
    )
    trial = Report(context.report.progress, steps=context.report.steps)
    with removed_afterwards(context, context.directory(name)):
        try:
            provision(replace(context, report=trial, given=given, is_trial=True), Selection())
        except OscError as error:
            why = "it could not be tested (--skip-test does without)"
            if trial.state == "created":  # else the cloud or the settings failed, not the image
                record("failed")
                why = "its test failed"
            error.cause = f"{image.name} was not promoted, because {why}.\n{error.cause}"
            raise
        finally:
            context.report.checks = trial.checks
        record("passed")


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
