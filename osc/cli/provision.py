"""`osc provision` and `osc install`."""

from typing import TYPE_CHECKING

import click

from osc.cli.command import CLOUD_OPTIONS, command

if TYPE_CHECKING:
    from osc.workflows.context import Context

_SHARED = ("config", "dry_run", *CLOUD_OPTIONS)
_force = click.option("--force", is_flag=True, help="Run phases even if they look done.")


@command(
    "provision",
    settings=("cluster", "cloud", "openshift", "sources", "waits", "checks"),
    shared=_SHARED,
    show="provision",
)
@click.option("--no-install", is_flag=True, help="Stop once the servers are active.")
@click.option("--delete", "doomed", metavar="ID", hidden=True)
@_force
def provision(context: "Context", no_install: bool, doomed: str | None, force: bool) -> None:
    """Create a cluster, install OpenShift and verify it.

    With the same --name again, it resumes, or applies what has changed. Each setting is also a
    variable (OSC_NUM_NODES) and a key of the --config file (num_nodes).

    \b
    Example: osc provision --num-nodes=2 --key=KEY --ose-version=3.1
    """
    from osc.workflows.delete import delete
    from osc.workflows.install import Selection
    from osc.workflows.provision import provision

    if doomed is not None:
        delete(context, [doomed], ask=False)
    else:
        provision(context, Selection(phases=()) if no_install else Selection(force=force))


@command(
    "install",
    settings=("users", "dns_forwarders", "vars_from", "sources", "waits", "checks"),
    shared=_SHARED,
    show="provision",
)
@click.argument("cluster", metavar="ID")
@click.option("-a", "--actions", metavar="PHASES", help="Only these of prep,dns,install,post.")
@_force
def install(context: "Context", cluster: str, actions: str | None, force: bool) -> None:
    """Install OpenShift on a cluster's servers, or apply what has changed.

    \b
    Example: osc install team-a --users=joe,alice,sam
    """
    from osc.workflows.install import Selection
    from osc.workflows.provision import provision

    provision(context, Selection.of(actions, force), existing=cluster)


COMMANDS = (provision, install)
