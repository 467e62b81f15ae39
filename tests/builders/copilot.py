"""Writes Copilot CLI's event logs."""

import json
import re

from tests.builders.pi import iso, save_lines
from tests.builders.script import START

USAGE = {"inputTokens": 350, "outputTokens": 20, "cacheReadTokens": 300, "cacheWriteTokens": 40}


def request(call_id, name, **arguments):
    return {"toolCallId": call_id, "name": name, "arguments": arguments}


class Log:
    """Events are a subagent's while `agent` is set."""

    def __init__(self, session_id="s1", started=START, directory="/srv/shop", model="model-1"):
        self.id, self.now, self.model, self.events, self.agent = session_id, started, model, [], None
        facts = {"producer": "copilot-agent", "copilotVersion": "1.0.102", "context": {"cwd": directory}}
        self.add("session.start", sessionId=session_id, startTime=iso(started), selectedModel=model, **facts)

    def add(self, event_type, /, **data):
        self.now += 500
        event = {"type": event_type, "data": data, "id": f"e{len(self.events)}", "timestamp": iso(self.now)}
        event["parentId"] = self.events[-1]["id"] if self.events else None
        self.events.append(event | ({"agentId": self.agent} if self.agent else {}))

    def prompt(self, text, after=""):
        self.add("user.message", content=text, transformedContent=text + after, delivery="idle")

    def reply(self, text, *requests, **fields):
        self.add("session.usage_record", usage=USAGE | {"model": self.model})
        self.add("assistant.message", content=text, model=self.model, toolRequests=list(requests), **fields)
        for each in requests:
            started = {"toolCallId": each["toolCallId"], "toolName": each["name"], "arguments": each["arguments"]}
            self.add("tool.execution_start", **started)

    def result(self, call_id, text, error=None, **fields):
        body = {"error": {"message": text, "code": error}} if error else {"result": {"content": text}}
        self.add("tool.execution_complete", toolCallId=call_id, success=not error, **body | fields)

    def save(self, home, facts=""):
        folder = home / ".copilot/session-state" / re.sub(r"[^\w-]", "-", self.id)[:100]
        path = save_lines(folder / "events.jsonl", self.events)
        (folder / "workspace.yaml").write_bytes(f"id: x\n{facts}\nuser_named: false\n".encode())
        return path


def _tool(call):
    return {
        "shell": ("bash", {"command": call.subject}),
        "read": ("view", {"path": call.subject}),
        "write": ("create", {"path": call.subject, "file_text": call.new}),
        "edit": ("edit", {"path": call.subject, "old_str": call.old, "new_str": call.new}),
        "search": ("grep", {"pattern": call.subject}),
        "other": (call.subject, {"argument": call.new}),
    }[call.kind]


def write(home, scripts):
    for script in scripts:
        log = Log(script.id, script.started, script.directory, script.model)
        for turn in script.turns:
            log.prompt(
                turn.prompt, f"\n\n<system_reminder>\n{turn.injection}\n</system_reminder>" * bool(turn.injection)
            )
            thought = turn.reasoning
            for call in turn.calls:
                call_id, (name, arguments) = f"call_{len(log.events)}", _tool(call)
                log.reply("", request(call_id, name, **arguments), reasoningText=thought)
                if call.kind == "shell":
                    log.result(call_id, call.output, shellExecution={"exitCode": int(call.failed)})
                else:
                    log.result(call_id, call.output, "failure" if call.failed else None)
                thought = ""
            log.reply(turn.reply, reasoningText=thought)
        log.save(home, f"name: {json.dumps(script.title)}")
    return home / ".copilot"
