"""Reads YAML files of settings and of installer variables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from osc.model.errors import UsageError

MOST_BYTES = 1_000_000
MOST_VALUES = 50_000  # aliases can multiply a small file without end
MOST_DEPTH = 30
_TYPED = ("vars", "identity_providers")


@dataclass(frozen=True)
class Entry:
    key: str
    value: Any
    place: str
    inner_places: Mapping[str, str] = field(default_factory=dict)  # of a mapping's own keys


@dataclass
class Contents:
    entries: list[Entry] = field(default_factory=list)
    problems: list[UsageError] = field(default_factory=list)


def read_bytes(path: Path, limit: int = MOST_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit:,} bytes.")
    return data


def read_yaml(path: Path, data: bytes, *, all_variables: bool = False) -> Contents:
    """Settings stay the text that was typed, so `3.10` is never 3.1.

    Only what goes to the installer, to which types matter, may be a boolean or a whole number.
    """
    root, reader = _compose(path, data), _Reader(path)
    if root is None or root.tag.endswith(":null"):
        return Contents()
    if not isinstance(root, yaml.MappingNode):
        raise UsageError(f"{path} must hold lines of the form `name: value`.")
    entries = []
    for key, node in reader.pairs(root):
        typed = all_variables or key.value.lower().replace("-", "_") in _TYPED
        value = reader.value(node, typed=typed)
        inner = node.value if isinstance(node, yaml.MappingNode) else ()
        entries.append(
            Entry(key.value, value, reader.place(key), {k.value: reader.place(k) for k, _ in inner})
        )
    return Contents(entries, reader.problems)


def _compose(path: Path, data: bytes) -> yaml.Node | None:
    try:
        root: yaml.Node | None = yaml.compose(data, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = re.sub(r"(alias|anchor|handle) .*", r"\1", error.problem or "")
        raise UsageError(
            f"{path}, line {line}: not valid YAML: {problem}.",
            remedy="A value with ': ', or that starts with a sign such as * or @, needs quotes.",
        ) from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not text.", remedy="Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested more than {MOST_DEPTH} deep.") from None
    return root


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = 0
        self.problems: list[UsageError] = []

    def place(self, node: yaml.Node) -> str:
        return f"{self._path}, line {node.start_mark.line + 1}"

    def pairs(self, mapping: yaml.MappingNode) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        seen = set()
        for key, value in mapping.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                raise UsageError(f"{self.place(key)}: a key must be a plain name.")
            if key.value in seen:
                self.problems.append(UsageError(f"{self.place(key)}: {key.value} is given twice."))
                continue
            seen.add(key.value)
            yield key, value

    def value(self, node: yaml.Node, *, typed: bool, depth: int = 0) -> Any:
        self._values += 1
        if self._values > MOST_VALUES or depth > MOST_DEPTH:
            raise UsageError(
                f"{self._path} holds more than {MOST_VALUES:,} values, "
                f"or is nested more than {MOST_DEPTH} deep."
            )
        if not node.tag.startswith("tag:yaml.org"):
            raise UsageError(f"{self.place(node)}: put a value that starts with '!' in quotes.")
        if isinstance(node, yaml.MappingNode):
            return {
                key.value: self.value(item, typed=typed, depth=depth + 1)
                for key, item in self.pairs(node)
            }
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, typed=typed, depth=depth + 1) for item in node.value]
        return _scalar(node.value, node.tag.rpartition(":")[2], typed)


def _scalar(text: str, tag: str, typed: bool) -> Any:
    if tag == "null":
        return None
    if typed and tag == "bool" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if typed and tag == "int" and re.fullmatch(r"0|-?[1-9]\d{0,17}", text):
        return int(text)
    return text
