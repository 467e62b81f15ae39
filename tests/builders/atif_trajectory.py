"""Writes ATIF trajectories."""

import json

from tests.builders.pi import iso

METRICS = {"prompt_tokens": 350, "completion_tokens": 20, "cached_tokens": 300}


def step(source, message, **fields):
    return {"source": source, "message": message, **fields}


def action(name, output, extra=None, call_id="c1", **arguments):
    """An agent's step with one call and its result."""
    calls = [{"tool_call_id": call_id, "function_name": name, "arguments": arguments}]
    results = [{"source_call_id": call_id, "content": output, "extra": extra}]
    return step("agent", "", tool_calls=calls, observation={"results": results}, metrics=METRICS)


def trajectory(*steps, session_id="s1", agent="acme", **fields):
    numbered = [{"step_id": number} | each for number, each in enumerate(steps, 1)]
    head = {"schema_version": "ATIF-v1.7", "session_id": session_id, "agent": {"name": agent, "version": "1.0"}}
    return head | {"steps": numbered} | fields


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(document, indent=2).encode())
    return path


def write(home, scripts):
    for number, script in enumerate(scripts):
        steps = []
        for turn in script.turns:
            steps += [step("user", turn.prompt), *[step("system", turn.injection)] * bool(turn.injection)]
            for call in turn.calls:
                name, arguments = {
                    "shell": ("bash", {"command": call.subject}),
                    "read": ("read", {"path": call.subject}),
                    "edit": ("edit", {"path": call.subject, "old_string": call.old, "new_string": call.new}),
                    "write": ("write", {"path": call.subject, "content": call.new}),
                    "search": ("grep", {"pattern": call.subject}),
                    "other": (call.subject, {"value": call.new}),
                }[call.kind]
                steps.append(action(name, call.output, {"is_error": call.failed}, f"c{len(steps)}", **arguments))
            steps.append(step("agent", turn.reply, reasoning_content=turn.reasoning, metrics=METRICS))
        timed = [each | {"timestamp": iso(script.started + 1000 * at)} for at, each in enumerate(steps)]
        document = trajectory(*timed, session_id=script.id)
        document["agent"] |= {"model_name": script.model, "extra": {"cwd": script.directory}}
        save(home / f"jobs/trial-{number}/agent/trajectory.json", document)
    return home / "jobs"
