"""Commands on clusters that exist."""

from typing import TYPE_CHECKING

import click

from osc.cli.command import AFTER_DASHES, CLOUD_OPTIONS, command, complete_id

if TYPE_CHECKING:
    from osc.workflows.context import Context

_cluster = click.argument("cluster", metavar="ID", shell_complete=complete_id)


@command("list", shared=CLOUD_OPTIONS, show="list")
def list_clusters(context: "Context") -> None:
    """List the project's clusters, whoever made them."""
    from osc.workflows.listing import list_clusters

    list_clusters(context)


@command("status", shared=("config", *CLOUD_OPTIONS), show="status")
@_cluster
@click.option("--check", is_flag=True, help="Exit with 3 unless the cluster is ready and current.")
def status(context: "Context", cluster: str, check: bool) -> None:
    """Show a cluster's hosts, phases and drift.

    Drift is what `osc install ID` would apply, given the same --config and environment.

    \b
    Example: osc status team-a --check
    """
    from osc.workflows.status import status

    status(context, cluster, check=check)


@command("verify", settings=("checks", "s2i"), shared=("config", *CLOUD_OPTIONS), show="verify")
@_cluster
@click.option("--s2i", is_flag=True, help="Also build an application from source, and fetch it.")
def verify(context: "Context", cluster: str, s2i: bool) -> None:
    """Check the API, nodes, registry, router and logins.

    \b
    Example: osc verify team-a --s2i
    """
    from osc.workflows.verify import verify_stored

    verify_stored(context, cluster, s2i=s2i)


@command("credentials", shared=("state_dir", "json", "debug"), show="credentials")
@_cluster
@click.option("--hosts", is_flag=True, help="Print lines for a hosts file instead.")
def credentials(context: "Context", cluster: str, hosts: bool) -> None:
    """Print the users' passwords, and how to log in.

    \b
    Example: osc credentials team-a --json | jq -r .users.joe
    """
    from osc.workflows.access import credentials

    credentials(context, cluster)


@command("ssh", shared=("state_dir", "debug"), takes_command=True)
@_cluster
@click.argument("host", default="master", metavar="[HOST] [-- COMMAND]")
def ssh(context: "Context", cluster: str, host: str) -> int:
    """Open a root shell on a host, or run a command there.

    The default host is the master.

    \b
    Example: osc ssh team-a -- oc get nodes
    """
    from osc.workflows.access import shell

    return shell(context, cluster, host, click.get_current_context().meta.get(AFTER_DASHES, ()))


@command("delete", shared=("dry_run", *CLOUD_OPTIONS), show="delete")
@click.argument("clusters", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Without a terminal, it never does.")
def delete(context: "Context", clusters: tuple[str, ...], yes: bool) -> None:
    """Remove all that the clusters own.

    It needs no local state, and deleting what is gone succeeds. A cluster on hosts of your own is
    only forgotten.

    \b
    Example: osc delete team-a team-b
    """
    from osc.workflows.delete import delete

    delete(context, clusters, ask=not yes)


COMMANDS = (list_clusters, status, verify, credentials, ssh, delete)
