"""The tags with which Claude Code marks up text in a `user` record."""

import re

from ...model import Injection, Part, Text

_INJECTED = re.compile(
    r"\s*<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics|task-notification|teammate-message"
    r"|local-command-caveat|user-prompt-submit-hook|session-start-hook)(?: [^<>]{0,500})?>"
)
FORK_RULES, _FORK_RULES_END = "<fork-boilerplate>", "</fork-boilerplate>"
_REMINDER_START, _REMINDER_END = "\n<system-reminder>", "</system-reminder>"
_ORIGINS = {"Stop hook feedback:": "stop-hook", "[Image": "image-source", "Caveat:": "local-command-caveat"}


def tagged(text: str, tag: str) -> str:
    """Up to the last closing tag, since what a command printed may hold one too."""
    start, end = text.find(f"<{tag}>"), text.rfind(f"</{tag}>")
    return "" if start < 0 else text[start + len(tag) + 2 : end if end > start else None]


def command_line(text: str) -> str:
    name = tagged(text, "command-name").strip() or tagged(text, "command-message").strip()
    return f"/{name.removeprefix('/')} {tagged(text, 'command-args')}".strip()


def injection(text: str, default_origin: str) -> Injection:
    tag = _INJECTED.match(text)
    origin = tag[1] if tag else next((name for start, name in _ORIGINS.items() if text.startswith(start)), "")
    return Injection(text, origin or default_origin, tagged(text, "summary") if origin == "task-notification" else "")


def split_injected(text: str) -> list[Part]:
    """Context may be put in front of a real prompt, in the same string."""
    parts: list[Part] = []
    position = 0
    while (tag := _INJECTED.match(text, position)) and (end := text.find(f"</{tag[1]}>", tag.end())) >= 0:
        start, position = position, end + len(tag[1]) + 3
        parts.append(injection(text[start:position].lstrip(), ""))
    rest = text[position:].lstrip() if parts else text
    return [*parts, Text(rest)] if rest else parts


def split_directive(text: str) -> list[Part]:
    rules, end, directive = text.partition(_FORK_RULES_END)
    return [Injection(rules + end, "fork-boilerplate"), Text(directive.strip().removeprefix("Your directive:").strip())]


def trailing_reminder(output: str) -> str:
    """What Claude Code appended to a tool's output for the model."""
    if _REMINDER_END not in output[-len(_REMINDER_END) - 2 :]:
        return ""
    start = output.find(_REMINDER_START)
    return output[start:].strip() if start >= 0 else ""
