"""Private keys, whole or in part. Each line is masked by itself, so line numbers, diff marks and quotes survive."""

from collections.abc import Iterable, Iterator

from .escapes import COLOUR
from .matching import Find, LazyRegex, Rule

_Span = tuple[int, int]

# Escapes and colour codes are matched too, so that their letters never start a line of the key.
_NOISE = rf"\\+[nrt]|\\+u[0-9a-fA-F]{{4}}|%0[AaDd]|&\#\w+;|<br ?/?>|{COLOUR}"
_PIECES = LazyRegex(rf"{_NOISE}|(-----|---- )|([A-Za-z0-9+/]+={{0,2}})")
_MIXED = LazyRegex(r"(?=.*[a-z])(?=.*[A-Z].*[A-Z].*[A-Z])(?!.*[a-z]{14})")
_BEFORE_END = LazyRegex(rf"""(?:{_NOISE}|[\s"'+,;.#*>|:→\\-]|\d{{1,6}}\b|\S{{1,80}}?[:-]\d+[:-]){{1,40}}?-----END""")
_LINE = 16
_LONGEST_GAP = 200  # room for a file name, a line number, encryption headers or a note that lines were cut
_LONGEST_KEY = 16_000


def _is_key_line(data: bytes, start: int, end: int) -> bool:
    if end - start < _LINE or (data[end : end + 1] in b"._" and data[end + 1 : end + 2].isalpha()):
        return False
    return bool(_MIXED.match(data, start, min(end, start + 80))) or (
        end - start in (64, 65, 70, 71) and not data[start:end].islower()
    )


def _is_last_line(data: bytes, start: int, end: int) -> bool:
    is_line_number = end - start < 7 and data[start:end].lstrip(b"+").isdigit()
    ends_line = data[end : end + 1] in b"\r\n\\\"' \x1b%&<" or data[end : end + 5] == b"-----"
    return (
        end - start > 1 and ends_line and not is_line_number and bool(_BEFORE_END.match(data, end, end + _LONGEST_GAP))
    )


def _lines_from(data: bytes, position: int) -> Iterator[_Span]:
    last = position
    while (piece := _PIECES.search(data, position)) and not piece[1] and piece.start() - last <= _LONGEST_GAP:
        position = piece.end()
        if not piece[2]:
            continue
        padded = piece[2].endswith(b"=") and len(piece[2].lstrip(b"+")) % 4 == 0 and piece.start() - last < 20
        closes = (
            (padded or len(piece[2]) > 3) and _is_last_line(data, *piece.span()) and _follows_break(data, piece.start())
        )
        if _is_key_line(data, *piece.span()) or closes:
            yield piece.span()
            last = position


def _follows_break(data: bytes, position: int) -> bool:
    """Whether the word can start a line of the key. The last word of a remark such as "your key here" cannot."""
    return not (data[position - 1 : position] == b" " and data[position - 4 : position - 1].strip().islower()) or (
        not data[position : position + 4].islower()
    )


def _finds(data: bytes, lines: Iterable[_Span]) -> list[Find]:
    # A diff's "+" is also a Base64 digit; the length of the line tells which it is.
    spans = [(start + (data[start] == ord("+") and (end - start) % 2), end) for start, end in lines]
    body = b"".join(data[start:end] for start, end in spans)
    return [Find(start, end, "private-key", body) for start, end in spans] if len(body) >= _LINE else []


def _after_header(data: bytes, start: int, end: int) -> list[Find]:
    return _finds(data, _lines_from(data, end))


def _from_first_line(data: bytes, start: int, end: int) -> list[Find]:
    return _finds(data, _lines_from(data, start))


def _before_footer(data: bytes, start: int, end: int) -> list[Find]:
    reach = max(0, start - _LONGEST_KEY)
    reach = max(reach, data.rfind(b"-----", reach, start))
    lines: list[_Span] = []
    for piece in reversed([piece for piece in _PIECES.regex.finditer(data, reach, start) if piece[2]]):
        if (lines[-1][0] if lines else start) - piece.end() > _LONGEST_GAP:
            break
        if _is_key_line(data, *piece.span()) or (not lines and _is_last_line(data, *piece.span())):
            lines.append(piece.span())
    return _finds(data, reversed(lines)) if any(_is_key_line(data, *line) for line in lines) else []


# PKCS#1, PKCS#8, OpenSSH and elliptic-curve keys begin with these characters, so they are found without a header.
_FIRST_LINES = (
    "MII[A-Za-z0-9+/]{3}IBA(?:AK|AJ|DANBgkq)|b3BlbnNzaC1rZXktdj|MHcCAQEE|MHQCAQEE"
    "|MIGkAgEBBD|MIGHAgEAMBMG|MC4CAQAwBQYDK2V"
)
RULES = [
    Rule(
        "private key|static key",
        r"BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)? ?-{4,5}|BEGIN OpenVPN Static key V1-----",
        _after_header,
    ),
    Rule("private key", r"-----END[ A-Z0-9]{0,30} PRIVATE KEY", _before_footer),
    Rule("private-lines", r"Private-Lines: [0-9]+", _after_header),
    Rule("IBAA|IBADAN|b3Blbn|CAQEE|AgEBBD|AgEAMB|MC4CAQ", f"(?:{_FIRST_LINES})[A-Za-z0-9+/]*", _from_first_line),
]
