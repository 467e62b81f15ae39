"""What a sender should check: what was masked, and what is left that might be private."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from ..analysis.findings import Place
from ..analysis.findings.walk import parts_of
from ..analysis.rounds import split_rounds
from ..model import MASK_LABEL, Bookkeeping, File, Injection, Json, Message, Part, ReviewItem, Session, ToolCall
from .images import INLINE_IMAGE, is_image, may_hold_image
from .places import PagePlace, anchor_name, numbered, placed_messages, placed_parts, within
from .quoting import lines_in, said_in, strings_in
from .suspects import Suspect, SuspectFinder

# The kinds of unmasked item, the most urgent first.
KINDS = ("repeat", "image", "document", "random", "name", "host", "path")
_CONTEXT_CHARACTERS = 40  # on each side of an item
# Where a text comes from, the likeliest to be private first: a person, the model, a tool, or the sidecar alone.
_TYPED, _WRITTEN, _PRINTED, _UNSHOWN = range(4)
_SHORTEST_REPEAT = 24  # bytes of a line
# Most strings in raw records are ids and times. They need no scan, since random-looking values there are not listed.
_RECORD_ID = re.compile(r"[\w-]{0,40}|[0-9T:-]{19}\.[0-9]+Z", re.ASCII)
_SEPARATOR = "\n\0\n"  # separates joined texts; no pattern matches across it

DroppedLines = dict[bytes, str]  # each line of a dropped message or part, with its place
_Found = tuple[list[Json] | Part, PagePlace, int]  # texts or a whole part; where it is; and who said it


def review_items(sessions: Sequence[Session], dropped: DroppedLines) -> list[ReviewItem]:
    """What is left, the most urgent first, and then what was masked."""
    found = _Review(sessions[0].directory, dropped)
    for value, place, speaker in _contents(sessions):
        found.add(value, anchor_name(*place), speaker)
    return found.ranked()


def count_left(sessions: Sequence[Session], dropped: DroppedLines) -> Counter[str]:
    """How many possibly private items are left, by kind.

    Their places are not needed, so the texts are joined and searched once, which is far quicker.
    """
    found = _Review(sessions[0].directory, dropped, with_places=False)
    shown: list[Json] = []
    unshown: list[Json] = []
    for value, _, speaker in _contents(sessions):
        if type(value) is list:
            (unshown if speaker == _UNSHOWN else shown).append(value)
        else:
            found.add(value, "", speaker)
    texts = set(strings_in(shown))
    others = set(filterfalse(_RECORD_ID.fullmatch, strings_in(unshown))) - texts
    for speaker, batch in ((_PRINTED, texts), (_UNSHOWN, others)):
        # ASCII texts are joined apart from the others, since one wide character makes a whole string slower to search.
        found.add([_SEPARATOR.join(filter(test, batch)) for test in (str.isascii, _is_not_ascii)], "", speaker)
    return Counter(item.kind for item in found.ranked())


def _is_not_ascii(text: str) -> bool:
    return not text.isascii()


def _contents(sessions: Sequence[Session]) -> Iterator[_Found]:
    messages = [
        (number, place, message)
        for number, session in numbered(sessions).items()
        for place, message in placed_messages(session)
    ]
    for number, outer, message in messages:
        for place, part in placed_parts(outer, message.parts):
            yield from _part_contents(part, (number, place), message)
    # A sidecar is sent with its page, so the values that only the sidecar holds are checked too.
    for number, session in numbered(sessions).items():
        top: PagePlace = (number, ())
        yield from (each for file in session.files for each in _part_contents(file, top))
        yield [session.full_title or session.title, session.directory, session.details], top, _PRINTED
        yield [note.text for note in session.sharing.notes] if session.sharing else [], top, _TYPED
        yield session.raw, top, _UNSHOWN
    for number, place, message in messages:
        shown = not all(isinstance(part, Bookkeeping) for part in message.parts)
        yield [message.raw, [part.extra for part in message.parts]], (number, place if shown else place[:1]), _UNSHOWN


def _part_contents(part: Part, place: PagePlace, message: Message | None = None) -> Iterator[_Found]:
    if isinstance(part, File):
        yield [part.name, "" if part.url.startswith("data:") else part.url], place, _PRINTED
    elif isinstance(part, ToolCall):
        yield [part.input, part.title, part.todos], place, _WRITTEN
        yield [part.output, part.changes, part.meta, part.approvals], place, _PRINTED
        yield from (each for file in part.files for each in _part_contents(file, place))
    else:
        speaker = _PRINTED if isinstance(part, Injection) else _TYPED if message and message.entry else _WRITTEN
        yield [replace(part, extra=None) if part.extra else part], place, speaker
    yield part, place, _TYPED


def dropped_lines(whole: Sequence[Session], drops: Iterable[PagePlace]) -> DroppedLines:
    """The lines of the dropped messages and parts, each with its place. `whole` is the sessions before the drop."""
    lines: DroppedLines = {}
    picked: dict[int, set[Place]] = {}
    for number, place in drops:
        if len(place) > 1:
            picked.setdefault(number, set()).add(place)
    for number, places in picked.items():
        for place, _, part in parts_of(split_rounds(numbered(whole)[number])):
            for line in lines_in(said_in(part)) if within(place, places) else ():
                if len(line) >= _SHORTEST_REPEAT:
                    lines.setdefault(line, anchor_name(number, place))
    return lines


class _Review:
    """Collects review items by (state, kind, value), and ranks them."""

    def __init__(self, directory: str, dropped: DroppedLines, with_places: bool = True) -> None:
        """With `with_places` false, only unmasked items are gathered, without their counts or context."""
        self._finder, self._dropped, self._with_places = SuspectFinder(directory), dropped, with_places
        self._items: dict[tuple[str, str, str], ReviewItem] = {}
        self._ranks: dict[tuple[str, str, str], tuple[bool, int]] = {}
        self._places: set[tuple[tuple[str, str, str], str]] = set()
        self._scanned: dict[str, list[tuple[str, Suspect]]] = {}

    def add(self, value: list[Json] | Part, place: str, speaker: int) -> None:
        if isinstance(value, list):
            self._add_texts(value, place, speaker)
            return
        if isinstance(value, File) and value.base64:
            key = ("left", "image" if is_image(value) else "document", value.base64)
            self._add(key, value.name or value.mime, place, (False, speaker), value.mime)
        for line in sorted(lines_in(said_in(value)) & self._dropped.keys()) if self._dropped else ():
            text = line.decode(errors="ignore")
            self._add(("left", "repeat", self._dropped[line]), self._dropped[line], place, (False, speaker), text)

    def _add_texts(self, value: list[Json], place: str, speaker: int) -> None:
        for text in strings_in(value):
            if len(text) < 3 or (speaker == _UNSHOWN and text in self._scanned):
                continue
            if text not in self._scanned:
                self._scanned[text] = list(self._scan(text))
            for state, (kind, found, weak) in self._scanned[text]:
                key = (state, kind, found)
                # A store's own records are full of random ids and signatures, and repeat what the page shows.
                if speaker == _UNSHOWN and (kind == "random" or self._ranks.get(key, (0, speaker))[1] < speaker):
                    continue
                if kind == "image" and state == "left":
                    self._add(key, "image data", place, (weak, speaker), "")
                else:
                    is_new = self._with_places and key not in self._items
                    self._add(key, found, place, (weak, speaker), _context(text, found) if is_new else "")

    def _scan(self, text: str) -> Iterator[tuple[str, Suspect]]:
        if self._with_places and "[masked-" in text:
            yield from (("masked", Suspect(label[1], label[0])) for label in MASK_LABEL.finditer(text))
        if may_hold_image(text) and (images := INLINE_IMAGE.findall(text)):
            yield from (("left", Suspect("image", image.rpartition(",")[2])) for image in images)
            text = INLINE_IMAGE.sub(" ", text)
        yield from (("left", suspect) for suspect in self._finder.find(text, each_once=not self._with_places))

    def _add(self, key: tuple[str, str, str], text: str, place: str, rank: tuple[bool, int], context: str) -> None:
        if key not in self._items:
            self._items[key] = ReviewItem("masked" if key[0] == "masked" else "left", key[1], text, context=context)
        item = self._items[key]
        item.count += 1
        if (key, place) not in self._places:
            self._places.add((key, place))
            item.places.append(place)
        self._ranks[key] = min(rank, self._ranks.get(key, rank))

    def ranked(self) -> list[ReviewItem]:
        def order(key: tuple[str, str, str]) -> tuple[object, ...]:
            if key[0] == "masked":
                return (len(KINDS), key[1], len(key[2]), key[2])
            return (KINDS.index(key[1]), self._ranks[key], -len(self._items[key].places))

        return [self._items[key] for key in sorted(self._items, key=order)]


def _context(text: str, found: str) -> str:
    """The words on the same line around the first occurrence."""
    start = max(text.find(found), text.lower().find(found) if found not in text else 0)
    end = start + len(found)
    before, after = text[max(start - _CONTEXT_CHARACTERS, 0) : start], text[end : end + _CONTEXT_CHARACTERS]
    line = before.rpartition("\n")[2] + found[:200] + after.partition("\n")[0]
    return " ".join(re.sub(r"\x1b\[[0-9;]*m", "", line).split())
