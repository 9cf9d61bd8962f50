"""Turns a playbook's events into progress, a log and an outcome, wherever it ran."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from osc.model.cluster import Host
from osc.model.errors import (
    DnsError,
    ImageError,
    InstallerError,
    OscError,
    PackageError,
    SshError,
    StorageError,
)
from osc.model.redaction import redact
from osc.model.report import Progress

Event = dict[str, Any]
_NOTICEABLE_S = 1
_ENDINGS = {f"runner_on_{end}" for end in ("ok", "failed", "skipped", "unreachable")}
_KEPT_FIELDS = ("task", "role", "host", "ignore_errors", "failures", "dark", "artifact_data")
# A failure's exit code follows the role that it happened in, else the playbook's own kind.
_ERROR_OF_ROLE = {
    "docker_storage": StorageError,
    "registry_storage": StorageError,
    "hostname": DnsError,
    "seal": ImageError,
    "installer_source": PackageError,
    "packages": PackageError,
}
_ERROR_OF_PLAYBOOK = {"prep": PackageError, "dns": DnsError, "image": PackageError}


@dataclass
class Outcome:
    succeeded: list[Host]
    problems: list[OscError]
    results: dict[str, Any]  # what the playbook handed back with `set_stats`


def essence(event: Mapping[str, Any]) -> Event:
    """All that osc needs of one of ansible-runner's events. The rest holds secrets."""
    data = event.get("event_data", {})
    result = data.get("res") or {}
    has_failed = event["event"] in ("runner_on_failed", "runner_on_unreachable")
    return {
        **{name: event.get(name) for name in ("event", "counter", "uuid")},
        **{name: data[name] for name in _KEPT_FIELDS if name in data},
        "stdout": redact(event.get("stdout", "").replace("\r", "")),
        "changed": bool(result.get("changed")),
        "message": redact(_message(result)) if has_failed else "",
    }


class Listener:
    def __init__(
        self, playbook: str, hosts: Iterable[Host], progress: Progress, log: TextIO
    ) -> None:
        self._playbook, self._progress, self._log = playbook, progress, log
        self._hosts = {host.name: host for host in hosts}
        self._failures: dict[str, tuple[type[OscError], str]] = {}
        self._stats: dict[str, Any] = {}
        self._last_lines: list[str] = []
        self._empty_play = False
        self._running: dict[str, tuple[float, str]] = {}  # by host: since when, and which task
        self._announced: set[str] = set()

    def hear(self, event: Event) -> None:
        if text := redact(event["stdout"]).strip():
            print(text, file=self._log, flush=True)
            self._last_lines = [*self._last_lines[-4:], text]
        kind = event["event"]
        if kind in _ENDINGS:
            self._running.pop(event["host"], None)
        if kind == "runner_on_start":
            self._running[event["host"]] = time.monotonic(), event["task"]
        elif kind == "runner_on_ok" and event["changed"]:
            self._announce(event["task"])
        elif kind == "runner_on_unreachable":
            self._failures[event["host"]] = SshError, f"the connection failed: {event['message']}"
        elif kind == "runner_on_failed" and not event.get("ignore_errors"):
            error = _ERROR_OF_ROLE.get(event.get("role", ""), self._default_error)
            self._failures[event["host"]] = error, f'"{event["task"]}" failed: {event["message"]}'
        elif kind == "playbook_on_no_hosts_matched":
            self._empty_play = True
        elif kind == "playbook_on_stats":
            self._stats = event

    def doing(self, text: str) -> None:
        self._progress.doing(text)

    def tick(self) -> None:
        for since, task in [*self._running.values()]:
            if time.monotonic() - since > _NOTICEABLE_S:
                self._announce(task)

    def _announce(self, task: str) -> None:
        """Once, and only tasks that change something or take time: Ansible starts all of them."""
        if task not in self._announced:
            self._announced.add(task)
            self._progress.doing(task)

    @property
    def _default_error(self) -> type[OscError]:
        return _ERROR_OF_PLAYBOOK.get(self._playbook, InstallerError)

    def outcome(self) -> Outcome:
        failed = {*self._stats.get("failures", ()), *self._stats.get("dark", ())}
        # Ansible calls a play with no hosts a success. Here a host counts only if every play
        # had hosts and the last task names it.
        results = self._stats.get("artifact_data", {})
        done = set() if self._empty_play else set(results.get("finished", ())) - failed
        alike: dict[tuple[type[OscError], str], list[str]] = {}
        for name in sorted(failed & self._failures.keys()):
            alike.setdefault(self._failures[name], []).append(self._hosts[name].hostname)
        remedy = f"The whole log is {self._log.name}"
        problems = [
            error(f"On {_some(names)}, {text}", remedy=remedy)
            for (error, text), names in alike.items()
        ]
        if not problems and (
            missing := [h.hostname for h in self._hosts.values() if h.name not in done]
        ):
            cause = f"{self._playbook}.yml did not finish on {_some(missing)}:\n"
            problems.append(self._default_error(cause + "\n".join(self._last_lines), remedy=remedy))
        return Outcome(
            [host for host in self._hosts.values() if host.name in done], problems, results
        )


def _message(result: Mapping[str, Any]) -> str:
    items = result.get("results", ())
    if failed := [item for item in items if item.get("failed") or item.get("unreachable")]:
        return "\n".join(dict.fromkeys(map(_message, failed)))
    streams = (result.get(name, "") for name in ("stdout", "stderr", "module_stderr"))
    lines = "\n".join(filter(None, streams)).strip().splitlines()
    return "\n".join(lines[-12:]) or str(result.get("msg", "no reason given"))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
