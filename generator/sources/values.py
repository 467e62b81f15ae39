"""Typed access to JSON that nobody has promised a schema for. A value of the wrong type reads as empty."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime

from ..model import Json, Record
from . import limits

_LAST_MILLISECOND = 32_503_680_000_000  # the year 3000: later times overflow on Windows
_DECODER = json.JSONDecoder(parse_constant=str, strict=False)


@dataclass(slots=True)
class Damage:
    """Stands where a record could not be read, and holds whatever text it had."""

    reason: str
    text: str = ""


def parse_json(data: bytes | str) -> Json | Damage:
    limits.check_record(len(data))
    text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), "replace")
    try:
        value = _DECODER.decode(text)
        if text.count("{") + text.count("[") > limits.NESTING_DEPTH and _too_deep(value):
            raise RecursionError
    except RecursionError:
        return Damage(f"nested deeper than the limit of {limits.NESTING_DEPTH} levels", text)
    except ValueError as error:
        return Damage(f"not valid JSON ({error})", text)
    return value


def parse_record(data: Json) -> Record | Damage:
    """A JSON object from a line or a database cell."""
    if not isinstance(data, (bytes, str)):
        return Damage("not JSON text", as_display(data))
    value = parse_json(data)
    return value if isinstance(value, (dict, Damage)) else Damage("not a JSON object", as_display(value))


def _too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(limits.NESTING_DEPTH):
        if not level:
            return False
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, (dict, list))]
    return bool(level)


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else ""


def as_display(value: Json) -> str:
    """Any value as text, for content that must be shown whatever its type."""
    if isinstance(value, str) or value is None:
        return value or ""
    return json.dumps(value, ensure_ascii=False, indent=2)


def as_record(value: Json) -> Record:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_number(value: Json) -> float | None:
    return value if type(value) in (int, float) and abs(value) < 1e18 and math.isfinite(value) else None


def as_int(value: Json) -> int | None:
    number = as_number(value)
    return None if number is None else int(number)


def as_count(value: Json) -> int:
    return max(as_int(value) or 0, 0)


def as_time(value: Json, unit_ms: int = 1) -> int:
    """Unix milliseconds from ISO 8601 text or from a number of `unit_ms`; 0 if it is no usable time."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return 0
        value, unit_ms = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp(), 1000
    millis = round((as_number(value) or 0) * unit_ms)
    return millis if 0 < millis < _LAST_MILLISECOND else 0


def take_text(record: Record, key: str) -> str:
    """Move a string out of a record, so that what stays behind in `raw` does not repeat it."""
    value = record.get(key)
    if not isinstance(value, str):
        return ""
    del record[key]
    return value
