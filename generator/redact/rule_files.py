"""Reading the files of --redact-rules and --secrets-from."""

import io
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import TypeVar

from dotenv.parser import parse_stream

from ..errors import TracefolioError, describe
from .settings import UserRules
from .user_rules import check_pattern

T = TypeVar("T")

_VARIABLE = re.compile(r"[A-Za-z_][\w.-]*")
_SWITCH = re.compile(r"true|false|yes|no|on|off|null|none|.?", re.IGNORECASE)


def read_rules(path: Path) -> UserRules:
    return _read(path, "the redaction rules", _rules)


def read_secrets(path: Path) -> list[str]:
    """The values of a .env file, and its other lines. Switches such as `true` are no secrets."""
    values = _read(path, "the secrets", lambda text: list(_values(text)))
    lines = (line.strip() for value in values for line in value.splitlines())
    return [line for line in dict.fromkeys(lines) if not _SWITCH.fullmatch(line)]


def _read(path: Path, what: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        cause = describe(error)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text; save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"it is not valid TOML: {error}. Text with backslashes goes in 'single quotes'"
    except ValueError as error:
        cause = str(error)
    raise TracefolioError(f"Cannot use {what} in {path}: {cause}")


def _values(text: str) -> Iterator[str]:
    for key, value, original, is_unparsed in parse_stream(io.StringIO(text)):
        line = original.string.strip()
        if key and value is not None and _VARIABLE.fullmatch(key):
            yield value if value.strip("=") else ""
            if not key.isupper() or value[:1] == "=":  # it may be one secret that holds "=", as Base64 does
                yield line
        elif key or is_unparsed:
            yield line
            yield line.partition("=")[2].strip("\"' ")


def _rules(text: str) -> UserRules:
    known = [field.name for field in fields(UserRules)]
    lists = {}
    for key, entries in tomllib.loads(text).items():
        if key not in known:
            raise ValueError(f"unknown key {key!r}; the keys are {', '.join(known)}")
        if not isinstance(entries, list) or not all(isinstance(entry, str) and entry.strip() for entry in entries):
            raise ValueError(f"{key} must be a list of strings, none of them blank")
        lists[key] = tuple(entries)
    rules = UserRules(**lists)
    for pattern in rules.patterns:
        check_pattern(pattern)
    return rules
