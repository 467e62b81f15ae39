"""Values that were found once, and are then masked wherever else they appear."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import re2

from .escapes import base64_spellings, from_base64, plain, spellings
from .matching import Batch, Find, LazyRegex, encode, re2_options, starts_word, word_set
from .ordinary import TECHNICAL, is_distinctive
from .personal import PERSONAL_KINDS, dashed
from .words import VOCABULARY

_HEAD = 16  # RE2 searches for this many bytes of each spelling; a dictionary lookup confirms the match
_STANDS_ANYWHERE = 12  # a shorter value is masked only as a whole word
_COMMON = word_set("base64 sha256 sha512 python2 python3 oauth2 utf8mb4 ed25519 x86_64 12345678 123456789 1234567890")
_PHRASE = LazyRegex(r"(?=.{16})\S+(?: \S+){2}|[\x80-\xff]{18}")
_TECHNICAL = LazyRegex(TECHNICAL)
# User names that are also ordinary words. Names of up to three letters are treated in the same way.
_ORDINARY_NAMES = VOCABULARY | word_set(
    "admin administrator agent analyst android apple assistant backup bash bill bitnami build builder chase claude "
    "cloud code coder codespace codex container dashboard debian demo deploy deployer developer development dell "
    "device docs edit frank gemini gitlab gitpod grace grant hadoop home images index jack java lenovo linux login "
    "main mark master mysql nginx office opencode operator oracle owner page pages project projects python quick "
    "redis root rose sandbox search server service shell site staff student support system temp tester tomcat tool "
    "views will windows work worker workspace components"
)
# The text before and after such a name that shows it to be the user's, as in "/home/mark" or "mark staff".
_USER_PLACES = [
    *((before, b"") for before in b"/home/ Users/ Users\\ \\home\\ USER= LOGNAME= USERNAME= -home- -Users-".split()),
    *((before, b"/") for before in (b"home/", b".com/", b".com:")),
    *((b"", after) for after in (b" staff ", b"  staff ", b" users ", b" wheel ", b"  wheel ")),
    *((b"- 1 ", b" "), (b"-  1 ", b" "), (b"x 2 ", b" "), (b"000(", b")")),
]


class _Spelling(NamedTuple):
    kind: str
    value: bytes
    lead: int = 0  # bytes of the match before the value (`trail`: after it) that stay unmasked
    trail: int = 0
    in_prose: bool = True  # whether it is also masked in one line of plain words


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
            self.learn_user(value, own=False)
        elif kind == "name":
            if b" " in value or not value.isascii():
                self._add(value, _Spelling(kind, value, in_prose=False))
        elif kind == "private-key":
            if len(written) >= 40:
                self._add(written, _Spelling(kind, value))
        elif kind not in ("email", "custom") and _may_spread(bare := plain(written)):
            encoded = filter(is_distinctive, base64_spellings(bare)) if len(bare) < 200 else ()
            for spelling in (*spellings(bare), *spellings(written), *encoded):
                self._add(spelling, _Spelling(kind, value))
            # Where the Base64 of a password or of "name:password" was masked, so is the password.
            if (inside := from_base64(bare).strip()) and len(inside.split()) == 1 and kind not in PERSONAL_KINDS:
                for part in (
                    (inside, inside.partition(b":")[2]) if inside[:1].isalnum() and b"//" not in inside else (inside,)
                ):
                    self.learn(part, kind, part)

    def learn_user(self, name: bytes, *, own: bool) -> None:
        """Learns a user name.

        `own` is true for the name in the session's folder, which is masked even in plain prose.
        """
        if len(name) > 3 and name.lower() not in _ORDINARY_NAMES:
            self._add(name, _Spelling("user", name, in_prose=own or is_distinctive(name)))
            if name.isalnum() and self._spellings[name].in_prose:
                return  # the bare word covers every context, and RE2 finds one word much faster than several
        else:
            # A short name is not matched before "@", since "dev@" is often the end of a package's name.
            for before, after in (*_USER_PLACES, *[(b"", b"@")] * (len(name) > 3)):
                self._add(before + name + after, _Spelling("user", name, len(before), len(after), in_prose=False))
            self._add(name + b" " + name, _Spelling("user", name, in_prose=False))  # owner and group in a listing
        for before in (b"-home-", b"-Users-"):
            for written in (name, dashed(name)):
                self._add(before + written, _Spelling("user", name, len(before)))

    def learn_hidden(self, values: Iterable[tuple[str, str]], level: str) -> None:
        """Learns the values that an earlier redaction masked, if `level` masks their kind."""
        for kind, value in values:
            if level == "all" or (level == "secrets" and kind not in PERSONAL_KINDS):
                self.learn(encode(value), kind, plain(encode(value)))

    def update(self, other: "KnownSecrets") -> None:
        for text, spelling in other._spellings.items():
            self._add(text, spelling)

    def finds_more_than(self, own: "KnownSecrets", texts: Callable[[], list[bytes]]) -> bool:
        """Whether the texts hold a secret that is in this set but not in its subset `own`."""
        if len(self) == len(own):
            return False
        values = {spelling.value for spelling in own._spellings.values()}
        return any(find.value not in values for _, find in self.search(Batch(texts())))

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
            if spelling is None or not (spelling.in_prose or _TECHNICAL.search(data)):
                continue
            anywhere = (
                length >= _STANDS_ANYWHERE and spelling.kind not in ("user", "name") and not spelling.value.isdigit()
            )
            opens = spelling.lead or not data[start : start + 1].isalnum() or starts_word(data, start)
            if anywhere or (opens and (spelling.trail or not data[end : end + 1].isalnum())):
                return Find(start + spelling.lead, end - spelling.trail, spelling.kind, spelling.value)
        return None


def _may_spread(value: bytes) -> bool:
    return value.lower() not in _COMMON and (is_distinctive(value) or bool(_PHRASE.match(value)))
