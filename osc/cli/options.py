"""The options and arguments that several commands share. The settings' own are not among them."""

import os
from pathlib import Path

import click

SHARED = {
    "config": click.Option(
        ["--config"], type=Path, metavar="FILE", help="A YAML file of settings."
    ),
    "os_cloud": click.Option(["--os-cloud"], metavar="NAME", help="An entry of clouds.yaml."),
    "dry_run": click.Option(
        ["--dry-run"], is_flag=True, help="Say what would change; change nothing."
    ),
    "timeout": click.Option(
        ["--timeout"],
        envvar="OSC_TIMEOUT",
        default="2h",
        metavar="TIME",
        help="Stop after this long. Default: 2h.",
    ),
    "artifacts": click.Option(
        ["--artifacts"],
        envvar="ARTIFACTS",
        metavar="DIR",
        help="Keep results and logs here. Default: $ARTIFACTS.",
    ),
    "on_failure": click.Option(
        ["--on-failure"],
        type=click.Choice(["keep", "delete"], case_sensitive=False),
        envvar="OSC_ON_FAILURE",
        help="What becomes of a new cluster. Default: keep.",
    ),
    "state_dir": click.Option(
        ["--state-dir"],
        type=Path,
        envvar="OSC_STATE_DIR",
        metavar="DIR",
        help="Default: $XDG_STATE_HOME/osc.",
    ),
    "json": click.Option(["--json"], is_flag=True, help="Print one JSON object."),
    "debug": click.Option(["--debug"], is_flag=True, help="Show each request, and tracebacks."),
}
CLOUD_OPTIONS = ("os_cloud", "timeout", "state_dir", "json", "debug")


def _default_state_dir() -> Path:
    import platformdirs

    try:
        return platformdirs.user_state_path("osc").expanduser()
    except RuntimeError:
        raise click.UsageError("There is no home directory, so give --state-dir.") from None


def state_dir_of(given: str | Path | None) -> Path:
    return Path(given or _default_state_dir()).expanduser().absolute()


def complete_id(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    """From the local state, since a shell cannot wait for a cloud."""
    from osc.model.directory import stored_names

    state_dir = state_dir_of(ctx.params.get("state_dir") or os.environ.get("OSC_STATE_DIR"))
    return [name for name in stored_names(state_dir) if name.startswith(start)]


cluster_argument = click.argument("cluster", metavar="ID", shell_complete=complete_id)
yes_option = click.option(
    "-y", "--yes", is_flag=True, help="Do not ask. Without a terminal, it never does."
)
