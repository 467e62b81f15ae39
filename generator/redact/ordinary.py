"""Telling a value that may be masked wherever it appears from a short or ordinary word."""

import re

_MARKS = (
    r"[A-Za-z][^A-Za-z0-9]*[0-9]|[0-9][^A-Za-z0-9]*[A-Za-z]|[0-9]{8}"
    r"|[@#$%^&*+=~|\\]|[!?][!?A-Za-z0-9]"
    r"|[A-Za-z]{17}|[a-z][A-Z]+[a-z]+[A-Z]|[a-z][A-Z]{1,3}[a-z][A-Z]|(?i:[b-df-hj-np-tv-xz]{6})"
)
_MARKS_WHEN_LONG = r"[A-Za-z0-9][-_./:][A-Za-z0-9]|[a-z][A-Z]|[a-z]!"
_LONG = 12
# A person's name is masked in any text that holds one of these characters.
TECHNICAL = r"[/\\@=\n\t]|rw[-x]"


def is_distinctive(value: bytes) -> bool:
    return any(
        re.search(_MARKS, word) or (len(word) >= _LONG and re.search(_MARKS_WHEN_LONG, word))
        for word in re.findall(r"[!-~]{6,}", value[:200].decode("latin-1"))
    )
