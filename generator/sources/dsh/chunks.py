"""The chunks in which a reply arrived. Their text is kept only in streams, which are joined for redaction."""

import re
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from ...model import Json, Record, Stream
from ..values import Damage, as_display, as_int, as_list, as_record, as_text, as_time, parse_json

_PIECES = ("text", "argumentsDelta", "texts", "args")
_POSITION = ("seq", "time", "seq0", "time0")
_SHAPES_COMPARED = 4

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_WRITTEN_PIECES = re.compile(
    rf'"index": ?(?P<index>[0-9]+)|(?P<delta>-delta")|[{{}}]|"(?P<key>texts?|args|argumentsDelta)": ?\[?'
    rf"(?P<pieces>{_STRING}(?:, ?{_STRING}(?!:))*+)"
)


@dataclass(slots=True)
class StreamedBlock:
    stream: Stream
    name: str = ""  # of the tool, where the block is a call
    shapes: list[Record] = field(default_factory=list)


class Chunks:
    """The chunks of one model call. `kept` has the rows without text, and one emptied row for each shape with text."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.blocks: dict[int | None, StreamedBlock] = {}
        self.opened: set[int | None] = set()
        self.kept: list[Json] = []
        self.unknown: list[Record] = []
        self.usage: Json = None
        self.finish: Record | None = None
        self.last_time = 0
        self._latest = Stream("text")

    @property
    def streams(self) -> list[Stream]:
        return [block.stream for block in self.blocks.values()]

    def add(self, row: Json, body: Record, time: int) -> int:
        """Returns how many chunks the row held. `body` is an event's data, or for an entry of a `stream` the row."""
        chunk = body["chunk"] if isinstance(body.get("chunk"), dict) else body
        self.start = self.start or time
        kind = as_text(chunk.get("type") or as_record(row).get("type"))
        for key in _PIECES:
            if key in chunk:
                return self._add_pieces(row, chunk, key, kind, time)
        self.kept.append(row)
        self.last_time = time
        if kind == "block-start":
            self.opened.add(as_int(chunk.get("index")))
        elif kind == "usage":
            self.usage = chunk.get("usage")
        elif kind == "finish":
            self.finish = as_record(chunk.get("reason"))
        elif kind != "block-end":  # a block-end only repeats the whole block
            self.unknown.append(chunk)
        return 1

    def _add_pieces(self, row: Record, chunk: Record, key: str, kind: str, time: int) -> int:
        index = as_int(chunk.get("index"))
        block = self.blocks.get(index) or self.blocks.setdefault(index, StreamedBlock(Stream(_stream_kind(key, kind))))
        stream, pieces = block.stream, chunk.pop(key)
        self._latest = stream
        offset = time - self.start if time else 0
        if isinstance(pieces, list):
            gaps = [as_int(gap) or 0 for gap in as_list(chunk.pop("dt", None))] + [0] * len(pieces)
            stream.pieces += map(as_display, pieces)
            stream.offsets += list(accumulate(gaps, initial=offset))[: len(pieces)]
        else:
            stream.pieces.append(as_display(pieces))
            stream.offsets.append(offset)
        self.last_time = time
        block.name = block.name or as_text(chunk.get("name"))
        for name in _POSITION:
            if type(row.get(name)) is int:
                del row[name]
        if row not in block.shapes:
            block.shapes = [row, *block.shapes[: _SHAPES_COMPARED - 1]]
            self.kept.append(row)
        return len(pieces) if isinstance(pieces, list) else 1

    def extend(self, pieces: list[str], times: list[int]) -> None:
        start = self.start = self.start or times[0]
        self._latest.pieces += pieces
        self._latest.offsets += [time - start for time in times]
        self.last_time = times[-1]

    def starts_anew(self, body: Record) -> bool:
        """Whether this chunk cannot belong to the same attempt."""
        chunk = as_record(body.get("chunk"))
        if self.finish is not None:
            return chunk.get("type") != "usage" or self.usage is not None
        return chunk.get("type") == "block-start" and as_int(chunk.get("index")) in self.opened


def _stream_kind(key: str, kind: str) -> Literal["text", "reasoning", "arguments"]:
    return "arguments" if key.startswith("arg") else "reasoning" if kind.startswith("reasoning") else "text"


def take_stream(data: Record, start: int) -> Chunks:
    """Moves the chunks out of an event's `stream`, where they are from format 2 on."""
    chunks = Chunks(start)
    if isinstance(data.get("stream"), list):
        for entry in data["stream"]:
            fields = as_record(entry)
            chunks.add(entry, fields, as_time(fields.get("time") or fields.get("time0")))
        data["stream"] = chunks.kept
    return chunks


def with_pieces_joined(line: str) -> str:
    """Joins each block's pieces at the end of a line that is not valid JSON, so that a split secret can be masked."""
    blocks: dict[str, list[str]] = {}
    index, in_delta = "", False

    def take(found: re.Match[str]) -> str:
        nonlocal index, in_delta
        index = found["index"] or index
        if found["key"] and (found["key"] != "text" or in_delta):
            blocks.setdefault(index, []).extend(map(_piece, re.findall(_STRING, found["pieces"])))
            return found[0].removesuffix(found["pieces"]) + "…"
        in_delta = bool(found["delta"] or (in_delta and found["index"]))
        return found[0]

    if not re.search(r'-chunks"|-delta"|"texts"', line):
        return line
    return "\n".join([_WRITTEN_PIECES.sub(take, line), *map("".join, blocks.values())])


def _piece(written: str) -> str:
    value = parse_json(written)
    return written[1:] if isinstance(value, Damage) else as_text(value)
