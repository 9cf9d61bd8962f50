"""Commands that hand out a cluster's secrets, or take them in."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from osc.cli.command import command
from osc.cli.options import cluster_argument

if TYPE_CHECKING:
    from osc.workflows.context import Context

_SHARED = ("state_dir", "json", "debug")


@command("credentials", shared=_SHARED, show="credentials")
@cluster_argument
@click.option("--hosts", is_flag=True, help="Print lines for a hosts file instead.")
@click.option(
    "--kubeconfig", type=Path, metavar="FILE", help="Add a login to this file; print no secret."
)
@click.option("--user", metavar="NAME", help="Whose login that is. Default: the administrator's.")
def credentials(
    context: "Context", cluster: str, hosts: bool, kubeconfig: Path | None, user: str | None
) -> None:
    """Print the users' passwords, or write a kubeconfig.

    \b
    Examples: osc credentials team-a --json | jq -r .users.joe
              osc credentials team-a --kubeconfig=admin.kubeconfig
    """
    from osc.model.errors import UsageError
    from osc.workflows import access

    if kubeconfig:
        access.write_kubeconfig(context, cluster, kubeconfig, user)
    elif user is not None:
        raise UsageError("--user goes only with --kubeconfig.")
    else:
        access.credentials(context, cluster)


@command("export", shared=_SHARED, show="export")
@cluster_argument
@click.option(
    "-o", "--output", required=True, type=Path, metavar="FILE", help="The file; - for a pipe."
)
def export(context: "Context", cluster: str, output: Path) -> None:
    """Write a cluster's secrets, for another machine.

    The file is a secret: it gives root on every host.

    \b
    Example: osc export team-a --output=team-a.osc
    """
    from osc.model.errors import UsageError
    from osc.workflows.handover import STREAM, export_cluster

    if output == STREAM and click.get_current_context().params["json"]:
        raise UsageError("--json and --output=- would share standard output.")
    export_cluster(context, cluster, output)


@command("import", shared=_SHARED, show="import")
@click.argument("file", type=Path)
@click.option("--force", is_flag=True, help="Replace what this machine has under that name.")
def import_(context: "Context", file: Path, force: bool) -> None:
    """Take in a cluster that `osc export` wrote.

    \b
    Example: osc import team-a.osc
    """
    from osc.workflows.handover import import_cluster

    import_cluster(context, file, force=force)


COMMANDS = (credentials, export, import_)
