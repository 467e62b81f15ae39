"""Finding images, and taking them out."""

import re
from collections.abc import Sequence
from dataclasses import fields

from ..model import File, Session
from ..redact.inventory import take_inventory

# A data URL, or bare Base64 that starts as a PNG, JPEG, GIF or WebP does. In JSON text a slash may be escaped.
INLINE_IMAGE = re.compile(
    r"data:image\\?/[\w.+-]+(?:;[\w=-]+)*;base64,[A-Za-z0-9+/\\]+=*|(?:iVBORw0KGg|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/\\]{40,}=*"
)


def is_image(file: File) -> bool:
    return file.mime.lower().startswith("image/") or bool(INLINE_IMAGE.match(file.data or file.url))


def remove_images(sessions: Sequence[Session]) -> None:
    """Each image, with its name and its digest, gives way to a label such as "[masked-image-1]"."""
    numbers: dict[str, int] = {}

    def label(image: str) -> str:
        return f"[masked-image-{numbers.setdefault(image.rpartition(',')[2], len(numbers) + 1)}]"

    for session in sessions:
        inventory = take_inventory(session)
        for file in filter(is_image, inventory.files):
            mark = File(name=label(file.base64 or file.url or file.name))
            for field in fields(File):
                setattr(file, field.name, getattr(mark, field.name))
        inventory = take_inventory(session)
        holders = filter(INLINE_IMAGE.search, inventory.texts)
        changes = {text: INLINE_IMAGE.sub(lambda found: label(found[0]), text) for text in holders}
        inventory.replace(changes)
        for stream in inventory.streams:
            if whole := changes.get("".join(stream.pieces)):
                stream.pieces, stream.offsets = [whole], stream.offsets[:1]
