"""Values in JSON data that are secret because of what stands beside them: a key, a name, or a command's flag."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..model import Json, ToolCall
from .assignments import finds_in_literal
from .inventory import SessionTexts
from .matching import Batch, Find, LazyRegex, encode
from .names import SecretName, secret_name
from .nearby import ANY_KEYWORD
from .scanner import Finds

_NAME_KEYS = ("name", "Name", "key", "Key", "ParameterKey", "OptionName", "header", "label", "field")
_VALUE_KEYS = ("value", "Value", "ParameterValue")
_LONGEST_NAME = 80
_BROWSER_TARGETS = ("selector", "element")
_FIRST_ARGUMENT = LazyRegex(r"-{0,2}[\w./]\S*\Z|[A-Za-z]:")
_PASSWORD_BOX = LazyRegex(r"(?i)passw|密码")


class Slot(NamedTuple):
    """One position in JSON data. It is masked alone, since the same text elsewhere may be harmless."""

    holder: Any
    key: str | int
    text: str
    finds: list[Find]

    def write(self, text: str) -> None:
        if isinstance(self.holder, ToolCall):
            self.holder.output = text
        else:
            self.holder[self.key] = text


def secret_slots(inventory: SessionTexts, scan: Callable[[Batch], Finds]) -> list[Slot]:
    slots: dict[tuple[int, str | int], Slot] = {}
    for slot in (
        *_under_keys(inventory),
        *_in_pairs(inventory),
        *_in_commands(inventory, scan),
        *_printed(inventory, scan),
    ):
        if (first := slots.setdefault((id(slot.holder), slot.key), slot)) is not slot:
            first.finds.extend(slot.finds)
    return list(slots.values())


def _name(text: Json) -> SecretName | None:
    return secret_name(encode(text)) if type(text) is str and len(text) <= _LONGEST_NAME else None


def _slots(holder: Any, key: str | int, name: SecretName) -> Iterator[Slot]:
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


def _under_keys(inventory: SessionTexts) -> Iterator[Slot]:
    names = {key: name for key in inventory.keys if (name := _name(key)) and name.kind != "signature"}
    if not names:
        return
    unnamed = frozenset(names).isdisjoint
    for record in [record for record in inventory.records if not unnamed(record)]:
        for key in record:
            if key in names:
                yield from _slots(record, key, names[key])


def _in_pairs(inventory: SessionTexts) -> Iterator[Slot]:
    for value_key in _VALUE_KEYS:
        for record in inventory.records_with(value_key):
            if name := next(filter(None, (_name(record.get(key)) for key in _NAME_KEYS)), None):
                yield from _slots(record, value_key, name)
    for record in inventory.records_with("kind"):
        for values in (record.get("data"), record.get("stringData")) if record.get("kind") == "Secret" else ():
            for key, value in values.items() if type(values) is dict else ():
                if type(value) is str and value:
                    yield Slot(values, key, value, [Find(0, len(encode(value)), "secret")])
    for target in _BROWSER_TARGETS:
        for record in inventory.records_with(target):
            if type(where := record[target]) is str and _PASSWORD_BOX.search(encode(where)):
                for key in filter(record.__contains__, ("text", "value")):
                    yield from _slots(record, key, SecretName("password", "any"))
    for items in inventory.lists:
        # A header as [name, value], but not a list of field names.
        if len(items) == 2 and type(items[0]) is str and (name := _name(items[0])):
            yield from _slots(items, 1, name.doubted())


def _printed(inventory: SessionTexts, scan: Callable[[Batch], Finds]) -> Iterator[Slot]:
    """A short output is scanned together with its command, since `echo $API_KEY` shows that it is a secret."""
    calls = [item for item in inventory.objects if type(item) is ToolCall and 6 <= len(item.output) <= 1000]
    subjects = Batch([encode(call.subject[-200:]) for call in calls])
    numbers = dict.fromkeys(subjects.locate(found.start())[0] for found in ANY_KEYWORD.finditer(subjects.joined))
    calls = [calls[number] for number in numbers]
    prompts = [b"$ %b\n" % encode(call.subject[-200:].replace("\n", " ")) for call in calls]
    texts = [prompt + encode(call.output) for prompt, call in zip(prompts, calls, strict=True)]
    for number, finds in scan(Batch(texts)).items():
        shift = len(prompts[number])
        if inside := [f._replace(start=f.start - shift, end=f.end - shift) for f in finds if f.start >= shift]:
            yield Slot(calls[number], "output", calls[number].output, inside)


def _in_commands(inventory: SessionTexts, scan: Callable[[Batch], Finds]) -> Iterator[Slot]:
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
    """Whether the list must be scanned joined up, as a command's arguments or a private key's lines must."""
    if len(items) < 2 or set(map(type, items)) != {str}:
        return False
    return bool(_FIRST_ARGUMENT.match(encode(items[0]))) or "PRIVATE KEY" in "".join(items)


def _as_argument(item: str) -> bytes:
    if len(item) > 1000:  # prose or a file, which is scanned by itself anyway
        return b""
    return encode(f"'{item}'" if " " in item and "'" not in item else item)
