"""Writes pi's session logs."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from tests.builders.script import START

USAGE = {"input": 10, "output": 20, "cacheRead": 300, "cacheWrite": 40, "totalTokens": 370, "cost": {"total": 0.25}}


def iso(millis):
    return datetime.fromtimestamp(millis / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def save_lines(path, records):
    """As JavaScript and Rust write JSON: compact, with only lone surrogates escaped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (
        line if isinstance(line, str) else json.dumps(line, ensure_ascii=False, separators=(",", ":"))
        for line in records
    )
    path.write_bytes("".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace"))
    return path


def text(words):
    return {"type": "text", "text": words}


def tool_call(call_id, name, **arguments):
    return {"type": "toolCall", "id": call_id, "name": name, "arguments": arguments}


class Log:
    """Each entry follows `leaf`; set that to go back. Methods return the new entry's id."""

    def __init__(self, session_id="s1", started=START, directory="/srv/shop", model="model-1", **header):
        self.header = {"type": "session", "version": 3, "id": session_id, "timestamp": iso(started), "cwd": directory}
        self.header |= header
        self.started = started
        self.entries, self.leaf, self.now, self.model = [], None, started, model
        folder = "--" + re.sub(r"[^\w.]", "-", directory.lstrip("/"))[:80] + "--"
        name = re.sub(r"[^\w-]", "-", f"{iso(started)}_{session_id}")[:150]
        self.name = f"{folder}/{name}.jsonl"

    def add(self, kind, /, **fields):
        self.now += 1000
        entry_id = f"{self.now // 1000 % (1 << 32):08x}"
        self.entries.append({"type": kind, "id": entry_id, "parentId": self.leaf, "timestamp": iso(self.now), **fields})
        self.leaf = entry_id
        return entry_id

    def message(self, role, **fields):
        return self.add("message", message={"role": role, **fields, "timestamp": self.now + 500})

    def prompt(self, words, *blocks):
        return self.message("user", content=[text(words), *blocks])

    def reply(self, *blocks, **fields):
        content = [text(block) if isinstance(block, str) else block for block in blocks]
        stop = "toolUse" if any(block["type"] == "toolCall" for block in content) else "stop"
        facts = {
            "api": "anthropic-messages",
            "provider": "mock",
            "model": self.model,
            "usage": USAGE,
            "stopReason": stop,
        }
        return self.message("assistant", content=content, **facts | fields)

    def result(self, call_id, name, output, *blocks, failed=False, **fields):
        content = [text(output), *blocks]
        return self.message("toolResult", toolCallId=call_id, toolName=name, content=content, isError=failed, **fields)

    def exchange(self, prompt, reply="Done."):
        self.prompt(prompt)
        return self.reply(reply)

    def fork(self, session_id):
        """A new session with a copy of this one, which must not have branches."""
        fork = Log(session_id, self.now + 60_000, parentSession=f"C:\\elsewhere\\{Path(self.name).name}")
        fork.entries, fork.leaf = list(self.entries), self.leaf
        return fork

    def save(self, home):
        return save_lines(home / ".pi/agent/sessions" / self.name, [self.header, *self.entries])


def _tool(call):
    return {
        "shell": ("bash", {"command": call.subject}),
        "read": ("read", {"path": call.subject}),
        "write": ("write", {"path": call.subject, "content": call.new}),
        "edit": ("edit", {"path": call.subject, "edits": [{"oldText": call.old, "newText": call.new}]}),
        "search": ("grep", {"pattern": call.subject}),
        "other": (call.subject, {"argument": call.new}),
    }[call.kind]


def log_of(script):
    log = Log(script.id, script.started, script.directory, script.model)
    log.add("model_change", provider="mock", modelId=script.model)
    log.add("thinking_level_change", thinkingLevel="medium")
    log.add("session_info", name=script.title)
    for turn in script.turns:
        log.prompt(turn.prompt)
        if turn.injection:
            log.add("custom_message", customType="context", content=turn.injection, display=False)
        lead = [{"type": "thinking", "thinking": turn.reasoning, "thinkingSignature": "c2ln"}] * bool(turn.reasoning)
        for call in turn.calls:
            call_id, (name, arguments) = f"toolu_{len(log.entries)}", _tool(call)
            log.reply(*lead, tool_call(call_id, name, **arguments))
            log.result(call_id, name, call.output, failed=call.failed, durationMs=200)
            lead = []
        log.reply(*lead, turn.reply)
    return log


def write(home, scripts):
    for script in scripts:
        log_of(script).save(home)
    return home / ".pi"
