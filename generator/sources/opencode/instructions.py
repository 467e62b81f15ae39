"""Text that a host app adds to the system prompt, such as DeepWorks' Knowledge selection."""

import re
from collections.abc import Iterable

from ...model import Injection, Message, Record
from ..transcript import Transcript
from ..values import as_display, as_list, as_record, as_text, as_time, parse_json

INSTRUCTION_ID_PREFIX = "instruction-"  # the id prefix of a message made from a row of `instruction_entry`
_WORKSPACE = re.compile(
    r"""workspacePath["'`*]*[ \t]*[:=：>][ \t*]*(?:("(?:[^"\\\n]|\\.)*")|'([^'\n]*)'|`([^`\n]*)`|([^\r\n<]*))"""
)


def injection(text: str, origin: str, label: str = "", system: bool = False) -> Injection:
    if "explicitly selected" not in text or "workspacePath" not in text:
        return Injection(text, origin, label, system)
    selected = list(dict.fromkeys(filter(None, map(_workspace, _WORKSPACE.finditer(text)))))
    return Injection(text, "knowledge", ", ".join(selected) or label, system, selected)


def _workspace(match: re.Match[str]) -> str:
    if quoted := match[1]:
        # A Windows path may be quoted with its backslashes doubled, or as it is.
        return (as_text(parse_json(quoted)) if "\\\\" in quoted or "\\u" in quoted else "") or quoted[1:-1]
    return (match[2] or match[3] or match[4] or "").strip()


def add_unlogged_instructions(transcript: Transcript, entries: Iterable[Record]) -> None:
    """2.x logs an instruction only if it is set after the first prompt. The others are in `instruction_entry` alone."""
    session = transcript.session
    logged = {
        as_text(source).removeprefix("api/")
        for message in session.messages
        for record in map(as_record, message.raw)
        for source in as_list(as_record(record.get("metadata")).get("instructionSources"))
    }
    for entry in sorted(entries, key=lambda entry: as_time(entry.get("time_updated"))):
        key, time = as_display(entry.get("key")), as_time(entry.get("time_updated") or entry.get("time_created"))
        if key in logged or entry.get("value") is None:
            session.raw.append({"instruction_entry": entry})
            continue
        text = as_display(entry.pop("value") if isinstance(entry["value"], str) else entry["value"])
        message = Message(
            INSTRUCTION_ID_PREFIX + key, "system", time, [injection(text, "instructions", key, True)], raw=[entry]
        )
        transcript.name(message, "")
        position = next((i for i, other in enumerate(session.messages) if other.time > time), None)
        # If no message follows, it has not been sent yet, and may later be logged with different text.
        message.running = position is None
        session.messages.insert(len(session.messages) if position is None else position, message)
