"""A conversation in no particular format. Each builder's `write(home, scripts)` saves it as its agent would."""

from dataclasses import dataclass, field

START = 1_789_547_880_000  # 2026-09-16 08:38 UTC


@dataclass
class Call:
    kind: str  # shell, read, write, edit, search or other
    subject: str  # the command, path or pattern; for "other", the tool's name
    output: str = ""
    failed: bool = False
    old: str = ""  # what an edit replaces
    new: str = ""  # what an edit or a write puts there; for "other", its argument


@dataclass
class Turn:
    prompt: str
    reply: str = "Done."
    reasoning: str = ""
    injection: str = ""
    calls: list[Call] = field(default_factory=list)


@dataclass
class Script:
    id: str
    title: str = "A session"
    turns: list[Turn] = field(default_factory=lambda: [Turn("Hello")])
    directory: str = "/srv/shop"
    started: int = START
    model: str = "model-1"
