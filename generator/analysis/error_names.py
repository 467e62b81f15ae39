"""A name that is the same for errors that differ only in their numbers, paths and ids."""

import re

from ..model import MASK_LABEL

_ENDINGS = (
    "py|pyi|[cm]?[jt]sx?|go|rs|java|kt|cs|c|cc|cpp|h|rb|php|swift|sh|ps1|md|txt|jsonl?|ya?ml|toml|csv|html|css|sql"
)
# Quotes and brackets end a path, and so does Chinese punctuation.
_IN_PATH = r"""[^\s'"`()<>,;:，。：；（）“”‘’「」]"""
# A compiler's code, such as TS2345, or an HTTP status says which error it is.
_BEFORE_STATUS = r"""(?i:HTTP|status|code|error|response|returned|responded with)["':=( ]{1,4}"""
_STATUS = r"(?:4[0-35]\d|499|5[0-3]\d)(?![.,]?\d| ?(?:ms|s|bytes)\b)"
# Also one that opens the text, as in "QUOTA 402: …", or that has its reason, as in "502 Bad Gateway".
_REASON = r" \(?(?:Bad|Un|Forbidden|Not|Too|Internal|Service|Gateway|Client|Server|Conflict|Payload|Request|Method)"
_CODE = rf"\b[A-Z]{{1,4}}\d{{3,5}}\b|(?:^(?:[A-Z_]+ )?|{_BEFORE_STATUS}){_STATUS}|(?<!line )\b{_STATUS}(?={_REASON})"
_VARYING = [
    (re.compile(r"HTTP/[\d.]+"), "HTTP"),
    (MASK_LABEL, "[masked]"),
    (re.compile(r"""[a-z]{2,10}://[^\s'"`<>()，。]+"""), "<url>"),
    (re.compile(r"""(?<=['"`])(?:[A-Za-z]:|~|\.{1,2})?[/\\][^'"`]+(?=['"`])"""), "<path>"),
    # Neither a closing tag nor an escape such as "\n" is a path.
    (re.compile(rf"(?a:(?:\b[A-Za-z]:)?[\w.~@\[\]-]*)(?:(?<!<)/|\\(?![nrt]\b)){_IN_PATH}+(?<!\.)"), "<path>"),
    (re.compile(rf"[\w.-]+\.(?:{_ENDINGS})\b", re.ASCII), "<path>"),
    (re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+", re.ASCII | re.IGNORECASE), "<id>"),
    (re.compile(r"\b(?=[0-9a-f]*[0-9])(?=[0-9]*[a-f])[0-9a-f]{6,}\b", re.ASCII), "<id>"),
    (re.compile(r"(?<![^\W_])(?=[^\W_]*\d[^\W_]*\d)(?![A-Z]{1,4}\d+\b|\d+\b)[^\W_]{8,}", re.ASCII), "<id>"),
    (re.compile(rf"({_CODE})|(?:(?<![\w>-])-)?\d+(?:[.,:]\d+)*", re.ASCII), lambda found: found[1] or "<n>"),
]


def error_name(quote: str) -> str:
    for pattern, replacement in _VARYING:
        quote = pattern.sub(replacement, quote)  # type: ignore[call-overload]
    return " ".join(quote.split())
