"""Typed access to JSON that has no schema. A value of the wrong type reads as empty."""

import codecs
import gc
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.json import Decoder
from msgspec.json import decode as _decode_strictly

from ..model import Json, Record, Usage
from . import limits

_FIRST_MILLISECOND = 946_684_800_000  # the year 2000: an earlier time is a placeholder
_LAST_MILLISECOND = 32_503_680_000_000  # the year 3000: later times overflow on Windows
NOT_UTF8 = "text that is not UTF-8 is withheld; save the file as UTF-8"
WITHHELD = "[withheld: not UTF-8]"  # replaces such text where a notice cannot be added
_decode_record = Decoder(dict).decode
_NUMBER = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_DECODER = json.JSONDecoder(parse_constant=str, strict=False)


@dataclass(slots=True)
class Damage:
    """A record that could not be read, with whatever text it had."""

    reason: str  # a fixed phrase, which becomes the notice's fact
    text: str = ""
    label: str = ""  # a value that goes with the reason
    undecoded: bytes = b""  # set in place of `text` if that is not UTF-8, and so cannot be redacted


def decoded(data: bytes) -> str | Damage:
    """UTF-8 text. A last character that was cut in the middle is left off."""
    try:
        return codecs.utf_8_decode(data.removeprefix(codecs.BOM_UTF8), "strict", False)[0]
    except UnicodeDecodeError:
        return Damage(NOT_UTF8, undecoded=data)


def parse_json(data: bytes | str) -> Json | Damage:
    limits.check_record(len(data))
    try:
        value = _decode_strictly(data)
    except (ValueError, RecursionError):
        return _parse_leniently(data)
    return _parse_leniently(data) if len(data) > limits.NESTING_DEPTH and _too_deep([value]) else value


def parse_valid_records(lines: list[bytes]) -> list[Record] | None:
    """Parses many lines quickly. None if any is not a valid JSON object or is nested too deeply."""
    try:
        records = list(map(_decode_record, lines))
    except (ValueError, RecursionError):
        return None
    return None if _too_deep(records) else records


def _parse_leniently(data: bytes | str) -> Json | Damage:
    """Real logs hold lone surrogates, which only the slower decoder takes."""
    text = data if isinstance(data, str) else decoded(data.rstrip(b"\r"))
    if isinstance(text, Damage):
        return text
    if text == WITHHELD:
        return Damage(NOT_UTF8)
    try:
        if not _too_deep([value := _DECODER.decode(text)]):
            return value
    except RecursionError:
        pass
    except ValueError:
        return Damage("not valid JSON", text)
    return Damage(f"nested deeper than the limit of {limits.NESTING_DEPTH} levels", text)


def parse_record(data: Json) -> Record | Damage:
    """A JSON object from a line or a database cell."""
    if not isinstance(data, (bytes, str)):
        return Damage("not JSON text", as_display(data))
    return checked(parse_json(data))


def checked(value: Json) -> Record | Damage:
    return value if isinstance(value, (dict, Damage)) else Damage("not a JSON object", as_display(value))


def _too_deep(values: list[Json]) -> bool:
    for _ in range(limits.NESTING_DEPTH):
        if not (values := gc.get_referents(*values)):  # their items, ten times as fast as a loop finds them
            return False
    return any(isinstance(value, (dict, list)) for value in values)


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
    """A number, also if it was saved as text ("123")."""
    if type(value) is str and _NUMBER.fullmatch(value):
        value = int(value) if value.lstrip("-").isdigit() else float(value)
    return value if type(value) in (int, float) and abs(value) < 1e18 else None


def as_int(value: Json) -> int | None:
    if type(value) is int and abs(value) < 10**18:
        return value
    number = as_number(value)
    return None if number is None else int(number)


def as_count(value: Json) -> int:
    return value if type(value) is int and 0 <= value < 10**18 else max(as_int(value) or 0, 0)


def as_time(value: Json) -> int:
    """Unix milliseconds from ISO 8601 text, milliseconds or seconds; 0 if it is no plausible time."""
    if type(value) is int and _FIRST_MILLISECOND <= value < _LAST_MILLISECOND:
        return value
    if type(value) is str and (":" in value or not _NUMBER.fullmatch(value)):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return 0
        millis = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    else:
        number = as_number(value) or 0
        millis = round(number * 1000 if number < _FIRST_MILLISECOND else number)
    return millis if _FIRST_MILLISECOND <= millis < _LAST_MILLISECOND else 0


def take_text(record: Record, key: str) -> str:
    """Remove a string from a record and return it, so that `raw` does not repeat it."""
    value = record.get(key)
    if not isinstance(value, str):
        return ""
    del record[key]
    return value


def take_display(record: Record, key: str) -> str:
    """Like `take_text`, but a value of another type is given as text too, and stays in the record."""
    return take_text(record, key) or as_display(record.get(key))


def unpacked(value: Json) -> Json:
    """Parses a string of JSON, such as a call's arguments. Invalid JSON and other values are returned unchanged."""
    inner = parse_json(value) if isinstance(value, str) else value
    return value if isinstance(inner, Damage) else inner


def as_usage(value: Json, keys: tuple[str, str, str, str, str]) -> Usage:
    """`keys` are the store's names for input, output, reasoning, cache read and cache write."""
    return Usage(*map(as_count, map(as_record(value).get, keys)))


def take_usage(record: Record, keys: tuple[str, str, str, str, str]) -> Usage:
    """Like `as_usage`, but the counts are moved out of the record."""
    counts = []
    for key in keys:
        count = record.get(key)
        is_plain = type(count) is int and 0 <= count < 10**18
        counts.append(record.pop(key) if is_plain else as_count(count) if count else 0)
    return Usage(*counts)


def drop_held(record: Record, **held: Json) -> None:
    """Remove each named field if it has the given value. Use it for values that the message already holds."""
    for key, value in held.items():
        if key in record and record[key] == value:
            del record[key]
