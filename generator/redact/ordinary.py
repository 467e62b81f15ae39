"""Telling a value that may be masked wherever it appears from a short or ordinary word."""

import re

# These patterns are unanchored, so a title that contains a matching value, such as "Otter#2031", matches too. `list`
# relies on that: a title that matches none of them cannot contain such a value.
_MARKS = (
    r"[A-Za-z][^A-Za-z0-9]*[0-9]|[0-9][^A-Za-z0-9]*[A-Za-z]|[0-9]{8}"
    r"|[@#$%^&*+=~|\\]|[!?][!?A-Za-z0-9]"
    r"|[A-Za-z]{17}|[a-z][A-Z]+[a-z]+[A-Z]|[a-z][A-Z]{1,3}[a-z][A-Z]|(?i:[b-df-hj-np-tv-xz]{6})"
)
_MARKS_WHEN_LONG = r"[A-Za-z0-9][-_./:][A-Za-z0-9]|[a-z][A-Z]|[a-z]!"
_LONG = 12
# A person's name is masked in any text that holds one of these characters. A title of plain words holds none.
TECHNICAL = r"[/\\@=\n\t]|rw[-x]"


def may_hold_learnt_secret(text: str) -> bool:
    """Whether a value found elsewhere could be masked in this text. A passphrase of plain words may be missed."""
    return bool(re.search(TECHNICAL, text)) or _has_unusual_word(text)


def _has_unusual_word(text: str) -> bool:
    return any(
        re.search(_MARKS, word) or (len(word) >= _LONG and re.search(_MARKS_WHEN_LONG, word))
        for word in re.findall(r"[!-~]{6,}", text)
    )


def is_distinctive(value: bytes) -> bool:
    return _has_unusual_word(value[:200].decode("latin-1"))
