"""Attachments that 2.x keeps outside their message, under a `media:<sha256>` address."""

import base64
import re
import sqlite3
from pathlib import Path

from ...model import File, Session, nested_parts
from .. import limits
from ..store import file_inside, files_under
from ..values import as_int, as_text
from .tables import Tables

_ADDRESS = re.compile("media:([0-9a-f]{64})")


def attach_blobs(session: Session, tables: Tables, folder: Path) -> None:
    if not {"hash", "data"} <= set(tables.columns("blob")):
        return
    for message in session.messages:
        for part in nested_parts(message.parts):
            if isinstance(part, File) and (address := _ADDRESS.fullmatch(part.url)):
                part.sha256 = address[1]
                row = next(tables.select("blob", ("mime", "bytes"), "WHERE hash = ?", part.sha256), {})
                part.mime, part.size = part.mime or as_text(row.get("mime")), as_int(row.get("bytes"))
                data = _from_table(tables.db, part.sha256) or _from_folder(folder, part.sha256)
                part.data = base64.b64encode(data).decode()


def _from_table(db: sqlite3.Connection, digest: str) -> bytes:
    query = "SELECT CAST(data AS BLOB) FROM blob WHERE hash = ? AND length(data) <= ?"
    try:
        return next((data for (data,) in db.execute(query, (digest, limits.ATTACHMENT_BYTES))), b"")
    except sqlite3.DatabaseError:
        return b""  # the page shows an attachment whose bytes are absent


def _from_folder(folder: Path, digest: str) -> bytes:
    """The file may sit in a subfolder named after the first digits of its hash."""
    for path in files_under(folder, lambda name: digest[4:] in name):
        if file_inside(folder.parent, path) and path.stat().st_size <= limits.ATTACHMENT_BYTES:
            return path.read_bytes()
    return b""
