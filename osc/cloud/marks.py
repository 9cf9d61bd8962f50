"""The ownership mark that every resource is born with.

It is one line, such as `osc/1 cluster=team-a token=9f2c01d47be3a566 part=master`, kept in a
Neutron resource's description and under the key `osc` of a server's or a volume's metadata.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote

METADATA_KEY = "osc"
_LONGEST = 255  # a description's limit
_LATER = " image=00000000-0000-0000-0000-000000000000 state=created subscribed=yes"
_EXPIRY = " expires=0000-00-00T00:00:00Z"
_MARK = re.compile(r"osc/1 cluster=(\S+) token=([0-9a-f]{16}) part=(\S+)((?: \w+=\S+)*)")


@dataclass(frozen=True)
class Mark:
    cluster: str
    token: str
    part: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        fields = {"cluster": self.cluster, "token": self.token, "part": self.part, **self.facts}
        return " ".join(["osc/1", *(f"{name}={value}" for name, value in fields.items())])

    def on(self, part: str, **facts: str) -> "Mark":
        """An empty fact is left out."""
        return replace(self, part=part, facts={name: text for name, text in facts.items() if text})

    def made_by(self, user: str, expires_at: str) -> "Mark":
        """The user's name is cut to leave room for all that an anchor may yet be told."""
        room = _LONGEST - len(f"{self.on('cluster', **self.facts)}{_LATER}{_EXPIRY} owner=00")
        while len(quote(user, safe="@")) > room:
            user = user[:-1]
        return self.on(self.part, **self.facts, owner=quote(user, safe="@"), expires=expires_at)


def read_mark(text: str | None) -> Mark | None:
    if match := _MARK.fullmatch(text or ""):
        facts = dict(fact.split("=", 1) for fact in match[4].split())
        return Mark(match[1], match[2], match[3], facts)
    return None
