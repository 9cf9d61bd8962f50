"""Lays out a command's options: the few that most runs need, or all of them by topic."""

from collections.abc import Collection, Mapping

import click

_WANTS_ALL = "osc.help_all"
HEADINGS = {
    "cluster": "What to make",
    "expiry": "When it ends",
    "executor": "Where Ansible runs",
    "image_build": "The cloud",
    "cloud": "The cloud",
    "hosts": "Hosts of your own",
    "ssh": "SSH",
    "ssh_access": "SSH",
    "openshift": "OpenShift",
    "site": "The site",
    "files": "Files to copy",
    "sources": "Where hosts download from",
    "waits": "Waiting",
    "checks": "Waiting",
    "s2i": "The S2I check",
}


def _show_all(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        ctx.meta[_WANTS_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()


HELP_ALL = click.Option(
    ["--help-all"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_all,
    help="Show every option.",
)


def write_options(
    ctx: click.Context,
    formatter: click.HelpFormatter,
    headings: Mapping[click.Parameter, str],
    usual: Collection[str],
) -> None:
    is_short = usual and not ctx.meta.get(_WANTS_ALL)
    sections: dict[str, list[tuple[str, str]]] = {}
    for option in ctx.command.get_params(ctx):
        if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
            if not is_short:
                sections.setdefault(headings.get(option, "Options"), []).append(record)
            elif option.name in usual or option is HELP_ALL:
                sections.setdefault("Usual options", []).append(record)
    for heading, records in sections.items():
        with formatter.section(heading):
            formatter.write_dl(records)
