"""What a sender should check: what was masked, and what is left that might be private."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..analysis.findings import Place
from ..model import MASK_LABEL, Bookkeeping, File, Injection, Message, Part, ReviewItem, Session, ToolCall
from .images import INLINE_IMAGE, is_image, may_hold_image
from .places import PagePlace, anchor_name, numbered, placed_messages, placed_parts, within
from .quoting import lines_in, said_in, strings_in
from .suspects import Suspect, SuspectFinder

# The kinds of what is left, in the order in which they deserve a look.
KINDS = ("repeat", "image", "document", "random", "name", "host", "path")
_AROUND = 40  # characters of context on each side
# Who said it. What a person typed is the likeliest to be private.
_TYPED, _WRITTEN, _PRINTED, _UNSHOWN = range(4)
_SHORTEST_REPEAT = 24  # bytes of a line


def review_items(
    edited: Sequence[Session], whole: Sequence[Session] = (), drops: Iterable[PagePlace] = ()
) -> list[ReviewItem]:
    """What is left, the most urgent first, and then what was masked. `whole` is the sessions before `drops`."""
    found = _Review(edited[0].directory, _dropped_lines(whole, drops))
    for number, session in numbered(edited).items():
        for place, message in placed_messages(session):
            for inner, part in placed_parts(place, message.parts):
                found.add_part(part, anchor_name(number, inner), message)
    # Sidecars travel with their pages, so what only they hold counts too.
    for number, session in numbered(edited).items():
        top = anchor_name(number, ())
        for file in session.files:
            found.add_file(file, top)
        found.add_texts([session.full_title or session.title, session.directory, session.details], top, _PRINTED)
        found.add_texts([note.text for note in session.sharing.notes] if session.sharing else [], top, _TYPED)
        found.add_texts(session.raw, top, _UNSHOWN)
        for place, message in placed_messages(session):
            shown = not all(isinstance(part, Bookkeeping) for part in message.parts)
            leftovers = [message.raw, [part.extra for part in message.parts]]
            found.add_texts(leftovers, anchor_name(number, place if shown else place[:1]), _UNSHOWN)
    return found.ranked()


def _dropped_lines(whole: Sequence[Session], drops: Iterable[PagePlace]) -> dict[bytes, str]:
    """Lines of the messages and parts that were dropped one by one, each with its place."""
    lines: dict[bytes, str] = {}
    picked: dict[int, set[Place]] = {}
    for number, place in drops:
        if len(place) > 1:
            picked.setdefault(number, set()).add(place)
    for number, places in picked.items():
        for outer, message in placed_messages(numbered(whole)[number]):
            for place, part in placed_parts(outer, message.parts):
                for line in lines_in(said_in(part)) if within(place, places) else ():
                    if len(line) >= _SHORTEST_REPEAT:
                        lines.setdefault(line, anchor_name(number, place))
    return lines


class _Review:
    def __init__(self, directory: str, dropped: dict[bytes, str]) -> None:
        self._finder, self._dropped = SuspectFinder(directory), dropped
        self._items: dict[tuple[str, str, str], ReviewItem] = {}
        self._ranks: dict[tuple[str, str, str], tuple[bool, int]] = {}
        self._places: set[tuple[tuple[str, str, str], str]] = set()
        self._scanned: dict[str, list[tuple[str, Suspect]]] = {}

    def add_part(self, part: Part, place: str, message: Message) -> None:
        if isinstance(part, File):
            self.add_file(part, place)
        elif isinstance(part, ToolCall):
            self.add_texts([part.input, part.title, part.todos], place, _WRITTEN)
            self.add_texts([part.output, part.changes, part.meta, part.approvals], place, _PRINTED)
            for file in part.files:
                self.add_file(file, place)
        else:
            speaker = _PRINTED if isinstance(part, Injection) else _TYPED if message.entry else _WRITTEN
            self.add_texts(replace(part, extra=None), place, speaker)
        for line in sorted(lines_in(said_in(part)) & self._dropped.keys()) if self._dropped else ():
            text = line.decode(errors="ignore")
            self._add(("left", "repeat", self._dropped[line]), self._dropped[line], place, (False, _TYPED), text)

    def add_file(self, file: File, place: str) -> None:
        self.add_texts([file.name, "" if file.url.startswith("data:") else file.url], place, _PRINTED)
        if file.base64:
            kind = "image" if is_image(file) else "document"
            self._add(("left", kind, file.base64), file.name or file.mime, place, (False, _TYPED), file.mime)

    def add_texts(self, value: object, place: str, speaker: int) -> None:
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
                    self._add(key, found, place, (weak, speaker), "" if key in self._items else _context(text, found))

    def _scan(self, text: str) -> Iterator[tuple[str, Suspect]]:
        if "[masked-" in text:
            yield from (("masked", Suspect(label[1], label[0])) for label in MASK_LABEL.finditer(text))
        if may_hold_image(text) and (images := INLINE_IMAGE.findall(text)):
            yield from (("left", Suspect("image", image.rpartition(",")[2])) for image in images)
            text = INLINE_IMAGE.sub(" ", text)
        yield from (("left", suspect) for suspect in self._finder.find(text))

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
    before, after = text[max(start - _AROUND, 0) : start], text[start + len(found) : start + len(found) + _AROUND]
    line = before.rpartition("\n")[2] + found[:200] + after.partition("\n")[0]
    return " ".join(re.sub(r"\x1b\[[0-9;]*m", "", line).split())
