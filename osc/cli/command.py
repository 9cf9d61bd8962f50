"""What all commands share: options made from the settings, signals, and how they end."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from osc.cli.help import HEADINGS, HELP_ALL, write_options
from osc.cli.signals import Signals

if TYPE_CHECKING:
    from osc.model.artifacts import Artifacts
    from osc.workflows.context import Context

SCHEMA = 1
AFTER_DASHES = "osc.after_dashes"
_SHARED = {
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


class Command(click.Command):
    """A command that offers some of the settings, by topic or by name, and some shared options.

    Its callback takes a workflow's Context, and `show` prints the report as text. Where there
    are more options than fit a screen, `usual` names those that `--help` shows.
    """

    def __init__(
        self,
        *args: Any,
        shared: Sequence[str],
        settings: Sequence[str] = (),
        usual: Sequence[str] = (),
        show: str = "",
        takes_command: bool = False,
        aliases: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.params += [_SHARED[name] for name in shared] + [HELP_ALL] * bool(usual)
        self._offered, self._show, self._takes_command = settings, show, takes_command
        self._aliases, self._usual = aliases or {}, usual

    @cached_property
    def _setting_options(self) -> dict[click.Parameter, str]:
        """Each with its heading. Built late: `osc --help` should not wait for pydantic."""
        if not self._offered:
            return {}
        from osc.model.given import flag_of
        from osc.model.spec import SETTINGS, Spec

        options: dict[click.Parameter, str] = {}
        for name, setting in SETTINGS.items():
            if setting.has_flag and {name, setting.topic} & {*self._offered}:
                flag, default = flag_of(name), Spec.model_fields[name].default
                if isinstance(default, bool):
                    flag = f"{flag}/--no-{flag[2:]}"
                flags = [*filter(None, [setting.short_flag]), flag]
                option = click.Option(
                    flags,
                    default=None,
                    multiple=setting.repeats,
                    metavar=setting.metavar,
                    help=setting.describe(default),
                    shell_complete=complete_id if name == "name" else None,
                )
                options[option] = HEADINGS[setting.topic]
        return options

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._setting_options, *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_options(ctx, formatter, self._setting_options, self._usual)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        self._signals = Signals()
        if self._takes_command and "--" in args:
            args, ctx.meta[AFTER_DASHES] = args[: args.index("--")], args[args.index("--") + 1 :]
        words = (arg.partition("=") for arg in args)
        args = [self._aliases.get(flag, flag) + equals + value for flag, equals, value in words]
        # The bash tools took `-k=KEY`, whose value click would read as `=KEY`.
        split = [arg.split("=", 1) if re.match(r"-[a-z]=", arg) else [arg] for arg in args]
        return super().parse_args(ctx, [part for parts in split for part in parts])

    def invoke(self, ctx: click.Context) -> int:
        from osc.cli import output
        from osc.cli.progress import open_progress
        from osc.model.artifacts import Artifacts
        from osc.model.errors import Stopped
        from osc.model.report import Report

        assert self.callback
        own = dict(ctx.params)
        flags = {str(option.name): own.pop(str(option.name)) for option in self._setting_options}
        flags = {
            name: ",".join(value) or None if isinstance(value, tuple) else value
            for name, value in flags.items()
        }
        shared = {name: own.pop(name, None) for name in _SHARED}
        report = Report(open_progress(debug=bool(shared["debug"])))
        view = output.View(
            report, _state_dir(shared), _flags_to_repeat(ctx), own, bool(shared["dry_run"])
        )
        wants_artifacts = shared["artifacts"] and not shared["dry_run"]
        artifacts = Artifacts(Path(shared["artifacts"])) if wants_artifacts else None
        status, failure = 0, None
        try:
            if artifacts:
                artifacts.prepare()
            with self._signals.stoppable(_limit_s(shared["timeout"])):
                status = self.callback(_context(report, flags, shared, artifacts), **own) or 0
        except (Exception, Stopped) as error:
            failure = output.Failure.of(error, view)
            status = failure.exit_code
            if shared["debug"] and not isinstance(error, Stopped):
                output.show_traceback(error)
        if artifacts:
            named = report.id or own.get("cluster") or flags.get("name")
            output.keep(view, artifacts, str(self.name), named, failure)
        was_shown = output.show(view, self._show, failure, as_json=bool(shared["json"]))
        return status or int(not was_shown)


def command(name: str, **kwargs: Any) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command, **kwargs)


def fail(message: str, remedy: str, as_json: bool) -> int:
    """Report bad usage that was found before any command could start."""
    click.echo(f"ERROR: {message}\n{remedy}", err=True)
    if as_json:
        error = {"kind": "usage", "message": message, "remedy": remedy}
        click.echo(json.dumps({"schema": SCHEMA, "error": error}, indent=2))
    return 2


def complete_id(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    """From the local state, since a shell cannot wait for a cloud."""
    from osc.model.state import stored_names

    given = ctx.params.get("state_dir") or os.environ.get("OSC_STATE_DIR")
    return [
        name for name in stored_names(_state_dir({"state_dir": given})) if name.startswith(start)
    ]


def default_state_dir() -> Path:
    import platformdirs

    try:
        return platformdirs.user_state_path("osc").expanduser()
    except RuntimeError:
        raise click.UsageError("There is no home directory, so give --state-dir.") from None


def _state_dir(shared: dict[str, Any]) -> Path:
    return Path(shared["state_dir"] or default_state_dir()).expanduser().absolute()


def _context(
    report: Any, flags: dict[str, Any], shared: dict[str, Any], artifacts: "Artifacts | None"
) -> "Context":
    from osc.model.given import collect
    from osc.workflows.context import Context

    given = collect(flags, os.environ, shared["config"])
    return Context(
        report,
        given,
        _state_dir(shared),
        shared["os_cloud"],
        dry_run=bool(shared["dry_run"]),
        artifacts=artifacts,
        deletes_on_failure=shared["on_failure"] == "delete",
        timeout_s=_limit_s(shared["timeout"]),
    )


def _flags_to_repeat(ctx: click.Context) -> dict[str, str]:
    """The flags without which a suggested command would not find the same cluster."""
    return {
        _SHARED[name].opts[0]: str(ctx.params[name])
        for name in ("config", "os_cloud", "state_dir")
        if ctx.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
    }


def _limit_s(timeout: str | None) -> int:
    from osc.model.errors import UsageError
    from osc.model.values import seconds

    try:
        return seconds(timeout or 0)
    except ValueError as error:
        raise UsageError(f"--timeout: {error}.") from None


cluster_argument = click.argument("cluster", metavar="ID", shell_complete=complete_id)
yes_option = click.option(
    "-y", "--yes", is_flag=True, help="Do not ask. Without a terminal, it never does."
)
