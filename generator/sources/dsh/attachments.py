"""Images and uploads, which a log names by their SHA-256."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from ...model import File, Record
from .. import limits
from ..store import file_inside, files_under
from ..values import Damage, as_int, as_text
from .layout import DshLog

_DIGEST = re.compile("[0-9a-f]{64}")
_known_types = cache(mimetypes.MimeTypes)  # Python's own table, the same on every machine


def folder_of(log: DshLog) -> Path | None:
    """The home's attachments, or the top of an unpacked export."""
    if log.filed:
        shared = log.path.parents[3] / "attachments"
        return shared if shared.is_dir() and not shared.is_symlink() else None
    top = log.export
    return top if (top / "media").is_dir() or (top / "files").is_dir() else None


class Attachments:
    def __init__(self, log: DshLog, warn: Callable[[Damage], None]) -> None:
        self._log, self._warn = log, warn
        self._encoded: dict[str, str] = {}

    def file(self, attachment: Record) -> File:
        name, digest = as_text(attachment.get("name")), as_text(attachment.get("attachmentId")).removeprefix("sha256:")
        mime = as_text(attachment.get("mediaType")) or _known_types().guess_type(name)[0] or ""
        file = File(mime, name, size=as_int(attachment.get("bytes")))
        if _DIGEST.fullmatch(digest):
            if digest not in self._encoded:
                self._encoded[digest] = self._checked(digest)
            file.sha256, file.data = digest, self._encoded[digest]
        return file

    def _checked(self, digest: str) -> str:
        try:
            content = self._read(digest)
        except OSError:
            self._warn(Damage("a file cannot be read", label=digest[:12]))
            return ""
        if len(content) > limits.ATTACHMENT_BYTES:
            return ""
        if content and hashlib.sha256(content).hexdigest() != digest:
            self._warn(Damage("an attachment does not have the SHA-256 that names it", label=digest[:12]))
        return base64.b64encode(content).decode()

    def _read(self, digest: str) -> bytes:
        if not (folder := folder_of(self._log)):
            return b""
        if self._log.filed:
            uploads = files_under(folder / "v1/files" / digest[:2] / digest, bool)
            paths = [folder / "v1/objects" / digest[:2] / digest, *uploads]
        else:
            paths = [self._exported[digest]] if digest in self._exported else []
        for path in paths:
            if file_inside(folder, path):
                with path.open("rb") as file:
                    return file.read(limits.ATTACHMENT_BYTES + 1)
        return b""

    @cached_property
    def _exported(self) -> dict[str, Path]:
        """An export's files, by the digest in their names."""
        top = self._log.export
        paths = (path for part in ("media", "files") for path in files_under(top / part, bool))
        return {found[0]: path for path in paths if (found := _DIGEST.search(str(path.relative_to(top))))}
