"""Commands on clusters that exist."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from osc.cli.command import AFTER_DASHES, command
from osc.cli.options import CLOUD_OPTIONS, cluster_argument

if TYPE_CHECKING:
    from osc.workflows.context import Context


@command("list", shared=CLOUD_OPTIONS, show="list")
def list_clusters(context: "Context") -> None:
    """List the project's clusters, whoever made them.

    \b
    Example: osc list --json
    """
    from osc.workflows.listing import list_clusters

    list_clusters(context)


@command("status", shared=("config", *CLOUD_OPTIONS), show="status")
@cluster_argument
@click.option("--check", is_flag=True, help="Exit with 3 unless the cluster is ready and current.")
def status(context: "Context", cluster: str, check: bool) -> None:
    """Show a cluster's hosts, phases and drift.

    Drift is what `osc install ID` would apply, given the same --config and environment.

    \b
    Example: osc status team-a --check
    """
    from osc.workflows.status import status

    status(context, cluster, check=check)


@command(
    "verify",
    settings=("checks", "s2i"),
    shared=("config", "artifacts", *CLOUD_OPTIONS),
    usual=("s2i", "verify_timeout", "artifacts", "json"),
    show="verify",
)
@cluster_argument
@click.option("--s2i", is_flag=True, help="Also build an application from source, and fetch it.")
def verify(context: "Context", cluster: str, s2i: bool) -> None:
    """Check the API, nodes, registry, router and logins.

    \b
    Example: osc verify team-a --s2i
    """
    from osc.workflows.verify import verify_stored

    verify_stored(context, cluster, s2i=s2i)


@command("gather", shared=("artifacts", *CLOUD_OPTIONS), show="gather")
@cluster_argument
@click.option(
    "-o", "--output", type=Path, metavar="DIR", help="Default: the artifacts, else right here."
)
def gather(context: "Context", cluster: str, output: Path | None) -> None:
    """Collect journals, configuration and consoles.

    The bundle is a new directory, without keys or passwords.

    \b
    Example: osc gather team-a --output=/tmp
    """
    from osc.workflows.gather import gather

    gather(context, cluster, output)


@command("ssh", shared=("state_dir", "debug"), takes_command=True)
@cluster_argument
@click.argument("host", default="master", metavar="[HOST] [-- COMMAND]")
def ssh(context: "Context", cluster: str, host: str) -> int:
    """Open a root shell on a host, or run a command there.

    The default host is the master.

    \b
    Example: osc ssh team-a -- oc get nodes
    """
    from osc.workflows.access import shell

    return shell(context, cluster, host, click.get_current_context().meta.get(AFTER_DASHES, ()))


COMMANDS = (list_clusters, status, verify, gather, ssh)
