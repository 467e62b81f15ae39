"""Files on the page: a raster image as itself, small text as text, any other document as a download."""

from ..analysis.shown import as_file_text, file_address, file_content
from ..model import File
from . import figures
from .facts import fact_word
from .rows import Attachment, Page, is_safe_link

_RASTER = {f"image/{name}" for name in ("png", "jpeg", "jpg", "gif", "webp", "bmp", "avif")}


def attachment(file: File, page: Page) -> Attachment:
    encoded = "".join(file.base64.split())
    content = file_content(file)
    mime = file.mime or (file.url[5:80].partition(";")[0] if file.url.startswith("data:") else "")
    length = len(content) if content and file.size is None else file.size
    state = "withheld" if file.withheld else "undecodable" if encoded and not content else ""
    facts = figures.joined(
        fact_word("origin", file.folder, page.theme_labels),
        mime,
        "" if length is None else figures.size(length),
        state and page.labels[state],
    )
    view = Attachment(file.name or page.labels["attachment"], facts, file.sha256)
    view.address = file_address(file)
    if is_safe_link(file.url):
        view.link = file.url
    elif file.url.startswith("data:") and ";base64," not in file.url:
        view.text = page.block("output", file.url)
    if content and mime.lower() in _RASTER:
        view.image = f"data:{mime.lower()};base64,{encoded}"
    elif content and (text := as_file_text(content)):
        view.text = page.block("output", text)
    elif content:
        view.download = f"data:application/octet-stream;base64,{encoded}"
    return view
