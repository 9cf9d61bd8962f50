"""Keeps secrets out of all that is shown or logged."""

import json
import re
from collections.abc import Iterator
from typing import Any

MASK = "********"
_SHORTEST_SECRET = 4  # masking anything shorter would shred the text around it
_secrets: set[str] = set()

# Secrets that osc never learns, known by their shape.
_SHAPES = re.compile(
    r"\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----"
    r"|(?<=access_token=)[\w-]+"
    r"|(?<=Bearer )[\w.~+/-]{16,}"
    r"|(?<=has been set to )\w+",  # the router's statistics password
    re.DOTALL,
)
_SECRET_NAME = re.compile(
    r"(pass(word|wd|phrase)?|secrets?|token|(secret|access|account|api)_?key)$", re.IGNORECASE
)


def protect(secret: str) -> None:
    """Have `redact` mask this text from now on, also where JSON or Python has quoted it."""
    if len(secret) >= _SHORTEST_SECRET:
        _secrets.update((secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], ascii(secret)[1:-1]))


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _SHAPES.sub(MASK, text)


def masked(value: Any, *, is_secret: bool = False) -> Any:
    """A copy of JSON-like data, without the text under any key that is named like a secret."""
    if isinstance(value, dict):
        return {
            key: masked(item, is_secret=is_secret or bool(_SECRET_NAME.search(str(key))))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [masked(item, is_secret=is_secret) for item in value]
    return MASK if is_secret and value and value is not True else value


def secrets_in(value: Any) -> Iterator[str]:
    """The texts that `masked` hides."""

    def leaves(item: Any) -> list[Any]:
        if not isinstance(item, dict | list | tuple):
            return [item]
        parts = item.values() if isinstance(item, dict) else item
        return [leaf for part in parts for leaf in leaves(part)]

    pairs = zip(leaves(value), leaves(masked(value)), strict=True)
    return (str(plain) for plain, shown in pairs if plain != shown)
