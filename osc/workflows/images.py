"""Lists a project's base images, and prunes the retired ones."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from osc.cloud.connection import Cloud, RequestError
from osc.cloud.images import TEST, Image, delete_image, list_images, read_image
from osc.cloud.lineage import Lineage, delete_after
from osc.cloud.observe import image_users
from osc.model.errors import ImageError, OscError, raise_together
from osc.model.releases import RELEASES, Release
from osc.model.report import Report
from osc.model.settings import examine, resolve
from osc.workflows.context import Context


def given_release(context: Context) -> Release | None:
    """Here no release means any, not the default one."""
    if context.given.settings.get("ose_version"):
        return resolve(context.given).release
    _, problems = examine(context.given.overridden(distribution=""))
    raise_together(problems)
    return None


def show_images(context: Context) -> None:
    releases = _releases(context)
    describe_images(context.connect(), releases, context.report)


def prune(context: Context) -> None:
    report, releases, cloud = context.report, _releases(context), context.connect()
    images, users = list_images(cloud), image_users(cloud)
    retired = [image for release in releases for image in Lineage(release, images).retired]
    due = [image for image in retired if (day := delete_after(image)) and day < date.today()]
    for image in due:
        if users[image.id]:
            report.progress.say(f"Keeping {image}, which is in use by {', '.join(users[image.id])}")
    doomed = [image for image in due if not users[image.id]]
    report.facts["pruned"] = []
    problems: list[OscError] = []
    for image in doomed:
        try:
            if not (context.dry_run or _delete_if_still_retired(cloud, image)):
                continue
            report.facts["pruned"].append({"id": image.id, "name": image.name})
        except RequestError as error:
            problems.append(ImageError(error.cause))
    describe_images(cloud, releases, report)
    raise_together(problems)


def describe_images(cloud: Cloud, releases: Iterable[Release], report: Report) -> None:
    images, users = list_images(cloud), image_users(cloud)
    report.facts["images"] = []
    for release in releases:
        lineage = Lineage(release, images)
        states = {
            "candidate": lineage.candidates[::-1],
            "current": lineage.contenders,
            "retired": lineage.retired[::-1],
        }
        report.facts["images"] += [
            _describe(image, release, state, users[image.id])
            for state in states
            for image in states[state]
        ]


def _describe(image: Image, release: Release, state: str, users: list[str]) -> dict[str, Any]:
    day = delete_after(image) if state == "retired" else None
    return {
        "id": image.id,
        "name": image.name,
        **release.settings,
        "state": state,
        "created_at": image.created_at,
        "test": image.record(TEST).get("result"),
        "visibility": image.visibility,
        "delete_after": day and day.isoformat(),
        "used_by": users,
    }


def _releases(context: Context) -> list[Release]:
    release = given_release(context)
    return [release] if release else list(RELEASES.values())


def _delete_if_still_retired(cloud: Cloud, image: Image) -> bool:
    """A rollback may have brought it back since the listing."""
    latest = read_image(cloud, image.id)
    if not latest or (latest.name, latest.generation) != (image.name, image.generation):
        return False
    delete_image(cloud, image)
    return True
