"""Diffs as runs of lines, from a patch or from the text before and after."""

import re

from ..analysis.shown import signed_lines
from .spans import StyledText

FILE_NAMES = re.compile(r"--- .*\n\+\+\+ .*\n")
_PATCH_RUN = re.compile(
    rf"(?P<hunk>{FILE_NAMES.pattern}|(?:@@|\*\*\* |diff |Index: |====).*\n)"
    r"|(?P<added>(?:\+.*\n)+)|(?P<removed>(?:-.*\n)+)|.*\n"
)
_SIGN_STYLES = {" ": "", "-": "removed", "+": "added"}


def patch_runs(patch: str) -> list[StyledText]:
    return [(match.lastgroup or "", match[0]) for match in _PATCH_RUN.finditer(patch.removesuffix("\n") + "\n")]


def diff_runs(old: str, new: str) -> list[StyledText]:
    return [(_SIGN_STYLES[sign], text) for sign, text in signed_lines(old, new)]
