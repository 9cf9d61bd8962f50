"""Turns what was given, over a cluster's stored settings, into one valid Spec."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from osc.model import rules
from osc.model.errors import UsageError, raise_together
from osc.model.given import Given, suggestion
from osc.model.randomness import random_text
from osc.model.redaction import protect
from osc.model.spec import SETTINGS, Spec


def checked_id(text: str) -> str:
    """A cluster's ID as it was typed. It becomes part of a path, so it is checked first."""
    if not text:
        raise UsageError("The cluster's ID is empty.")
    return cluster_name(Given().named(text))


def cluster_name(given: Given) -> str:
    """The name that was given, or a new one. It picks the stored settings, so it comes first."""
    naming = {key: value for key, value in given.settings.items() if key in ("name", "name_prefix")}
    spec, problems = _validate(naming, given)
    if problems:
        resolve(given)  # which reports these with all the others
    return spec.name or f"{spec.name_prefix}-{random_text(8)}"


def examine(given: Given, stored: Mapping[str, Any] | None = None) -> tuple[Spec, list[UsageError]]:
    """The settings, with defaults in place of bad ones, and every problem with them."""
    spec, problems = _validate({**(stored or {}), **given.settings}, given)
    spec = spec.completed()
    for secret in spec.secrets():
        protect(secret)
    broken = [given.problem(key, text) for key, text in rules.broken(spec)]
    return spec, [*given.problems, *problems, *broken]


def resolve(given: Given, stored: Mapping[str, Any] | None = None) -> Spec:
    spec, problems = examine(given, stored)
    raise_together(problems)
    return spec


def impossible_changes(spec: Spec, stored: Mapping[str, Any]) -> dict[str, UsageError]:
    """The settings that an existing cluster cannot take on."""
    new = spec.to_store()
    remedy = f"Keep the old value, or start afresh after `osc delete {spec.name}`."
    return {
        name: UsageError(
            f"{name}: cannot change from {shown(stored[name])} to {shown(new[name])} "
            "on an existing cluster.",
            remedy=remedy,
        )
        for name, setting in SETTINGS.items()
        if setting.fixed and name in stored and stored[name] != new[name]
    }


def refuse_changes(spec: Spec, stored: Mapping[str, Any]) -> None:
    raise_together(list(impossible_changes(spec, stored).values()))


def wording(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors in a user's words."""
    text: str = error["msg"].removeprefix("Value error, ")
    text = text.replace("Input should be a valid tuple", "should be a list")
    text = text.replace("Input should be a valid dictionary", "should be a mapping")
    text = text.replace(
        "Input should be a valid string", "should be one value, not a list or a mapping"
    )
    return text.removeprefix("Input ").partition(", unable to ")[0]


def shown(value: Any) -> str:
    if value in (None, []):
        return "the default"
    return ",".join(value) if isinstance(value, list) else str(value)


def _validate(settings: Mapping[str, Any], given: Given) -> tuple[Spec, list[UsageError]]:
    settings = {name: value for name, value in settings.items() if value != ""}
    try:
        return Spec.model_validate(settings), []
    except ValidationError as error:
        errors = error.errors()
    bad = {item["loc"][0] for item in errors}
    sound = Spec.model_validate(
        {name: value for name, value in settings.items() if name not in bad}
    )
    return sound, [given.problem(*_explain(item)) for item in errors]


def _explain(error: Mapping[str, Any]) -> tuple[str, str]:
    name, *inside = error["loc"]
    if error["type"] == "extra_forbidden":
        return name, "there is no such setting" + suggestion(name, SETTINGS)
    return ".".join([name, *(part for part in inside[:1] if isinstance(part, str))]), wording(error)
