"""Ends a command: its failure on standard error, and its report as text or as JSON."""

import json
import re
import traceback
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import click

from osc.cli import artifacts as artifact_files
from osc.cli.text import VIEWS
from osc.cli.text.times import time_table
from osc.cli.text.view import View
from osc.model.artifacts import Artifacts
from osc.model.errors import OscError, Stopped
from osc.model.redaction import redact

SCHEMA = 1
_REPORT_IT = "This is a fault in osc. Run it again with --debug, and report it."


@dataclass
class Failure:
    kind: str
    message: str
    remedy: str
    exit_code: int

    @classmethod
    def of(cls, error: BaseException, view: View) -> "Failure":
        report = view.report
        if isinstance(error, OscError):
            failure = cls(error.kind, error.cause, error.remedy, error.exit_code)
        elif isinstance(error, Stopped):
            during = [f' during "{step.title}"' for step in report.steps if step.failed]
            during += [f' after "{step.title}"' for step in report.steps[-1:]]
            what = "The --timeout passed" if error.kind == "timeout" else "Interrupted"
            failure = cls(error.kind, f"{what}{''.join(during[:1])}.", "", error.exit_code)
        elif isinstance(error, click.Abort):
            failure = cls("usage", "The question got no answer.", "", 2)
        elif isinstance(error, OSError):
            failure = cls("local", f"Trouble on this machine: {error}", "", 1)
        else:
            failure = cls("internal", f"{type(error).__name__}: {error}", _REPORT_IT, 1)
        # Not the commands below, which a short password such as "demo" would garble.
        failure.message, failure.remedy = redact(failure.message), redact(failure.remedy)
        if report.resume and (failure.kind != "usage" or any(s.changed for s in report.steps)):
            failure.remedy += (
                f"\nTo resume: {view.command(*report.resume, with_config=True)}"
                f"\nTo delete: {view.command('delete', report.id)}"
            )
        failure.remedy = failure.remedy.strip()
        if report.id and failure.kind != "drift":
            report.state = "failed"
        return failure

    def show(self) -> None:
        with suppress(OSError):
            click.echo(f"{click.style('ERROR:', fg='red', bold=True)} {self.message}", err=True)
            if self.remedy:
                click.echo(self.remedy, err=True)

    def as_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message, "remedy": self.remedy}


def show_bad_usage(error: click.UsageError, *, as_json: bool) -> int:
    """For what was found before any command could start."""
    path = error.ctx.command_path if error.ctx else "osc"
    failure = Failure("usage", error.format_message(), f"See `{path} --help`.", 2)
    failure.show()
    if as_json:
        click.echo(json.dumps({"schema": SCHEMA, "error": failure.as_json()}, indent=2))
    return failure.exit_code


def show_traceback(error: BaseException) -> None:
    click.echo(redact("".join(traceback.format_exception(error))), err=True)


def keep(
    view: View, artifacts: Artifacts, command: str, named: str | None, failure: Failure | None
) -> None:
    """Write the artifacts, also of a command that ended before it knew its cluster."""
    if not artifacts.clusters:
        artifacts.folder(named if named and re.fullmatch(r"\w[\w.-]{0,47}", named) else "osc")
    ending = [f"ERROR: {failure.message}", failure.remedy] if failure else []
    log = "".join(f"{line}\n" for line in [*view.report.progress.transcript, *ending])
    try:
        artifact_files.write(artifacts, command, view.report, _as_json(view, failure), log)
    except OSError as error:
        view.report.progress.say(f"Warning: the artifacts are not complete: {error}")


def show(view: View, text_view: str, failure: Failure | None, *, as_json: bool) -> bool:
    """Return whether the reader has all that it wanted."""
    view.failed = failure is not None
    lines = [json.dumps(_as_json(view, failure), indent=2)] if as_json else VIEWS[text_view](view)
    for line in time_table(view.report.steps):
        view.report.progress.say(line)
    if failure:
        failure.show()
    try:
        for line in lines:
            click.echo(line)
    except BrokenPipeError:
        pass  # the reader has had enough, as `head` does
    except OSError as error:
        view.report.progress.say(f"ERROR: Cannot write to standard output: {error.strerror}.")
        return False
    return True


def _as_json(view: View, failure: Failure | None) -> dict[str, Any]:
    report, cluster = view.report, view.report.cluster
    result: dict[str, Any] = {"schema": SCHEMA}
    if report.id:
        result |= {"id": report.id, "ose_version": report.ose_version}
        result |= {"distribution": cluster.spec.distribution} if cluster else {}
        result |= {"state": report.state} if report.state else {}
        result["api_url"] = cluster.api_url if cluster and view.has_master else None
        result["hosts"] = [
            {name: getattr(host, name) for name in ("hostname", "roles", "private_ip", "public_ip")}
            for host in (cluster.hosts if cluster else ())
        ]
    if report.steps:
        result["steps"] = [
            {"name": step.name, "changed": step.changed, "seconds": step.seconds}
            for step in report.steps
        ]
    if report.checks:
        result["checks"] = [
            asdict(check) | {"detail": redact(check.detail)} for check in report.checks
        ]
    result |= report.facts
    if failure:
        result["error"] = failure.as_json()
    return result
