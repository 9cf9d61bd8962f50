"""The ownership mark that every resource is born with.

It is one line, such as `osc/1 cluster=team-a token=9f2c01d47be3a566 part=master`, kept in a
Neutron resource's description and under the key `osc` of a server's or a volume's metadata.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

METADATA_KEY = "osc"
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
        return replace(self, part=part, facts=facts)


def read_mark(text: str | None) -> Mark | None:
    if match := _MARK.fullmatch(text or ""):
        facts = dict(fact.split("=", 1) for fact in match[4].split())
        return Mark(match[1], match[2], match[3], facts)
    return None
