"""The types of record that need no handler of their own, from Codex's `RolloutItem`, `EventMsg` and `TurnItem`."""

from ...model import NoticeKind

RUN_ITEMS = ("CommandExecution", "FileChange", "ImageView", "McpToolCall", "DynamicToolCall", "WebSearch", "Extension")
COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
END_EVENTS = (
    *("exec_command", "patch_apply", "mcp_tool_call", "web_search", "image_generation"),
    *("collab_agent_spawn", "collab_agent_interaction", "collab_waiting", "collab_close", "collab_resume"),
)
NOTICES: dict[str, NoticeKind] = {
    "error": "error",
    "stream_error": "retry",
    "model_reroute": "model",
    **dict.fromkeys(
        ("warning", "guardian_warning", "deprecation_notice", "background_event", "undo_completed"), "info"
    ),
}
# These repeat a response item, or report the program's state. Most are logged only in the extended mode.
_HIDDEN_EVENTS = (
    *(f"{name}_begin" for name in END_EVENTS),
    *("thread_settings_applied", "thread_name_updated", "thread_queue_changed", "session_configured"),
    *("context_compacted", "item_started", "turn_diff", "plan_update", "view_image_tool_call", "patch_apply_updated"),
    *("hook_started", "hook_completed", "guardian_assessment", "terminal_interaction", "undo_started"),
    *("exec_approval_request", "apply_patch_approval_request", "request_permissions", "request_user_input"),
    *("dynamic_tool_call_request", "dynamic_tool_call_response", "elicitation_request", "elicitation_abandoned"),
    *("mcp_startup_update", "mcp_startup_complete", "environment_connected", "environment_disconnected"),
    *("auth_recovery_started", "auth_recovery_completed", "model_verification", "turn_moderation_metadata"),
    *("agent_reasoning_section_break", "raw_response_item", "raw_response_completed", "shutdown_complete"),
    *("realtime_conversation_started", "realtime_conversation_closed", "safety_buffering"),
)
BOOKKEEPING = frozenset(
    {
        *("state", "world_state", "inter_agent_communication_metadata", "dynamic_tools_updated", "security_risk_score"),
        "id_allocation",
        *(f"response_item/{name}" for name in ("additional_tools", "ghost_snapshot", "configuration_update")),
        "response_item/compaction_trigger",
        *(f"item/{name}" for name in ("ContextCompaction", "HookPrompt", "FunctionCallOutput")),
        *(f"event_msg/{name}" for name in _HIDDEN_EVENTS),
    }
)
