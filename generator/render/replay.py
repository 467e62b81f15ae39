"""What the page's script needs to play a reply back at its recorded pace."""

import json

from ..model import Json, Message, Reasoning, Stream, ToolCall

_FRAME_MS = 40


def replay_data(message: Message, streams: list[Stream], anchor: str) -> str:
    """Reasoning and arguments are already on the page, so their streams point to them and carry no text."""
    numbered = list(enumerate(message.parts, 1))
    thoughts = {part.text: number for number, part in numbered if isinstance(part, Reasoning)}
    calls = [number for number, part in numbered if isinstance(part, ToolCall)]
    paired = len(calls) == sum(stream.kind == "arguments" for stream in streams)
    data: list[Json] = []
    for stream in streams:
        text = "".join(stream.pieces)
        if stream.kind == "arguments":
            number = calls.pop(0) if paired else None
        else:
            number = thoughts.get(text) if stream.kind == "reasoning" else None
        if text:
            source = {"row": f"{anchor}-{number}"} if number else {"text": text}
            data.append({"kind": stream.kind, "frames": _frames(stream)} | source)
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")) if data else ""


def _frames(stream: Stream) -> list[int]:
    """In pairs: milliseconds since the frame before, and characters added."""
    frames: list[int] = []
    shown_at = 0
    for position, piece in enumerate(stream.pieces):
        offset = stream.offsets[position] if position < len(stream.offsets) else shown_at
        if frames and offset - shown_at < _FRAME_MS:
            frames[-1] += len(piece)
        else:
            frames += [offset - shown_at, len(piece)]
            shown_at = offset
    return frames
