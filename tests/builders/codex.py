"""Writes Codex's rollouts, in the current dialect or, with `legacy`, that of releases before it."""

import json
import re
from copy import deepcopy

from tests.builders.pi import iso, save_lines
from tests.builders.script import START

INSTRUCTIONS = "You are a coding agent. Work in small steps, run the tests after each, and report what you changed."


def thread_id(millis, serial=0):
    """A version 7 UUID, which begins with the time."""
    digits = f"{millis:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{serial:012x}"


def text(words):
    return {"type": "input_text", "text": words}


def script_for(command):
    return f"const r = await tools.exec_command({json.dumps({'cmd': command})});\ntext(r.output);"


class Rollout:
    def __init__(self, thread=None, started=START, legacy=False, ordinal=0, suffix="", model="model-1", **header):
        self.id, self.now, self.legacy, self.ordinal, self.model = (
            thread or thread_id(started),
            started,
            legacy,
            ordinal,
            model,
        )
        self.records, self.turn, self.responses, self.rollout_id = [], "", 0, suffix or self.id
        name = re.sub(r"[^\w-]", "-", f"{iso(started)[:19]}-{self.id}{suffix and '_' + suffix}")[:150]
        self.name = f"sessions/{iso(started)[:10].replace('-', '/')}/rollout-{name}.jsonl"
        facts = {
            "id": self.id,
            "timestamp": iso(started),
            "cwd": "/srv/shop",
            "originator": "codex_cli_rs",
            "source": "cli",
        }
        facts |= {"model_provider": "mock", "base_instructions": {"text": INSTRUCTIONS}, "git": {"branch": "main"}}
        facts |= {"cli_version": "0.128.0"} if legacy else {"cli_version": "0.177.4", "history_mode": "paginated"}
        self.add("session_meta", facts | header)

    def add(self, kind, payload, **envelope):
        self.now += 100
        numbered = {} if self.legacy else {"ordinal": self.ordinal}
        self.records.append({"timestamp": iso(self.now), **numbered, "type": kind, "payload": payload, **envelope})
        self.ordinal += 1

    def event(self, kind, **fields):
        self.add("event_msg", {"type": kind, **fields})

    def item(self, kind, **fields):
        self.add("response_item", {"type": kind, **fields})

    def completed(self, kind, turn=None, **fields):
        item = {"type": kind, "id": f"exec-{self.ordinal}", **fields}
        times = {"started_at_ms": self.now, "completed_at_ms": self.now + 50}
        self.event("item_completed", thread_id=self.id, turn_id=turn or self.turn, item=item, **times)

    def begin(self):
        self.turn = thread_id(self.now, 1)
        self.event("task_started", turn_id=self.turn, started_at=self.now // 1000)
        self.add("turn_context", {"turn_id": self.turn, "model": self.model, "approval_policy": "never"})

    def end(self, **fields):
        self.event("task_complete", turn_id=self.turn, **fields)

    def inject(self, words, role="user"):
        self.item("message", role=role, content=[text(words)])

    def prompt(self, words, *before):
        self.item("message", role="user", content=[*before, text(words)])
        if self.legacy:
            self.event("user_message", message=words, images=[], local_images=[])
        else:
            self.completed("UserMessage", content=[{"type": "text", "text": words}])

    def think(self, words):
        if self.legacy:
            self.event("agent_reasoning", text=words)
        else:
            self.completed("Reasoning", summary_text=[words], raw_content=[])
        self.item(
            "reasoning", summary=[{"type": "summary_text", "text": words}], content=None, encrypted_content="b3Bh"
        )

    def reply(self, words):
        if self.legacy:
            self.event("agent_message", message=words)
        else:
            self.completed("AgentMessage", content=[{"type": "Text", "text": words}])
        self.item("message", role="assistant", content=[{"type": "output_text", "text": words}])
        self.spend()

    def spend(self):
        """100 tokens in, 60 of them cached, and 10 out; told twice, as Codex does."""
        self.responses += 1
        last = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 10, "total_tokens": 110}
        info = {"total_token_usage": {key: n * self.responses for key, n in last.items()}, "last_token_usage": last}
        if self.legacy:
            self.event("token_count", info=info)
        else:
            self.add("token_usage_record", {"response_id": f"resp_{self.now}", "turn_id": self.turn, "usage": last})
        self.event("token_count", info=info)

    def call(self, name, arguments):
        call_id = f"call_{self.now}"
        if isinstance(arguments, str):
            self.item("custom_tool_call", status="completed", call_id=call_id, name=name, input=arguments)
        else:
            self.item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments, ensure_ascii=False))
        return call_id

    def output(self, call_id, output, kind="function_call_output"):
        self.item(kind, call_id=call_id, output=output)

    def script_output(self, call_id, output):
        self.output(
            call_id,
            [text("Script completed\nWall time 0.1 seconds\nOutput:\n"), text(output)],
            "custom_tool_call_output",
        )

    def ran(self, command, output="", code=0, **fields):
        facts = {"aggregated_output": output, "exit_code": code, "status": "failed" if code else "completed"}
        self.completed("CommandExecution", command=["/bin/bash", "-lc", command], **facts | fields)

    def exchange(self, prompt, reply="Done."):
        self.begin()
        self.prompt(prompt)
        self.reply(reply)
        self.end(last_agent_message=reply)
        return self

    def _pointer(self, ordinal):
        return {"ordinal": ordinal, "history_base": {"thread_id": self.rollout_id, "end_ordinal_exclusive": ordinal}}

    def revert(self, ordinal):
        """The file that continues this thread from just before an ordinal."""
        return Rollout(self.id, self.now + 1000, suffix=thread_id(self.now, 2), **self._pointer(ordinal))

    def fork(self, **header):
        header = {"forked_from_id": self.id} | header
        if not self.legacy:
            return Rollout(started=self.now + 5000, **self._pointer(self.ordinal), **header)
        fork = Rollout(started=self.now + 5000, legacy=True, **header)
        fork.records += [deepcopy(record) | {"timestamp": iso(fork.now)} for record in self.records]
        fork.responses = self.responses
        return fork

    def save(self, home):
        return save_lines(home / ".codex" / self.name, self.records)


def name_threads(home, names):
    """Appends to the index, unless it already ends on that name."""
    index = home / ".codex/session_index.jsonl"
    lines = [json.loads(line) for line in index.read_bytes().splitlines()] if index.exists() else []
    known = {line["id"]: line["thread_name"] for line in lines}
    fresh = [
        {"id": key, "thread_name": name, "updated_at": iso(START)}
        for key, name in names.items()
        if known.get(key) != name
    ]
    save_lines(index, lines + fresh)


def _run(log, call):
    if call.kind == "other":
        call_id = log.call(call.subject, {"argument": call.new})
        log.spend()
        log.completed("McpToolCall", id=call_id, tool=call.subject, status="failed" if call.failed else "completed")
        log.output(call_id, call.output)
        return
    if call.kind in ("write", "edit"):
        removed = "".join(f"-{line}\n" for line in call.old.splitlines())
        diff = "@@\n" + removed + "".join(f"+{line}\n" for line in call.new.splitlines())
        verb, change = ("Update", {"unified_diff": diff}) if call.kind == "edit" else ("Add", {"content": call.new})
        patch = f"*** Begin Patch\n*** {verb} File: {call.subject}\n{diff}*** End Patch"
        call_id = log.call("exec", f"text(await tools.apply_patch({json.dumps(patch)}));")
        log.spend()
        changes = {call.subject: {"type": verb.lower(), **change}}
        log.completed(
            "FileChange", changes=changes, status="failed" if call.failed else "completed", stdout=call.output
        )
    else:
        command = {"read": "cat ", "search": "rg "}.get(call.kind, "") + call.subject
        call_id = log.call("exec", script_for(command))
        log.spend()
        log.ran(command, call.output, int(call.failed))
    log.script_output(call_id, call.output)


def write(home, scripts):
    for script in scripts:
        log = Rollout(script.id, script.started, model=script.model, cwd=script.directory)
        for turn in script.turns:
            log.begin()
            if turn.injection:
                log.inject(turn.injection)
            log.prompt(turn.prompt)
            if turn.reasoning:
                log.think(turn.reasoning)
            for call in turn.calls:
                _run(log, call)
            log.reply(turn.reply)
            log.end(last_agent_message=turn.reply)
        log.save(home)
    name_threads(home, {script.id: script.title for script in scripts if script.title})
    return home / ".codex"
