"""The `osc` command."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from osc import __version__
from osc.cli import clusters, handover, images, lifetime, provision, sandbox, settings, worker


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, "--version", prog_name="osc")
def osc() -> None:
    """Make OpenShift 3 clusters on OpenStack, and prove that they work.

    \b
    Rehearse:  osc sandbox exec -- osc provision --ose-version=3.1
    For real:  osc provision --ose-version=3.1 --key=KEY --repos=URL
    """


for command in (
    *provision.COMMANDS,
    *clusters.COMMANDS,
    *lifetime.COMMANDS,
    *handover.COMMANDS,
    *images.COMMANDS,
    *settings.COMMANDS,
    sandbox.sandbox,
    worker.worker,
):
    osc.add_command(command)


def main() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by a daemon
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    try:
        status = osc.main(prog_name="osc", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.UsageError as error:
        from osc.cli.output import show_bad_usage

        status = show_bad_usage(error, as_json="--json" in sys.argv)
    except click.Abort:
        status = 130
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # a worker may be stuck in a request, and a normal exit would wait for it
