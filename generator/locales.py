"""Time zones by name, and the language and zone of this machine."""

import locale
import os
import re
import warnings
from datetime import datetime, tzinfo

from .errors import TracefolioError


def zone_named(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        fixed = datetime.strptime(name, "%z").tzinfo if re.match("[+-]", name) else None
        return fixed or ZoneInfo(name)
    except (ValueError, LookupError, OSError) as error:
        raise TracefolioError(f"no time zone {name}; use a name such as Asia/Shanghai, or +08:00") from error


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
