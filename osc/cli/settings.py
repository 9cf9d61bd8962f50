"""Commands on settings alone, which use no network."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from osc.cli.command import command
from osc.cli.help import HEADINGS

if TYPE_CHECKING:
    from osc.workflows.context import Context


@command(
    "validate",
    settings=tuple(HEADINGS),
    shared=("config", "state_dir", "json", "debug"),
    usual=("config", "name", "ose_version", "json"),
    show="validate",
)
def validate(context: "Context") -> None:
    """Check the settings, and say where each came from.

    With the --name of an existing cluster, it also checks that they can be applied to it.

    \b
    Example: osc validate --config=osc.yml
    """
    from osc.workflows.validate import validate

    validate(context)


@command(
    "render",
    settings=(
        "ose_version",
        "distribution",
        "load_balancer",
        "name_server",
        "registry_username",
        "master",
        "nodes",
        "etcd",
        "ssh_user",
        "ssh_port",
        "openshift",
        "registry",
    ),
    shared=("config", "json", "debug"),
    usual=("ose_version", "master", "nodes", "output", "config"),
    show="render",
)
@click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="Where the files go.")
def render(context: "Context", output: Path) -> None:
    """Write the inventory, htpasswd and DNS files.

    \b
    Example: osc render -v 3.1 -m 10.0.0.5 -n 10.0.0.5,10.0.0.6 -o out
    """
    from osc.workflows.render import render_files

    render_files(context, output)


@click.command()
def schema() -> None:
    """Print a JSON Schema of the settings file, for editors.

    \b
    Example: osc schema >osc.schema.json
    """
    from osc.model.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


COMMANDS = (validate, render, schema)
