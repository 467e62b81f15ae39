"""Writes Gemini CLI's session logs."""

import hashlib
import re

from tests.builders.pi import iso, save_lines
from tests.builders.script import START

TOKENS = {"input": 310, "output": 20, "cached": 300, "thoughts": 5, "tool": 0, "total": 335}


def tool_call(call_id, name, output, status="success", **args):
    response = {"output" if status == "success" else "error": output}
    result = [{"functionResponse": {"id": call_id, "name": name, "response": response}}]
    return {"id": call_id, "name": name, "args": args, "status": status, "result": result}


def shell_result(printed, code=0):
    trailer = f"Exit Code: {code}\n" * bool(code)
    return f"<untrusted_context>\nOutput: {printed}\n{trailer}Process Group PGID: 7\n</untrusted_context>"


class Log:
    """Methods return the line that they wrote."""

    def __init__(self, session_id="s1", started=START, directory="/srv/shop", model="model-1", kind="main"):
        digest = hashlib.sha256(directory.encode(errors="replace")).hexdigest()
        self.lines = [{"sessionId": session_id, "projectHash": digest, "startTime": iso(started), "kind": kind}]
        self.now, self.model, self.directory, self.count = started, model, directory, 0
        self.project = f".gemini/tmp/{digest[:8]}"
        self.name = "session-" + re.sub(r"[^\w-]", "-", f"{iso(started)[:16]}-{session_id}")[:100] + ".jsonl"

    def make(self, kind, content, wait=1000, **fields):
        self.now, self.count = self.now + wait, self.count + 1
        return {"id": f"m{self.count}", "timestamp": iso(self.now), "type": kind, "content": content, **fields}

    def add(self, line):
        self.lines.append(line)
        return line

    def prompt(self, *texts, **fields):
        return self.add(self.make("user", [{"text": text} for text in texts], **fields))

    def reply(self, text, *calls, **fields):
        """With calls, it is written three times as it grows, and their results once more."""
        line = self.add(self.make("gemini", text, tokens=TOKENS, model=self.model, **fields))
        if calls:
            scheduled = [{key: call[key] for key in ("id", "name", "args")} | {"status": "scheduled"} for call in calls]
            self.add(line | {"toolCalls": scheduled})
            line = self.add(line | {"toolCalls": [call | {"timestamp": iso(self.now + 200)} for call in calls]})
            self.add(self.make("user", [part for call in calls for part in call["result"]]))
        return line

    def save(self, home, folder=""):
        path = save_lines(home / self.project / "chats" / folder / self.name, self.lines)
        (home / self.project / ".project_root").write_bytes(self.directory.encode(errors="replace"))
        return path


def _tool(call, call_id):
    if call.kind == "shell":
        return tool_call(
            call_id, "run_shell_command", shell_result(call.output, int(call.failed)), command=call.subject
        )
    name, args = {
        "read": ("read_file", {"file_path": call.subject}),
        "write": ("write_file", {"file_path": call.subject, "content": call.new}),
        "edit": ("replace", {"file_path": call.subject, "old_string": call.old, "new_string": call.new}),
        "search": ("grep_search", {"pattern": call.subject}),
        "other": (call.subject, {"argument": call.new}),
    }[call.kind]
    return tool_call(call_id, name, call.output, "error" if call.failed else "success", **args)


def write(home, scripts):
    for script in scripts:
        log = Log(script.id, script.started, script.directory, script.model)
        log.add({"$set": {"summary": script.title}})
        for turn in script.turns:
            log.prompt(turn.prompt, *[f"<hook_context>{turn.injection}</hook_context>"] * bool(turn.injection))
            thoughts = [{"subject": "", "description": turn.reasoning}] * bool(turn.reasoning)
            for call in turn.calls:
                log.reply("", _tool(call, f"call_{log.count}"), thoughts=thoughts)
                thoughts = []
            log.reply(turn.reply, thoughts=thoughts)
        log.save(home)
    return home / ".gemini"
