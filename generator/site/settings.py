"""How pages are made: what a site remembers, and the defaults for what it was never told."""

import hashlib
import locale
import os
import re
import warnings
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .. import __version__
from ..errors import SiteError, TracefolioError
from ..model import Record, RedactionLevel
from ..redact import Redaction, UserRules
from ..release import code_digest
from ..render.theme_files import theme_files

if TYPE_CHECKING:
    from ..render.theme import Theme


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the command line asked for. None leaves it to the site's memory, or else to the default."""

    level: RedactionLevel | None = None
    rules: UserRules | None = None
    documents: bool | None = None
    language: str | None = None
    zone: str | None = None
    theme: Path | None = None
    may_unmask: bool = False
    may_revert: bool = False
    prices: Record | None = None


@dataclass(frozen=True)
class Settings:
    redaction: Redaction
    language: str
    zone: str
    theme_folder: Path | None
    rule_digests: Record | None = None
    prices: Record = field(default_factory=dict)  # of the user's own models

    @property
    def theme(self) -> "Theme":
        return _theme(self.language, self.zone, self.theme_folder)

    @cached_property
    def remembered(self) -> Record:
        return {
            "redact": self.redaction.level,
            "rules": _rules_digest(self.redaction.rules),
            "rule_digests": self.rule_digests,
            "documents": self.redaction.documents,
            "language": self.language,
            "time_zone": self.zone,
            "prices": self.prices,
            "theme": self.theme_folder and theme_digest(self.theme_folder),
            "version": __version__,
            "release": hashlib.sha256(f"{__version__} {code_digest()} {theme_digest(None)}".encode()).hexdigest()[:12],
        }

    @cached_property
    def hash(self) -> str:
        """Differs whenever the same session would give another page."""
        return hashlib.sha256(repr(self.remembered).encode()).hexdigest()[:12]


def resolve(overrides: Overrides, site: Record | None = None) -> Settings:
    """`site` is what a site remembers. Masking less than the default, or than before, has to be asked for."""
    remembered = site or {}
    if (level := remembered.get("redact", "all")) != "all" and overrides.level is None:
        raise SiteError(f"this site is not fully redacted; pass --redact {level} to keep it so, or --redact all")
    if remembered.get("documents") and overrides.documents is None:
        raise SiteError("this site holds unredacted documents; pass --documents to keep them, or --no-documents")
    return Settings(
        Redaction(overrides.level or "all", overrides.rules, bool(overrides.documents)),
        overrides.language or remembered.get("language") or _local_language(),
        overrides.zone or remembered.get("time_zone") or _local_zone(),
        overrides.theme,
        _checked_rule_digests(overrides, remembered) if site is not None else None,
        remembered.get("prices", {}) if overrides.prices is None else overrides.prices,
    )


def check_not_reverted(settings: Settings, remembered: Record, replaced: list[str]) -> None:
    """A site only moves on to a new release or theme. Two builders that differ would else undo each other's work."""
    now, version = settings.remembered, remembered.get("version", "0")
    ours, theirs = ([int(number) for number in re.findall("[0-9]+", each)[:3]] for each in (__version__, version))
    if ours < theirs or (ours == theirs and now["release"] in replaced):
        raise SiteError(
            f"this site was last built by a later Tracefolio ({version}), and this one may mask or keep less; "
            "upgrade, or build with --allow-revert"
        )
    if remembered.get("theme") not in (None, now["theme"]) and now["theme"] in (None, *replaced):
        raise SiteError("this site has another theme; pass its folder with --theme, or build with --allow-revert")


def theme_digest(folder: Path | None) -> str:
    """Of the files that the folder supplies, or of the built-in theme. Line ends differ between checkouts."""
    files = sorted(pair for pair in theme_files(folder).items() if not folder or pair[1].is_relative_to(folder))
    contents = (name.encode() + path.read_bytes().replace(b"\r\n", b"\n") for name, path in files)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


def _checked_rule_digests(overrides: Overrides, remembered: Record) -> Record | None:
    """A digest for each rule, from which a later build can tell whether its rules mask less."""
    rules, before = overrides.rules or UserRules(), remembered.get("rule_digests")
    unchanged = remembered.get("rules") == _rules_digest(overrides.rules)
    if unchanged and (before or not overrides.rules):
        return before
    masks = {*(_slow_digest(word.strip().casefold()) for word in rules.words), *map(_slow_digest, zip(rules.patterns))}
    allows = set(map(_slow_digest, rules.allow))
    if remembered and not unchanged and not overrides.may_unmask:
        if remembered.get("rules") and not (before and masks >= set(before["masks"])):
            raise SiteError(
                "this site was built with other --redact-rules or --secrets-from, and may now mask less; "
                "give all the earlier rules again, or pass --allow-unmask"
            )
        if not allows <= set(before["allows"] if before else ()):
            raise SiteError("a new `allow` rule would unmask text in this site; pass --allow-unmask if that is meant")
    return {"masks": sorted(masks), "allows": sorted(allows)} if overrides.rules else None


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
    return None if rules is None else _slow_digest(rules, cost=14, size=8)


@cache
def _slow_digest(value: object, cost: int = 12, size: int = 3) -> str:
    """Rules name what must stay secret. A digest that is slow and short makes them hard to guess."""
    return hashlib.scrypt(ascii(value).encode(), salt=b"tracefolio", n=1 << cost, r=8, p=1, dklen=size).hex()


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
