"""A build's settings: from the command line, else from the site's last build, else the defaults."""

import json
import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .. import __version__
from ..checksums import digest
from ..errors import SiteError
from ..locales import local_language, local_zone, zone_named
from ..model import Record, RedactionLevel
from ..redact import Redaction, UserRules
from ..redact.rule_digests import checked_rule_digests, rules_digest
from ..release import code_digest
from ..render.theme_files import theme_digest

if TYPE_CHECKING:
    from ..render.theme import Theme

_OPTIONS = {"time_zone": "tz", "language": "lang", "prices": "prices", "redact": "redact", "documents": "documents"}


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the command line asked for. None means the site's last value, or else the default."""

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
            "rules": rules_digest(self.redaction.rules),
            "rule_digests": self.rule_digests,
            "documents": self.redaction.documents,
            "language": self.language,
            "time_zone": self.zone,
            "prices": self.prices,
            "theme": self.theme_folder and theme_digest(self.theme_folder),
            "version": __version__,
            "release": digest(f"{__version__} {code_digest()} {theme_digest(None)}".encode())[:12],
        }

    @cached_property
    def hash(self) -> str:
        """Changes with any setting that affects a page."""
        return digest(json.dumps(self.remembered, sort_keys=True).encode())[:12]


def resolve(overrides: Overrides, site: Record | None = None) -> Settings:
    """`site` holds the last build's settings. Weaker redaction is never inherited; it has to be passed again."""
    remembered = site or {}
    if (level := remembered.get("redact", "all")) != "all" and overrides.level is None:
        raise SiteError(f"this site is not fully redacted; pass --redact {level} to keep it so, or --redact all")
    if remembered.get("documents") and overrides.documents is None:
        raise SiteError("this site holds unredacted documents; pass --documents to keep them, or --no-documents")
    return Settings(
        Redaction(overrides.level or "all", overrides.rules, bool(overrides.documents)),
        overrides.language or remembered.get("language") or local_language(),
        overrides.zone or remembered.get("time_zone") or local_zone(),
        overrides.theme,
        checked_rule_digests(overrides.rules, remembered, overrides.may_unmask) if site is not None else None,
        remembered.get("prices", {}) if overrides.prices is None else overrides.prices,
    )


def replaced_values(settings: Settings, remembered: Record, replaced: list[str]) -> list[str]:
    """`replaced`, plus a digest of each of the site's present values that these settings change."""
    return replaced + [_value_digest(name, remembered) for name in _changed_names(settings, remembered)]


def check_not_reverted(settings: Settings, remembered: Record, replaced: list[str]) -> None:
    """Refuses a return to an earlier setting.

    Otherwise two machines that build into one site with different themes would each render every page again.
    """
    now, version = settings.remembered, remembered.get("version", "0")
    ours, theirs = ([int(number) for number in re.findall("[0-9]+", each)[:3]] for each in (__version__, version))
    times_replaced = {name: replaced.count(_value_digest(name, now)) for name in _changed_names(settings, remembered)}
    if ours < theirs or (ours == theirs and times_replaced.get("release")):
        raise SiteError(
            f"this site was last built by a later Tracefolio ({version}), and this one may mask or keep less; "
            "upgrade, or build with --allow-revert"
        )
    if times_replaced.get("theme") or ("theme" in times_replaced and not now["theme"]):
        raise SiteError("this site has another theme; pass its folder with --theme, or build with --allow-revert")
    for name, option in _OPTIONS.items():
        # The first return is allowed, since someone may have tried a value out. Masking more is never refused.
        if times_replaced.get(name, 0) > 1 and now[name] not in ("all", False):
            raise SiteError(
                f"builds keep changing this site's --{option} back and forth; give it the value under `settings` "
                "in the site's sessions.json, or build with --allow-revert"
            )


def _changed_names(settings: Settings, remembered: Record) -> list[str]:
    now = settings.remembered
    return [name for name in ("release", "theme", *_OPTIONS) if remembered.get(name, now[name]) != now[name]]


def _value_digest(name: str, values: Record) -> str:
    return digest(json.dumps([name, values[name]], sort_keys=True).encode())[:12]


@cache
def _theme(language: str, zone: str, folder: Path | None) -> "Theme":
    from ..render.theme import Theme

    return Theme(language, zone_named(zone), folder)
