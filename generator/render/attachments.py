"""Files on the page: a raster image as itself, small text as text, any other document as a download."""

from ..analysis.shown import RASTER_TYPES, file_address, file_content, file_text, file_type
from ..model import File
from . import figures
from .rows import Attachment, DataUrl, Page, is_safe_link


def attachment(file: File, page: Page) -> Attachment:
    content, mime = file_content(file), file_type(file)
    length = len(content) if content and file.size is None else file.size
    state = "withheld" if file.withheld else "undecodable" if not content and file.base64.strip() else ""
    size = "" if length is None else figures.size(length)
    facts = figures.joined(file.folder, mime, size, state and page.labels[state])
    view = Attachment(file.name or page.labels["attachment"], bool(file.name), facts, file.sha256)
    view.address = file_address(file)
    if is_safe_link(file.url):
        view.link = file.url
    if text := file_text(file):
        view.text = page.block("output", text)
    elif content and mime.lower() in RASTER_TYPES:
        view.image = DataUrl(mime.lower(), file)
    elif content:
        view.download = DataUrl("application/octet-stream", file)
    return view
