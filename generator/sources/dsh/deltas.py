"""Decoding streamed text in bulk. Up to format 1, every few characters of a reply may be an event of their own."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import cast

import msgspec

from ...model import Record
from .. import jsonl
from ..values import Damage, as_time

_START = rb'\{"type":"assistant/chunk","seq":[0-9]{1,15},"time":[0-9]{1,15}'
_FIELDS = (
    rb',"data":\{"turn":[0-9]+,"step":[0-9]+,"chunk":\{"type":"[a-z-]+-delta","index":[0-9]+,'
    rb'(?:"(?:id|name)":"[^"\\\n]*+",)*+"(?:text|argumentsDelta)":'
)
_TEXT = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"\}\}\}\r?'
# A line, and then all the lines that differ from it only in their seq, time and text.
_RUN = re.compile(rb"\n%b(%b)%b((?:\n%b\1%b(?=\n))++)" % (_START, _FIELDS, _TEXT, _START, _TEXT))
_BLOCKS_JOINED = 64  # a compressed frame is one block, and often holds only a few lines


class _Delta(msgspec.Struct, gc=False, rename="camel"):
    text: str = ""
    arguments_delta: str = ""


class _DeltaData(msgspec.Struct, gc=False):
    chunk: _Delta


class _DeltaEvent(msgspec.Struct, gc=False):
    seq: int
    time: int
    data: _DeltaData


_decode_lines = msgspec.json.Decoder(_DeltaEvent).decode_lines


class DeltaRun(msgspec.Struct):
    """Consecutively numbered events that only add text to the same block as the event before them."""

    seqs: range
    times: list[int]
    pieces: list[str]
    lines: bytes

    def records(self) -> Iterable[Record | Damage]:
        return _records(self.lines)


def with_runs(blocks: Iterable[bytes | Damage]) -> Iterator[Record | Damage | DeltaRun]:
    """The records of a log, with a run in place of each stretch of events that makes one."""
    for kind, alike in groupby(blocks, type):
        if kind is Damage:
            yield from cast(Iterator[Damage], alike)
            continue
        while batch := list(islice(alike, _BLOCKS_JOINED)):
            block, done = b"\n".join([b"", *cast(list[bytes], batch), b""]), 0
            for found in _RUN.finditer(block):
                if run := _decoded(found[2]):
                    yield from _records(block[done : found.start(2)])
                    yield run
                    done = found.end()
            yield from _records(block[done:])


def _records(block: bytes) -> Iterable[Record | Damage]:
    return jsonl.block_records(block.strip(b"\n"))


def _decoded(lines: bytes) -> DeltaRun | None:
    """None if anything is unusual, such as half a surrogate pair or a missing seq."""
    try:
        events = _decode_lines(lines)
    except ValueError:
        return None
    seqs, times = range(events[0].seq, events[-1].seq + 1), [event.time for event in events]
    is_numbered = len(seqs) == len(events) and list(seqs) == [event.seq for event in events]
    if not is_numbered or any(not time or as_time(time) != time for time in (min(times), max(times))):
        return None
    return DeltaRun(seqs, times, [event.data.chunk.text or event.data.chunk.arguments_delta for event in events], lines)
