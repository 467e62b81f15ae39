"""Events that are shown as a one-line notice."""

from ...model import Message, NoticeKind, Text
from ..values import as_display
from .event import DshEvent
from .replies import failure_notice
from .transcript import DshTranscript

_BOOKKEEPING = frozenset(
    {
        "turn/start",
        "session/title-llm-request",
        "web/deepseek-search-llm-request",
        "compaction/start",
        "compaction/prune",
        "job/registered",
        "hook/invoked",
        "workspace/changes",
        "subagent/model-selection-policy",
        "session-log-deepseek/delivery-accepted",
    }
)
# The first value goes to the session's details, and each change gets a notice.
_SETTINGS = {
    "approval/policy": ("approval policy", "policy"),
    "sandbox/mode": ("sandbox", "mode"),
    "permission/preset": ("permissions", "preset"),
    "request/context": ("context window", "contextWindow"),
}
# The kind, the fact, and the fields that make the label. All other fields are listed below.
_ROWS: dict[str, tuple[NoticeKind, str, tuple[str, ...]]] = {
    "hook/result": ("hook", "", ("point", "decision")),
    "plan/mode": ("setting", "plan mode", ("active",)),
    "goal/change": ("info", "goal", ("operation",)),
    "model/selection": ("setting", "model selected", ("provider", "model")),
    "agent-preset/selected": ("setting", "agent preset", ("agentPreset",)),
    "working-directory/change": ("setting", "working directory", ("cwd",)),
    "image/offload": ("info", "images no longer sent to the model", ()),
    "tool-workflow/run-start": ("info", "workflow started", ("name",)),
    "tool-workflow/run-end": ("info", "workflow ended", ("stopReason",)),
    "feedback/record": ("info", "feedback", ()),
    "feedback/message-put": ("info", "reply rated", ()),
    "feedback/message-delete": ("info", "rating withdrawn", ()),
    "deliverables/presented": ("info", "files presented", ()),
    "schedule/change": ("info", "schedule", ("operation",)),
    "team/member": ("info", "team member", ()),
    "team/task": ("info", "team task", ()),
    "team/message/queued": ("info", "team message queued", ()),
    "team/message/delivered": ("info", "team message delivered", ()),
}


class Notices:
    def __init__(self, transcript: DshTranscript) -> None:
        self._transcript = transcript
        self._settings: dict[str, str] = {}

    def other(self, event: DshEvent) -> None:
        """Any event that has no handler of its own."""
        if event.type in _SETTINGS:
            self._setting(event, *_SETTINGS[event.type])
        elif event.type in _ROWS:
            kind, fact, keys = _ROWS[event.type]
            named = " ".join(as_display(event.data[key]) for key in keys if key in event.data)
            rest = {key: value for key, value in event.data.items() if key not in keys}
            self._transcript.event_notice(event, kind, fact, named, data=rest or None)
        elif event.type not in _BOOKKEEPING:
            self._transcript.unknown(event.type or "record", event.record.pop("data", event.record.copy()), event.time)

    def _setting(self, event: DshEvent, name: str, key: str) -> None:
        if value := as_display(event.data.get(key)):
            before, self._settings[name] = self._settings.get(name, value), value
            self._transcript.session.details.setdefault(name, value)
            if before != value:
                self._transcript.event_notice(event, "setting", name, f"{before} → {value}")

    def run_command(self, event: DshEvent) -> None:
        line = f"/{event.text('name')} {as_display(event.data.get('args')).strip()}".rstrip()
        self._transcript.add(Message("", "user", event.time, [Text(line)], entry="command", unseen=True))

    def end_command(self, event: DshEvent) -> None:
        failed = event.text("kind") == "error"
        if failed or event.data.get("text"):
            self._transcript.event_notice(
                event, "command", "failed" if failed else "", text=as_display(event.data.get("text"))
            )

    def end_compaction(self, event: DshEvent) -> None:
        if event.data.get("error"):
            self._transcript.event_notice(
                event, "error", "compaction failed", text=failure_notice(event.data["error"]).text
            )
