"""Rebuilding each model call from the events that a loaded session keeps in `raw`, where they lie in log order."""

from collections.abc import Iterator

from ...model import Json, Message, Record, Request, Session
from ..repeats import holders_of, restored
from ..values import as_count, as_record
from .event import ROLES, DshEvent, event_of
from .surface import Surface


def requests(session: Session) -> Iterator[Request]:
    holders = holders_of(session)
    surface = Surface()
    header: Record = {}
    for message in [Message("", "system", raw=session.raw), *session.messages]:
        if message.call and message.call.context_known and not message.inherited:
            sent = [entry.event.data for entry in surface if _is_sent(entry.event)]
            yield Request(as_record(header.get("config")), header.get("tools"), header.get("system"), sent)
        for record in map(as_record, restored(message.raw, holders)):
            event = event_of(record, as_count(record.get("seq")))
            if event.type == "request/header":
                previous, header = header, as_record(event.data.get("header"))
                if "same_as" in as_record(header.get("tools")):  # release 0.1.0's mark for no change
                    header["tools"] = previous.get("tools")
            elif event.type in ROLES:
                event.data = _message(event)
                surface.apply(event)


def _is_sent(event: DshEvent) -> bool:
    return event.type in ("user/message", "tool/result") or bool(event.data.get("content"))


def _message(event: DshEvent) -> Json:
    """Shapes from before the first release are brought to the form in which DSH sends them."""
    message = event.message
    if "role" in message:
        return message
    content, source = message.get("content"), event.source
    if event.type == "tool/result" and "callId" in message:
        result = {"toolCallId": message["callId"], "content": content, "isError": message.get("isError", False)}
        content, source = [{"type": "tool-result", **result}], {"kind": "tool", "callId": message["callId"]}
    elif event.type == "assistant/message":
        source = {"kind": "model", **source}
    return {"role": ROLES[event.type], "content": content, "source": source}
