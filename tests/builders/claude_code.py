"""Writes Claude Code logs as version 2.1 does."""

import hashlib
import json
import re
from datetime import UTC, datetime
from uuid import UUID

from tests.builders.script import START

VERSION = "2.1.358"
USAGE = {"input_tokens": 12, "cache_creation_input_tokens": 300, "cache_read_input_tokens": 4000, "output_tokens": 50}
LAST = object()


def write(home, scripts, repeats=True):
    """Without `repeats`, a result is logged once, and not again as `toolUseResult`."""
    for script in scripts:
        log = _log(script)
        for record in () if repeats else log.records:
            record.pop("toolUseResult", None)
        log.save(home)
    return home / ".claude"


class Log:
    """Each method appends records, and returns the uuid of the last."""

    def __init__(self, session_id, directory="/srv/shop", started=START, model="model-1", agent="", **envelope):
        self.id, self.directory, self.now, self.model, self.agent = session_id, directory, started, model, agent
        self.envelope = {"userType": "external", "entrypoint": "cli", "cwd": directory, "sessionId": session_id}
        self.envelope |= {"version": VERSION, "gitBranch": "main"} | ({"agentId": agent} if agent else {}) | envelope
        self.records = []
        self.last = None

    def token(self, purpose):
        seed = f"{self.id} {self.agent} {len(self.records)} {purpose}"
        return hashlib.sha256(seed.encode("utf-8", "surrogatepass")).hexdigest()

    def note(self, kind, **fields):
        self.records.append({"type": kind, **fields, "sessionId": self.id})

    def add(self, kind, parent=LAST, **fields):
        uuid = str(UUID(self.token("uuid")[:32], version=4))
        time = datetime.fromtimestamp(self.now / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        links = {"parentUuid": self.last if parent is LAST else parent, "isSidechain": bool(self.agent)}
        self.records.append(links | {"type": kind, "uuid": uuid, "timestamp": time} | self.envelope | fields)
        self.last, self.now = uuid, self.now + 700
        return uuid

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def prompt(self, content, **fields):
        return self.user(content, origin={"kind": "human"}, promptSource="typed", **fields)

    def attach(self, kind, rendered="", **attachment):
        shown = {"rendered": [{"content": rendered}], "renderedRole": "user"} if rendered else {}
        return self.add("attachment", attachment={"type": kind, **attachment}, **shown)

    def reply(self, *blocks, usage=USAGE, model=None, stop=None, **fields):
        """One line for each block; a string is a text block."""
        blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        body = {"id": "msg_" + self.token("reply")[:22], "type": "message", "role": "assistant"}
        body |= {"model": model or self.model, "stop_sequence": None, "usage": usage}
        body["stop_reason"] = stop or ("tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn")
        request = "req_" + self.token("request")[:22]
        for block in blocks:
            self.add("assistant", message=body | {"content": [block]}, requestId=request, **fields)
        return self.last

    def result(self, call_id, content, failed=False, **fields):
        return self.user(
            [{"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": failed}], **fields
        )

    def path(self, home, flat=False):
        project = home / ".claude" / "projects" / re.sub("[^A-Za-z0-9-]", "-", self.directory)[:200]
        if not self.agent:
            return project / f"{self.id}.jsonl"
        return (project if flat else project / self.id / "subagents") / f"agent-{self.agent}.jsonl"

    def save(self, home, flat=False):
        path = self.path(home, flat)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in self.records)
        # A lone surrogate becomes an escape, as in JavaScript's JSON.
        path.write_bytes("".join(lines).encode("utf-8", "backslashreplace"))
        return path


def thinking(text):
    return {"type": "thinking", "thinking": text, "signature": "c2lnbmF0dXJl" * 5}


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def _log(script):
    log = Log(script.id, script.directory, script.started, script.model)
    log.note("permission-mode", permissionMode="default")
    for number, turn in enumerate(script.turns):
        prompt = log.prompt(turn.prompt)
        snapshot = {"messageId": prompt, "trackedFileBackups": {}, "timestamp": log.records[-1]["timestamp"]}
        log.records.append(
            {"type": "file-history-snapshot", "messageId": prompt, "snapshot": snapshot, "isSnapshotUpdate": False}
        )
        if turn.injection:
            files = [{"path": "CLAUDE.md", "type": "Project", "content": turn.injection}]
            log.attach("instructions", f"<system-reminder>\n{turn.injection}\n</system-reminder>", files=files)
        if script.title and not number:
            log.note("ai-title", aiTitle=script.title)
        thoughts = [thinking(turn.reasoning)] if turn.reasoning else []
        for call in turn.calls:
            _add_call(log, call, thoughts)
            thoughts = []
        log.reply(*thoughts, turn.reply)
        log.add("system", subtype="turn_duration", durationMs=700 * (2 + 2 * len(turn.calls)), isMeta=False)
    return log


def _add_call(log, call, thoughts):
    name, arguments, output, result = _TOOLS[call.kind](call)
    call_id = "toolu_" + log.token("call")[:22]
    log.reply(*thoughts, use(call_id, name, **arguments))
    if call.failed:
        output = f"Exit code 1\n{call.output}" if call.kind == "shell" else call.output
        result = f"Error: {output}"
    log.result(call_id, output, call.failed, toolUseResult=result)


def _shell(call):
    result = {"stdout": call.output, "stderr": "", "interrupted": False, "isImage": False}
    return "Bash", {"command": call.subject}, call.output, result


def _read(call):
    lines = call.output.split("\n")
    file = {"filePath": call.subject, "content": call.output, "numLines": len(lines), "startLine": 1}
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
    return "Read", {"file_path": call.subject}, numbered, {"type": "text", "file": file | {"totalLines": len(lines)}}


def _write(call):
    result = {"type": "create", "filePath": call.subject, "content": call.new, "structuredPatch": []}
    return "Write", {"file_path": call.subject, "content": call.new}, call.output, result


def _edit(call):
    old, new = call.old.split("\n"), call.new.split("\n")
    hunk = {"oldStart": 1, "oldLines": len(old), "newStart": 1, "newLines": len(new)}
    hunk["lines"] = [f"-{line}" for line in old] + [f"+{line}" for line in new]
    result = {"filePath": call.subject, "oldString": call.old, "newString": call.new, "originalFile": call.old}
    result |= {"structuredPatch": [hunk], "userModified": False, "replaceAll": False}
    return "Edit", {"file_path": call.subject, "old_string": call.old, "new_string": call.new}, call.output, result


def _search(call):
    result = {"mode": "content", "numFiles": 0, "filenames": [], "content": call.output}
    return "Grep", {"pattern": call.subject, "output_mode": "content"}, call.output, result


def _other(call):
    content = [{"type": "text", "text": call.output}]
    return call.subject, {"argument": call.new}, content, content


_TOOLS = {"shell": _shell, "read": _read, "write": _write, "edit": _edit, "search": _search, "other": _other}
