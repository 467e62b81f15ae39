"""Model calls: those that gave a reply, and attempts that failed."""

from dataclasses import dataclass

from ...model import Json, Message, ModelCall, Notice, NoticeKind, Reasoning, Record, Text, Usage
from ..values import as_count, as_display, as_record, as_text, as_usage
from .chunks import Chunks, StreamedBlock
from .event import DshEvent, Seqs
from .tools import Calls
from .transcript import DshTranscript

_TURN_ENDS: dict[str, tuple[NoticeKind, str]] = {
    "aborted": ("abort", ""),
    "max-tokens": ("cutoff", "the reply hit the token limit"),
    "interrupted": ("cutoff", "the process ended during the turn"),
    "blocked": ("abort", "the turn was blocked"),
    "forked": ("info", "the session was forked during this turn"),
}
_USAGE_KEYS = ("inputTokens", "outputTokens", "reasoningTokens", "cacheReadTokens", "cacheWriteTokens")
_NO_REPLY = "the attempt ended without a reply"


@dataclass(slots=True)
class _Attempt:
    message: Message
    chunks: Chunks
    first_seq: int
    step: Json = None


def usage_of(value: Json) -> Usage | None:
    return as_usage(value, _USAGE_KEYS) if isinstance(value, dict) else None


def failure_notice(failure: Json) -> Notice:
    fields = as_record(failure)
    label = " ".join(as_display(fields[key]) for key in ("code", "status") if fields.get(key))
    return Notice("error", label, as_text(fields.get("message")) or as_display(failure))


class Replies:
    def __init__(self, transcript: DshTranscript, calls: Calls) -> None:
        self._transcript, self._calls = transcript, calls
        self.config: Record = {}
        self.start = 0  # of the next model call
        self._open: _Attempt | None = None  # up to format 1, chunks are events that come before their message
        self._ending: Notice | None = None  # how the latest attempt failed; later events may repeat it

    def _begin(self, event: DshEvent, chunks: Chunks) -> _Attempt:
        self.close()
        self._ending = None
        parameters = {name: value for name, value in self.config.items() if name not in ("provider", "model")}
        message = Message("", "assistant", event.time, call=ModelCall(parameters, context_known=True))
        message.provider, message.model = as_text(self.config.get("provider")), as_text(self.config.get("model"))
        return _Attempt(self._transcript.add(message), chunks, event.seq)

    def chunk(self, event: DshEvent) -> int:
        """Returns how many chunks the row stands for."""
        attempt, step = self._open, (event.data.get("turn"), event.data.get("step"))
        if attempt is None or attempt.step != step or attempt.chunks.starts_anew(event.data):
            self.close()
            attempt = self._open = self._begin(event, Chunks(self.start))
            attempt.step, attempt.chunks.kept = step, attempt.message.raw
        return attempt.chunks.add(event.record, event.data, event.time)

    def extend(self, pieces: list[str], times: list[int]) -> None:
        """Adds to the block that the latest chunk belonged to."""
        if self._open:
            self._open.chunks.extend(pieces, times)

    def reply(self, event: DshEvent, chunks: Chunks) -> Message:
        attempt, cited = self._open, event.record.get("sourceEventSeqs")
        if attempt and (cited is None or attempt.first_seq in Seqs(cited)):
            self._open = None
        else:
            attempt = self._begin(event, chunks)
        message = attempt.message
        message.id = as_text(event.message.get("id"))
        self._transcript.name(message, f"reply-{event.seq}")
        message.provider = as_text(event.source.get("provider")) or message.provider
        message.model = as_text(event.source.get("model")) or message.model
        blocks = self._transcript.blocks(event.message.get("content"))
        for block in blocks:
            is_call = as_record(block).get("type") == "tool-call"
            if part := self._calls.announce(block, message) if is_call else self._transcript.part(block):
                message.parts.append(part)
        self._compare(attempt, list(map(as_record, blocks)))
        self._measure(attempt, event.time)
        message.usage = usage_of(event.data.get("usage")) or message.usage
        if event.data.get("interrupted") is True:
            self._ending = Notice("abort")
            message.parts.append(self._ending)
        return message

    def _compare(self, attempt: _Attempt, blocks: list[Record]) -> None:
        """Shows what was streamed but is not in the message, such as a call that the token limit cut."""
        whole = {as_text(block.get("text", block.get("arguments"))) for block in blocks}
        for block in attempt.chunks.blocks.values():
            text = "".join(block.stream.pieces)
            if text in whole or not text.strip():
                continue
            if block.stream.kind == "arguments":
                attempt.message.parts.append(_partial(block))
            else:
                attempt.message.parts.append(Notice("damaged", text=text, fact="a reply differs from these chunks"))

    def _measure(self, attempt: _Attempt, ended: int) -> None:
        message, chunks = attempt.message, attempt.chunks
        message.time, message.ended = chunks.start or message.time, ended
        message.usage = usage_of(chunks.usage)
        message.parts += [Notice("unknown", as_text(odd.get("type")) or "chunk", data=odd) for odd in chunks.unknown]
        if call := message.call:
            call.streams = chunks.streams
            if chunks.start and ended:
                call.latency_ms = max(ended - chunks.start, 0)
                firsts = [stream.offsets[0] for stream in call.streams if stream.offsets]
                call.first_token_ms = max(min(firsts), 0) if firsts else None
        self.start = ended

    def attempt(self, event: DshEvent, chunks: Chunks) -> None:
        self._open = self._begin(event, chunks)
        self.close()

    def close(self, at_end: bool = False) -> None:
        """Ends an attempt that has chunks but no message. It failed, or at the end of the log it is still running."""
        attempt, self._open = self._open, None
        if attempt is None:
            return
        message, chunks = attempt.message, attempt.chunks
        message.unseen = True
        message.parts += [_partial(block) for block in chunks.blocks.values() if any(block.stream.pieces)]
        self._measure(attempt, chunks.last_time)
        finish = chunks.finish or {}
        if finish.get("kind") == "error":
            self._ending = failure_notice(finish.get("failure"))
        elif finish.get("kind") == "aborted":
            self._ending = Notice("abort")
        elif at_end:
            message.running = True
            return
        else:
            self._ending = Notice("cutoff", fact=_NO_REPLY)
        message.parts.append(self._ending)

    def retry(self, event: DshEvent) -> None:
        self.close()
        if event.data.get("failure"):
            self._report(event, failure_notice(event.data["failure"]))
        most = f"/{event.data['maxRetries']}" if event.data.get("maxRetries") else ""
        delay = as_count(event.data.get("delayMs"))
        self._transcript.event_notice(event, "retry", "", f"{as_count(event.data.get('retry'))}{most}, +{delay:,} ms")

    def end_turn(self, event: DshEvent) -> None:
        self.close()
        reason = as_record(event.data.get("reason"))
        kind = as_text(reason.get("kind"))
        if kind == "error":
            self._report(event, failure_notice(reason.get("error") or reason.get("failure") or reason.get("message")))
        elif kind in _TURN_ENDS:
            cause = as_text(as_record(reason.get("reason")).get("kind") or reason.get("reason"))
            self._report(event, Notice(_TURN_ENDS[kind][0], cause, fact=_TURN_ENDS[kind][1]))
        elif kind != "completed":
            self._transcript.event_notice(event, "unknown", "", f"turn/end: {kind}", data=event.data.get("reason"))
        self._ending = None

    def _report(self, event: DshEvent, notice: Notice) -> None:
        """A failure that the attempt already shows is not shown again."""
        known, self._ending = self._ending, None
        if known and (known.fact == _NO_REPLY or (known.kind, known.text) == (notice.kind, notice.text)):
            known.kind, known.fact, known.text = notice.kind, notice.fact, notice.text
            known.label = notice.label or known.label
        else:
            self._transcript.event_notice(event, notice.kind, notice.fact, notice.label, notice.text)


def _partial(block: StreamedBlock) -> Text | Reasoning | Notice:
    text = "".join(block.stream.pieces)
    if block.stream.kind == "arguments":
        return Notice("info", block.name, text, fact="a call was streamed but not made")
    return Text(text) if block.stream.kind == "text" else Reasoning(text)
