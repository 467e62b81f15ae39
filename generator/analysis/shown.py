"""The text that a page shows for a part. The page and every search read it from here, so that they agree."""

import binascii
import json
import re
from functools import lru_cache
from typing import NamedTuple

from ..model import Approval, File, Injection, Json, Notice, Part, Reasoning, Record, Text, ToolCall
from .subsequence import diff_ranges

# Group 1 holds the parameters of a colour. The other sequences only move the cursor or set a title.
ESCAPE = re.compile(
    r"\x1b(?:\[([0-9;:]{0,64})m|\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-B]|[78=>M])"
)
JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_FILE_HEADER = re.compile(r"Index: (.*)\n=+\n--- \1\t?\n\+\+\+ \1\t?\n")
RASTER_TYPES = {f"image/{name}" for name in ("png", "jpeg", "jpg", "gif", "webp", "bmp", "avif")}
LONGEST_REPEATED = 4000  # a longer injection is printed once, and linked to after that
LARGEST_BLOCK = 3_000_000  # characters; of a longer text a page shows only the ends
KEPT_AT_EACH_END = 500_000
# The theme translates these origins of injections, so they count as page labels and are not searched.
OWN_ORIGINS = {
    *("agent-message", "command", "compaction", "editor", "extension", "file", "image-source", "instructions"),
    *("knowledge", "replacement", "stop-hook", "subagent-brief", "synthetic", "system-prompt", "timestamp"),
    "tool-result",
}
_LARGEST_TEXT = 1_000_000
_EMPTY: tuple[Json, ...] = ({}, [], "")

json_source = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Edit(NamedTuple):
    path: str
    patch: str  # if empty, `old` and `new` tell the change
    old: str = ""
    new: str = ""


def call_input(call: ToolCall) -> tuple[str, str, list[Edit], Json]:
    """A call's arguments as its view divides them: the subject, the body, the edits, and the rest or None."""
    shape, given = call.shape, call.input
    rest: Record = dict(given) if isinstance(given, dict) else {}
    if shape.kind != "other":
        subject = _take(rest, shape.subject) or call.title
    else:  # the subject stays among the arguments, since for an unknown tool its name matters too
        subject = "" if call.argument(shape.subject) else call.title
    if call.changes or call.todos:
        edits = [
            Edit("" if each.path == subject else each.path, without_file_header(each.patch), each.old, each.new)
            for each in call.changes
        ]
        return subject, "", edits, (rest if isinstance(given, dict) else given) or None
    body = given if isinstance(given, str) else shape.body and _take(rest, shape.body)
    others = rest or (None if isinstance(given, (dict, str)) else given)
    if shape.kind != "edit":
        return subject, "" if body == subject else body, [], others
    old, new = _take(rest, shape.old), _take(rest, shape.new)
    edits = ([Edit("", "", old, new)] if old or new else []) + ([Edit("", body)] if body else [])
    return subject, "", edits, others or None


def _take(arguments: Record, name: str) -> str:
    return arguments.pop(name) if name and isinstance(arguments.get(name), str) else ""


def without_file_header(patch: str) -> str:
    """The patch without the four lines with which some agents start it, which only name the file."""
    header = _FILE_HEADER.match(patch)
    return patch[header.end() :] if header else patch


@lru_cache(maxsize=2048)  # the site's search reads the edits of a page that was just made
def signed_lines(old: str, new: str) -> list[tuple[str, str]]:
    """A diff as runs of lines, each run with its sign: " ", "-" or "+"."""
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    runs = []
    for same, a, b in diff_ranges(before, after):
        runs += [(" ", before[a])] if same else [("-", before[a]), ("+", after[b])]
    return [(sign, sign + f"\n{sign}".join(lines) + "\n") for sign, lines in runs if lines]


def without_escapes(text: str) -> str:
    return ESCAPE.sub("", text) if "\x1b" in text else text


def overstruck(output: str) -> str:
    """The text as a terminal shows it: a bell is dropped, and text after a backspace replaces the text before it."""
    if "\a" in output:
        output = ESCAPE.sub(lambda found: "" if found[0].endswith("\a") else found[0], output).replace("\a", "")
    if "\b" not in output:
        return output
    first, *pieces = output.split("\b")
    kept = list(first)
    for piece in pieces:
        if kept and kept[-1] != "\n":
            kept.pop()
        kept += piece
    return "".join(kept)


def is_json(text: str) -> bool:
    """Whether a text is one JSON object or array."""
    if not text.startswith(("{", "[")):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def shows_as_json(call: ToolCall) -> bool:
    return call.shape.kind not in ("shell", "read") and is_json(call.output)


def unescaped(string: str) -> str:
    """A JSON string, still in its quotes, with each escape replaced by the character that it stands for."""
    return f'"{without_escapes(json.loads(string))}"' if "\\" in string else string


def json_text(source: str) -> str:
    return JSON_STRING.sub(lambda found: unescaped(found[0]), source) if "\\" in source else source


def file_content(file: File) -> bytes:
    try:
        return binascii.a2b_base64("".join(file.base64.split()), strict_mode=True)
    except ValueError:
        return b""


def file_type(file: File) -> str:
    return file.mime or (file.url[5:80].partition(";")[0] if file.url.startswith("data:") else "")


def file_text(file: File) -> str:
    """What a small text file holds."""
    if file.url.startswith("data:") and ";base64," not in file.url:
        return file.url
    content = b"" if file_type(file).lower() in RASTER_TYPES else file_content(file)
    if len(content) > _LARGEST_TEXT or b"\0" in content or content.startswith(b"%PDF"):
        return ""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return ""


def file_address(file: File) -> str:
    return "" if file.url.startswith("data:") or file.url == file.name else file.url


def injection_name(part: Injection) -> str:
    """The injection's name, without an origin that the theme translates or that only says "system prompt"."""
    is_label = part.origin in OWN_ORIGINS or (part.system and part.origin == "system")
    return " · ".join(filter(None, dict.fromkeys(("" if is_label else part.origin, part.label, *part.selected))))


def approval_text(part: Approval) -> str:
    return " · ".join(filter(None, (part.by, part.scope, part.reason)))


def has_content(value: Json) -> bool:
    return value is not None and value not in _EMPTY


def shown_texts(part: Part) -> list[str]:
    """The texts that a page shows for the part, without its nested parts. A reply is Markdown. Some may be empty."""
    match part:
        case ToolCall():
            return _call_texts(part)
        case Text() | Reasoning():
            return [part.text]
        case Injection():
            return [injection_name(part), output_text(part.text)]
        case Notice():
            return [part.label, "" if part.text == part.label else output_text(part.text), _value_text(part.data)]
        case Approval():
            return [approval_text(part)]
        case File():
            return [part.name, file_address(part), file_text(part)]
    return []


def _call_texts(call: ToolCall) -> list[str]:
    subject, body, edits, rest = call_input(call)
    texts = [call.name, subject, body]
    for todo in call.todos:
        texts.append(todo.text)
    if rest is not None:
        texts.append(_value_text(rest))
    for edit in edits:
        texts += [edit.path, edit.patch or "".join([text for _, text in signed_lines(edit.old, edit.new)])]
    texts.append(json_text(call.output) if shows_as_json(call) else output_text(call.output))
    if call.meta is not None:
        texts.append(_value_text(call.meta))
    return texts


def output_text(output: str) -> str:
    return without_escapes(overstruck(output))


def _value_text(value: Json) -> str:
    return json_text(json_source(value)) if has_content(value) else ""
