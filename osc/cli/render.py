"""`osc render`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from osc.cli.command import command

if TYPE_CHECKING:
    from osc.workflows.context import Context


@command(
    "render",
    settings=("ose_version", "openshift", "registry"),
    shared=("config", "json", "debug"),
    show="render",
)
@click.option("-m", "--master", required=True, metavar="HOST", help="ADDRESS or 'PRIVATE|PUBLIC'.")
@click.option(
    "-n", "--nodes", required=True, metavar="HOSTS", help="List the master too, to run pods on it."
)
@click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="Where the files go.")
def render(context: "Context", master: str, nodes: str, output: Path) -> None:
    """Write the inventory, htpasswd and DNS files for given hosts.

    \b
    Example: osc render -v 3.1 -m 10.0.0.5 -n 10.0.0.5,10.0.0.6 -o out
    """
    from osc.workflows.render import render_files

    render_files(context, master, nodes, output)
