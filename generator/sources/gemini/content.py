"""A message's content, which is a string or a list of the Gemini API's parts."""

from ...model import File, Json, Notice, Part, Reasoning, Text
from ..blocks import content_parts
from ..values import as_record, as_text

CONTEXT = "<session_context>"
_REPEATED = {"functionCall", "functionResponse"}  # a reply's `toolCalls` has both


def parts_of(content: Json) -> list[Part]:
    items = content if isinstance(content, list) else [content]
    return [part for item in items for part in (_parts(item) if isinstance(item, dict) else content_parts(item))]


def _parts(item: Json) -> list[Part]:
    if isinstance(text := item.get("text"), str):
        return [Reasoning(text) if item.get("thought") else Text(text)] if text else []
    if file := as_record(item.get("inlineData") or item.get("fileData")):
        return [File(as_text(file.get("mimeType")), url=as_text(file.get("fileUri")), data=as_text(file.get("data")))]
    if item.keys() & _REPEATED or item.keys() <= {"thought", "thoughtSignature"}:
        return []
    return [Notice("unknown", next(iter(item)), data=dict(item))]
