"""Reads what the installer prints, under Ansible 1.9 and under Ansible 2."""

import json
import re
from dataclasses import dataclass, field

# The installer loops over whole sets of facts, the master's session secrets among them.
_DUMP = re.compile(
    r"^((?:ok|changed|skipping|failed): \[[^\]]*\]) (?:=> \{.|(?:=> )?\(item=[\[{(]).*",
    re.MULTILINE,
)
_TASK = re.compile(
    r"(?:TASK:?|NOTIFIED:|RUNNING HANDLER|PLAY) \[(.*)\] \**|(GATHERING FACTS|PLAY RECAP)"
)
_FAILURE = re.compile(r"(failed|fatal): \[([^\]\s]+)[^\]]*\](: \w+!| \(item=.*?\))? => (.*)")
_UNHARMED = re.compile(r"(\S+) +: ok=.* unreachable=0 +failed=0\b")
_NOISE = re.compile(r"$|debug\d: |OpenSSH_")


def without_dumps(text: str) -> str:
    return _DUMP.sub(r"\1", text)


def _message(result: str) -> list[str]:
    """Ansible 2 puts all on the failure's own line."""
    try:
        fields = json.loads(result)
        message = str(fields.get("stderr") or fields.get("msg") or "")
        # 3.11's health checks say only that one failed, and each has its own message.
        for name, check in fields.get("checks", {}).items():
            if check.get("failed"):
                message += f"\n{name}: {check.get('msg')}"
        return message.splitlines()
    except (ValueError, AttributeError):
        return []


@dataclass
class Transcript:
    lines: int = 0
    failures: dict[str, tuple[str, list[str]]] = field(default_factory=dict)  # task and message
    _task: str = ""
    _failing: str = ""
    _message_follows: bool = False
    _last: list[str] = field(default_factory=list)

    def read(self, line: str) -> str | None:
        """Take in a line, and return the task that it starts."""
        self.lines += 1
        self._last = [*self._last[-7:], line] if line else self._last
        if started := _TASK.match(line):
            self._task, self._failing = started[1] or started[2].capitalize(), ""
            return self._task
        if failed := _FAILURE.match(line):
            kind, self._failing, is_ansible_2, rest = failed.groups()
            # In 1.9, `failed:` is followed by a dump, and then the message in lines of its own.
            message = [rest] if kind == "fatal" else []
            self.failures[self._failing] = self._task, _message(rest) if is_ansible_2 else message
            self._message_follows = not is_ansible_2
        elif unharmed := _UNHARMED.match(line):  # the playbook rescued it from any failure
            self.failures.pop(unharmed[1], None)
        elif line == "...ignoring":
            self.failures.pop(self._failing, None)
            self._failing = ""
        elif re.match(r"(ok|changed|skipping): \[|FATAL: |NO MORE HOSTS", line):
            self._failing = ""
        elif self._failing and self._message_follows and not _NOISE.match(line):
            self.failures[self._failing][1].append(line.removeprefix("msg: "))
        return None

    def failure(self, exit_status: str) -> str:
        if not exit_status:
            return f'The installer was cut off at "{self._task}", as by a reboot of the master.'
        alike: dict[tuple[str, str], list[str]] = {}
        for host, (task, message) in self.failures.items():
            alike.setdefault((task, "\n".join(message[-12:])), []).append(host)
        causes = [
            f'The installer failed on {", ".join(hosts)} at "{task}": {message}'
            for (task, message), hosts in alike.items()
        ]
        return "\n".join(
            causes or [f"The installer exited with status {exit_status}:", *self._last]
        )
