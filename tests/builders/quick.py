"""Amazon Quick Desktop stores. Quick records no injected context and no working folder, so a script's are left out."""

import sqlite3
from contextlib import closing

from tests.demo.quick_format import Recording, Use, task, write_manifest, write_profile

from .script import START

PROFILE = "enterprise-0a1b2c"
STARTED = START / 1000

_USES = {
    "shell": lambda call: ("run_python", {"code": call.subject}),
    "read": lambda call: ("file_read", {"path": call.subject}),
    "write": lambda call: ("file_write", {"path": call.subject, "content": call.new}),
    "edit": lambda call: ("file_edit", {"path": call.subject, "old_text": call.old, "new_text": call.new}),
    "search": lambda call: ("web_search", {"query": call.subject}),
    "other": lambda call: (call.subject, {"input": call.new}),
}


def write(home, scripts):
    """A script whose id starts with "scheduled-" becomes a scheduled run."""
    save(home, map(_recording, scripts))
    return home / ".quickwork"


def _recording(script):
    session_type = "task" if script.id.startswith("scheduled-") else "main"
    recording = Recording(script.id, script.title or None, script.started / 1000, session_type=session_type)
    recording.model = script.model
    for turn in script.turns:
        recording.user(turn.prompt)
        if turn.calls:
            uses = (Use(*_USES[call.kind](call), call.output, call.failed) for call in turn.calls)
            recording.step("", *uses, thinking=turn.reasoning)
        recording.step(turn.reply, thinking="" if turn.calls else turn.reasoning)
    return recording


def save(home, recordings):
    """Into the usual profile under a home. Returns its database."""
    write_manifest(home / ".quickwork", PROFILE)
    return write_profile(home / ".quickwork" / "profiles" / PROFILE, recordings)


def chat(session_id, prompt="Hello", **columns):
    """A session that has had its first prompt."""
    recording = Recording(session_id, columns.pop("title", session_id), STARTED, **columns)
    recording.user(prompt)
    return recording


def answered(session_id, **columns):
    recording = chat(session_id, **columns)
    recording.step(f"Reply in {session_id}")
    return recording


def run(session_id, objective="Check the inbox", **columns):
    return task(session_id, "A task", STARTED, objective, **columns)


def alter(database, script):
    with closing(sqlite3.connect(database)) as db:
        db.executescript(script)
