"""Turns flags, the environment, a file and a cluster's stored settings into one Spec."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr, TypeAdapter, ValidationError

from osc.model import rules, values
from osc.model.errors import UsageError, raise_together
from osc.model.redaction import protect
from osc.model.settings_file import read_entries
from osc.model.spec import SETTINGS, Spec


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return "OSC_" + name.upper()


@dataclass(frozen=True)
class Given:
    """The settings that the user gave to this command, not yet checked, and where each was."""

    settings: Mapping[str, Any]
    origins: Mapping[str, str]

    def named(self, name: str) -> "Given":
        return Given({**self.settings, "name": name}, {**self.origins, "name": "the cluster's ID"})

    def overridden(self, **settings: Any) -> "Given":
        return Given({**self.settings, **settings}, self.origins)

    def about(self, *topics: str) -> "Given":
        """Only the settings of these topics; and unknown ones, so that they are still refused."""
        others = {name for name, setting in SETTINGS.items() if setting.topic not in topics}
        return Given({k: v for k, v in self.settings.items() if k not in others}, self.origins)


def collect(flags: Mapping[str, Any], environment: Mapping[str, str], file: Path | None) -> Given:
    """A flag beats the environment, which beats the file.

    An empty value counts as not given, except that an empty flag asks for the default.
    """
    if ":" in (flags.get("users") or ""):
        raise UsageError(
            "--users takes only names: anyone on this machine can read a command line.",
            remedy="Give passwords in OSC_USERS, or under `users` in the --config file.",
        )
    entries = [
        *(_file_entries(file) if file else ()),
        *((name, environment.get(variable_of(name)), variable_of(name)) for name in SETTINGS),
    ]
    given = [
        *(entry for entry in entries if entry[1] not in (None, "")),
        *((name, value, flag_of(name)) for name, value in flags.items() if value is not None),
    ]
    return Given(
        settings={name: value for name, value, _ in given},
        origins={name: origin for name, _, origin in given},
    )


def _file_entries(file: Path) -> Iterator[tuple[str, Any, str]]:
    places: dict[str, str] = {}
    for key, value, place in read_entries(file):
        name = key.lower().replace("-", "_")
        if places.setdefault(name, place) != place:
            raise UsageError(f"{place}: {name} is given twice.")
        if name == "vars_from" and isinstance(value, str | list):
            listed = [value] if isinstance(value, str) else value
            value = [file.parent / Path(str(item)).expanduser() for item in listed]
        yield name, value, place


def checked_id(text: str) -> str:
    """A cluster's ID as it was typed. It becomes part of a path, so it is checked first."""
    if not text:
        raise UsageError("The cluster's ID is empty.")
    return cluster_name(Given({}, {}).named(text))


def cluster_name(given: Given) -> str:
    """The name that was given, or a new one. It picks the stored settings, so it comes first."""
    only_name = {key: value for key, value in given.settings.items() if key == "name"}
    return _validate(only_name, given).name


def resolve(given: Given, stored: Mapping[str, Any] | None = None) -> Spec:
    """Lay what was given over what is stored, and report every problem at once."""
    spec = _validate({**(stored or {}), **given.settings}, given)
    for secret in (spec.rhsm_password, spec.rhsm_activation_key, *spec.users.values()):
        if isinstance(secret, SecretStr):
            protect(secret.get_secret_value())
    raise_together([_problem(name, text, given) for name, text in rules.broken(spec)])
    return spec


def refuse_changes(spec: Spec, stored: Mapping[str, Any]) -> None:
    """Refuse settings that an existing cluster cannot take on."""
    new = spec.to_store()
    remedy = f"Keep the old value, or start afresh after `osc delete {spec.name}`."
    raise_together(
        [
            UsageError(
                f"{name}: cannot change from {_shown(stored[name])} to {_shown(new[name])} "
                "on an existing cluster.",
                remedy=remedy,
            )
            for name, setting in SETTINGS.items()
            if setting.fixed and name in stored and stored[name] != new[name]
        ]
    )


def installer_variables(spec: Spec) -> dict[str, Any]:
    """The user's own variables: each file of `vars_from` in turn, then `vars`."""
    variables: dict[str, Any] = {}
    problems = []
    adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(values.Variables)
    for path in spec.vars_from:
        for name, value, place in read_entries(path, all_variables=True):
            try:
                variables |= adapter.validate_python({name: value})
                texts = list(rules.owned_variables([name]))
            except ValidationError as error:
                texts = [f"{name}: {_wording(item)}" for item in error.errors()]
            problems += [UsageError(f"vars_from ({place}): {text}.") for text in texts]
    raise_together(problems)
    return variables | spec.vars


def _validate(settings: Mapping[str, Any], given: Given) -> Spec:
    try:
        return Spec.model_validate({name: value for name, value in settings.items() if value != ""})
    except ValidationError as error:
        problems = [_problem(*_explain(item), given) for item in error.errors()]
    raise_together(problems)
    raise AssertionError("a validation error lists at least one problem")


def _explain(error: Mapping[str, Any]) -> tuple[str, str]:
    name, *inside = error["loc"]
    if error["type"] == "extra_forbidden":
        return name, "there is no such setting" + suggestion(name, SETTINGS)
    keys = [part for part in inside[:1] if isinstance(part, str)]
    return name, ": ".join([*keys, _wording(error)])


def _wording(error: Mapping[str, Any]) -> str:
    text: str = error["msg"].removeprefix("Value error, ")
    text = text.replace("Input should be a valid tuple", "should be a list")
    text = text.replace("Input should be a valid dictionary", "should be a mapping")
    return text.removeprefix("Input ").partition(", unable to ")[0]


def _problem(name: str, text: str, given: Given) -> UsageError:
    origin = f" ({given.origins[name]})" if name in given.origins else ""
    return UsageError(f"{name}{origin}: {text}{'' if text.endswith('?') else '.'}")


def _shown(value: Any) -> str:
    if value in (None, []):
        return "the default"
    return ",".join(value) if isinstance(value, list) else str(value)


def suggestion(word: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {near[0]}?" if near else ""
