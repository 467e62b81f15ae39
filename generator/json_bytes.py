"""JSON through msgspec, or through the standard library for the lone surrogates that msgspec refuses."""

import json

import msgspec

from .model import Json


def encode_json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # a lone surrogate is written as a JSON escape
        text = json.dumps(value, default=msgspec.to_builtins, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "backslashreplace")


def decode_json(data: bytes) -> Json:
    try:
        return msgspec.json.decode(data)
    except ValueError:
        return json.loads(data)
