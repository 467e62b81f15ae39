"""JSON values as an indented outline, in which a string of several lines is several lines."""

import json

from ..model import Json
from .ansi import without_escapes
from .spans import Run

_DEEPEST_INDENT = 24


def outline_runs(value: Json) -> list[Run]:
    runs: list[Run] = []
    pending: list[tuple[int, str, Json]] = [(-1, "", value)]
    after_dash = False
    while pending:
        depth, key, item = pending.pop()
        if key:
            runs.append(("key", key if after_dash else "  " * min(depth, _DEEPEST_INDENT) + key))
        if item and isinstance(item, dict | list):
            if isinstance(item, dict):
                pending += [(depth + 1, f"{name}:", inner) for name, inner in reversed(item.items())]
            else:
                pending += [(depth + 1, "-", inner) for inner in reversed(item)]
            after_dash = key == "-"
            runs.append(("key", " " if after_dash else "\n" if key else ""))
            continue
        text = without_escapes(item) if item and isinstance(item, str) else json.dumps(item)
        lead = " " if key else ""
        if "\n" in text and key:
            margin = "\n" + "  " * min(depth + 1, _DEEPEST_INDENT)
            text, lead = text.removesuffix("\n").replace("\n", margin), lead if key == "-" else margin
        runs.append(("", f"{lead}{text}\n"))
        after_dash = False
    return runs


def structured(text: str) -> Json:
    """What a text holds if it is a JSON object or array, else None. Numbers keep their spelling."""
    if not text.startswith(("{", "[")):
        return None
    try:
        return json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=_without_loss)
    except (ValueError, RecursionError):
        return None


def _without_loss(pairs: list[tuple[str, Json]]) -> Json:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else [{name: value} for name, value in pairs]
