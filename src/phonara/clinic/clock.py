"""A patient's clock. A time zone is its IANA name, or "" for the server's."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def on_clock(moment: datetime, time_zone: str) -> datetime:
    """What that zone's clocks show at `moment`, to the second."""
    shown = moment.astimezone(ZoneInfo(time_zone) if time_zone else None)
    return shown.replace(tzinfo=None, microsecond=0)


def with_offset(shown: datetime, time_zone: str) -> datetime:
    """The moment at which that zone's clocks showed this time.

    >>> with_offset(datetime(2026, 7, 1, 9), "America/New_York").isoformat()
    '2026-07-01T09:00:00-04:00'
    """
    return shown.replace(tzinfo=ZoneInfo(time_zone)) if time_zone else shown.astimezone()
