"""File names that are valid, and distinct, on Windows, macOS and Linux."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import count

from .model import MASK_LABEL

_STEM_CHARACTERS = 60
_STEM_BYTES = 200  # of 255, leaving room for part of an id, a revision or rounds, and the extension


def start_label(started: int, zone: tzinfo) -> str:
    return datetime.fromtimestamp(started / 1000, zone).strftime("%Y-%m-%d_%H%M") if started else "undated"


def title_label(title: str) -> str:
    from pathvalidate import sanitize_filename

    visible = "".join(character if character.isprintable() else " " for character in title[:1000])
    # The prefix keeps a title such as "CON" from counting as a reserved name; in use, the time comes before it.
    cleaned = sanitize_filename(f"_{unicodedata.normalize('NFC', visible)}", " ", max_len=4096)[1:]
    label = " ".join(cleaned.split()).strip(" .")
    end = len(label[:_STEM_CHARACTERS].encode()[:_STEM_BYTES].decode(errors="ignore"))
    end = next((mask.start() for mask in MASK_LABEL.finditer(label) if mask.start() < end < mask.end()), end)
    return label[:end].strip(" .") or "untitled"


def stems(start: str, title: str, session_id: str) -> Iterator[str]:
    """Candidate file names for a session, without an extension, best first."""
    stem = f"{start}_{title_label(title)}"
    yield stem
    # The end of the id is used, since ids that were made at about the same time start alike.
    stem += "_" + (re.sub("[^A-Za-z0-9]", "", session_id)[-8:] or "id")
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def folded(name: str) -> str:
    """A key that is equal for two names if some file system treats them as the same file."""
    return unicodedata.normalize("NFC", name).upper().casefold()


def file_name(stem: str, revision: int, extension: str) -> str:
    """Relative to the site."""
    return f"sessions/{stem}{f'.rev{revision}' if revision else ''}.{extension}"


def looks_like_revision(stem: str) -> bool:
    _, marker, number = stem.lower().rpartition(".rev")
    return bool(marker) and number.isdecimal()
