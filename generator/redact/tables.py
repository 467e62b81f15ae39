"""A column of secrets under its heading: CSV, query results and Markdown tables."""

from collections.abc import Iterator

from .matching import Find, Near, Rule
from .names import Name, secret_name
from .values import is_secret, looks_like_password

_HEADING = Near(r"""[\s"'*`]*(?:[\w .()/-]|[\x80-\xff]){0,40}[\s"'*`]*\Z""")
_RULER = Near(r"[-+|=: \r]+\Z")
_PADDING = b" \r\"'`"
_WIDEST = 600


def _secret_columns(cells: list[bytes]) -> dict[int, Name]:
    if not all(_HEADING.regex.match(cell) for cell in cells):
        return {}
    headings = [cell.strip(_PADDING + b"*") for cell in cells]
    names = enumerate(secret_name(heading) for heading in headings)
    return {column: name for column, name in names if name and name.trust in ("any", "likely")}


def _rows(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    while start < len(data):
        end = data.find(b"\n", start) + 1 or len(data) + 1
        yield start, data[start : end - 1]
        start = end


def _read(data: bytes, start: int, end: int) -> Iterator[Find]:
    heading = data[start:end]
    delimiter = next(mark for mark in (b"|", b",", b"\t") if mark in heading)
    cells = heading.split(delimiter)
    if end - start > _WIDEST or (delimiter == b"," and b", " in heading) or not (columns := _secret_columns(cells)):
        return
    misses = 0
    for position, line in _rows(data, end + 1):
        row = line.split(delimiter)
        misses += 1
        if misses > 4 or (len(row) != len(cells) and not _RULER.regex.match(line)):
            return
        for column, cell in enumerate(row):
            value = cell.strip(_PADDING)
            if (
                column in columns
                and b" " not in value
                and looks_like_password(value)
                and is_secret(columns[column], value)
            ):
                first = position + cell.index(value)
                misses = 0
                yield Find(first, first + len(value), columns[column].kind)
            position += len(cell) + 1


def _inserted(data: bytes, start: int, end: int) -> Iterator[Find]:
    """The rows of an SQL INSERT, whose column list is their heading."""
    statement = _INSERT.regex.match(data, end, end + _WIDEST)
    if not statement or not (columns := _secret_columns(statement[1].split(b","))):
        return
    column, position = 0, statement.end()
    while item := _SQL_VALUE.regex.match(data, position):
        if column in columns and item[1] and is_secret(columns[column], item[1]):
            yield Find(*item.span(1), columns[column].kind)
        column, position = 0 if b")" in item[2] else column + 1, item.end()


_INSERT = Near(r"\S+\s*\(([^()]+)\)\s*(?i:values)\s*\(")
_SQL_VALUE = Near(
    r"\s*+(?:(?:\w+\()?N?'((?:[^'\n]|''){0,2000}+)'(?:\)(?=\s*[,)](?!\s*\()))?"
    r"|[\w.?$:%-]+(?:\(\))?)\s*+(,|\)\s*,\s*\(|\))"
)
_WORD = "(?i:password|passwd|pwd|secret|token|[_ ]key|apikey|密码|密钥)"
_CELL = rf"""{_WORD}["*` ]*[|,\t]|[|,\t][\w "*`]*{_WORD}["*` \r]*$"""
RULES = [
    Rule("(?i)insert into ", _inserted),
    Rule(
        rf"^[^=;{{}}]*(?:{_CELL})[^=;{{}}]*$",
        _read,
        rf"""{_WORD}["*` \r]*(?:[|\t]|,\S)|{_WORD}["\r ]*$""",
    ),
]
