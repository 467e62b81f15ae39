"""Content blocks, as the Anthropic API has them. Text is moved out of a block; the rest stays for `raw`."""

from ...model import File, Json, Notice, Part, Reasoning, Text
from ..values import as_display, as_record, as_text, take_text

_TEXT_BLOCKS: dict[str, type[Text | Reasoning]] = {"text": Text, "thinking": Reasoning}


def plain_part(block: Json) -> Part | None:
    """For any block but a call or a result. None if it has nothing to show."""
    if not isinstance(block, dict):
        return Notice("damaged", "a content block is not an object", as_display(block))
    kind = as_text(block.get("type"))
    if kind in _TEXT_BLOCKS:
        if not isinstance(block.get(kind), str):
            return Notice("damaged", f"a {kind} block has no text", data=block)
        text = take_text(block, kind)
        return _TEXT_BLOCKS[kind](text) if text else None
    if kind == "redacted_thinking":
        return None
    return attachment(block) or Notice("unknown", kind or "block", data=block)


def attachment(block: Json) -> File | None:
    source = as_record(as_record(block).get("source"))
    if source.get("type") not in ("base64", "url") or block.get("type") not in ("image", "document"):
        return None
    mime, name = as_text(source.get("media_type")), as_text(block.get("title"))
    return File(mime, name, take_text(source, "url"), take_text(source, "data"))
