"""Values in JSON data that are secret because of what stands beside them: a key, a name, or a command's flag."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..model import Json, ToolCall
from .assignments import finds_in_literal
from .inventory import Inventory
from .matching import Batch, Find, Near, encode
from .names import Name, secret_name
from .scanner import Finds
from .values import looks_generated, looks_like_lone_password

_NAME_KEYS = ("name", "Name", "key", "Key", "ParameterKey", "OptionName", "header", "label", "field")
_VALUE_KEYS = ("value", "Value", "ParameterValue")
_LONGEST_NAME = 80
_BROWSER_TARGETS = ("selector", "element")
_FIRST_ARGUMENT = Near(r"-{0,2}[\w./]\S*\Z|[A-Za-z]:")
_PASSWORD_BOX = Near(r"(?i)passw|密码")
_ASKS_FOR_SECRET = Near(r"(?i)passw|secret|token|credential|api.?key|[_.]key\b|rand -(?:hex|base64)")
_PRINTS_DIGEST = Near(r"\b(?:git|docker|sha\d+sum|shasum|md5\w*|ls|find|basename)\b")


class Slot(NamedTuple):
    """One place in the data. The same text elsewhere may be harmless, so it is rewritten by itself."""

    holder: Any
    key: str | int
    text: str
    finds: list[Find]

    def write(self, text: str) -> None:
        if isinstance(self.holder, ToolCall):
            self.holder.output = text
        else:
            self.holder[self.key] = text


def secret_slots(inventory: Inventory, scan: Callable[[Batch], Finds]) -> list[Slot]:
    slots: dict[tuple[int, str | int], Slot] = {}
    for slot in (*_under_keys(inventory), *_in_pairs(inventory), *_in_commands(inventory, scan), *_printed(inventory)):
        if (first := slots.setdefault((id(slot.holder), slot.key), slot)) is not slot:
            first.finds.extend(slot.finds)
    return list(slots.values())


def _name(text: Json) -> Name | None:
    return secret_name(encode(text)) if type(text) is str and len(text) <= _LONGEST_NAME else None


def _slots(holder: Any, key: str | int, name: Name) -> Iterator[Slot]:
    value = holder[key]
    places: list[tuple[Any, Any]] = [(holder, key)]
    if type(value) is list:
        places = [(value, index) for index in range(len(value))]
    elif type(value) is dict:
        places = [(value, inner) for inner in _VALUE_KEYS if inner in value]
    for holder, key in places:
        value = holder[key]
        if type(value) is str or (type(value) is int and name.kind == "password" and 1000 <= value < 10**30):
            data = encode(str(value))
            if finds := finds_in_literal(name, data, 0, len(data)):
                yield Slot(holder, key, str(value), finds)


def _under_keys(inventory: Inventory) -> Iterator[Slot]:
    names = {key: name for key in inventory.keys if (name := _name(key))}
    if not names:
        return
    unnamed = frozenset(names).isdisjoint
    for record in [record for record in inventory.records if not unnamed(record)]:
        for key in record:
            if key in names:
                yield from _slots(record, key, names[key])


def _in_pairs(inventory: Inventory) -> Iterator[Slot]:
    for value_key in filter(inventory.keys.__contains__, _VALUE_KEYS):
        for record in [record for record in inventory.records if value_key in record]:
            if name := next(filter(None, (_name(record.get(key)) for key in _NAME_KEYS)), None):
                yield from _slots(record, value_key, name)
    for target in filter(inventory.keys.__contains__, _BROWSER_TARGETS):
        for record in inventory.records:
            if type(where := record.get(target)) is str and _PASSWORD_BOX.regex.search(encode(where)):
                for key in filter(record.__contains__, ("text", "value")):
                    yield from _slots(record, key, Name("password", "any"))
    for items in inventory.lists:
        # A header as [name, value], but not a list of field names.
        if len(items) == 2 and type(items[0]) is str and (name := _name(items[0])):
            yield from _slots(items, 1, name.doubted())


def _printed(inventory: Inventory) -> Iterator[Slot]:
    """The one word that a call such as `echo $API_KEY` or `gh auth token` printed."""
    for call in [item for item in inventory.objects if type(item) is ToolCall and 8 <= len(item.output) <= 4000]:
        if len(words := call.output.split(None, 1)) == 1:
            subject, output, word = encode(call.subject), encode(call.output), encode(words[0])
            asked = _ASKS_FOR_SECRET.regex.search(subject) and not _PRINTS_DIGEST.regex.search(subject)
            if asked and (looks_generated(word) or (b"passw" in subject.lower() and looks_like_lone_password(word))):
                start = output.index(word)
                yield Slot(call, "output", call.output, [Find(start, start + len(word), "secret")])


def _in_commands(inventory: Inventory, scan: Callable[[Batch], Finds]) -> Iterator[Slot]:
    """An argument list is scanned as the command line that it stands for."""
    commands = [items for items in inventory.lists if type(items[0]) is str and _reads_as_one_text(items)]
    lines = [[_as_argument(item) for item in items] for items in commands]
    for number, finds in scan(Batch([b" ".join(line) for line in lines])).items():
        finds.sort(reverse=True)
        start = 0
        for index, (item, argument) in enumerate(zip(commands[number], lines[number], strict=True)):
            quotes = argument.startswith(b"'") and not item.startswith("'")
            first, last = start + quotes, start + len(argument) - quotes
            start += len(argument) + 1
            inside = []
            while finds and finds[-1].start < start:
                find = finds.pop()
                if first <= find.start < last and argument:
                    inside.append(find._replace(start=find.start - first, end=min(find.end, last) - first))
            if inside:
                yield Slot(commands[number], index, item, inside)


def _reads_as_one_text(items: list[Json]) -> bool:
    """The arguments of a command, or the lines of a private key."""
    if len(items) < 2 or set(map(type, items)) != {str}:
        return False
    return bool(_FIRST_ARGUMENT.regex.match(encode(items[0]))) or "PRIVATE KEY" in "".join(items)


def _as_argument(item: str) -> bytes:
    if len(item) > 1000:  # prose or a file, which is scanned by itself anyway
        return b""
    return encode(f"'{item}'" if " " in item and "'" not in item else item)
