"""Content blocks, in the forms that the Anthropic and OpenAI APIs and pi give them."""

from copy import deepcopy

from ..model import File, Json, Notice, Part, Reasoning, Text
from .values import as_display, as_record, as_text, take_text

# By block type: the part that it becomes, and the key that holds its text.
_TEXT_BLOCKS: dict[str, tuple[type[Text | Reasoning], str]] = {
    "text": (Text, "text"),
    "Text": (Text, "text"),
    "input_text": (Text, "text"),
    "output_text": (Text, "text"),
    "refusal": (Text, "refusal"),
    "thinking": (Reasoning, "thinking"),
    "summary_text": (Reasoning, "text"),
    "reasoning_text": (Reasoning, "text"),
}
_OPAQUE_BLOCKS = ("redacted_thinking", "encrypted_content")


def plain_part(block: Json) -> Part | None:
    """For any block but a call or a result, whose text is moved out of it. None if it has nothing to show."""
    if not isinstance(block, dict):
        return Notice("damaged", "a content block is not an object", as_display(block))
    kind = as_text(block.get("type"))
    if kind in _TEXT_BLOCKS:
        part, key = _TEXT_BLOCKS[kind]
        if not isinstance(block.get(key), str):
            return Notice("damaged", f"a {kind} block has no text", data=block)
        text = take_text(block, key)
        return part(text) if text else None
    if kind in _OPAQUE_BLOCKS:
        return None
    return attachment(block) or Notice("unknown", kind or "block", data=block)


def attachment(block: Json) -> File | None:
    """The bytes are moved out of the block."""
    kind, source = as_record(block).get("type"), as_record(as_record(block).get("source"))
    if kind not in ("image", "document", "input_image"):
        return None
    if source.get("type") in ("base64", "url"):
        mime, name = as_text(source.get("media_type")), as_text(block.get("title"))
        return File(mime, name, take_text(source, "url"), take_text(source, "data"))
    if data := take_text(block, "data"):
        return File(as_text(block.get("mimeType")), data=data)
    return file_at(url) if (url := take_text(block, "image_url")) else None


def file_at(url: str) -> File:
    return File(url[5:200].partition(",")[0].partition(";")[0] if url.startswith("data:") else "", url=url)


def content_parts(content: Json) -> list[Part]:
    """The parts of a string or of a list of blocks, which is left as it was."""
    if not isinstance(content, list):
        if isinstance(content, str) or content is None:
            return [Text(content)] if content else []
        return [Notice("damaged", "content is neither text nor a list of blocks", as_display(content))]
    return [part for part in map(plain_part, deepcopy(content)) if part]


def text_of(parts: list[Part], between: str = "\n") -> str:
    return between.join(part.text for part in parts if isinstance(part, Text))


def split_text(parts: list[Part]) -> tuple[str, list[Part]]:
    """The text as one, and the other parts."""
    return text_of(parts), [part for part in parts if not isinstance(part, Text)]
