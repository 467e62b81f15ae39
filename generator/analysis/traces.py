"""Finding a subagent's text in its parent's session."""

from collections.abc import Iterable, Sequence

from ..model import Role, Session, ToolCall, nested_parts
from .masked_text import plain_masks
from .rounds import message_text, split_rounds
from .shown import shown_texts

_SHORT = 10  # a text of up to this many characters, such as "Done.", may match by chance


def texts_of(copies: Iterable[Session], role: Role) -> set[str]:
    texts = (message_text(message) for copy in copies for message in copy.messages if message.role == role)
    return set(map(plain_masks, filter(None, texts)))


def traces_of(subagent: Sequence[Session], parent: Sequence[Session]) -> dict[str, list[int]]:
    """The parent's rounds that show the subagent's brief, answer or starting call. Each argument lists copies."""
    words = {"its brief": texts_of(subagent, "user"), "its answer": texts_of(subagent, "assistant")}
    ids, traces = {copy.id for copy in subagent}, dict[str, list[int]]()
    for round_ in (round_ for copy in parent for round_ in split_rounds(copy)):
        parts = [part for message in round_.messages for part in nested_parts(message.parts)]
        shown = plain_masks("\n".join(text for part in parts for text in shown_texts(part)))
        found = [what for what, texts in words.items() if any(len(text) > _SHORT and text in shown for text in texts)]
        if any(isinstance(part, ToolCall) and part.child in ids for part in parts):
            found.insert(0, "the call that started it, with input and result")
        for what in found:
            traces.setdefault(what, []).append(round_.number)
    return traces
