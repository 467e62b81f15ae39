"""Joining the model's calls with their outputs, and with the items that log each command and patch."""

import json
from collections import defaultdict
from itertools import islice

from ...model import File, Outcome, Record, ToolCall
from ..pairing import CallPairs
from ..values import as_display, as_int, as_text, unpacked
from .tools import is_script, item_outcome, new_call, take_output

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
SERVER_CALLS = ("web_search_call", "image_generation_call")  # the provider runs them, and no output follows
OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_SCRIPTS_TRIED = 64
_STILL_RUNNING = ("Script running", "aborted")


class CodexCalls:
    def __init__(self, pairs: CallPairs) -> None:
        self._pairs = pairs
        self._scripts: dict[str, list[ToolCall]] = defaultdict(list)  # by turn
        self._failures: dict[str, Outcome] = {}  # by call id, failures that were logged before the output

    def start(self, item: Record, turn: str, time: int) -> ToolCall:
        kind = item["type"]
        name, call_id = as_text(item.get("name")), as_text(item.get("call_id")) or as_text(item.get("id"))
        if isinstance(item.get("arguments"), str):
            arguments = unpacked(item["arguments"])
        else:
            key = next((key for key in ("arguments", "input", "action", "revised_prompt") if key in item), "")
            arguments = item.pop(key, None)
        call = new_call(name or kind.removesuffix("_call"), call_id, arguments)
        call.started = time
        if kind in SERVER_CALLS:
            call.outcome = "failed" if item.get("status") == "failed" else "unrecorded"
            if image := as_text(item.get("result")):
                call.files, call.outcome = [File("image/png", data=image)], "ok"
        if is_script(call):
            self._scripts[turn].append(call)
        return self._pairs.open(call)

    def answer(self, item: Record, time: int) -> None:
        call_id = as_text(item.get("call_id"))
        output = item["output"] if "output" in item else as_display(item.get("tools"))

        def finish(call: ToolCall) -> None:
            take_output(call, output)
            call.ended = time
            if failure := self._failures.pop(call_id, None):
                self._fail(call, failure)

        call = self._pairs.by_id.get(call_id)
        if call and call.outcome != "unfinished":  # a script can report more than once
            later = ToolCall("output", shape=call.shape)
            take_output(later, output)
            self._add_step(call, later)
        else:
            self._pairs.answer(call_id, finish)

    def update(self, call_id: str, item: Record) -> bool:
        """Add an item's facts to the call of the same id, if there is one."""
        call = self._pairs.by_id.get(call_id) if call_id else None
        if call is None:
            return False
        if (code := as_int(item.get("exit_code"))) is not None:
            call.exit_code = code
        if call.name == "spawn_agent":
            call.child = as_text(item.get("agent_thread_id")) or as_text(item.get("new_thread_id")) or call.child
        self._fail(call, item_outcome(item))
        return True

    def add_to_script(self, step: ToolCall, turn: str) -> bool:
        """Adds a step to the script that ran it. No id links them, so they are matched by time and command."""
        recent = list(islice(reversed(self._scripts.get(turn, ())), _SCRIPTS_TRIED))
        under_way = [script for script in reversed(recent) if script.outcome == "unfinished"]
        outlived = [s for s in recent if s.output.startswith(_STILL_RUNNING) or s.started <= step.started < s.ended]
        candidates = under_way + outlived or recent
        if not candidates:
            return False
        spellings = {step.subject, json.dumps(step.subject)[1:-1], json.dumps(step.subject, ensure_ascii=False)[1:-1]}
        naming = [s for s in candidates if step.name in s.input and any(text in s.input for text in spellings)]
        self._add_step((naming or candidates)[0], step)
        return True

    def _add_step(self, script: ToolCall, step: ToolCall) -> None:
        script.steps.append(step)
        if step.failed and script.outcome == "interrupted" and step.exit_code == -1:
            step.outcome = "interrupted"  # killed with its script
        if step.failed and not script.failed:
            script.exit_code = script.exit_code or step.exit_code
            self._fail(script, step.outcome)

    def _fail(self, call: ToolCall, outcome: Outcome) -> None:
        if outcome == "ok":
            return
        if call.outcome == "unfinished":
            self._failures[call.call_id] = outcome
        elif not call.failed:
            call.outcome = outcome
