"""`osc sandbox`."""

import os
import shlex
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from osc.cli.options import state_dir_of

if TYPE_CHECKING:
    from osc.sandbox.control import Sandbox


@click.group()
def sandbox() -> None:
    """Rehearse any command on a stand-in cloud.

    \b
    Example: osc sandbox exec -- osc provision --ose-version=3.1
    """


def _with_sandbox(function: Callable[..., None]) -> Callable[..., int]:
    @click.option("--state-dir", type=Path, metavar="DIR", help="Default: $XDG_STATE_HOME/osc.")
    @wraps(function)
    def run(state_dir: Path | None, **arguments: Any) -> int:
        from osc.sandbox.control import HOME_VARIABLE, Sandbox, SandboxError

        # Inside a rehearsal, OSC_STATE_DIR is the sandbox's own, and no place to look for it.
        inherited = os.environ.get(HOME_VARIABLE) or os.environ.get("OSC_STATE_DIR")
        try:
            function(Sandbox(state_dir_of(state_dir or inherited)), **arguments)
        except (SandboxError, OSError) as error:
            click.echo(f"ERROR: {error}", err=True)
            return 2
        return 0

    return run


def _start(box: "Sandbox") -> None:
    description = box.up()
    click.echo(
        f"Rehearsing in the sandbox at {description.auth_url}: "
        "its cloud, hosts and OpenShift are stand-ins.",
        err=True,
    )
    if description.no_hosts:
        click.echo(f"Only --no-install and --dry-run will work. {description.no_hosts}", err=True)


@sandbox.command()
@_with_sandbox
def up(box: "Sandbox") -> None:
    """Start the sandbox, unless it is running."""
    _start(box)
    click.echo('Point this shell at it with: eval "$(osc sandbox env)"', err=True)


@sandbox.command()
@_with_sandbox
def env(box: "Sandbox") -> None:
    """Print the lines that point a shell at the sandbox, starting it if need be."""
    # Were this to fail for want of a sandbox, a script would go on against its real cloud.
    _start(box)
    exports = box.exports(os.environ)
    if displaced := box.displaced(os.environ):
        click.echo(f"unset {shlex.join(displaced)}")
    for name, value in exports.items():
        click.echo(f"export {name}={shlex.quote(value)}")


@sandbox.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@_with_sandbox
def execute(box: "Sandbox", command: tuple[str, ...]) -> None:
    """Run a command against the sandbox, starting it if need be."""
    from osc.sandbox.control import SandboxError

    _start(box)
    displaced = box.displaced(os.environ)
    environment = {k: v for k, v in os.environ.items() if k not in displaced} | box.exports(
        os.environ
    )
    # `osc` in the command means this osc, even if it was called by its path.
    search_path = [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    environment["PATH"] = os.pathsep.join(search_path)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise SandboxError(f"Cannot run {command[0]}: {error.strerror}.") from error


@sandbox.command()
@_with_sandbox
def down(box: "Sandbox") -> None:
    """Stop the sandbox, and remove all that was made in it."""
    click.echo(
        "The sandbox is stopped and empty." if box.down() else "No sandbox was running.", err=True
    )
