"""Sessions built from the model and saved as sidecars, for shapes that no script can express."""

from datetime import UTC

from tests.builders.script import START
from tracefolio.model import Message, Session, Text
from tracefolio.sidecar import sidecar_lines


def prompt(text, **fields):
    return Message("", "user", START, [Text(text)], **{"entry": "typed"} | fields)


def reply(*parts, **fields):
    parts = [Text(part) if isinstance(part, str) else part for part in parts]
    return Message("", "assistant", START, parts, **fields)


def save(folder, session_id, *messages, **fields):
    for number, message in enumerate(messages):
        message.id = f"m{number}"
    fields = {"source": "pi", "started": START, "title": session_id} | fields
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{session_id}.jsonl"
    path.write_bytes(b"".join(sidecar_lines(Session(session_id, messages=list(messages), **fields), UTC)))
    return path
