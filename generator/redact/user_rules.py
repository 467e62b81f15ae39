"""The user's own words, patterns and exceptions."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from .escapes import spellings
from .matching import Batch, Find, encode, re2_options, starts_word
from .settings import UserRules

_INSIDE_WORDS = 4  # a shorter word counts only where it stands alone


def _compiled(pattern: str) -> Any:
    return re2.compile(encode(f"(?m){pattern}"), re2_options(unicode=True))


def check_pattern(pattern: str) -> None:
    try:
        regex = _compiled(pattern)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"bad pattern '{pattern}': {cause} (RE2 has no lookaround or backreferences)") from None
    if regex.fullmatch(b""):
        raise ValueError(f"bad pattern '{pattern}': it matches empty text")


class UserScanner:
    def __init__(self, rules: UserRules) -> None:
        self._allowed = [spelling for entry in rules.allow for spelling in spellings(encode(entry))]
        self._patterns = [_compiled(pattern) for pattern in rules.patterns]
        self._set = re2.Set.SearchSet(re2_options(unicode=True))
        for regex in self._patterns:
            self._set.Add(regex.pattern)
        self._set.Compile()
        self._word_of = {
            _folded(spelling): encode(word) for word in rules.words for spelling in spellings(encode(word.strip()))
        }
        written = {spelling for word in rules.words for spelling in spellings(encode(word.strip()))}
        choices = b"|".join(re2.escape(spelling).replace(b"\\ ", b"[ \\t_.-]*") for spelling in sorted(written))
        options = re2_options(unicode=True)
        options.longest_match, options.case_sensitive = True, False
        self._words = re2.compile(choices, options) if written else None

    def scan(self, batch: Batch) -> Iterator[tuple[int, Find]]:
        for match in self._words.finditer(batch.joined) if self._words else ():
            index, base = batch.locate(match.start())
            data, start, end = batch.texts[index], match.start() - base, match.end() - base
            word = data[start:end]
            alone = starts_word(data, start) and not data[end : end + 1].isalnum()
            if end <= len(data) and (alone or len(word) >= _INSIDE_WORDS or not word.isascii()):
                yield index, Find(start, end, "custom", self._word_of.get(_folded(word), _folded(word)))
        # A pattern may be anchored or span lines, so each text is matched by itself.
        for index, data in enumerate(batch.texts if self._patterns else ()):
            for number in sorted(self._set.Match(data) or ()):
                regex = self._patterns[number]
                for match in regex.finditer(data):
                    start, end = match.span(regex.groupindex.get(b"secret", 0))
                    if start < end:
                        yield index, Find(start, end, "custom")

    def allows(self, data: bytes, find: Find) -> bool:
        return any(
            data.find(entry, max(0, find.end - len(entry)), find.start + len(entry)) >= 0 for entry in self._allowed
        )


def _folded(word: bytes) -> bytes:
    return encode(word.decode("utf-8", "replace").casefold()).translate(None, b" \t_.-")


user_scanner = cache(UserScanner)
