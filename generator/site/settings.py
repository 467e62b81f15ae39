"""How pages are made: what a site remembers, and the defaults for what it was never told."""

import hashlib
import locale
import os
import re
import warnings
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .. import __version__
from ..errors import SiteError, TracefolioError
from ..model import Record
from ..redact import Level, Redaction, UserRules
from ..render.theme_files import theme_digest

if TYPE_CHECKING:
    from ..render.theme import Theme


@dataclass(frozen=True, slots=True)
class Wishes:
    """What the command line asked for. None leaves it to the site's memory, or else to the default."""

    level: Level | None = None
    rules: UserRules | None = None
    documents: bool | None = None
    language: str | None = None
    zone: str | None = None
    theme: Path | None = None


@dataclass(frozen=True)
class Settings:
    redaction: Redaction
    language: str
    zone: str
    theme_folder: Path | None

    @property
    def theme(self) -> "Theme":
        return _theme(self.language, self.zone, self.theme_folder)

    @cached_property
    def remembered(self) -> Record:
        return {
            "redact": self.redaction.level,
            "rules": _rules_digest(self.redaction.rules),
            "documents": self.redaction.documents,
            "language": self.language,
            "time_zone": self.zone,
        }

    @cached_property
    def look(self) -> str:
        """Differs whenever the same session would give another page."""
        parts = (__version__, theme_digest(self.theme_folder), self.remembered)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def settle(wishes: Wishes, remembered: Record) -> Settings:
    if remembered.get("rules") and wishes.rules is None:
        raise SiteError("this site was built with --redact-rules; give them again, so that no less is masked")
    documents = remembered.get("documents", False) if wishes.documents is None else wishes.documents
    return Settings(
        Redaction(wishes.level or remembered.get("redact", "all"), wishes.rules, documents),
        wishes.language or remembered.get("language") or _local_language(),
        wishes.zone or remembered.get("time_zone") or _local_zone(),
        wishes.theme,
    )


def zone_named(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        fixed = datetime.strptime(name, "%z").tzinfo if re.match("[+-]", name) else None
        return fixed or ZoneInfo(name)
    except (ValueError, LookupError, OSError) as error:
        raise TracefolioError(f"no time zone {name}; use a name such as Asia/Shanghai, or +08:00") from error


@cache
def _theme(language: str, zone: str, folder: Path | None) -> "Theme":
    from ..render.theme import Theme

    return Theme(language, zone_named(zone), folder)


@cache
def _rules_digest(rules: UserRules | None) -> str | None:
    if rules is None:
        return None
    # The rules name what must stay secret, so their digest has to be slow to guess from.
    return hashlib.scrypt(ascii(rules).encode(), salt=b"tracefolio", n=1 << 14, r=8, p=1, dklen=8).hex()


def _local_language() -> str:
    names = (*map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")), locale.setlocale(locale.LC_CTYPE))
    return "zh-CN" if next(filter(None, names), "").lower().startswith(("zh", "chinese")) else "en"


def _local_zone() -> str:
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
