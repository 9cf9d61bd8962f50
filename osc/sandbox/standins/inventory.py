"""Reads an INI inventory as Ansible 1.9 does, quirks included."""

import ast
import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from osc.sandbox.standins.calls import CommandError


@dataclass
class Inventory:
    groups: dict[str, list[str]] = field(default_factory=dict)
    _children: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _group_variables: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    _host_variables: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    @classmethod
    def parse(cls, text: str) -> "Inventory":
        inventory, group, kind = cls(), "ungrouped", ""
        for line in map(str.strip, text.splitlines()):
            if not line or line.startswith(("#", ";")):
                continue
            if line.startswith("["):
                group, _, kind = line.strip("[]").partition(":")
                inventory.groups.setdefault(group, [])
            elif kind == "children":
                inventory._children[group].append(line)
            elif kind == "vars":
                name, _, value = line.partition("=")
                inventory._group_variables[group][name.strip()] = _value(value.strip())
            else:
                host, *pairs = shlex.split(line.partition("#")[0])
                inventory.groups.setdefault(group, []).append(host)
                for name, _, value in (pair.partition("=") for pair in pairs):
                    inventory._host_variables[host][name] = _value(value)
        for child in (child for children in inventory._children.values() for child in children):
            if child not in inventory.groups:
                raise CommandError(f"ERROR: child group is not defined: ({child})")
        return inventory

    def variables(self, host: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for group, variables in self._group_variables.items():
            if any(host in self.groups[name] for name in (group, *self._children.get(group, ()))):
                found |= variables
        return found | self._host_variables.get(host, {})


def _value(text: str) -> Any:
    try:
        return text if "#" in text else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
