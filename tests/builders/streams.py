"""Writes what Claude Code, Codex and OpenCode print in CI. Only Claude Code's has the prompts."""

from types import SimpleNamespace

from tests.builders.pi import iso, save_lines
from tests.builders.script import START

USAGE = {"input_tokens": 10, "cache_read_input_tokens": 300, "output_tokens": 1}


class Claude:
    """Records are a subagent's while `under` names the call that started it."""

    def __init__(self, session_id="s1", started=START, directory="/srv/shop", model="model-1"):
        self.id, self.now, self.model, self.lines, self.under = session_id, started, model, [], None
        self.add("system", subtype="init", cwd=directory, model=model, claude_code_version="2.1.358")

    def add(self, kind, /, **fields):
        self.now += 500
        envelope = {"session_id": self.id, "uuid": f"u{len(self.lines)}", "timestamp": iso(self.now)}
        envelope |= {"parent_tool_use_id": self.under, "agent_id": self.under[::-1]} if self.under else {}
        self.lines.append({"type": kind, **fields, **envelope})

    def prompt(self, text):
        self.add("user", message={"role": "user", "content": text}, isReplay=True)

    def reply(self, *blocks, reply_id=None):
        body = {"id": reply_id or f"msg_{len(self.lines)}", "model": self.model, "usage": USAGE}
        for block in blocks:
            self.add("assistant", message=body | {"content": [_text(block) if isinstance(block, str) else block]})

    def call(self, call_id, name, **arguments):
        self.reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments})

    def answer(self, call_id, output, failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        self.add("user", message={"role": "user", "content": [block]}, **fields)


def _text(words):
    return {"type": "text", "text": words}


def item(event, item_id, kind, **fields):
    return {"type": f"item.{event}", "item": {"id": item_id, "type": kind, **fields}}


def part(event, message_id="msg_1", session_id="ses_1", time=START, **fields):
    body = {"id": "prt_1", "messageID": message_id, "sessionID": session_id, **fields}
    return {"type": event, "timestamp": time, "sessionID": session_id, "part": body}


def _command(call):
    """Every kind of call is written as a shell command."""
    return " ".join(filter(None, (call.subject, call.old, call.new)))


def _claude(script):
    stream = Claude(script.id, script.started, script.directory, script.model)
    for turn in script.turns:
        stream.prompt(turn.prompt)
        for call in turn.calls:
            stream.call(call_id := f"toolu_{len(stream.lines)}", "Bash", command=_command(call))
            stream.answer(call_id, call.output, call.failed)
        stream.reply({"type": "thinking", "thinking": turn.reasoning}, turn.reply)
        stream.add("result", subtype="success", result=turn.reply, usage=USAGE | {"output_tokens": 50})
    return stream.lines


def _codex(script):
    for turn in script.turns:
        yield from ({"type": "thread.started", "thread_id": script.id}, {"type": "turn.started"})
        for number, call in enumerate(turn.calls):
            ending = {"aggregated_output": call.output, "exit_code": int(call.failed), "status": "completed"}
            yield item("started", f"item_{number}", "command_execution", command=_command(call), status="in_progress")
            yield item("completed", f"item_{number}", "command_execution", command=_command(call), **ending)
        yield item("completed", "item_r", "reasoning", text=turn.reasoning)
        yield item("completed", "item_a", "agent_message", text=turn.reply)
        yield {"type": "turn.completed", "usage": {"input_tokens": 310, "output_tokens": 20}}


def _opencode(script):
    for number, turn in enumerate(script.turns):
        at = f"msg_{number}", script.id, script.started + 1000 * number
        yield part("step_start", *at, type="step-start")
        yield part("reasoning", *at, type="reasoning", text=turn.reasoning)
        for position, call in enumerate(turn.calls):
            state = {"status": "completed", "input": {"command": _command(call)}, "output": call.output}
            state["metadata"] = {"exit": int(call.failed)}
            yield part("tool_use", *at, type="tool", tool="bash", callID=f"call_{number}_{position}", state=state)
        yield part("text", *at, type="text", text=turn.reply)
        yield part("step_finish", *at, type="step-finish", tokens={"input": 10, "output": 20}, cost=0.25)


def _builder(lines):
    def write(home, scripts):
        for number, script in enumerate(scripts):
            save_lines(home / f"ci/{lines.__name__}-{number}.jsonl", lines(script))
        return home / "ci"

    return SimpleNamespace(write=write)


STREAMS = {
    "claude-code stream": _builder(_claude),
    "codex stream": _builder(_codex),
    "opencode stream": _builder(_opencode),
}
