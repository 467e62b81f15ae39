"""Which injections and notices may stay in a round after earlier content was left out.

An agent's program may paraphrase earlier rounds in an injection or a notice. So once something has been left out, only
the kinds that are listed here stay.
"""

from ..model import Injection, Message, Notice

# Origins of injections that describe the project, the machine or the program, and never the conversation.
_SETUP_ORIGINS = frozenset(
    {
        *("AGENTS.md", "agent-instructions", "instructions", "user_instructions", "nested_memory", "loaded_context"),
        *("knowledge", "rules", "environment", "environment_context", "runtime-context", "permissions instructions"),
        *("date", "date_change", "timestamp", "time-context", "model", "model-selection", "turn_aborted"),
        *("tools", "tools.removed_definition", "tool-catalogue", "deferred_tools_delta", "mcp_instructions_delta"),
        *("skills_instructions", "skill_listing", "agent_listing_delta", "fork-boilerplate", "local-command-caveat"),
        *("collaboration_mode", "multi_agent_mode", "multi_agent_role", "multi_agent.usage_hint"),
        *("plan_mode", "plan_mode_exit"),
    }
)
# Origins of injections that are made from the round's own prompt or calls.
_ROUND_ORIGINS = frozenset(
    {"command", "skill", "editor", "ide_opened_file", "ide_selection", "referenced files", "image-source", "shell"}
)
# Origins of injections that bring the result of one call.
REPORT_ORIGINS = frozenset({"task-notification", "subagent_notification", "subagent-settled"})
_SKILL_START = "Base directory for this skill:"  # identifies a skill's text when the origin does not
# Kinds and facts of notices that describe only their own request or call.
_HARMLESS_KINDS = ("error", "abort", "cutoff", "retry", "model", "omitted")
_HARMLESS_FACTS = frozenset(
    {"observation", "warning", "standard error", "proposed plan", "a call was streamed but not made", "session resumed"}
)
_KINDS_WITH_HARMLESS_LABELS = ("hook", "unknown")


def injection_may_stay(injection: Injection, message: Message, round_intact: bool) -> bool:
    """Whether the injection may stay. `round_intact` is true if nothing before it in its round was left out."""
    if injection.system or injection.origin in _SETUP_ORIGINS:
        return True
    attached = injection.origin == "synthetic" and bool(message.entry)
    return round_intact and (attached or injection.origin in _ROUND_ORIGINS or injection.text.startswith(_SKILL_START))


def notice_may_stay(notice: Notice) -> bool:
    if notice.kind == "setting":  # a short value such as "high" may stay, but the text of a goal or a review may not
        return not (notice.text or notice.data) and len(notice.label.split()) <= 3
    return notice.kind in _HARMLESS_KINDS or notice.fact in _HARMLESS_FACTS


def heading_of(notice: Notice) -> Notice:
    """The notice reduced to its kind and fixed name, without any text from the conversation."""
    if notice.kind == "info" and not notice.fact:
        return Notice("omitted")
    return Notice(notice.kind, notice.label if notice.kind in _KINDS_WITH_HARMLESS_LABELS else "", fact=notice.fact)
