"""Values that were found once, and are then masked wherever else they appear."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import re2

from .escapes import plain, spellings
from .matching import Batch, Find, Near, encode, re2_options, starts_word, word_set
from .ordinary import is_distinctive
from .personal import PERSONAL_KINDS

_HEAD = 16  # RE2 looks for this much of each spelling, and a dictionary does the rest
_STANDS_ANYWHERE = 12  # a shorter value counts only as a word of its own
_COMMON = word_set("base64 sha256 sha512 python2 python3 oauth2 utf8mb4 ed25519 x86_64 12345678 123456789 1234567890")
_PHRASE = Near(r"(?=.{16})\S+(?: \S+){2}|[\x80-\xff]{18}")
_PUNCTUATION = Near(r"[^A-Za-z0-9]")
# Where even a name that is an ordinary word can only be the user's.
_USER_PLACES = [
    *((before, b"") for before in (b"/home/", b"/Users/", b"\\home\\", b"USER=", b"LOGNAME=", b"USERNAME=")),
    *((b"", after) for after in (b"@", b" staff ", b"  staff ")),
]


class _Spelling(NamedTuple):
    kind: str
    value: bytes
    lead: int = 0  # bytes of context that stay, on each side
    trail: int = 0


class KnownSecrets:
    def __init__(self) -> None:
        self._seen: set[bytes] = set()
        self._spellings: dict[bytes, _Spelling] = {}
        self._lengths: defaultdict[bytes, set[int]] = defaultdict(set)
        self._regex: Any = None

    def __len__(self) -> int:
        return len(self._spellings)

    def learn(self, written: bytes, kind: str, value: bytes) -> None:
        if written in self._seen:
            return
        self._seen.add(written)
        if kind == "user":
            self._learn_user(value)
        if kind == "private-key":
            if len(written) >= 40:
                self._add(written, _Spelling(kind, value))
        elif kind not in ("email", "custom") and _may_spread(bare := plain(written)):
            for spelling in spellings(bare) | spellings(written):
                self._add(spelling, _Spelling(kind, value))

    def learn_hidden(self, values: Iterable[tuple[str, str]], level: str) -> None:
        """Takes the kinds and values that an earlier redaction masked, as far as this level masks those kinds."""
        for kind, value in values:
            if level == "all" or (level == "secrets" and kind not in PERSONAL_KINDS):
                self.learn(encode(value), kind, plain(encode(value)))

    def update(self, other: "KnownSecrets") -> None:
        for text, spelling in other._spellings.items():
            self._add(text, spelling)

    def finds_more_than(self, own: "KnownSecrets", texts: Callable[[], list[bytes]]) -> bool:
        """Whether the texts hold a value that `own`, which is a part of these secrets, does not know."""
        if len(self) == len(own):
            return False
        values = {spelling.value for spelling in own._spellings.values()}
        return any(find.value not in values for _, find in self.search(Batch(texts())))

    def _learn_user(self, name: bytes) -> None:
        # "dev@" is as likely the end of a package's name.
        for before, after in (place for place in _USER_PLACES if place[0] or len(name) > 3):
            self._add(before + name + after, _Spelling("user", name, len(before), len(after)))
        self._add(name + b" " + name, _Spelling("user", name))  # owner and group in a file listing
        for before in (b"-home-", b"-Users-"):
            self._add(before + _PUNCTUATION.regex.sub(b"-", name), _Spelling("user", name, len(before)))
            self._add(before + name, _Spelling("user", name, len(before)))

    def _add(self, text: bytes, spelling: _Spelling) -> None:
        if text not in self._spellings:
            self._spellings[text] = spelling
            self._lengths[text[:_HEAD]].add(len(text))
            self._regex = None

    def search(self, batch: Batch) -> Iterator[tuple[int, Find]]:
        if not self._spellings:
            return
        if self._regex is None:
            options = re2_options()
            options.longest_match = True
            self._regex = re2.compile(b"|".join(map(re2.escape, sorted(self._lengths))), options)
        position = 0
        while match := self._regex.search(batch.joined, position):
            start, end = match.span()
            index, base = batch.locate(start)
            find = self._longest_at(batch.texts[index], start - base, end - start)
            position = base + find.end if find else start + 1
            if find:
                yield index, find

    def _longest_at(self, data: bytes, start: int, matched: int) -> Find | None:
        longer = sorted(self._lengths.get(data[start : start + _HEAD], ()), reverse=True) if matched == _HEAD else ()
        for length in (*longer, *range(min(matched, _HEAD - 1), 1, -1)):
            end = start + length
            spelling = self._spellings.get(data[start:end]) if end <= len(data) else None
            if spelling is None:
                continue
            anywhere = length >= _STANDS_ANYWHERE and spelling.kind != "user" and not spelling.value.isdigit()
            opens = spelling.lead or starts_word(data, start)
            if anywhere or (opens and (spelling.trail or not data[end : end + 1].isalnum())):
                return Find(start + spelling.lead, end - spelling.trail, spelling.kind, spelling.value)
        return None


def _may_spread(value: bytes) -> bool:
    return value.lower() not in _COMMON and (is_distinctive(value) or bool(_PHRASE.regex.match(value)))
