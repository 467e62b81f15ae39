"""Redacting whole sessions: collect the distinct strings, mask them together, and put back those that changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ..model import MASK_LABEL, Session
from .attachments import Attachment, encoded, find_attachments, withhold_documents
from .inventory import Inventory, take_inventory
from .masker import Edit, Masker, edited
from .matching import decode, encode
from .structured import Slot, secret_slots


@dataclass
class _Contents:
    inventory: Inventory
    attachments: list[Attachment]
    slots: list[Slot]


@dataclass
class _Masked:
    changes: dict[str, str]
    edits: dict[str, list[list[Edit]]]
    slot_texts: Iterator[str]  # in the order of the sessions' slots


def redact_sessions(sessions: Sequence[Session], masker: Masker, keep_documents: bool) -> None:
    contents = [_contents(session, masker, keep_documents) for session in sessions]
    texts = list(dict.fromkeys(chain.from_iterable(each.inventory.texts for each in contents)))
    labelled = {text for text in texts if "[masked-" in text}
    if labels := _labels_in(labelled):
        masker.reserve(labels)
        masker.give_up(labels)
    masked = _masked(texts, [slot for each in contents for slot in each.slots], masker)
    unseen = ("image", "document") if keep_documents else ("image",)
    for session, each in zip(sessions, contents, strict=True):
        written = [*_put_back(each, masked, masker, keep_documents), *(labelled & each.inventory.texts.keys())]
        session.masked = dict(sorted(Counter(kind for kind, _ in _labels_in(written)).items()))
        session.uninspected = len({found.payload for found in each.attachments if found.nature in unseen})


def _labels_in(texts: Iterable[str]) -> set[tuple[str, str]]:
    return set(MASK_LABEL.findall("\n".join(texts)))


def _contents(session: Session, masker: Masker, keep_documents: bool) -> _Contents:
    inventory = take_inventory(session)
    files = inventory.files
    attachments = find_attachments(files, inventory.records, inventory.texts)
    if not keep_documents and any(found.nature == "document" for found in attachments):
        withhold_documents(files)
    for found in attachments:
        del inventory.texts[found.written]
    inventory.texts.update(dict.fromkeys(text for found in attachments for text in (found.header, found.text)))
    return _Contents(inventory, attachments, secret_slots(inventory, masker.scan) if masker.has_built_in_rules else [])


def _masked(texts: list[str], slots: list[Slot], masker: Masker) -> _Masked:
    count = len(texts)
    data = [text.encode("utf-8", "surrogatepass") for text in texts] + [encode(slot.text) for slot in slots]
    in_slots = {slot.text for slot in slots}
    places = {text: index for index, text in enumerate(texts) if text in in_slots} if slots else {}
    history = masker.mask(
        data,
        {count + number: slot.finds for number, slot in enumerate(slots)},
        lambda index: index if index < count else places.get(slots[index - count].text, index),
    )
    changed = [index for index in history if index < count]
    return _Masked(
        {texts[index]: decode(data[index]) for index in changed},
        {texts[index]: history[index] for index in changed},
        map(decode, data[count:]),
    )


def _put_back(contents: _Contents, masked: _Masked, masker: Masker, keep_documents: bool) -> Iterator[str]:
    """Rewrites the session, and yields each new text."""
    inventory, changes = contents.inventory, masked.changes
    for slot, text in zip(contents.slots, islice(masked.slot_texts, len(contents.slots)), strict=True):
        if text != slot.text:
            slot.write(text)
            yield text
    for stream in inventory.streams:
        if (whole := "".join(stream.pieces)) in changes:
            pieces = list(map(encode, stream.pieces))
            for edits in masked.edits[whole]:
                pieces = edited(pieces, edits)
            stream.pieces = list(map(decode, pieces))
            yield changes[whole]
    own = {text: changes[text] for text in changes.keys() & inventory.texts.keys()}
    for found in contents.attachments:
        header = changes.get(found.header, found.header)
        if found.nature == "document" and not keep_documents:
            own[found.written] = masker.label("document", found.payload.encode()).decode()
        elif found.text in changes:
            own[found.written] = header + encoded(encode(changes[found.text]))
            yield changes[found.text]
        elif header != found.header:
            own[found.written] = header + found.payload
    if own:
        for file in inventory.files:
            if file.data in own or (file.url.startswith("data:") and file.url in own):
                file.sha256 = ""  # it would let a reader test guesses of what was masked
        yield from inventory.replace(own)
