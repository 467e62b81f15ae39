"""`attachment` and `system` records: the context that was injected, and what happened around the conversation."""

from ...model import Injection, Notice, NoticeKind, Part, Record
from ..values import as_display, as_list, as_record, as_text, take_display, take_text

# Types that hold the state of a session and nothing to show. Several repeat the conversation, some under `message`.
BOOKKEEPING = frozenset(
    {
        *("api-request", "api-request-blob", "api-request-resumed", "api-request-route", "api-request-shape"),
        *("call-started", "queue-operation", "last-prompt", "mode", "tag", "tools-used", "speculation-accept"),
        *("file-history-delta", "file-history-snapshot", "attribution-snapshot", "content-replacement"),
        *("agent-color", "agent-name", "agent-setting", "task-summary", "memory-mode", "worktree-state", "relocated"),
        *("fork-context-ref", "fork-request", "derived-from", "continued-in", "ended-by-model", "history-suppression"),
        *("bridge-session", "frame-link", "host-row", "artifact-autoreact-ledger", "artifact-comment-monitor"),
        *("atis-latch", "isolation-latch", "hybrid-organization", "session-owner", "curious-sprout"),
        *("data-flow-incomplete", "data-flow-records", "marble-origami-commit", "marble-origami-snapshot"),
    }
)
_SILENT_ATTACHMENTS = ("command_permissions", "structured_output", "prompt_snapshot")
_LABEL_KEYS = ("displayPath", "filename", "path", "hookName")
_SILENT_EVENTS = {
    *(
        "turn_duration",
        "api_metrics",
        "thinking",
        "thinking_tokens",
        "file_snapshot",
        "files_persisted",
        "init",
        "status",
    ),
    *("hook_started", "hook_progress", "task_started", "task_progress", "task_updated", "task_summary"),
    *("background_tasks_changed", "commands_changed", "session_state_changed", "bridge_state", "post_turn_summary"),
}
_EVENT_KINDS: dict[str, NoticeKind] = {
    **dict.fromkeys(("api_error", "api_retry"), "retry"),
    **dict.fromkeys(("stop_hook_summary", "hook_response"), "hook"),
    **dict.fromkeys(
        ("", "informational", "notification", "task_notification", "away_summary", "bridge_status"), "info"
    ),
    **dict.fromkeys(("scheduled_task_fire", "microcompact_boundary", "snip_boundary", "memory_recall"), "info"),
    **dict.fromkeys(("permission_retry", "permission_denied", "elicitation_complete", "plugin_install"), "info"),
    **dict.fromkeys(("voice_call_talk", "session_writes_lost", "mirror_error", "worker_shutting_down"), "info"),
    "model_refusal_fallback": "model",
    "model_refusal_no_fallback": "error",
    "local_command_output": "command",
    "agents_killed": "abort",
    "memory_saved": "memory",
}
_EVENT_FIELDS = (
    "error",
    "retryAttempt",
    "maxRetries",
    "retryInMs",
    "hookInfos",
    "hookErrors",
    "stopReason",
    "writtenPaths",
    "microcompactMetadata",
)


def system_prompt(attachment: Record) -> str:
    sections = attachment.get("systemPrompt")
    return "\n\n".join(map(as_display, sections)) if isinstance(sections, list) else as_display(sections)


def context_parts(record: Record, attachment: Record) -> list[Part]:
    """`rendered` is the text as the model got it. Versions without it leave only the attachment's own fields."""
    kind = as_text(attachment.get("type")) or "attachment"
    holders = [attachment, *map(as_record, as_list(attachment.get("files")))]
    label = ", ".join(filter(None, map(_label, holders)))
    rendered = map(as_record, as_list(record.get("rendered")))
    texts = [take_display(item, "content") for item in rendered]
    if any(texts):
        return [Injection(text, kind, label) for text in texts if text]
    if kind in _SILENT_ATTACHMENTS:
        return []
    if kind.startswith("hook_") and kind != "hook_additional_context":
        return [Notice("hook", label or kind, take_text(attachment, "content"), attachment)]
    text = take_text(attachment, "content") or take_text(attachment, "text") or as_display(attachment)
    return [Injection(text, kind, label)]


def _label(holder: Record) -> str:
    return next(filter(None, (as_text(holder.get(key)) for key in _LABEL_KEYS)), "")


def event_notice(record: Record, subtype: str) -> Notice | None:
    if subtype in _SILENT_EVENTS:
        return None
    if subtype not in _EVENT_KINDS:
        return Notice("unknown", f"system/{subtype}", take_text(record, "content"), record)
    fields = {key: record[key] for key in _EVENT_FIELDS if record.get(key)}
    return Notice(_EVENT_KINDS[subtype], subtype, take_display(record, "content"), fields or None)


def compaction_notice(record: Record) -> Notice:
    facts = as_record(record.get("compactMetadata"))
    tokens = {key: facts[key] for key in ("preTokens", "postTokens") if key in facts}
    return Notice("compaction", as_text(facts.get("trigger")), data=tokens or None)


def preserved_uuids(record: Record) -> set[str]:
    """The records that stayed in the context through a compaction."""
    preserved = as_record(as_record(record.get("compactMetadata")).get("preservedMessages"))
    return set(map(as_text, as_list(preserved.get("uuids"))))
