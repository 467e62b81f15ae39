"""Writes a DeepSeek Harness log as the app does, in any of its formats. The tests build on it too."""

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import zstandard

from tracefolio.model import Json, Record
from tracefolio.sources.dsh.layout import escaped, project_key

PROVIDER = "deepseek-official"
_DELTAS = {"text": ("text", "texts"), "reasoning": ("text", "texts"), "tool-call": ("argumentsDelta", "args")}


def text(words: str, kind: str = "text") -> Record:
    return {"type": kind, "text": words}


@dataclass
class Log:
    """Each method appends what the app would. `rows` are the lines so far, the header first."""

    id: str
    cwd: str
    time: int
    version: int = 4
    model: str = "deepseek-v4-flash"
    header: Record = field(default_factory=dict)
    packed: bool = True  # whether runs of chunks share a row
    piece_length: int = 6

    def __post_init__(self) -> None:
        own = {"type": "session", "version": self.version, "id": self.id, "createdAt": self.time, "cwd": self.cwd}
        seeded = {"isSeeded": False} if self.version >= 2 else {}
        self.rows: list[Record] = [own | seeded | {"delegationDepth": 0} | self.header]
        self.seq = self.turns = self.steps = self.context = 0
        self.surface: list[int] = []
        self._ids = 0
        self._system_seq: int | None = None

    @property
    def at(self) -> Record:
        return {"turn": self.turns, "step": self.steps}

    def new_id(self) -> str:
        self._ids += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((self.id, self._ids))))

    def event(self, kind: str, data: Record, wait: int = 2, **fields: Json) -> int:
        self.time += wait
        self.rows.append({"type": kind, "seq": self.seq, "time": self.time, "data": data, **fields})
        self.seq += 1
        return self.seq - 1

    def append(self, kind: str, data: Record, wait: int = 2, **fields: Json) -> int:
        self.surface.append(self.event(kind, data, wait, **fields, surfaceOp="append"))
        return self.surface[-1]

    def replace(self, kind: str, data: Record, seqs: list[int]) -> int:
        suffix = "Seq" if self.version >= 3 else ""
        operation = {"op": "replace", f"start{suffix}": seqs[0], f"end{suffix}": seqs[-1]}
        seq = self.event(kind, data, sourceEventSeqs=seqs, surfaceOp=operation)
        self.surface[self.surface.index(seqs[0]) : self.surface.index(seqs[-1]) + 1] = [seq]
        return seq

    def message(self, role: str, content: Sequence[Record], source: Record) -> Record:
        return {"id": self.new_id(), "role": role, "content": list(content), "source": source}

    def queue(self, words: str, *blocks: Record, **source: Json) -> Record:
        message = self.message("user", [text(words), *blocks], {"kind": "user", **source})
        self.event("agent/inbox/spliced", {"target": "next-turn", "start": 0, "inserted": [message]})
        return message

    @contextmanager
    def turn(self, words: str, *blocks: Record, system: str = "", reason: Json = None) -> Iterator[None]:
        """Delivers the prompt in the turn's first step. The first turn's `system` heads the surface."""
        message = self.queue(words, *blocks)
        self.turns, self.steps = self.turns + 1, 1
        self.event("turn/start", {"turn": self.turns})
        self.event("agent/inbox/spliced", {"target": "next-turn", "start": 0, "removedCount": 1, "inserted": []})
        self.event("step/start", self.at)
        if system:
            self._system_message(system)
        self.append("user/message", message)
        self.context += len(words + system) // 3
        yield
        self.event("step/end", self.at)
        self.event("turn/end", {"turn": self.turns, "reason": reason or {"kind": "completed"}})

    def next_step(self) -> None:
        self.event("step/end", self.at)
        self.steps += 1
        self.event("step/start", self.at)

    def _system_message(self, system: str) -> None:
        if self.version >= 3:
            data = self.at | {"message": self.message("system", [text(system)], {"kind": "system-prompt"})}
            known = self._system_seq
            self._system_seq = (
                self.append("system/message", data) if known is None else self.replace("system/message", data, [known])
            )

    def request_header(self, system: str, tools: Json, reason: str = "initial") -> None:
        config = {"provider": PROVIDER, "model": self.model, "reasoningEffort": "high", "maxTokens": 64000}
        header = {"config": config, "tools": tools} | ({"system": system} if self.version < 3 else {})
        self.event("request/header", {"header": header, "reason": reason})
        self.event("request/context", {"provider": PROVIDER, "model": self.model, "contextWindow": 128000})

    def inject(self, words: str, kind: str, **source: Json) -> None:
        self.append("user/message", self.message("user", [text(words)], {"kind": kind, **source}))
        self.context += len(words) // 3

    def title(self, title: str) -> None:
        self.event("session/title", {"title": title, "messageSeqs": [], "source": {"kind": "provider"}})

    def call(self, name: str, **arguments: Json) -> Record:
        written = json.dumps(arguments, ensure_ascii=False)
        return {"type": "tool-call", "id": f"call_{self.new_id()[:13]}", "name": name, "arguments": written}

    def reply(self, *blocks: Record, finish: str = "", **more: Json) -> None:
        output = len(str(blocks)) // 4
        usage = {"inputTokens": 90 + self.context // 10, "cacheReadTokens": self.context, "outputTokens": output}
        self.context += output
        finish = finish or ("tool-calls" if any(block["type"] == "tool-call" for block in blocks) else "stop")
        stream = self._stream(blocks, whole=True)
        stream += [self._chunk(type="usage", usage=usage), self._chunk(type="finish", reason={"kind": finish})]
        message = self.message("assistant", blocks, {"kind": "model", "provider": PROVIDER, "model": self.model})
        data = self.at | {"message": message, "usage": usage, **more}
        if self.version >= 2:
            self.append("assistant/message", data | {"stream": stream})
        else:
            self.append("assistant/message", data, sourceEventSeqs=[self._as_events(stream)])

    def attempt(self, *blocks: Record, failure: Record | None = None) -> None:
        """A reply that broke off, of which there are only chunks."""
        stream = self._stream(blocks, whole=False)
        if failure:
            stream.append(self._chunk(type="finish", reason={"kind": "error", "failure": failure}))
        if self.version >= 2:
            self.event("assistant/attempt", self.at | {"stream": stream})
        else:
            self._as_events(stream)

    def retry(self, failure: Record) -> None:
        retry = self.at | {"retryId": self.new_id(), "retry": 1}
        self.event("llm/retry", retry | {"maxRetries": 5, "delayMs": 612.4, "provider": PROVIDER, "failure": failure})
        self.event("llm/retry-started", retry, wait=613)

    def _chunk(self, wait: int = 0, **chunk: Json) -> Record:
        self.time += wait
        return {"type": "chunk", "time": self.time, "chunk": chunk}

    def _stream(self, blocks: Sequence[Record], whole: bool) -> list[Record]:
        self.time += 420
        stream = []
        for index, block in enumerate(blocks):
            stream.append(self._chunk(type="block-start", index=index, blockType=block["type"]))
            stream += self._deltas(index, block)
            if whole:
                stream.append(self._chunk(type="block-end", index=index, block=block))
        return stream

    def _deltas(self, index: int, block: Record) -> list[Record]:
        kind, words = block["type"], block["text" if "text" in block else "arguments"]
        pieces = [words[at : at + self.piece_length] for at in range(0, len(words), self.piece_length)]
        gaps = [18 + number * 7 % 31 for number in range(len(pieces))]
        named = {"index": index} | {key: block[key] for key in ("id", "name") if key in block}
        one, many = _DELTAS[kind]
        if not self.packed or len(pieces) < 3:
            deltas = zip(gaps, pieces, strict=True)
            return [self._chunk(gap, type=f"{kind}-delta", **named, **{one: piece}) for gap, piece in deltas]
        first, self.time = self.time + gaps[0], self.time + sum(gaps)
        return [{"type": f"{kind}-chunks", "time0": first, **named, "dt": gaps[1:], many: pieces}]

    def _as_events(self, stream: list[Record]) -> list[int]:
        """Returns the range of their seqs."""
        first = self.seq
        for entry in stream:
            if entry["type"] == "chunk":
                self.event("assistant/chunk", self.at | {"chunk": entry["chunk"]}, wait=0, time=entry["time"])
            else:
                row = {"type": entry.pop("type"), "seq0": self.seq, "time0": entry.pop("time0")}
                self.rows.append(row | {"data": self.at | entry})
                self.seq += len(entry["dt"]) + 1
        return [first, self.seq - 1]

    def start(self, call: Record) -> int:
        return self.event(
            "tool/call", self.at | {"callId": call["id"], "name": call["name"], "arguments": call["arguments"]}
        )

    def result(
        self, call: Record, started: int, output: str, failed: bool = False, wait: int = 40, **more: Json
    ) -> int:
        result = {"toolCallId": call["id"], "content": [text(output)], "isError": failed}
        source = {"kind": "tool", "callId": call["id"]}
        if self.version >= 4:
            message = self.message("tool", [], source) | result
        else:
            message = self.message("user", [{"type": "tool-result", **result}], source)
        self.context += len(output) // 3
        return self.append("tool/result", self.at | {"message": message, **more}, wait, sourceEventSeqs=[started])

    def run(self, call: Record, output: str, failed: bool = False, wait: int = 40, **more: Json) -> int:
        return self.result(call, self.start(call), output, failed, wait, **more)

    def approval(self, call: Record, reason: str, outcome: str) -> None:
        asked = self.new_id()
        self.event("approval/asked", {"id": asked, "toolName": call["name"], "callId": call["id"], "reason": reason})
        self.event("approval/decided", {"id": asked, "outcome": outcome}, wait=6400)

    def compact(self, summary: str, seqs: list[int]) -> None:
        own = {"compactionId": self.new_id()}
        self.event("compaction/start", own | {"turn": None})
        shadowed = {"shadowedRange": {"start": seqs[0], "end": seqs[-1]}, "shadowedSeqs": seqs}
        usage = {"inputTokens": self.context, "outputTokens": len(summary) // 3}
        facts = {"shadowedTokenCount": self.context, "provider": PROVIDER, "model": self.model, "usage": usage}
        self.event("compaction/summary", own | {"summary": [text(summary)]} | shadowed | facts, wait=3100)
        source = {"kind": "compact-checkpoint"} if self.version >= 4 else {"kind": "plugin", "plugin": "compact"}
        content = [text("The conversation so far has been replaced by this summary."), text(summary)]
        self.replace("user/message", self.message("user", content, source | own), seqs)
        self.event("compaction/end", own | {"turn": None})
        self.context = len(summary) // 3

    def child(self, child_id: str, label: str) -> "Log":
        depth = self.rows[0]["delegationDepth"] + 1
        header = {"parentSession": self.id, "origin": "subagent", "delegationDepth": depth}
        child = Log(child_id, self.cwd, self.time + 1, self.version, self.model, header)
        child.event("subagent/descriptor", {"version": 3, "mode": "one-shot", "provider": "spawn", "label": label})
        if self.version >= 3:
            created = {"childId": child_id, "childCreatedAt": child.rows[0]["createdAt"]}
            self.event("subagent/catalog", created | {"mode": "one-shot", "label": label})
        return child

    def lines(self) -> list[bytes]:
        written = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in self.rows)
        return [f"{line}\n".encode("utf-8", "backslashreplace") for line in written]

    def frames(self, rows_each: int = 10) -> list[bytes]:
        compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)
        header, *lines = self.lines()
        batches = (b"".join(lines[at : at + rows_each]) for at in range(0, len(lines), rows_each))
        return [compressor.compress(batch) for batch in (header, *batches)]

    def save(self, home: Path, compressed: bool = True) -> Path:
        """In the usual place under a user's home."""
        name = f"session.v{self.version}.jsonl" if self.version else "session.jsonl"
        folder = home / ".dsh" / "sessions" / project_key(self.cwd) / escaped(self.id)
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / (f"{name}.zstd" if compressed else name)
        path.write_bytes(b"".join(self.frames() if compressed else self.lines()))
        return path
