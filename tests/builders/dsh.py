"""DeepSeek Harness stores, from neutral scripts and from building blocks."""

import copy
from pathlib import Path

from tests.builders.script import START, Call, Script
from tests.demo.dsh import TOOLS
from tests.demo.dsh_format import Log, text

SYSTEM = "You are a careful coding agent."


def write(home: Path, scripts: list[Script], **form) -> Path:
    """`version=0, packed=False` gives the early logs, in which every chunk is an event of its own."""
    for script in scripts:
        scripted(script, **form).save(home)
    return home / ".dsh"


def scripted(script: Script, **form) -> Log:
    log = Log(script.id, script.directory, script.started, model=script.model, **{"piece_length": 12} | form)
    log.event("sandbox/mode", {"mode": "workspace-write"})
    log.event("approval/policy", {"policy": "ask"})
    for number, turn in enumerate(script.turns):
        with log.turn(turn.prompt, system="" if number else SYSTEM):
            if turn.injection:
                log.inject(turn.injection, "agent-instructions", form="instructions", changes=[{"path": "AGENTS.md"}])
            if not number:
                log.title(script.title)
                log.request_header(SYSTEM, TOOLS)
            thoughts = [text(turn.reasoning, "reasoning")] if turn.reasoning else []
            if turn.calls:
                blocks = [_block(log, call) for call in turn.calls]
                log.reply(*thoughts, *blocks)
                for call, block in zip(turn.calls, blocks, strict=True):
                    _run(log, call, block)
                log.next_step()
                thoughts = []
            log.reply(*thoughts, text(turn.reply))
        log.time += 20_000
    return log


def _block(log, call: Call):
    name, arguments = {
        "shell": ("bash", {"command": call.subject, "description": "Run it"}),
        "read": ("read", {"file_path": call.subject}),
        "write": ("write", {"file_path": call.subject, "content": call.new}),
        "edit": ("edit", {"file_path": call.subject, "old_string": call.old, "new_string": call.new}),
        "search": ("grep", {"pattern": call.subject}),
        "other": (call.subject, {"input": call.new}),
    }[call.kind]
    return log.call(name, **arguments)


def _run(log, call: Call, block):
    if call.kind == "shell":
        log.run(block, call.output + "\n[exit code: 1]" * call.failed, meta={"cwd": log.cwd})
    elif call.kind == "read" and not call.failed:
        lines = [{"number": number, "text": line} for number, line in enumerate(call.output.split("\n"), 1)]
        output = "\n".join(f"{line['number']}: {line['text']}" for line in lines)
        log.run(block, output, meta={"path": call.subject, "offset": 1, "lines": lines, "totalLines": len(lines)})
    elif call.kind == "edit" and not call.failed:
        log.run(block, call.output, meta={"diffs": [{"path": call.subject, "oldText": call.old, "newText": call.new}]})
    else:
        log.run(block, call.output, call.failed)


def begun(session_id="s", **form) -> Log:
    """A log of one short turn, to carry on from."""
    log = Log(session_id, "/srv/shop", START, **form)
    with log.turn("First question", system=SYSTEM):
        log.request_header(SYSTEM, TOOLS)
        log.reply(text("First answer"))
    return log


def fork(parent: Log, fork_id: str, **header) -> Log:
    log = copy.deepcopy(parent)
    seeded = {"isSeeded": True} if log.version >= 2 else {"seedLength": log.seq}
    log.id, log.time = fork_id, log.time + 1000
    log.rows[0] |= {"id": fork_id, "createdAt": log.time, "parentSession": parent.id} | seeded | header
    log.event("session/end-seed", {"inherited": True} if log.version >= 2 else {})
    return log
