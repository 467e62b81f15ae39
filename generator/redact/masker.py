"""Replacing what the rules found with numbered labels, and masking each found value wherever else it occurs."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from ..model import MASK_LABEL
from .escapes import plain
from .known import KnownSecrets
from .matching import Batch, Find, LazyRegex, decode, encode
from .personal import extend_dashed_users
from .scanner import Finds, scanner_for
from .settings import Redaction
from .user_rules import user_scanner

# A token in the middle of a word is not found until the start of that word has become a label. So changed texts are
# scanned again until nothing more is found, and a second redaction then changes nothing.
_MAX_ROUNDS = 6
_HIGHEST_NUMBER = 900_000_000  # leaves room below the nine digits that a label may have
_LABEL = LazyRegex(MASK_LABEL.pattern)
# Anthropic's and OpenAI's encrypted reasoning. It is long and random, so scanning it would trigger nearly every rule.
_SIGNATURE = LazyRegex(r"(?:E[g-v][A-Za-z0-9+/]++|gAAAAA[\w-]++)=*")


class Replacement(NamedTuple):
    start: int
    end: int
    label: bytes


History = dict[int, list[list[Replacement]]]  # by the index of the text: the replacements of each pass


class MaskLabels:
    """One label for each value, numbered within its kind."""

    def __init__(self) -> None:
        self._labels: dict[bytes, bytes] = {}
        self._numbers: Counter[str] = Counter()
        self.any_reserved = False

    def reserve(self, batch: Batch) -> None:
        """Starts new labels above the highest number that the texts already have."""
        for kind, number in _LABEL.regex.findall(batch.joined) if batch.has_labels else ():
            self.any_reserved = True
            if self._numbers[kind.decode()] < int(number) < _HIGHEST_NUMBER:
                self._numbers[kind.decode()] = int(number)

    def of(self, kind: str, value: bytes) -> bytes:
        if value not in self._labels:
            self._numbers[kind] += 1
            self._labels[value] = f"[masked-{kind}-{self._numbers[kind]}]".encode()
        return self._labels[value]


def mask_text(text: str, redaction: Redaction, known: KnownSecrets | None = None) -> str:
    """For text outside any session, such as an error message."""
    masker, texts = Masker(redaction, known), [encode(text)]
    return decode(texts[0]) if redaction.scans and masker.mask(texts, {}, int) else text


class Masker:
    def __init__(
        self, redaction: Redaction, known: KnownSecrets | None = None, first_scan: Finds | None = None
    ) -> None:
        """`known` holds the secrets of related sessions, and `first_scan` what the rules found in the same texts."""
        self.first_scan = first_scan
        self._scanner = None if redaction.level == "none" else scanner_for(redaction.level)
        self._user = user_scanner(redaction.rules) if redaction.rules else None
        self.found = KnownSecrets()
        self._known = known or KnownSecrets()  # shared, so that it is compiled once
        self.labels = MaskLabels()

    @property
    def has_built_in_rules(self) -> bool:
        return self._scanner is not None

    def scan(self, batch: Batch) -> Finds:
        finds: Finds = self._scanner.scan(_for_built_in_rules(batch)) if self._scanner else defaultdict(list)
        extend_dashed_users(batch.texts, finds)
        for index, find in self._user.scan(batch) if self._user else ():
            finds[index].append(find)
        return finds

    def learn_own_users(self, directories: list[bytes]) -> None:
        for index, finds in self.scan(Batch(directories)).items():
            for find in self._accepted(directories[index], finds):
                if find.kind == "user":
                    self.found.learn_user(find.value, own=True)

    def mask(self, texts: list[bytes], known: dict[int, list[Find]], place: Callable[[int], int]) -> History:
        """Rewrites `texts` in place. `known` holds finds made from context; `place` orders texts for numbering."""
        history: History = {}
        everything = pending = list(range(len(texts)))
        batch = Batch(texts.copy())
        self.labels.reserve(batch)
        if self.first_scan is None:
            self.first_scan = self.scan(batch)
        for round_ in range(_MAX_ROUNDS):
            latest = self.scan(batch) if round_ else self.first_scan
            scanned = ((pending[number], finds) for number, finds in latest.items())
            found: Finds = defaultdict(list)
            learnt_before = len(self.found)
            for index, finds in chain(scanned, known.items()):
                found[index] += self._accepted(texts[index], finds)
            for index in sorted(found, key=place):
                for find in found[index]:
                    self.found.learn(texts[index][find.start : find.end], find.kind, find.value)
            if len(self.found) > learnt_before and pending is not everything:
                pending, batch = everything, Batch(texts)
            repeats: Finds = defaultdict(list)
            for number, find in chain(self.found.search(batch), self._known.search(batch)):
                repeats[pending[number]].append(find)
            for index, finds in repeats.items():
                found[index] += self._accepted(texts[index], finds)
            pending, known = sorted(filter(found.get, found), key=place), {}
            if not pending:
                break
            for index in pending:
                edits = [Replacement(f.start, f.end, self.labels.of(f.kind, f.value)) for f in _merged(found[index])]
                history.setdefault(index, []).append(edits)
                (texts[index],) = edited([texts[index]], edits)
            # Most changed texts have only a user name masked. That exposes no new match, so they are not rescanned.
            pending = [index for index in pending if any(find.kind != "user" for find in found[index])]
            batch = Batch([texts[index] for index in pending])
        return history

    def _accepted(self, data: bytes, finds: list[Find]) -> list[Find]:
        if self._user:
            finds = [find for find in finds if not self._user.allows(data, find)]
        if b"[masked-" in data:
            finds = list(_outside_labels(data, finds))
        return [f if f.value else Find(f.start, f.end, f.kind, plain(data[f.start : f.end])) for f in finds]


def _for_built_in_rules(batch: Batch) -> Batch:
    """The texts with encrypted reasoning emptied, and with each label's kind replaced by "x"s.

    Otherwise the "password" in "[masked-password-1]" would make the text after the label look like a secret.
    """

    def mute(label: re.Match[bytes]) -> bytes:
        return b"[masked-%b-%b]" % (b"x" * len(label[1]), label[2])

    texts = [b"" if len(text) > 200 and _SIGNATURE.fullmatch(text) else text for text in batch.texts]
    if batch.has_labels:
        texts = [_LABEL.regex.sub(mute, text) if b"[masked-" in text else text for text in texts]
    return batch if texts == batch.texts else Batch(texts)


def _outside_labels(data: bytes, finds: list[Find]) -> Iterator[Find]:
    labels = [match.span() for match in _LABEL.regex.finditer(data)]
    ends = [end for _, end in labels]
    for find in finds:
        number = bisect_right(ends, find.start)
        if number == len(labels) or labels[number][0] >= find.end:
            yield find
            continue
        start = find.start
        while start < find.end:
            stop, resume = labels[number] if number < len(labels) else (find.end, find.end)
            rest = data[start : min(stop, find.end)]
            if any(character.isalnum() for character in rest.decode("utf-8", "ignore")):
                yield Find(start, start + len(rest), find.kind)
            start, number = resume, number + 1


def _merged(finds: list[Find]) -> Iterator[Find]:
    """Overlapping finds become one, named after the longest. Among equals, the earlier rule wins."""
    longest, *others = sorted(finds, key=lambda find: find.start)
    start, end = longest.start, longest.end
    for find in others:
        if find.start >= end:
            yield Find(start, end, longest.kind, longest.value)
            longest, start = find, find.start
        elif find.end - find.start > longest.end - longest.start:
            longest = find
        end = max(end, find.end)
    yield Find(start, end, longest.kind, longest.value)


def edited(pieces: list[bytes], edits: list[Replacement]) -> list[bytes]:
    """Applies edits of the joined text to its pieces. A label goes into the piece where its value began."""
    whole = b"".join(pieces)
    result = []
    position = boundary = number = 0
    for piece in pieces:
        boundary += len(piece)
        parts = []
        while number < len(edits) and edits[number].start < boundary:
            start, end, label = edits[number]
            parts += [whole[position:start], label]
            position, number = end, number + 1
        parts.append(whole[position:boundary])
        position = max(position, boundary)
        result.append(b"".join(parts))
    return result
