"""Moments as osc stores them: in UTC, to the second."""

from datetime import UTC, datetime


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def moment_of(text: str | None) -> datetime | None:
    """None for text that names no moment, as a mark that was edited by hand may hold."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
