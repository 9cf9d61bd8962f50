"""One run of a command: its context, its time limit, and how it ends."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from osc.cli import output
from osc.cli.options import SHARED, state_dir_of
from osc.cli.progress import open_progress
from osc.cli.signals import Signals
from osc.cli.text.view import View
from osc.model.artifacts import Artifacts
from osc.model.errors import Stopped, UsageError
from osc.model.given import collect
from osc.model.report import Report
from osc.model.values import seconds
from osc.workflows.context import Context

Values = Mapping[str, Any]


def invoke(
    ctx: click.Context, flags: Values, shared: Values, own: Values, signals: Signals, show: str
) -> int:
    """Given the settings' flags, the shared options and the command's own; return its exit code."""
    assert ctx.command.callback
    report = Report(open_progress(debug=bool(shared["debug"])))
    state_dir, dry_run = state_dir_of(shared["state_dir"]), bool(shared["dry_run"])
    view = View(report, state_dir, _flags_to_repeat(ctx), own, dry_run)
    wants_artifacts = shared["artifacts"] and not dry_run
    artifacts = Artifacts(Path(shared["artifacts"])) if wants_artifacts else None
    status, failure = 0, None
    try:
        if artifacts:
            artifacts.prepare()
        with signals.stoppable(limit_s := _limit_s(shared["timeout"])):
            context = Context(
                report,
                collect(_joined(flags), os.environ, shared["config"]),
                state_dir,
                shared["os_cloud"],
                dry_run=dry_run,
                artifacts=artifacts,
                deletes_on_failure=shared["on_failure"] == "delete",
                timeout_s=limit_s,
            )
            status = ctx.command.callback(context, **own) or 0
    except (Exception, Stopped) as error:
        failure = output.Failure.of(error, view)
        status = failure.exit_code
        if shared["debug"] and not isinstance(error, Stopped):
            output.show_traceback(error)
    if artifacts:
        named = report.id or own.get("cluster") or flags.get("name")
        output.keep(view, artifacts, str(ctx.command.name), named, failure)
    was_shown = output.show(view, show, failure, as_json=bool(shared["json"]))
    return status or int(not was_shown)


def _joined(flags: Values) -> Values:
    """A flag that was repeated is read like one list."""
    return {
        name: ",".join(value) or None if isinstance(value, tuple) else value
        for name, value in flags.items()
    }


def _flags_to_repeat(ctx: click.Context) -> dict[str, str]:
    """The flags without which a suggested command would not find the same cluster."""
    return {
        SHARED[name].opts[0]: str(ctx.params[name])
        for name in ("config", "os_cloud", "state_dir")
        if ctx.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
    }


def _limit_s(timeout: str | None) -> int:
    try:
        return seconds(timeout or 0)
    except ValueError as error:
        raise UsageError(f"--timeout: {error}.") from None
