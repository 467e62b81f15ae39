"""Cutting a session down to some of its rounds."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import TracefolioError
from ..model import Excerpt, Message, Notice, Part, Session, ToolCall, nested_parts
from .rounds import own_rounds, split_rounds


def excerpt(session: Session, subagents: Sequence[Session], first: int, last: int) -> tuple[Session, list[Session]]:
    """Rounds `first` to `last`, and the work that subagents did for them."""
    rounds = own_rounds(split_rounds(session))
    chosen = [round_ for round_ in rounds if first <= round_.number <= last]
    total = session.excerpt.total if session.excerpt else len(rounds)
    if not chosen:
        held = f"rounds {rounds[0].number} to {rounds[-1].number}" if rounds else "none"
        raise TracefolioError(f"session {session.id} has no round {first}; it has {held}")
    cut = _reduced(session, [message for round_ in chosen for message in round_.messages])
    cut.excerpt = Excerpt(chosen[0].number, chosen[-1].number, total)
    if chosen[0] is not rounds[0] and (session.full_title or session.title).split() == rounds[0].prompt.split():
        cut.title, cut.full_title = session.id, ""  # the title is the first prompt, which was not chosen

    kept: list[Session] = []
    waiting = {subagent.id: subagent for subagent in subagents}
    parents = [(session, cut)]
    while parents:
        whole, part = parents.pop(0)
        for child in dict.fromkeys(call.child for call in _spawning_calls(part.messages)):
            if subagent := waiting.pop(child, None):
                kept.append(_work_for(subagent, whole, part))
                parents.append((subagent, kept[-1]))
    return cut, kept


def _work_for(subagent: Session, whole: Session, part: Session) -> Session:
    """A subagent can be resumed: its nth round answers the nth call to it."""
    calls = [call for call in _spawning_calls(whole.messages) if call.child == subagent.id]
    chosen = {id(call) for call in _spawning_calls(part.messages)}
    rounds = own_rounds(split_rounds(subagent))
    kept = [round_ for n, round_ in enumerate(rounds) if id(calls[min(n, len(calls) - 1)]) in chosen]
    cut = _reduced(subagent, [message for round_ in kept for message in round_.messages])
    if kept and len(kept) < len(rounds):
        cut.excerpt = Excerpt(kept[0].number, kept[-1].number, len(rounds))
    return cut


def _spawning_calls(messages: list[Message]) -> list[ToolCall]:
    parts = (part for message in messages for part in nested_parts(message.parts))
    return [part for part in parts if isinstance(part, ToolCall) and part.child]


def _reduced(session: Session, messages: list[Message]) -> Session:
    """Raw records, the workspace and compaction summaries can all repeat other rounds, so none is kept."""
    kept = [replace(message, raw=[], parts=[_unsummarised(part) for part in message.parts]) for message in messages]
    return replace(
        session, messages=kept, raw=[], files=[], events={}, cost=None, revisions=[], masked={}, uninspected=0
    )


def _unsummarised(part: Part) -> Part:
    if isinstance(part, Notice) and part.kind in ("compaction", "branch-summary"):
        return Notice(part.kind, part.label)
    return part
