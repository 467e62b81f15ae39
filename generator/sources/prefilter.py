"""A quick test on a store's undecoded JSON that rules sessions out of a search."""

import re

_LONGEST = 200
_FOLDING_TO_SEVERAL = "ßİﬀﬁﬂﬃﬄﬅﬆ"  # in Latin text


class Prefilter:
    """Finds text in either case, however often it was escaped. It may over-match."""

    def __init__(self, text: str) -> None:
        import re2

        # Spaces and line breaks may come from joining blocks, so only the longest word has to be in one record.
        word = max(text.split(), key=len, default="")[:_LONGEST]
        folded = word.casefold()
        forms = "".join(map(_spellings, word)), "".join(_letter(folded, place) for place in range(len(folded)))
        self._pattern = re2.compile(f"(?i){'|'.join(dict.fromkeys(forms))}".encode())

    def found_in(self, data: bytes) -> bool:
        return self._pattern.search(data) is not None

    def found_in_text(self, text: str) -> bool:
        return self.found_in(text.encode("utf-8", "backslashreplace"))  # half a surrogate pair, as JSON writes it


def _letter(word: str, place: int) -> str:
    """One letter of a folded word. In a pair such as "ss" it may be absent, or one character for both."""
    around = word[max(0, place - 1) : place + 1], word[place : place + 2]
    joined = [
        each for each in _FOLDING_TO_SEVERAL if any(len(pair) == 2 and pair in each.casefold() for pair in around)
    ]
    spelt = _spellings(word[place])
    return f"(?:{'|'.join([spelt, *map(_spellings, joined)])})?" if joined else spelt


def _spellings(character: str) -> str:
    cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
    units = (case.encode("utf-16-be", "surrogatepass").hex() for case in sorted(cases))
    escapes = [re.sub("....", r"\\\\+u\g<0>", unit) for unit in units]
    short_escape = [r"\\+[bf]"] if character in "\b\f" else []
    literal = [] if "\ud800" <= character <= "\udfff" else [rf"\\*\x{{{ord(character):x}}}"]
    return f"(?:{'|'.join(literal + escapes + short_escape)})"
