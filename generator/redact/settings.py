"""What the user asked to have masked."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from ..errors import TracefolioError, describe

Level = Literal["all", "secrets", "none"]


@dataclass(frozen=True)
class UserRules:
    words: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()


@dataclass(frozen=True)
class Redaction:
    level: Level = "all"
    rules: UserRules | None = None
    documents: bool = False  # keep the bytes of files that cannot be redacted

    @property
    def scans(self) -> bool:
        return self.level != "none" or self.rules is not None

    @property
    def keeps_attached_documents(self) -> bool:
        return self.documents or self.level == "none"


def read_rules(path: Path) -> UserRules:
    import tomllib

    try:
        return _checked(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        cause = describe(error)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text; save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"it is not valid TOML: {error}. Text with backslashes goes in 'single quotes'"
    except ValueError as error:
        cause = str(error)
    raise TracefolioError(f"Cannot use the redaction rules in {path}: {cause}")


def _checked(table: dict[str, object]) -> UserRules:
    known = [field.name for field in fields(UserRules)]
    lists = {}
    for key, entries in table.items():
        if key not in known:
            raise ValueError(f"unknown key {key!r}; the keys are {', '.join(known)}")
        if not isinstance(entries, list) or not all(isinstance(entry, str) and entry.strip() for entry in entries):
            raise ValueError(f"{key} must be a list of strings, none of them blank")
        lists[key] = tuple(entries)
    rules = UserRules(**lists)
    for pattern in rules.patterns:
        from .user_rules import check_pattern

        check_pattern(pattern)
    return rules
