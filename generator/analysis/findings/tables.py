"""The tables in rules/, read and compiled when they are first needed."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "rules" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def words(name: str, key: str) -> frozenset[str]:
    return frozenset(table(name)[key].split())


@cache
def pattern(name: str, key: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    value = table(name)[key]
    return re.compile(value if isinstance(value, str) else any_of(value), flags)


def any_of(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"
