"""Where a run's time went."""

from collections.abc import Sequence

from osc.cli.progress import duration
from osc.cli.text.view import Lines, table
from osc.model.report import Step

_LONGEST = 4
_WORTH_A_TABLE_S = 3


def time_table(steps: Sequence[Step]) -> Lines:
    total = sum(step.seconds for step in steps)
    if len(steps) <= _LONGEST or total < _WORTH_A_TABLE_S:
        return
    ranked = sorted(((step.seconds, step.title) for step in steps), reverse=True)
    rows = [*ranked[:_LONGEST], (sum(seconds for seconds, _ in ranked[_LONGEST:]), "The rest")]
    yield f"Where the {duration(total)} went:"
    yield from table(((f"{s / total:4.0%}", duration(s), title) for s, title in rows), "  ")
