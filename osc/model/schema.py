"""A JSON Schema of the settings file, for editors."""

from typing import Any

from osc.model.spec import SETTINGS, Spec


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema()
    properties = {
        name: {"anyOf": [_as_typed(field), {"type": "null"}], "description": SETTINGS[name].help}
        | ({"default": field["default"]} if field.get("default") not in (None, [], {}, "") else {})
        for name, field in schema["properties"].items()
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "osc settings",
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
    }


def _as_typed(field: dict[str, Any]) -> dict[str, Any]:
    """Widen a type to what an editor sees: `3.1` is a number to it, and a list may be one line."""
    if "anyOf" in field:
        return {"anyOf": [_as_typed(choice) for choice in field["anyOf"]]}
    kept: dict[str, Any] = {
        key: field[key]
        for key in ("type", "enum", "minimum", "maximum", "examples")
        if key in field
    }
    if field.get("type") == "string" and "enum" not in field:
        return kept | {"type": ["string", "number", "boolean"]}
    if field.get("type") == "array":
        return {"type": ["array", "string"], "items": _as_typed(field["items"])}
    return kept
