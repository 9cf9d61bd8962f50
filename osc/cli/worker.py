"""`osc worker`, which the Kubernetes executor runs in its pods."""

import click

from osc import __version__


@click.command(hidden=True)
@click.argument("version")
def worker(version: str) -> None:
    """Run the playbook that an osc of this version sends to standard input."""
    if version != __version__:
        raise click.UsageError(f"executor_image holds osc {__version__}, not {version}.")
    from osc.hosts.jobs.worker import work

    work()
