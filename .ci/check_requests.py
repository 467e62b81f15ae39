"""Compare `tracefolio request` with what a model server really received from DeepSeek Harness.

    check_requests.py FOLDER

FOLDER holds homes, each with a `.dsh` store and a `requests.jsonl` of `{session, purpose, path, body}`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path


def blocks(message, kind):
    return [block for block in message["content"] if block["type"] == kind]


def joined(message, kind="text"):
    return "".join(block["text"] for block in blocks(message, kind))


def results(message):
    return [message] if message["role"] == "tool" else blocks(message, "tool-result")


def system_text(request):
    return (request["system"] or "") + "".join(joined(m) for m in request["messages"] if m["role"] == "system")


def conversation(request):
    return [message for message in request["messages"] if message["role"] not in ("system", "developer")]


def common(request):
    config = request["config"]
    return {
        "model": config["model"],
        "stream": True,
        "max_tokens": config["maxTokens"],
        "thinking": {"type": "enabled"},
    }


def chat_turns(message):
    if results(message):
        return [
            {"role": "tool", "tool_call_id": result["toolCallId"], "content": joined(result) or "(no output)"}
            for result in results(message)
        ]
    calls = [
        {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": call["arguments"]}}
        for call in blocks(message, "tool-call")
    ]
    optional = {"reasoning_content": joined(message, "reasoning"), "tool_calls": calls}
    return [{"role": message["role"], "content": joined(message)} | {key: v for key, v in optional.items() if v}]


def chat_body(request):
    turns = [turn for message in conversation(request) for turn in chat_turns(message)]
    return common(request) | {
        "messages": [{"role": "system", "content": system_text(request)}, *turns],
        "stream_options": {"include_usage": True},
        "reasoning_effort": request["config"]["reasoningEffort"],
        "tools": [{"type": "function", "function": tool} for tool in request["tools"]],
    }


def content_blocks(message, model):
    for result in results(message):
        content = [block for block in blocks(result, "text") if block["text"]]
        yield {
            "type": "tool_result",
            "tool_use_id": result["toolCallId"],
            "content": content,
            "is_error": result["isError"],
        }
    source = message["source"]
    replayed = source.get("replayState", {}).get("blocks", []) if source.get("model") == model else []
    for position, block in enumerate([] if results(message) else message["content"]):
        if block["type"] == "reasoning":
            signed = {
                key: value for key, value in dict(*replayed[position : position + 1]).items() if key == "signature"
            }
            yield {"type": "thinking", "thinking": block["text"], **signed}
        elif block["type"] == "tool-call":
            yield {
                "type": "tool_use",
                "id": block["id"],
                "name": block["name"],
                "input": json.loads(block["arguments"]),
            }
        elif block["text"]:
            yield block


def messages_body(request):
    turns = []
    for message in conversation(request):
        role = "assistant" if message["role"] == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += content_blocks(message, request["config"]["model"])
    return common(request) | {
        "system": system_text(request),
        "messages": turns,
        "output_config": {"effort": request["config"]["reasoningEffort"]},
        "tools": [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
            for tool in request["tools"]
        ],
    }


MAPPINGS = {"/chat/completions": chat_body, "/v1/messages": messages_body}


def recorded(home):
    """The requests of each session's steps. A repeated tool list refers to an earlier line."""
    lines = [json.loads(line) for line in (home / "requests.jsonl").read_bytes().splitlines()]
    sessions = defaultdict(list)
    for line in lines:
        if isinstance(tools := line["body"].get("tools"), dict):
            line["body"]["tools"] = lines[tools["same_as_line"] - 1]["body"]["tools"]
        if line["purpose"] == "step":
            sessions[line["session"]].append(line)
    return sessions


def tracefolio(home, *arguments):
    command = [sys.executable, "-m", "tracefolio", *map(str, arguments), "--redact", "none"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "USERPROFILE": str(home), "PYTHONUTF8": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return done.stdout.splitlines()


def has_image(request):
    inner = [block for message in request["messages"] for result in results(message) for block in result["content"]]
    return any(block["type"] == "image" for block in inner + [b for m in request["messages"] for b in m["content"]])


def ends_in_open_step(sidecar):
    """From format 2 on, a reply leaves no trace if the process is stopped during it."""
    lines = list(map(json.loads, sidecar))
    events = [event.get("type") for holder in (lines[0]["session"], *lines) for event in holder.get("raw", ())]
    marks = [kind for kind in events if kind in ("step/start", "assistant/message", "assistant/attempt")]
    return marks[-1:] == ["step/start"]


def verdicts(home, session, lines, sidecar):
    printed = tracefolio(home, "request", session)
    if printed != tracefolio(home, "request", sidecar):
        yield "WRONG from the sidecar"
    if len(lines) == len(printed) + 1 and ends_in_open_step(sidecar.read_bytes().splitlines()):
        yield "never logged"
    elif len(lines) != len(printed):
        yield "WRONG number of calls"
    for line, request in zip(lines, map(json.loads, printed), strict=False):
        if has_image(request):
            yield "with images, not compared"
        else:
            yield "equal" if MAPPINGS[line["path"]](request) == line["body"] else "WRONG body"


def main(folder):
    counts = Counter()
    for recording in sorted(Path(folder).glob("*/requests.jsonl")):
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            shutil.copytree(recording.parent / ".dsh", home / ".dsh")
            tracefolio(home, "build", "--all", "--out", home / "site")
            entries = json.loads((home / "site" / "sessions.json").read_bytes())["sessions"]
            sidecars = {entry["id"]: home / "site" / entry["sidecar"] for entry in entries}
            for session, lines in recorded(recording.parent).items():
                for verdict in verdicts(home, session, lines, sidecars[session]):
                    counts[verdict] += 1
                    if verdict.startswith("WRONG"):
                        print(f"{recording.parent.name} {session}: {verdict}")
    print("Recorded requests:", "; ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return not counts["equal"] or any(verdict.startswith("WRONG") for verdict in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
