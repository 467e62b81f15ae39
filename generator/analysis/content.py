"""The plain text in a JSON value."""

from collections.abc import Iterator

from ..model import Json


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
