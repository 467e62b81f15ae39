"""Content blocks, in the forms that the Anthropic and OpenAI APIs and pi give them."""

from collections.abc import Callable

from ..model import File, Injection, Json, Notice, Part, Reasoning, Record, Text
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
_BAD_BLOCK = "a content block has an unexpected shape"
_OPAQUE_BLOCKS = ("redacted_thinking", "encrypted_content")


def plain_part(block: Json) -> Part | None:
    """The part for a block other than a call or a result, or None if it is empty or encrypted.

    The text is removed from the block.
    """
    if not isinstance(block, dict):
        return Notice("damaged", text=as_display(block), fact=_BAD_BLOCK)
    kind = as_text(block.get("type"))
    if kind in _TEXT_BLOCKS:
        part, key = _TEXT_BLOCKS[kind]
        if not isinstance(block.get(key), str):
            return Notice("damaged", kind, data=block, fact=_BAD_BLOCK)
        text = take_text(block, key)
        return part(text) if text else None
    if kind in _OPAQUE_BLOCKS:
        return None
    return attachment(block) or Notice("unknown", kind or "block", data=block)


def attachment(block: Json) -> File | None:
    """The file in an image or document block. Its bytes are moved out of the block."""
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
    """The parts of a string or of a list of blocks. The content is not changed."""
    if not isinstance(content, list):
        if isinstance(content, str) or content is None:
            return [Text(content)] if content else []
        return [Notice("damaged", text=as_display(content), fact=_BAD_BLOCK)]
    return [part for part in map(plain_part, map(_copied, content)) if part]


def _copied(block: Json) -> Json:
    if isinstance(block, dict):
        return block | {"source": dict(block["source"])} if as_record(block.get("source")) else dict(block)
    return block


def take_parts(holder: Record, key: str, part_of: Callable[[Json], Part | None] = plain_part) -> list[Part]:
    """Like `content_parts`, but the content is moved out of the record. Blocks with other fields stay in it."""
    content = holder.get(key)
    if not isinstance(content, list):
        return content_parts(take_text(holder, key) or content)
    parts = [part for part in map(part_of, content) if part]
    if len(parts) == len(content) and all(block == {"type": "text"} for block in content):
        del holder[key]
    return parts


def as_injections(parts: list[Part], origin: str, label: str = "", system: bool = False) -> list[Part]:
    return [Injection(part.text, origin, label, system) if isinstance(part, Text) else part for part in parts]


def text_of(parts: list[Part], between: str = "\n") -> str:
    return between.join(part.text for part in parts if isinstance(part, Text))


def split_text(parts: list[Part]) -> tuple[str, list[Part]]:
    """The joined text, and the other parts."""
    return text_of(parts), [part for part in parts if not isinstance(part, Text)]
