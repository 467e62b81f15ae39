"""The files that a session was given and made. Its scratch files and connector caches are only named."""

import base64
import codecs
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import describe
from ...model import File, Session
from .. import limits
from ..store import file_inside, files_under
from ..transcript import Transcript
from ..values import Damage

TEXT_BYTES = 256 << 10
WORKSPACE_BYTES = 256 * limits.MIB
_UPLOADS = "attached_files"
_READ_FOLDERS = ("artifacts", _UPLOADS)
_FOLDERS = (*_READ_FOLDERS, "tmp", "tools")
_HEAD_BYTES = 4096

# Types are told by content, because an image is not redacted: text in a file named "x.png" still must be.
_SIGNATURES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
    rb"%PDF-": "application/pdf",
    rb"\{\\rtf": "application/rtf",
}
# Mail counts as a document: it looks like plain text, but its content is encoded and cannot be redacted.
_DOCUMENTS = {
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ".zip": "application/zip",
    ".eml": "multipart/mixed",
    ".mht": "multipart/related",
    ".mhtml": "multipart/related",
}
_TEXTS = {".md": "text/markdown", ".csv": "text/csv", ".html": "text/html", ".xml": "text/xml"}


class WorkspaceEntry(NamedTuple):
    folder: Path
    path: Path
    size: int
    modified: int
    problem: str = ""

    @property
    def is_read(self) -> bool:
        return self.folder.name in _READ_FOLDERS

    @property
    def name(self) -> str:
        return self.path.relative_to(self.folder).as_posix()


def entries(sessions: Path, session_id: str) -> Iterator[WorkspaceEntry]:
    """`sessions` is the database's folder, with links resolved: the stored `workspace_path` may be foreign."""
    try:
        present = os.listdir(os.path.join(sessions, session_id, "workspace"))  # noqa: PTH118, PTH208 (speed)
    except PermissionError:
        present = list(_READ_FOLDERS)  # listing those fails again, and that error is reported
    except (OSError, ValueError):
        return
    for name in filter(present.__contains__, _FOLDERS):
        folder = sessions / session_id / "workspace" / name
        try:
            if folder.parents[2] == sessions and folder.resolve() == folder:
                for path in files_under(folder, bool):
                    status = path.stat()
                    yield WorkspaceEntry(folder, path, status.st_size, status.st_mtime_ns)
        except OSError as error:
            yield WorkspaceEntry(folder, folder, 0, 0, describe(error))


def add_workspace(transcript: Transcript, found: list[WorkspaceEntry]) -> None:
    session = transcript.session
    room = WORKSPACE_BYTES
    for entry in sorted(found, key=lambda entry: entry.size):
        file = File(name=entry.name, folder=entry.folder.name, size=entry.size)
        problem = entry.problem
        try:
            if file_inside(entry.folder, entry.path):
                session.files.append(file)
                room -= _read(file, entry.path, min(room, limits.ATTACHMENT_BYTES)) if entry.is_read else 0
        except OSError as error:
            problem = describe(error)
        if problem:
            transcript.damaged(Damage("a file cannot be read", problem, f"{file.folder}/{file.name}"))
    session.files.sort(key=lambda file: (file.folder, file.name))
    _describe_attachments(session)


def _read(file: File, path: Path, room: int) -> int:
    """Returns how many bytes the file now holds: all of them or none."""
    whole = (file.size or 0) <= room
    with path.open("rb") as source:
        content = source.read(file.size if whole else _HEAD_BYTES)
        source.seek(0)
        file.sha256 = (hashlib.sha256(content) if whole else hashlib.file_digest(source, "sha256")).hexdigest()
    file.mime = _mime(path.suffix.lower(), content, whole)
    if not whole or (file.mime.startswith("text/") and len(content) > TEXT_BYTES):
        return 0
    file.data = base64.b64encode(content).decode()
    return len(content)


def _mime(suffix: str, content: bytes, whole: bool) -> str:
    known = next((mime for start, mime in _SIGNATURES.items() if re.match(start, content)), _DOCUMENTS.get(suffix))
    return known or (_TEXTS.get(suffix, "text/plain") if _is_text(content, whole) else "application/octet-stream")


def _is_text(content: bytes, whole: bool) -> bool:
    try:
        return "\0" not in codecs.utf_8_decode(content, "strict", whole)[0]
    except UnicodeDecodeError:
        return False


def _describe_attachments(session: Session) -> None:
    """Gives a prompt's attachments their type and size. The digest is not copied, as redaction may remove it."""
    uploads = {file.name: file for file in session.files if file.folder == _UPLOADS}
    for part in (part for message in session.messages for part in message.parts):
        if (
            isinstance(part, File)
            and not part.base64
            and (upload := uploads.get(part.name.removeprefix(f"{_UPLOADS}/")))
        ):
            part.mime, part.size = upload.mime, upload.size
