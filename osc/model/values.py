"""The kinds of value that settings hold, each with its own check and wording."""

import os
import re
import unicodedata
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, SecretStr, WithJsonSchema

from osc.model.releases import DISTRIBUTIONS, VERSIONS

_DNS_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_DNS_NAME = rf"{_DNS_LABEL}(\.{_DNS_LABEL})*"
_PROVIDER_SECRETS = ("bindPassword", "clientSecret")
_LONGEST_LIFETIME_DAYS = 3650
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {wanted}")
        return text

    return AfterValidator(check)


def _one_line(text: str) -> str:
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text):
        raise ValueError("must not hold line breaks, control characters or undecodable bytes")
    return text


def _secret(secret: SecretStr) -> SecretStr:
    if not _one_line(secret.get_secret_value()):
        raise ValueError("must not be empty")
    return secret


def _release(text: str) -> str:
    match = re.fullmatch(r"v?(\d+\.\d+)(\.\d+)*", text.strip(), re.IGNORECASE)
    if not match or match[1] not in VERSIONS:
        raise ValueError(f"{text!r} is not a known release; those are {', '.join(VERSIONS)}")
    return match[1]


def _distribution(text: str) -> str:
    if text.strip().lower() not in DISTRIBUTIONS:
        raise ValueError(f"{text!r} is not {' or '.join(DISTRIBUTIONS)}")
    return text.strip().lower()


def _one_or_three(count: int) -> int:
    if count not in (1, 3):
        raise ValueError("must be 1 or 3: two masters survive no more failures than one")
    return count


def _masters(value: Any) -> Any:
    """Kept as one text, since there is usually one."""
    listed = _between_commas(value)
    if not (isinstance(listed, list) and all(isinstance(item, str) for item in listed)):
        return value
    _one_or_three(len(listed))
    return ",".join(map(_host_pair, listed))


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.password:
        raise ValueError("a URL must not hold a password, which would show in commands and logs")
    if parts.scheme not in ("http", "https", "ftp", "file") or re.search(r"[^!-~]|[\"'\\]", text):
        raise ValueError(f"{text!r} is not an http, https, ftp or file URL")
    return text


def _network(value: Any) -> IPv4Network:
    try:
        return IPv4Network(str(value))
    except ValueError as error:
        raise ValueError(f"{value!r} is not an IPv4 network such as 10.0.0.0/8 ({error})") from None


def seconds(duration: Any) -> int:
    """Read `90`, `90s`, `45m`, `1h30m` or `2d`."""
    text = str(duration).strip().lower()
    if not re.fullmatch(r"\d{1,7}|(\d{1,4}[dhms]){1,4}", text, re.ASCII):
        raise ValueError(f"{duration!r} is not a length of time such as 90s, 45m or 2h")
    parts = re.findall(r"(\d+)([dhms]?)", text)
    return sum(int(count) * _SECONDS[unit or "s"] for count, unit in parts)


def _lifetime(duration: Any) -> int | None:
    if duration is None or str(duration).strip().lower() == "never":
        return None
    if not 0 < seconds(duration) <= _LONGEST_LIFETIME_DAYS * _SECONDS["d"]:
        raise ValueError(f"must be from 1s to {_LONGEST_LIFETIME_DAYS}d, or never")
    return seconds(duration)


def words(value: Any) -> Any:
    """Read a list that was typed on one line, with commas or spaces."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _users(value: Any) -> Any:
    entries = words(value)
    has_passwords = isinstance(value, str) and ":" in value
    if has_passwords and ("," in value or not all(":" in entry for entry in entries)):
        # The comma or the space could as well be part of a password.
        raise ValueError(
            "on one line, give each user as NAME:PASSWORD, with spaces between; "
            "for anything else, use a mapping in the --config file"
        )
    if not isinstance(entries, list):
        return entries
    users: dict[str, str | None] = {}
    for entry in entries:
        if not isinstance(entry, str):
            raise ValueError("give a list of names, or a mapping of each name to its password")
        name, colon, password = entry.partition(":")
        if name in users:
            raise ValueError(f"{name!r} is listed twice")
        users[name] = password if colon else None
    return users


def _not_a_template(value: JsonValue) -> JsonValue:
    if isinstance(value, str) and ("{{" in value or "{%" in value):
        raise ValueError("must not hold '{{' or '{%', which the installer would run as a template")
    if isinstance(value, list | dict):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _not_a_template(part)
    return value


def is_address(text: str) -> bool:
    return bool(re.fullmatch(r"[\d.]+", text))


def sides(pair: str) -> tuple[str, str]:
    """The private and the public side of `HOST` or `PRIVATE|PUBLIC`."""
    private, _, public = pair.partition("|")
    return private.strip(), (public or private).strip()


def _host_pair(text: str) -> str:
    for side in sides(text):
        try:
            IPv4Address(side)
        except ValueError:
            if is_address(side) or not re.fullmatch(r"\w[\w.-]*", side, re.ASCII):
                raise ValueError(
                    f"{text!r} is not HOST or 'PRIVATE|PUBLIC', by name or IPv4 address"
                ) from None
    return "|".join(dict.fromkeys(sides(text)))


def _between_commas(value: Any) -> Any:
    """Read a list of which an item may hold a space."""
    return (
        [item.strip() for item in value.split(",") if item.strip()]
        if isinstance(value, str)
        else value
    )


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(os.path.expanduser(_one_line(str(path))))).absolute()  # noqa: PTH111


def _copy(text: str) -> str:
    source, _, destination = _one_line(text).rpartition(":")
    if not source or not destination.startswith("/"):
        raise ValueError(f"{text!r} is not SOURCE:/DESTINATION")
    if "$" in destination:
        raise ValueError(f"{destination!r} holds '$', which Ansible would read as a variable")
    return f"{_absolute(Path(source))}:{destination}"


def _provider(provider: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if not all(isinstance(provider.get(key), str) for key in ("name", "kind")):
        raise ValueError("each provider needs a name and a kind")
    # A secret that looks like a number is still text.
    secrets = {key: str(provider[key]) for key in _PROVIDER_SECRETS if key in provider}
    return {"login": "true", "challenge": "true", **provider, **secrets}


Line = Annotated[str, Field(min_length=1, max_length=255), AfterValidator(_one_line)]
Login = Annotated[Line, AfterValidator(_not_a_template)]
Secret = Annotated[SecretStr, Field(max_length=1024), AfterValidator(_secret)]
ClusterName = Annotated[
    str,
    _matching(
        r"[A-Za-z0-9][\w.-]{0,47}",
        "a name of at most 48 letters, digits, '.', '_' and '-' that starts with a letter or digit",
    ),
]
NamePrefix = Annotated[ClusterName, Field(max_length=39)]
ReleaseVersion = Annotated[str, AfterValidator(_release), Field(examples=VERSIONS)]
Distribution = Annotated[str, AfterValidator(_distribution), Field(examples=DISTRIBUTIONS)]
DnsName = Annotated[
    str,
    AfterValidator(lambda text: text.lower().removesuffix(".")),
    _matching(_DNS_NAME, "a DNS name of letters, digits and '-'"),
]
Registry = Annotated[
    str, _matching(rf"{_DNS_NAME}(:\d{{1,5}})?", "a host name, with or without a port")
]
Url = Annotated[str, AfterValidator(_url)]
Archive = Annotated[
    Url, _matching(r"[^#]+#sha256=[0-9a-f]{64}", "a URL that ends in #sha256=CHECKSUM")
]
Network = Annotated[IPv4Network, BeforeValidator(_network)]
Port = Annotated[int, Field(ge=1, le=65535)]
Seconds = Annotated[int, BeforeValidator(seconds), WithJsonSchema({"type": "string"})]
Lifetime = Annotated[int | None, BeforeValidator(_lifetime), WithJsonSchema({"type": "string"})]

Lines = Annotated[tuple[Line, ...], BeforeValidator(words)]
Urls = Annotated[tuple[Url, ...], BeforeValidator(words)]
Networks = Annotated[tuple[Network, ...], BeforeValidator(words)]
Addresses = Annotated[tuple[IPv4Address, ...], BeforeValidator(words)]

UserName = Annotated[
    str, _matching(r"\w[\w.@+-]{0,62}", "a user name of letters, digits and . _ @ + -")
]
Users = Annotated[
    dict[UserName, Secret | None],
    BeforeValidator(_users),
    Field(min_length=1, max_length=1000),
    WithJsonSchema({"type": ["object", "array", "string"]}),
]
Variables = dict[
    Annotated[str, _matching(r"[A-Za-z_]\w*", "a variable name")],
    Annotated[JsonValue, AfterValidator(_not_a_template)],
]
FilePath = Annotated[Path, AfterValidator(_absolute)]
Paths = Annotated[tuple[FilePath, ...], BeforeValidator(_between_commas)]
Copies = Annotated[
    tuple[Annotated[str, AfterValidator(_copy)], ...], BeforeValidator(_between_commas)
]

HostPair = Annotated[str, AfterValidator(_host_pair)]
Masters = Annotated[str, BeforeValidator(_masters), WithJsonSchema({"type": ["string", "array"]})]
MasterCount = Annotated[int, AfterValidator(_one_or_three)]
HostPairs = Annotated[tuple[HostPair, ...], BeforeValidator(_between_commas)]
LoginName = Annotated[str, _matching(r"\w[\w.-]{0,31}", "a user name")]
Jump = Annotated[str, _matching(r"(\w[\w.-]*@)?\w[\w.-]*(:\d{1,5})?", "[USER@]HOST[:PORT]")]
Device = Annotated[str, _matching(r"/dev/[\w/.:+-]+", "a device such as /dev/sdb")]
Exemptions = Annotated[
    tuple[Annotated[str, _matching(r"[\w.:/-]+", "a host name, a .domain or an address")], ...],
    BeforeValidator(words),
]
Attachments = Annotated[
    tuple[
        Annotated[
            str,
            _matching(
                rf"({_DNS_LABEL}/)?{_DNS_NAME}(@[\w.-]{{1,15}})?", "[NAMESPACE/]NAME[@INTERFACE]"
            ),
        ],
        ...,
    ],
    BeforeValidator(words),
]
Provider = Annotated[
    dict[str, JsonValue], AfterValidator(_not_a_template), AfterValidator(_provider)
]
