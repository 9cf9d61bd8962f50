"""`osc create-base-image` and `osc manage-image`."""

from typing import TYPE_CHECKING

import click

from osc.cli.command import command
from osc.cli.options import CLOUD_OPTIONS

if TYPE_CHECKING:
    from osc.workflows.context import Context

_SHARED = ("config", "dry_run", "artifacts", *CLOUD_OPTIONS)
_PLACEMENT = (
    "key", "flavor", "network", "external_network", "floating_ips", "availability_zone",
    "allow_from", "security_groups", "ssh", "ssh_access", "site", "expiry", "executor",
)  # fmt: skip


@command(
    "create-base-image",
    settings=("ose_version", "distribution", "image_build", *_PLACEMENT, "sources", "waits"),
    shared=_SHARED,
    aliases={"--version": "--ose-version"},
    usual=("ose_version", "distribution", "source_image", "key", "flavor", "config", "dry_run"),
    show="build",
)
def create_base_image(context: "Context") -> None:
    """Build a candidate base image for a release.

    \b
    Example: osc create-base-image -k=KEY -v=3.1
    """
    from osc.workflows.build_image import build_image

    build_image(context)


@command(
    "manage-image",
    settings=(
        "ose_version",
        "distribution",
        *_PLACEMENT,
        "boot_volume_size",
        "sources",
        "waits",
        "checks",
    ),
    shared=_SHARED,
    usual=("action", "image_name", "ose_version", "skip_test", "dry_run", "json"),
    show="images",
)
@click.option(
    "--action",
    required=True,
    type=click.Choice(["promote", "rollback", "list", "prune"], case_sensitive=False),
    help="What to do.",
)
@click.option(
    "--image-name", metavar="NAME", help="Name or ID to promote. Default: your newest candidate."
)
@click.option("--skip-test", is_flag=True, help="Promote without first making a cluster from it.")
@click.option(
    "--visibility",
    type=click.Choice(["private", "shared", "community", "public"], case_sensitive=False),
    metavar="WHO",
    help="Make the promoted image private, shared, community or public.",
)
def manage_image(
    context: "Context", action: str, image_name: str | None, skip_test: bool, visibility: str | None
) -> None:
    """Promote, roll back, list or prune base images.

    Without --ose-version it looks at every release. The other settings are for the cluster that
    tests a candidate.

    \b
    Example: osc manage-image --action=promote
    """
    from osc.model.errors import UsageError
    from osc.workflows import images, promote

    if action == "promote":
        promote.promote(context, image_name, skip_test=skip_test, visibility=visibility)
    elif image_name is not None or skip_test or visibility:
        raise UsageError(
            "--image-name, --skip-test and --visibility go only with --action=promote."
        )
    else:
        {"rollback": promote.roll_back, "list": images.show_images, "prune": images.prune}[action](
            context
        )


COMMANDS = (create_base_image, manage_image)
