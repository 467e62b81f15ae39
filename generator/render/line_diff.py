"""Diffs as runs of lines, from a patch or from the text before and after."""

import re

from ..analysis.subsequence import stretches
from .spans import Run

_PATCH_RUN = re.compile(
    r"(?P<hunk>--- .*\n\+\+\+ .*\n|(?:@@|\*\*\* |diff |Index: |====).*\n)"
    r"|(?P<added>(?:\+.*\n)+)|(?P<removed>(?:-.*\n)+)|.*\n"
)
_FILE_HEADER = re.compile(r"Index: (.*)\n=+\n--- \1\t?\n\+\+\+ \1\t?\n")


def headless(patch: str) -> str:
    """Without the four lines that only name the file three times."""
    header = _FILE_HEADER.match(patch)
    return patch[header.end() :] if header else patch


def patch_runs(patch: str) -> list[Run]:
    return [(match.lastgroup or "", match[0]) for match in _PATCH_RUN.finditer(patch.removesuffix("\n") + "\n")]


def diff_runs(old: str, new: str) -> list[Run]:
    before, after = _lines(old), _lines(new)
    pieces = []
    for same, a, b in stretches(before, after):
        pieces += [("", " ", before[a])] if same else [("removed", "-", before[a]), ("added", "+", after[b])]
    return [(style, sign + f"\n{sign}".join(lines) + "\n") for style, sign, lines in pieces if lines]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
