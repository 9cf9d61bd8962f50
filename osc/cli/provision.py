"""`osc provision`, `osc scale` and `osc install`."""

from typing import TYPE_CHECKING

import click

from osc.cli.command import command
from osc.cli.options import CLOUD_OPTIONS, cluster_argument, complete_id

if TYPE_CHECKING:
    from osc.workflows.context import Context

_SHARED = ("config", "dry_run", "artifacts", "on_failure", *CLOUD_OPTIONS)
_SETTINGS = (
    "ssh",
    "ssh_access",
    "openshift",
    "site",
    "files",
    "sources",
    "waits",
    "checks",
    "executor",
)
_yes = click.option("-y", "--yes", is_flag=True, help="Remove nodes without asking.")
_force = click.option("--force", is_flag=True, help="Run phases even if they look done.")


@command(
    "provision",
    settings=("cluster", "expiry", "cloud", *_SETTINGS),
    usual=("name", "ose_version", "num_nodes", "key", "ttl", "config", "dry_run"),
    shared=_SHARED,
    show="provision",
)
@click.option("--no-install", is_flag=True, help="Stop once the servers are active.")
@click.option("--delete", "doomed", metavar="ID", hidden=True)
@_force
@_yes
def provision(
    context: "Context", no_install: bool, doomed: str | None, force: bool, yes: bool
) -> None:
    """Create a cluster, install OpenShift and verify it.

    With the same --name again, it resumes, or applies what has changed. Each setting is also a
    variable (OSC_NUM_NODES) and a key of the --config file (num_nodes).

    \b
    Example: osc provision --num-nodes=2 --key=KEY --ose-version=3.1
    """
    from osc.workflows.delete import delete
    from osc.workflows.installation import Selection
    from osc.workflows.provision import provision

    if doomed is not None:
        delete(context, [doomed], ask=False)
    else:
        provision(
            context, Selection(phases=()) if no_install else Selection(force=force), ask=not yes
        )


@command(
    "scale",
    settings=("num_nodes", "ssh_access", "waits", "checks", "executor"),
    usual=("num_nodes", "yes", "dry_run", "os_cloud", "json"),
    shared=("config", "dry_run", "artifacts", *CLOUD_OPTIONS),
    show="provision",
)
@cluster_argument
@_yes
def scale(context: "Context", cluster: str, yes: bool) -> None:
    """Add nodes, or evacuate and remove the last ones.

    \b
    Example: osc scale team-a --num-nodes=5
    """
    from osc.model.errors import UsageError
    from osc.workflows.installation import Selection
    from osc.workflows.provision import provision

    if not context.given.settings.get("num_nodes"):
        raise UsageError("num_nodes: needed.", remedy="Give --num-nodes.")
    provision(context, Selection(), existing=cluster, ask=not yes)


@command(
    "install",
    settings=("name", "ose_version", "distribution", "hosts", *_SETTINGS),
    usual=("ose_version", "master", "nodes", "ssh_user", "actions", "config", "dry_run"),
    shared=_SHARED,
    show="provision",
)
@click.argument("cluster", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option("-a", "--actions", metavar="PHASES", help="Only these of prep,dns,install,post.")
@_force
def install(context: "Context", cluster: str | None, actions: str | None, force: bool) -> None:
    """Install on your own hosts, or apply what has changed.

    \b
    Examples: osc install -m '10.0.0.5|192.0.2.5' -n '10.0.0.6|192.0.2.6'
              osc install team-a --users=joe,alice,sam
    """
    from osc.workflows.install import install
    from osc.workflows.installation import Selection

    install(context, Selection.of(actions, force), cluster)


COMMANDS = (provision, scale, install)
