"""A quick test on a store's undecoded JSON that rules sessions out of a search."""

import re

_LONGEST = 40
_FOLDING_TO_SEVERAL = "ßİﬀﬁﬂﬃﬄﬅﬆ"  # in Latin text
# Markdown and colour codes, which a page does not show, can stand inside a word.
_MARKUP = r"(?:[*_~`\[]|\]\([^)]*\)|\\+u001b\[[0-9;:?]*[a-z])*"
# An attachment's text is in Base64 or in another file, so any record with a document's MIME type counts as a match.
_DOCUMENT = r'"(?:data:)?(?:text/|application/|image/svg)[\w+.-]*[";]'


class Prefilter:
    """Finds one word, ignoring case and any number of levels of JSON escaping. It may give false matches."""

    def __init__(self, word: str) -> None:
        import re2

        word = word[:_LONGEST]
        folded = word.casefold()
        forms = map(_spellings, word), (_letter(folded, place) for place in range(len(folded)))
        self._pattern = re2.compile(f"(?i){'|'.join([*dict.fromkeys(map(_MARKUP.join, forms)), _DOCUMENT])}".encode())

    def found_in(self, data: bytes) -> bool:
        return self._pattern.search(data) is not None

    def found_in_text(self, text: str) -> bool:
        return self.found_in(text.encode("utf-8", "backslashreplace"))  # half a surrogate pair, as JSON writes it


def _letter(word: str, place: int) -> str:
    """The pattern for one letter of a case-folded word. In a pair such as "ss" it is optional, and "ß" matches too."""
    around = word[max(0, place - 1) : place + 1], word[place : place + 2]
    pairs = [pair for pair in around if len(pair) == 2]
    joined = [each for each in _FOLDING_TO_SEVERAL if any(pair in each.casefold() for pair in pairs)]
    spelt = _spellings(word[place])
    return f"(?:{'|'.join([spelt, *map(_spellings, joined)])})?" if joined else spelt


def _spellings(character: str) -> str:
    cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
    units = (case.encode("utf-16-be", "surrogatepass").hex() for case in sorted(cases))
    escapes = [re.sub("....", r"\\\\+u\g<0>", unit) for unit in units]
    literal = rf"\\*\x{{{ord(character):x}}}"
    return f"(?:{'|'.join([literal, *escapes])})"
