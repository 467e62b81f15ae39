"""Plain facts that a reader should see first: what failed, what changed along the way, and which files were touched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...model import Approval, Injection, Message, Notice, Part, ToolCall
from ..rounds import Round, own_rounds
from .incidents import Place

FAILING_NOTICES = ("error", "abort", "cutoff")
_FAILURES = ("failed", "refused", "interrupted", "denied", *FAILING_NOTICES)
_NOTED = (*FAILING_NOTICES, "retry", "compaction", "damaged", "unknown")
_SHORTEST_REPEAT = 3
_SEARCHED = 2000  # characters at each end of an output
_LONE_TAG = re.compile(r"\s*</?[\w-]+>\s*")
_COMPLAINTS = (  # the most telling first
    re.compile(r"(?i:error|exception|fatal|错误)[:：]|^(?:\x1b\[[\d;]*m)*E {3,7}\S"),  # the last is pytest's
    re.compile(r"error|fail|fatal|denied|not found|no such|cannot|exception|错误|失败", re.IGNORECASE),
)


@dataclass(slots=True)
class Finding:
    kind: str  # a call's outcome, a notice's kind, or denied, repeat, injection, model or write
    place: Place
    name: str = ""  # of the tool, or the injection's origin
    subject: str = ""
    detail: str = ""
    count: int = 0  # of the calls in a repeat
    abandoned: bool = False

    @property
    def is_failure(self) -> bool:
        return self.kind in _FAILURES


def findings(rounds: Sequence[Round]) -> list[Finding]:
    """In the order of the conversation. An inherited prefix has none: it is the parent's work."""
    own = own_rounds(rounds)
    parts = list(_parts(own))
    found = [*_repeats(parts), *_injection_changes(parts), *_model_changes(own)]
    for place, message, part in parts:
        found += _events(place, part, bool(message.branch))
    return sorted(found, key=lambda finding: finding.place)


def changed_files(rounds: Sequence[Round]) -> dict[str, list[Finding]]:
    """The calls that wrote to each file."""
    changed: dict[str, list[Finding]] = {}
    for place, message, part in _parts(own_rounds(rounds)):
        for inner, call in _calls(place, part):
            if call.outcome in ("ok", "unrecorded"):
                named = [call.subject] if call.shape.kind in ("write", "edit") else []
                for path in dict.fromkeys([change.path for change in call.changes if change.path] or named):
                    changed.setdefault(path, []).append(Finding("write", inner, abandoned=bool(message.branch)))
    changed.pop("", None)
    return changed


def _parts(rounds: Sequence[Round]) -> Iterator[tuple[Place, Message, Part]]:
    for round_ in rounds:
        for position, message in enumerate(round_.messages, 1):
            for number, part in enumerate(message.parts, 1):
                yield (round_.number, position, number), message, part


def _calls(place: Place, part: Part) -> Iterator[tuple[Place, ToolCall]]:
    if isinstance(part, ToolCall):
        yield place, part
        for number, step in enumerate(part.steps, 1):
            yield from _calls((*place, number), step)


def _events(place: Place, part: Part, abandoned: bool) -> list[Finding]:
    if isinstance(part, ToolCall):
        inner = [found for n, step in enumerate(part.steps, 1) for found in _events((*place, n), step, abandoned)]
        refusals = [approval.reason for approval in part.approvals if approval.decision == "refused"]
        if part.failed and not any(found.kind == part.outcome for found in inner):
            detail = _complaint(part) or "".join(refusals[:1])
            return [Finding(part.outcome, place, part.name, part.subject, detail, abandoned=abandoned), *inner]
        if refusals and not part.failed:
            return [Finding("denied", place, part.name, part.subject, refusals[0], abandoned=abandoned), *inner]
        return inner
    if isinstance(part, Notice) and part.kind in _NOTED:
        detail = part.text if part.kind in FAILING_NOTICES and part.text != part.label else ""
        return [Finding(part.kind, place, "", part.label, detail, abandoned=abandoned)]
    if isinstance(part, Approval) and part.decision == "refused":
        return [Finding("denied", place, "", part.scope, part.reason, abandoned=abandoned)]
    return []


def _complaint(call: ToolCall) -> str:
    """The line of output most likely to say what went wrong. Commands end on it; other tools begin with it."""
    shell = call.shape.kind == "shell"
    lines = call.output[-_SEARCHED:].splitlines()[::-1] if shell else call.output[:_SEARCHED].splitlines()
    worded = [line for line in lines if any(map(str.isalnum, line)) and not _LONE_TAG.fullmatch(line)]
    telling = (line for complaint in _COMPLAINTS for line in worded if complaint.search(line))
    return next(telling, worded[0] if worded else "").strip()


def _repeats(parts: Sequence[tuple[Place, Message, Part]]) -> Iterator[Finding]:
    run: Finding | None = None
    previous: object = None
    for place, message, part in parts:
        if isinstance(part, ToolCall) and not part.by_user:
            this = (place[0], message.branch, part.name, part.title, part.input)
            if run is None or this != previous:
                run, previous = Finding("repeat", place, part.name, part.subject, abandoned=bool(message.branch)), this
            run.count += 1
            if run.count == _SHORTEST_REPEAT:
                yield run  # and goes on counting


def _injection_changes(parts: Sequence[tuple[Place, Message, Part]]) -> Iterator[Finding]:
    """After the first reply, each injection that differs from the last of its kind. System prompts are one kind."""
    texts: dict[tuple[str, str] | None, dict[int, set[str]]] = {}
    replied = False
    for place, message, part in parts:
        if isinstance(part, Injection):
            by_round = texts.setdefault(None if part.system else (part.origin, part.label), {})
            current = by_round.setdefault(place[0], set())
            earlier = next((by_round[number] for number in reversed(by_round) if number != place[0]), set())
            if replied and part.text not in earlier and part.text not in current:
                yield Finding("injection", place, part.origin, abandoned=bool(message.branch))
            current.add(part.text)
        else:
            replied = replied or message.role == "assistant"


def _model_changes(rounds: Sequence[Round]) -> Iterator[Finding]:
    last: dict[int, str] = {}  # by branch
    for round_ in rounds:
        for position, message in enumerate(round_.messages, 1):
            if message.role == "assistant" and message.model:
                before = last.get(message.branch) or last.get(0)
                if before and before != message.model:
                    change = f"{before} → {message.model}"
                    yield Finding("model", (round_.number, position), "", change, abandoned=bool(message.branch))
                last[message.branch] = message.model
