"""Files as people send them: packed, renamed, pretty-printed or piped in.

Each is converted back to the form that its agent writes, in a private temporary folder that is deleted on exit.
The readers see only that form.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import LimitError, StoreError
from .probe import Probe
from .store import read_whole
from .values import Damage, decoded

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

    from .archives import Unpacker

STANDARD_INPUT = Path("-")
_DEPTH = 4  # a CI artifact is a ZIP, which may hold a tar of compressed, pretty-printed logs
_END_BYTES = 1 << 18
_BROKEN_RECORDS = 100  # each error is slow to raise, so after this many the rest is kept as one line
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:jsonl|ndjson|json|gz|txt|log))+$", re.IGNORECASE)
_RENAMED = re.compile(r"\.jsonl\.(?:txt|log)$", re.IGNORECASE)
_ARRAY_OR_INDENTED = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*\{|\{[ \t]*\r?\n)")
_RECORD_KEY = re.compile(rb'"(?:type|sessionId|session_id|parentUuid|mid)"\s*:')
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(slots=True)
class Unpacked:
    path: Path  # the temporary file or folder
    origin: Path  # what it was made from
    unpacker: "Unpacker"
    folder: "TemporaryDirectory[str]"  # deleted when this object is garbage-collected
    depth: int = 1
    stamp: tuple[int, int] = (0, 0)
    left_out: list[tuple[str, str]] = field(default_factory=list)


_unpacked: dict[Path, Unpacked] = {}  # by the file that was unpacked, so that a watch unpacks only what changes
_by_result: dict[Path, Unpacked] = {}


def is_packed(probe: Probe) -> bool:
    return probe.head.startswith((b"PK\3\4", b"\x1f\x8b")) or probe.head[257:262] == b"ustar"


def is_renamed(path: Path) -> bool:
    """For `ID.jsonl.txt`, as issue trackers require. The name is restored, since some readers take the id from it."""
    return bool(_RENAMED.search(path.name))


def is_indented(probe: Probe) -> bool:
    return bool(_ARRAY_OR_INDENTED.match(probe.head) and _RECORD_KEY.search(both_ends(probe.path)))


def both_ends(path: Path) -> bytes:
    """The start and end of a JSON file, to search for the key that names its format. Sorting may put the key last."""
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(path.stat().st_size - _END_BYTES, len(start)))
        return start + file.read()


def unpack(probe: Probe) -> Unpacked:
    """Converts a packed, renamed or indented file into a temporary file or folder. The result is cached."""
    path, status = probe.path, probe.path.stat()
    stamp = status.st_size, status.st_mtime_ns
    if known := _unpacked.get(path):
        if known.stamp == stamp:
            return known
        _discard(path)
    stem, renamed = _ADDED_SUFFIXES.sub("", path.name), _ADDED_SUFFIXES.search(path.name)
    result = _new_unpacked(f"{stem}.jsonl" if renamed else path.name, path, status.st_mtime_ns)
    try:
        if is_packed(probe):
            result.left_out = result.unpacker.unpack(path, result.path)
        else:
            with path.open("rb") if is_renamed(path) else BytesIO(b"".join(_as_lines(path))) as file:
                result.unpacker.write(file, result.path)
    except BaseException:
        _discard(path)
        raise
    result.stamp = stamp
    return result


@cache
def standard_input() -> Path:
    """Saves standard input to a file. Its origin holds a digest, so that one input never replaces another in a site."""
    if sys.stdin is None or sys.stdin.isatty():
        raise StoreError("- stands for standard input, and nothing is piped in")
    result = _new_unpacked("input.jsonl", STANDARD_INPUT, 0)
    result.unpacker.write(sys.stdin.buffer, result.path)
    with result.path.open("rb") as file:
        result.origin = Path(f"standard input {hashlib.file_digest(file, 'sha256').hexdigest()[:12]}")
    return result.path


def origin_of(path: Path) -> Path:
    """The path to show the user for an unpacked file, such as `logs.zip/run.jsonl`. Other paths are unchanged."""
    holder = _unpacked_containing(path)
    return holder.origin / path.relative_to(holder.path) if holder else path


def with_origins(text: str) -> str:
    """The text, with each temporary path replaced by the path that the user knows."""
    for each in _unpacked.values():
        text = text.replace(str(each.path), str(each.origin))
    return text


def remove_all() -> None:
    """Deletes the temporary folders. Call it before a signal ends the program, since that skips the usual cleanup."""
    for each in _unpacked.values():
        each.folder.cleanup()


def _unpacked_containing(path: Path) -> Unpacked | None:
    return next(filter(None, map(_by_result.get, (path, *path.parents))), None) if _by_result else None


def _new_unpacked(name: str, source: Path, time_ns: int) -> Unpacked:
    from tempfile import TemporaryDirectory

    from .archives import Unpacker

    outer = _unpacked_containing(source)
    if outer and outer.depth >= _DEPTH:
        raise LimitError(f"it is packed deeper than the limit of {_DEPTH} levels")
    folder = TemporaryDirectory(prefix="tracefolio-received-", ignore_cleanup_errors=True)
    unpacker, depth = (outer.unpacker, outer.depth + 1) if outer else (Unpacker(time_ns), 1)
    result = Unpacked(Path(folder.name).resolve() / name, origin_of(source), unpacker, folder, depth)
    _unpacked[source] = _by_result[result.path] = result
    return result


def _discard(path: Path) -> None:
    gone = _by_result.pop(_unpacked.pop(path).path)
    for inner in [each for each in _unpacked if each.is_relative_to(gone.path)]:
        if inner in _unpacked:
            _discard(inner)
    gone.folder.cleanup()


def _as_lines(path: Path) -> Iterator[bytes]:
    """The records of an array, or of what `jq .` prints. A broken one becomes one damaged line."""
    text = decoded(read_whole(path))
    if isinstance(text, Damage):
        raise StoreError("the file is not UTF-8; save it as UTF-8")
    indent = text[: text.find("{")].rpartition("\n")[2].lstrip("[")
    end = broken = 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and (start := gap.end()) < len(text):
        try:
            record, end = _DECODER.raw_decode(text, start)
            line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        except (ValueError, RecursionError):
            broken += 1
            following = text.find(f"\n{indent}{{", start) if broken < _BROKEN_RECORDS else -1
            end = len(text) if following < 0 else following
            line = "".join(map(str.strip, text[start:end].split("\n")))
        yield line.encode("utf-8", "backslashreplace") + b"\n"
