"""The query language. themes/dark/js/query.js implements the same one for the index and the page.

A query is terms and "quoted phrases". Each must occur somewhere, in any case, even in the middle of a word.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

# JavaScript's white space, which differs from Python's in a few control characters.
_SPACE = "\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
# Quotes that touch punctuation, as in "status": 1, are part of the text. A phrase need not be closed yet.
_PHRASE = r'["“”「]([^"“”」]+)(?:\Z|["“”」](?![!-/:-@\[-`{-~]))'
# A JSON key and its value are one term, with or without a space between them.
_TERM = re.compile(rf'{_PHRASE}|(?:[^{_SPACE}]+":[{_SPACE}]+(?:"[^"]*)?)?[^{_SPACE}]+')
_WORD = re.compile(f"[^{_SPACE}]+")
_JOINED_LETTERS = {"ffi": "ﬃ", "ffl": "ﬄ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "ss": "ß"}
_SEPARATED = str.maketrans({joined: letters for letters, joined in _JOINED_LETTERS.items()})
_JOINABLE = re.compile("ff[il]?|f[il]|ss", re.IGNORECASE | re.ASCII)


class Query:
    def __init__(self, terms: Iterable[str], typed: str = "") -> None:
        given = list(filter(None, (" ".join(_WORD.findall(term)) for term in terms)))
        self.terms = sorted(dict.fromkeys(given), key=len, reverse=True)
        in_a_row = typed if any('"' in term for term in given) else " ".join(given)  # pasted JSON keeps its quotes
        self._whole = Query.phrase(in_a_row) if len(given) > 1 else None
        sources = [_source(term) for term in self.terms]
        self._patterns = [re.compile(source, re.IGNORECASE) for source in sources]
        self._any_term = re.compile("|".join(sources) or "(?!)", re.IGNORECASE)

    @classmethod
    def parse(cls, text: str) -> "Query":
        return cls((found[1] or found[0] for found in _TERM.finditer(text)), text)

    @classmethod
    def phrase(cls, text: str) -> "Query":
        return cls([text])

    def matches(self, texts: Sequence[str]) -> bool:
        """Different terms may be in different texts."""
        return all(any(map(pattern.search, texts)) for pattern in self._patterns)

    def for_hits(self, texts: Sequence[str]) -> "Query":
        """The query to mark hits with: one phrase if the terms occur in a row, as in a pasted error message."""
        return self._whole if self._whole and self._whole.matches(texts) else self

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """The hits, which do not overlap. Where two terms start together, the longer is the hit."""
        return (found.span() for found in self._any_term.finditer(text))


def _source(term: str) -> str:
    source = f"[{_SPACE}]+".join(map(re.escape, term.translate(_SEPARATED).split(" ")))
    source = source.replace(f'":[{_SPACE}]+', '":').replace('":', f'":[{_SPACE}]*')
    source = _JOINABLE.sub(lambda letters: f"(?:{letters[0]}|{_JOINED_LETTERS[letters[0].lower()]})", source)
    # Python takes the Turkish İ and ı for cases of "i", and browsers do not.
    return re.sub("[iIİı]", lambda letter: f"(?-i:[{'iI' if letter[0].isascii() else letter[0]}])", source)
