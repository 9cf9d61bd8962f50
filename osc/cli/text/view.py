"""What a command's text is made from, and with."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from osc.model.cluster import Role
from osc.model.directory import ClusterDirectory
from osc.model.report import Report
from osc.model.times import moment_of

Lines = Iterator[str]


@dataclass
class View:
    report: Report
    state_dir: Path
    flags: Mapping[str, str]  # those that a suggested command must repeat
    arguments: Mapping[str, Any]  # the command's own
    dry_run: bool
    failed: bool = False

    def command(self, *words: str, with_config: bool = False, with_cloud: bool = True) -> str:
        left_out = {"--config": not with_config, "--os-cloud": not with_cloud}
        flags = [f"{flag}={value}" for flag, value in self.flags.items() if not left_out.get(flag)]
        return shlex.join(["osc", *words, *flags])

    @property
    def has_master(self) -> bool:
        return bool(self.report.cluster and self.report.cluster.having(Role.MASTER))

    @property
    def ca_file(self) -> Path:
        return ClusterDirectory(self.state_dir, self.report.id).ca


def table(rows: Iterable[Sequence[object]], indent: str = "") -> Lines:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [
        max(len(click.unstyle(cell)) for cell in column) for column in zip(*cells, strict=True)
    ]
    for row in cells:
        padded = (c + " " * (w - len(click.unstyle(c))) for c, w in zip(row, widths, strict=True))
        yield indent + "  ".join(padded).rstrip()


def age(since: str | None) -> str | None:
    moment = moment_of(since)
    return _span((datetime.now(UTC) - moment).total_seconds()) if moment else None


def expiry(at: str | None) -> str:
    if not (moment := moment_of(at)):
        return "never"
    left_s = (moment - datetime.now(UTC)).total_seconds()
    return f"in {_span(left_s + 30)}" if left_s > 0 else f"{_span(-left_s)} ago"


def _span(seconds: float) -> str:
    hours, minutes = divmod(max(int(seconds), 0) // 60, 60)
    if hours >= 48:
        return f"{hours // 24}d"
    return f"{hours}h{minutes:02}m".removesuffix("00m") if hours else f"{minutes}m"
