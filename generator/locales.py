"""Times in a zone, time zones by name, and the language and zone of this machine."""

import locale
import os
import re
import warnings
from datetime import UTC, datetime, tzinfo
from functools import lru_cache

from .errors import TracefolioError


def zone_named(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        fixed = datetime.strptime(name, "%z").tzinfo if re.match("[+-]", name) else None
        return fixed or ZoneInfo(name)
    except (ValueError, LookupError, OSError) as error:
        raise TracefolioError(f"no time zone {name}; use a name such as Asia/Shanghai, or +08:00") from error


def iso_time(millis: int, zone: tzinfo | None, timespec: str = "milliseconds") -> str:
    """As in "2026-01-02T15:04:05.678+08:00". In the machine's own zone if none is given."""
    minute, offset = iso_minute(millis // 60_000, zone)
    seconds = str(100_000 + millis % 60_000)
    return f"{minute}:{seconds[1:3]}{'' if timespec == 'seconds' else '.' + seconds[3:]}{offset}"


@lru_cache(maxsize=4096)  # many messages share a minute, and a datetime is slow to make
def iso_minute(minute: int, zone: tzinfo | None) -> tuple[str, str]:
    """As in "2026-01-02T15:04" and "+08:00"."""
    moment = datetime.fromtimestamp(minute * 60, zone or UTC)
    text = (moment if zone else moment.astimezone()).isoformat(timespec="minutes")
    return text[:16], text[16:]


def local_language() -> str:
    names = (*map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")), locale.setlocale(locale.LC_CTYPE))
    return "zh-CN" if next(filter(None, names), "").lower().startswith(("zh", "chinese")) else "en"


def local_zone() -> str:
    """The machine's zone by name, or its present offset where it has no name, as with TZ=CST-8."""
    import tzlocal

    now = datetime.now().astimezone()
    try:
        with warnings.catch_warnings(action="ignore"):
            name = tzlocal.get_localzone_name()
        if name and now.astimezone(zone_named(name)).utcoffset() == now.utcoffset():
            return name
    except (LookupError, ValueError, OSError, TracefolioError):
        pass
    return now.strftime("%z")
