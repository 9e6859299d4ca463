"""Dates as review systems print them, in English whatever the machine's locale."""

import re
from datetime import UTC, datetime

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
DAY_AND_TIME = rf"\d\d (?:{'|'.join(MONTHS)})t? \d{{4}}(?:(?:,| at) \d\d:\d\d)?"
MINUTE, DAY = 60_000, 86_400_000


def parse_date(text: str, latest: bool = False) -> int | None:
    """Milliseconds since the epoch from "25 Nov 2024, 03:27" or "2024-11-25", or None.

    `latest` gives the end of that minute or day, so that a review of the same date counts as earlier.
    """
    if match := re.match(r"(\d{4})[-/](\d\d)[-/](\d\d)", text):
        year, month, day = map(int, match.groups())
    elif (match := re.match(r"(\d\d?) ([A-Z][a-z]{2})[a-z]* (\d{4})", text)) and match[2] in MONTHS:
        year, month, day = int(match[3]), MONTHS.index(match[2]) + 1, int(match[1])
    else:
        return None
    clock = re.match(r"(?:,? |T| at )(\d\d):(\d\d)", text[match.end() :])
    hour, minute = map(int, clock.groups()) if clock else (0, 0)
    try:
        start = int(datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp() * 1000)
    except ValueError:
        return None
    return start + ((MINUTE if clock else DAY) - 1 if latest else 0)
