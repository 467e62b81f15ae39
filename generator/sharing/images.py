"""Finding images, and taking them out."""

import re
from collections.abc import Sequence
from dataclasses import fields

from ..model import File, Session
from ..redact.inventory import take_inventory

_STARTS = ("iVBORw0KGg", "/9j/", "R0lGOD", "UklGR")  # of a PNG, JPEG, GIF and WebP in Base64
_BASE64 = r"[A-Za-z0-9+/\\]"  # JSON text may escape a slash
INLINE_IMAGE = re.compile(
    rf"data:image\\?/[\w.+-]+(?:;[\w=-]+)*;base64,{_BASE64}+=*" rf"|(?:{'|'.join(_STARTS)}){_BASE64}{{40,}}=*"
)


def may_hold_image(text: str) -> bool:
    """A quick test that saves running the much slower image pattern on most texts."""
    return len(text) > 24 and ("data:image" in text or any(map(text.__contains__, _STARTS)))


def is_image(file: File) -> bool:
    return file.mime.lower().startswith("image/") or bool(INLINE_IMAGE.match(file.data or file.url))


def remove_images(sessions: Sequence[Session]) -> None:
    """Replaces each image, with its name and its digest, by a label such as "[masked-image-1]"."""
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
        candidates = filter(may_hold_image, inventory.texts)
        changes = {text: INLINE_IMAGE.sub(lambda found: label(found[0]), text) for text in candidates}
        inventory.replace(changes)
        for stream in inventory.streams:
            if whole := changes.get("".join(stream.pieces)):
                stream.pieces, stream.offsets = [whole], stream.offsets[:1]
