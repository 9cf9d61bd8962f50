"""A command whose options are made from the settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import click

from osc.cli.help import HEADINGS, HELP_ALL, write_options
from osc.cli.options import SHARED, complete_id
from osc.cli.signals import Signals

AFTER_DASHES = "osc.after_dashes"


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
        self.params += [SHARED[name] for name in shared] + [HELP_ALL] * bool(usual)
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
        from osc.cli.invocation import invoke

        own = dict(ctx.params)
        flags = {str(option.name): own.pop(str(option.name)) for option in self._setting_options}
        shared = {name: own.pop(name, None) for name in SHARED}
        return invoke(ctx, flags, shared, own, self._signals, self._show)


def command(name: str, **kwargs: Any) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command, **kwargs)
