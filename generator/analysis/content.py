"""A session's content as plain text: what search looks through."""

from collections.abc import Iterator

from ..model import (
    Approval,
    File,
    Injection,
    Json,
    Message,
    Notice,
    Part,
    Reasoning,
    Session,
    Text,
    ToolCall,
    nested_parts,
)


def session_texts(session: Session) -> Iterator[str]:
    yield session.full_title or session.title
    for file in session.files:
        yield file.name
    for message in session.messages:
        for part in nested_parts(message.parts):
            yield from part_texts(part)


def message_texts(message: Message) -> Iterator[tuple[Part, str]]:
    for part in nested_parts(message.parts):
        for text in part_texts(part):
            if text:
                yield part, text


def part_texts(part: Part) -> list[str]:
    match part:
        case Text() | Reasoning() | Injection():
            return [part.text]
        case ToolCall():
            changes = [text for change in part.changes for text in (change.path, change.patch, change.old, change.new)]
            return [part.name, part.title, *scalars(part.input), part.output, *changes, *scalars(part.meta)]
        case Notice():
            return [part.label, part.text, *scalars(part.data)]
        case Approval():
            return [part.reason]
        case File():
            return [part.name]
    return []


def scalars(value: Json) -> Iterator[str]:
    """The strings and numbers in a JSON value, in order."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            stack.extend(reversed(item.values()))
        elif isinstance(item, list):
            stack.extend(reversed(item))
        elif item is not None:
            yield str(item)
