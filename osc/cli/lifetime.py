"""Commands that end clusters, or say when they end."""

from typing import TYPE_CHECKING

import click

from osc.cli.command import command
from osc.cli.options import CLOUD_OPTIONS, cluster_argument, complete_id, yes_option

if TYPE_CHECKING:
    from osc.workflows.context import Context

_SHARED = ("dry_run", "artifacts", *CLOUD_OPTIONS)


@command("delete", shared=_SHARED, show="delete")
@click.argument("clusters", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
@yes_option
def delete(context: "Context", clusters: tuple[str, ...], yes: bool) -> None:
    """Remove all that the clusters own.

    It needs no local state, and deleting what is gone succeeds. A cluster on hosts of your own is
    only forgotten.

    \b
    Example: osc delete team-a team-b
    """
    from osc.workflows.delete import delete

    delete(context, clusters, ask=not yes)


@command("extend", settings=("expiry",), shared=("dry_run", *CLOUD_OPTIONS), show="extend")
@cluster_argument
def extend(context: "Context", cluster: str) -> None:
    """Move a cluster's expiry, counting from now.

    \b
    Example: osc extend team-a --ttl=8h
    """
    from osc.workflows.expiry import extend

    extend(context, cluster)


@command("reap", shared=_SHARED, show="reap")
@yes_option
def reap(context: "Context", yes: bool) -> None:
    """Delete expired clusters and image builders.

    It needs no local state, so any machine can run it on a schedule.

    \b
    Example: osc reap --dry-run
    """
    from osc.workflows.expiry import reap

    reap(context, ask=not yes)


COMMANDS = (delete, extend, reap)
