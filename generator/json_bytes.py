"""JSON through msgspec, which is quick. Only the standard library takes the lone surrogates that real logs hold."""

import json

import msgspec

from .model import Json


def encode_json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        text = json.dumps(value, default=msgspec.to_builtins, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "backslashreplace")


def decode_json(data: bytes) -> Json:
    try:
        return msgspec.json.decode(data)
    except ValueError:
        return json.loads(data)
