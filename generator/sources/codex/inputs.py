"""Messages with the role `user` or `developer`: prompts, shell commands and injected context."""

import re
from collections.abc import Iterator

from ...model import File, Injection, Json, Notice, Part, Record, Text, ToolCall
from ..blocks import content_parts, file_at
from ..tool_calls import user_command
from ..values import as_display, as_list, as_record, as_text

_TAG = re.compile(r"\s*<([A-Za-z][\w -]{0,60})>")
_AGENTS_FILE = re.compile(r"# AGENTS\.md instructions(?: for (.*))?")
_IMAGE_WRAPPER = re.compile(r'<image(?: name=(\[[^]]*\]))?(?: path="(.*)")?>|</image>')
_IDE_REQUEST = "## My request for Codex:"
_SHELL_START, _SHELL_END = "<user_shell_command>\n<command>\n", "\n</result>\n</user_shell_command>"
_SHELL_RESULT = re.compile(r"\n</command>\n<result>\nExit code: (-?\d{1,10})\n(?:.*\n){0,3}?Output:\n")
_OLD_INJECTIONS = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")
_PAYLOAD = "Payload:\n"
_CIPHERTEXT = "gAAAAA"


def annotations(item: Record) -> Record:
    return as_record(item.get("internal_chat_message_metadata_passthrough"))


def kinds_of(item: Record) -> list[str]:
    """The kind of each block, such as `user.text`. Only newer releases log it."""
    return list(map(as_text, as_list(annotations(item).get("content_item_kinds"))))


def is_old_prompt(text: str) -> bool:
    """For the oldest logs, in which no event marks a prompt."""
    return not text.lstrip().startswith(_OLD_INJECTIONS)


def _with_kinds(parts: list[Part], kinds: list[str]) -> Iterator[tuple[Part, str]]:
    """Kinds are matched by position, so they are ignored unless there is one for each part."""
    return zip(parts, kinds if len(kinds) == len(parts) else [""] * len(parts), strict=True)


def as_injections(parts: list[Part], kinds: list[str], role: str) -> list[Part]:
    return [_injection(p.text, kind, role) if isinstance(p, Text) else p for p, kind in _with_kinds(parts, kinds)]


def _injection(text: str, kind: str, role: str) -> Injection:
    if agents := _AGENTS_FILE.match(text):
        return Injection(text, "AGENTS.md", agents[1] or "")
    tag = _TAG.match(text)
    return Injection(text, tag[1] if tag else kind or role, system=role != "user" and kind == "model.base_instructions")


def as_prompt(parts: list[Part], kinds: list[str]) -> list[Part]:
    """Without the markers around images, and with an editor's context set apart."""
    prompt: list[Part] = []
    name, has_image = "", any(isinstance(part, File) for part in parts)
    for part, kind in _with_kinds(parts, kinds):
        if isinstance(part, File):
            part.name, name = part.name or name, ""
        if not isinstance(part, Text):
            prompt.append(part)
        elif has_image and (wrapper := _IMAGE_WRAPPER.fullmatch(part.text)):
            name = wrapper[2] or wrapper[1] or ""
        elif "." in kind and not kind.startswith("user."):
            prompt.append(_injection(part.text, kind, "user"))
        else:
            context, marker, typed = part.text.rpartition(_IDE_REQUEST)
            from_editor = marker and (not context or context.endswith("\n"))
            prompt += [Injection(context + marker, "editor"), Text(typed.strip())] if from_editor else [part]
    return prompt


def shown_prompt(event: Record) -> list[Part]:
    """The parts of a `user_message` event or a `UserMessage` item."""
    parts = content_parts(event.get("message"))
    parts += [file_at(as_text(url)) for url in as_list(event.get("images"))]
    parts += [File(name=as_text(path)) for path in as_list(event.get("local_images"))]
    for block in as_list(event.get("content")):
        path = as_text(as_record(block).get("path"))  # of an image, a skill or a mentioned file
        parts += [File(name=path)] if path else content_parts([block])
    return parts


def shell_command(text: str) -> ToolCall | None:
    """A person's `!` command, parsed from the message that reports it to the model."""
    result = _SHELL_RESULT.search(text) if text.startswith(_SHELL_START) and text.endswith(_SHELL_END) else None
    if not result:
        return None
    command, output = text[len(_SHELL_START) : result.start()], text[result.end() : -len(_SHELL_END)]
    return user_command("shell", command, output, int(result[1]))


def agent_message_parts(item: Record, is_brief: bool) -> list[Part]:
    """A message from another agent. An `encrypted_content` block often holds plain text."""
    author, content = as_text(item.get("author")), item.get("content")
    parts: list[Part] = []
    for part in content_parts([_readable(block) for block in content] if isinstance(content, list) else content):
        if not isinstance(part, Text):
            parts.append(part)
        elif part.text.startswith(_CIPHERTEXT):
            parts.append(Notice("info", fact="the message is encrypted"))
        elif not is_brief:
            parts.append(Injection(part.text, "agent-message", author))
        elif part.text.startswith("Message Type:") and _PAYLOAD in part.text:
            envelope, marker, task = part.text.partition(_PAYLOAD)
            parts += [Injection(envelope + marker, "agent-message", author), *content_parts(task)]
        else:
            parts.append(part)
    return parts


def _readable(block: Json) -> Json:
    if as_record(block).get("type") != "encrypted_content":
        return block
    return {"type": "text", "text": as_display(block.get("encrypted_content"))}
