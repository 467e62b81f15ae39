"""Streamed text that is decoded in bulk gives the same session as when each event is read alone."""

import json

import pytest

from tests.builders.script import START
from tracefolio.sources.discovery import discover
from tracefolio.sources.dsh.deltas import DeltaRun, with_runs

PIECES = 12


def log_lines(header):
    calling = {"type": "tool-call-delta", "index": 1, "id": "call_1", "name": "bash"}
    chunks = [{"type": "text-delta", "index": 0, "text": f'好 "{n}"\n'} for n in range(PIECES)]
    chunks += [calling | {"argumentsDelta": f"part {n}"} for n in range(PIECES)]
    step = {"turn": 1, "step": 1}
    events = [("turn/start", {"turn": 1}), ("step/start", step)]
    events += [("assistant/chunk", step | {"chunk": chunk}) for chunk in chunks]
    records = [{"type": "session", "version": 0, "id": "s", "createdAt": START} | header]
    records += [{"type": kind, "seq": n, "time": START + n, "data": data} for n, (kind, data) in enumerate(events)]
    return [json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() for record in records]


def read(path, lines):
    path.write_bytes(b"\n".join(lines))
    (store,) = discover([path])[0].stores
    (listing,) = store.listings()
    return store.load(listing), store.events(listing)


def assert_same_in_bulk(tmp_path, lines):
    spaced = [line + b" " if line.endswith(b"}") and b"\\x" not in line else line for line in lines]
    assert any(isinstance(each, DeltaRun) for each in with_runs(lines))
    assert not any(isinstance(each, DeltaRun) for each in with_runs(spaced))
    assert read(tmp_path / "session.jsonl", lines) == read(tmp_path / "session.jsonl", spaced)


@pytest.mark.parametrize("header", [{}, {"seedLength": 3}, {"seedLength": 8}, {"seedLength": 13}, {"seedLength": 99}])
def test_a_sound_log_wherever_its_inherited_prefix_ends(tmp_path, header):
    assert_same_in_bulk(tmp_path, log_lines(header))


@pytest.mark.parametrize("at", [3, 4, 8, 14])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"seq":', b'"seq":9'),
        (b'"time":', b'"time":99'),
        (b'"time":%d' % (START // 1000), b'"time":1789547'),  # now in seconds
        (b'"step":1', b'"step":2'),
        (b'"index":0', b'"index":7'),
        (b'"text":"', b'"text":"\\ud83d'),
        (b'"text":"', b'"text":"\\x'),
        (b'"}}}', b'","more":"kept"}}}'),
        (b'"}}}', b""),
    ],
)
def test_a_log_with_one_unusual_event(tmp_path, at, old, new):
    lines = log_lines({})
    assert old in lines[at]
    lines[at] = lines[at].replace(old, new)

    assert_same_in_bulk(tmp_path, lines)
