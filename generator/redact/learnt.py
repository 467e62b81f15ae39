"""Values that were found once, and are then masked wherever else they appear."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import re2

from .escapes import plain, spellings
from .matching import Batch, Find, Near, re2_options, starts_word, word_set
from .ordinary import is_distinctive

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


class Learnt:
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

    def secrets(self) -> Iterator[tuple[bytes, _Spelling]]:
        """What is worth passing to another session. A user's name is not, since each one's own folder gives it."""
        return (pair for pair in self._spellings.items() if pair[1].kind != "user")

    def adopt(self, other: "Learnt") -> None:
        for text, spelling in other.secrets():
            self._add(text, spelling)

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
