"""Redacting whole sessions in two steps: `find_secrets` changes nothing, and `mask` then rewrites them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec import Struct, field

from ..model import MASK_LABEL, Session
from .attachments import EncodedAttachment, encoded, find_attachments, withhold_documents
from .inventory import SessionTexts, take_inventory
from .known import KnownSecrets
from .masker import Masker, MaskLabels, Replacement, edited
from .matching import decode, encode
from .personal import PERSONAL_KINDS
from .scanner import Finds
from .settings import Redaction
from .structured import Slot, secret_slots


class _Contents(Struct):
    inventory: SessionTexts
    attachments: list[EncodedAttachment]
    slots: list[Slot]
    directory: str


class _Masked(Struct):
    changes: dict[str, str] = field(default_factory=dict)
    edits: dict[str, list[list[Replacement]]] = field(default_factory=dict)
    slot_texts: list[str] = field(default_factory=list)  # in the order of the sessions' slots
    labels: MaskLabels = field(default_factory=MaskLabels)
    first_scan: Finds | None = None  # so that a relative's secret does not cost a second one


class Scan(Struct):
    """What was found in some sessions that will share one table of labels."""

    sessions: Sequence[Session]
    redaction: Redaction
    secrets: KnownSecrets = field(default_factory=KnownSecrets)
    contents: list[_Contents] = field(default_factory=list)
    draft: _Masked = field(default_factory=_Masked)  # the masked result, used as it is unless a relative adds a secret


def find_secrets(sessions: Sequence[Session], redaction: Redaction) -> Scan:
    if not redaction.scans:
        return Scan(sessions, redaction)
    masker = Masker(redaction)
    contents = [_contents(session, masker) for session in sessions]
    return Scan(sessions, redaction, masker.found, contents, _masked(contents, masker))


def mask(scan: Scan, known: KnownSecrets | None = None) -> None:
    """Rewrites the scanned sessions. `known` holds their own secrets and those of their relatives."""
    redaction, masked = scan.redaction, scan.draft
    if known and known.finds_more_than(scan.secrets, lambda: list(map(encode, _texts(scan.contents)))):
        masked = _masked(scan.contents, Masker(redaction, known, masked.first_scan))
    keep_documents = redaction.keeps_attached_documents
    unseen = ("image", "document") if keep_documents else ("image",)
    slot_texts = iter(masked.slot_texts)
    for session, each in zip(scan.sessions, scan.contents, strict=False):
        if not keep_documents and any(found.nature == "document" for found in each.attachments):
            withhold_documents(each.inventory.files)
        owner = session.owner
        written = list(_put_back(each, masked, slot_texts, keep_documents))
        written += each.inventory.texts if masked.labels.any_reserved else ()
        # The owner's name was given to be shown, so it stays even where it equals the user name.
        if all(kind in PERSONAL_KINDS for kind, _ in _labels_in([session.owner or ""])):
            session.owner = owner
        session.masked = dict(sorted(Counter(kind for kind, _ in _labels_in(written)).items()))
        session.uninspected = len({found.payload for found in each.attachments if found.nature in unseen})
    for session in scan.sessions:
        if not redaction.documents:
            withhold_documents(session.files)
        session.redaction, session.documents = redaction.level, redaction.documents


def redact_sessions(sessions: Sequence[Session], redaction: Redaction) -> None:
    """Finds and masks in one call, for sessions with no relatives to learn secrets from."""
    mask(find_secrets(sessions, redaction))


def _texts(contents: list[_Contents]) -> list[str]:
    texts = chain.from_iterable(each.inventory.texts for each in contents)
    return list(dict.fromkeys(texts) if len(contents) > 1 else texts)


def _labels_in(texts: Iterable[str]) -> set[tuple[str, str]]:
    return set(chain.from_iterable(map(MASK_LABEL.findall, texts)))


def _contents(session: Session, masker: Masker) -> _Contents:
    inventory = take_inventory(session)
    attachments = find_attachments(inventory)
    for found in attachments:
        del inventory.texts[found.written]
    inventory.texts.update(dict.fromkeys(text for found in attachments for text in (found.header, found.text)))
    slots = secret_slots(inventory, masker.scan) if masker.has_built_in_rules else []
    return _Contents(inventory, attachments, slots, session.directory)


def _masked(contents: list[_Contents], masker: Masker) -> _Masked:
    texts, slots = _texts(contents), [slot for each in contents for slot in each.slots]
    masker.learn_own_users([encode(each.directory) for each in contents])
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
        list(map(decode, data[count:])),
        masker.labels,
        masker.first_scan,
    )


def _put_back(contents: _Contents, masked: _Masked, slot_texts: Iterator[str], keep_documents: bool) -> Iterator[str]:
    """Rewrites the session, and yields each new text."""
    inventory, changes = contents.inventory, masked.changes
    for slot, text in zip(contents.slots, islice(slot_texts, len(contents.slots)), strict=True):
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
            own[found.written] = masked.labels.of("document", found.payload.encode()).decode()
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
