"""Advice on what to remove from an export that is too large to attach."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..json_bytes import encode_json
from ..model import File, Session, ToolCall, nested_parts
from .images import is_image
from .places import anchor_name, numbered, placed_messages

_LIMITS = {25_000_000: "GitHub's and Gmail's 25 MB", 10_000_000: "Jira Server's default of 10 MB"}
_WORTH_NAMING = 0.05  # of the whole


def size_advice(sessions: Sequence[Session], name: str, size: int) -> list[str]:
    """Lines to print about a file of `size` bytes; none if it is small enough."""
    limit = next((words for limit, words in _LIMITS.items() if size > limit), None)
    if limit is None:
        return []
    weights: Counter[str] = Counter()
    for what, weight in _weights(sessions):
        weights[what] += weight
    least = _WORTH_NAMING * weights.total()
    heavy = {what: weight for what, weight in weights.most_common(5) if weight >= least}
    if (rest := weights.total() - sum(heavy.values())) >= least:
        heavy["many smaller parts: --rounds keeps only the rounds that matter"] = rest
    lines = [f"{name} is {_megabytes(size)}, which is past {limit}. What takes the room, uncompressed:"]
    lines += [f"  {_megabytes(weight):>8}  {what}" for what, weight in heavy.items()]
    return lines if name.endswith(".zip") else [*lines, "--format zip compresses the text."]


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def _length(value: object) -> int:
    return len(encode_json(value))


def _weights(sessions: Sequence[Session]) -> Iterator[tuple[str, int]]:
    """Each thing, with the option that removes it, and its bytes."""
    raw = "the store's raw records, in the sidecar: any of --rounds, --drop and --no-images leaves them out"
    images = "images: --no-images leaves them out"
    for number, session in numbered(sessions).items():
        yield raw, _length([session.raw, [message.raw for message in session.messages]])
        for file in session.files:
            yield images if is_image(file) else "workspace files: --rounds or --drop leaves them out", _length(file)
        for place, message in placed_messages(session):
            for position, part in enumerate(message.parts, 1):
                pictures = sum(
                    _length(each) for each in nested_parts([part]) if isinstance(each, File) and is_image(each)
                )
                anchor = anchor_name(number, (*place, position))
                what = "a call" if isinstance(part, ToolCall) else "a file" if isinstance(part, File) else "a text"
                yield images, pictures
                yield f"{what} in round {place[0]}: --drop {anchor} leaves it out", _length(part) - pictures
