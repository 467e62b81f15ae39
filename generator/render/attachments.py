"""Files on the page: a raster image as itself, small text as text, any other document as a download."""

import binascii

from ..model import File
from . import figures
from .rows import Attachment, Page, is_safe_link

_RASTER = {f"image/{name}" for name in ("png", "jpeg", "jpg", "gif", "webp", "bmp", "avif")}
_LARGEST_TEXT = 1_000_000


def attachment(file: File, page: Page) -> Attachment:
    encoded = "".join(file.base64.split())
    content = _decoded(encoded)
    mime = file.mime or (file.url[5:80].partition(";")[0] if file.url.startswith("data:") else "")
    length = len(content) if content and file.size is None else file.size
    state = "withheld" if file.withheld else "undecodable" if encoded and not content else ""
    facts = figures.joined(
        file.folder, mime, "" if length is None else figures.size(length), state and page.labels[state]
    )
    view = Attachment(file.name or page.labels["attachment"], facts, file.sha256)
    if is_safe_link(file.url):
        view.link = file.url
    elif not file.url.startswith("data:"):
        view.address = "" if file.url == file.name else file.url
    elif ";base64," not in file.url:
        view.text = page.block("output", file.url)
    if content and mime.lower() in _RASTER:
        view.image = f"data:{mime.lower()};base64,{encoded}"
    elif content and (text := _as_text(content)):
        view.text = page.block("output", text)
    elif content:
        view.download = f"data:application/octet-stream;base64,{encoded}"
    return view


def _decoded(encoded: str) -> bytes:
    try:
        return binascii.a2b_base64(encoded, strict_mode=True)
    except ValueError:
        return b""


def _as_text(content: bytes) -> str:
    if len(content) > _LARGEST_TEXT or b"\0" in content or content.startswith(b"%PDF"):
        return ""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return ""
