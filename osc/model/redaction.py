"""Keeps secrets out of all that is shown or logged."""

import re

MASK = "********"
_SHORTEST_SECRET = 4  # masking anything shorter would shred the text around it
_secrets: set[str] = set()

# Secrets that osc never learns, known by their shape.
_SHAPES = re.compile(
    r"\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----"
    r"|(?<=access_token=)[\w-]+"
    r"|(?<=has been set to )\w+",  # the router's statistics password
    re.DOTALL,
)


def protect(secret: str) -> None:
    """Have `redact` mask this text from now on."""
    if len(secret) >= _SHORTEST_SECRET:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _SHAPES.sub(MASK, text)
