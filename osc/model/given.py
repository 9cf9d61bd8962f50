"""Gathers what the user gave, from flags, the environment and a file, without judging it."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from osc.model import conf_file
from osc.model.errors import UsageError
from osc.model.settings_file import Contents, Entry, read_bytes, read_yaml
from osc.model.spec import SETTINGS


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return "OSC_" + name.upper()


def suggestion(word: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {near[0]}?" if near else ""


@dataclass(frozen=True)
class Given:
    settings: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)  # also of `vars.NAME` and the like
    problems: tuple[UsageError, ...] = ()  # those found in reading

    def named(self, name: str) -> "Given":
        return self.overridden(name=name)

    def overridden(self, **settings: Any) -> "Given":
        return replace(self, settings={**self.settings, **settings})

    def about(self, *topics: str) -> "Given":
        """Only the settings of these topics; and unknown ones, so that they are still refused."""
        others = {name for name, setting in SETTINGS.items() if setting.topic not in topics}
        return replace(self, settings={k: v for k, v in self.settings.items() if k not in others})

    def origin(self, key: str) -> str | None:
        return self.origins.get(key) or self.origins.get(key.partition(".")[0])

    def describe(self, key: str, text: str) -> str:
        """A sentence about a setting, or about `setting.entry`, that says where it was given."""
        name, _, entry = key.partition(".")
        origin = f" ({self.origin(key)})" if self.origin(key) else ""
        sentence = text if text.endswith("?") else f"{text}."
        return ": ".join(filter(None, [name + origin, entry, sentence]))

    def problem(self, key: str, text: str) -> UsageError:
        return UsageError(self.describe(key, text))


def collect(flags: Mapping[str, Any], environment: Mapping[str, str], file: Path | None) -> Given:
    """A flag beats the environment, which beats the file.

    An empty value counts as not given, except that an empty flag asks for the default.
    """
    if ":" in (flags.get("users") or ""):
        raise UsageError(
            "--users takes only names: anyone on this machine can read a command line.",
            remedy="Give passwords in OSC_USERS, or under `users` in the --config file.",
        )
    # The bash tools' own variables come first, since their files override them.
    sources = [conf_file.from_environment(environment), _read_file(file) if file else Contents()]
    entries = [entry for source in sources for entry in source.entries]
    entries += [
        Entry(name, environment.get(variable_of(name)), variable_of(name)) for name in SETTINGS
    ]
    entries = [entry for entry in entries if entry.value not in (None, "")]
    entries += [
        Entry(name, value, flag_of(name)) for name, value in flags.items() if value is not None
    ]
    winners = {entry.key: entry for entry in entries}
    origins = {name: entry.place for name, entry in winners.items()}
    for name, entry in winners.items():
        origins |= {f"{name}.{key}": place for key, place in entry.inner_places.items()}
    return Given(
        {name: entry.value for name, entry in winners.items()},
        origins,
        tuple(problem for source in sources for problem in source.problems),
    )


def _read_file(file: Path) -> Contents:
    data = read_bytes(file)
    contents = conf_file.read(file, data) if conf_file.looks_like(data) else read_yaml(file, data)
    entries: dict[str, Entry] = {}
    for entry in contents.entries:
        name = entry.key.lower().replace("-", "_")
        if name in entries:
            contents.problems.append(UsageError(f"{entry.place}: {name} is given twice."))
        is_path = name in SETTINGS and SETTINGS[name].holds_paths
        entries[name] = replace(
            entry, key=name, value=_beside(file, entry.value) if is_path else entry.value
        )
    return Contents(list(entries.values()), contents.problems)


def _beside(file: Path, value: Any) -> Any:
    """A path in a file is relative to that file."""
    if isinstance(value, list):
        return [_beside(file, item) for item in value]
    if isinstance(value, str) and value and not value.startswith(("/", "~")):
        return f"{file.parent.absolute()}/{value}"
    return value
