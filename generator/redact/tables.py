"""Secrets under a heading: a column of a table or of an SQL INSERT, and the data of a Kubernetes Secret."""

from collections.abc import Iterator

from .matching import LINE_PREFIX, Find, LazyRegex, Rule
from .names import SecretName, secret_name
from .values import is_code, is_placeholder, is_secret, looks_like_data, looks_like_password

_HEADING = LazyRegex(r"""[\s"'*`]*(?:[\w .()/-]|[\x80-\xff]){0,40}[\s"'*`]*\Z""")
_RULER = LazyRegex(r"[-+|=: \r\x80-\xff]+\Z")
_GAP = LazyRegex(r"(?<=\S)(?:  +|\t+)(?=\S)")
_PADDING = b" \r\"'`"
_WIDEST = 600


def _secret_columns(cells: list[bytes]) -> dict[int, SecretName]:
    if not all(_HEADING.match(cell) for cell in cells):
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
    delimiter = next(mark for mark in (b"|", "│".encode(), b"\t", b",", b"  ") if mark in heading)
    split = _GAP.regex.split if delimiter == b"  " or b"\t\t" in heading else lambda line: line.split(delimiter)
    cells = split(heading)
    if end - start > _WIDEST or (delimiter == b"," and b", " in heading) or not (columns := _secret_columns(cells)):
        return
    misses = 0
    for position, line in _rows(data, end + 1):
        row = split(line)
        misses += 1
        if misses > 4 or (len(row) != len(cells) and not _RULER.match(line)):
            return
        for column, cell in enumerate(row):
            value, position = cell.strip(_PADDING + b"*"), data.index(cell, position)
            if (
                column in columns
                and b" " not in value
                and looks_like_password(value)
                and is_secret(columns[column], value)
            ):
                first = position + cell.index(value)
                misses = 0
                yield Find(first, first + len(value), columns[column].kind)
            position += len(cell)


def _inserted(data: bytes, start: int, end: int) -> Iterator[Find]:
    """The rows of an SQL INSERT, whose column list is their heading."""
    statement = _INSERT.match(data, end, end + _WIDEST)
    if not statement or not (columns := _secret_columns(statement[1].split(b","))):
        return
    column, position = 0, statement.end()
    while item := _SQL_VALUE.match(data, position):
        if column in columns and item[1] and is_secret(columns[column], item[1]):
            yield Find(*item.span(1), columns[column].kind)
        column, position = 0 if b")" in item[2] else column + 1, item.end()


_INSERT = LazyRegex(r"\S+\s*\(([^()]+)\)\s*(?i:values)\s*\(")
_SQL_VALUE = LazyRegex(
    r"\s*+(?:(?:\w+\()?N?'((?:[^'\n]|''){0,2000}+)'(?:\)(?=\s*[,)](?!\s*\()))?"
    r"|[\w.?$:%-]+(?:\(\))?)\s*+(,|\)\s*,\s*\(|\))"
)
_OBJECT_EDGE = LazyRegex(rf"""apiVersion|\n{LINE_PREFIX}--""")
_DATA = LazyRegex(r"""\b(?:data|stringData)"?: *(?:(\{)|\r?\n)""")
_JSON_ENTRY = LazyRegex(r"""\s*(?:\d+(?:\t|→)\s*)?"?[\w.-]+"?: *"((?:[^"\\]|\\.)*)",?""")
_YAML_LINE = LazyRegex(
    r"""(?: *\d+(?:\t|→)|[-+])?( *)(?:(["']?[\w.-]+["']?):(?: +|(?=\s)))?(["']?)(.*?)\3(?: +\#.*)?\s*\Z"""
)


def _kubernetes_secret(data: bytes, start: int, end: int) -> Iterator[Find]:
    """The values of a Secret, which runs from the "apiVersion" or "---" before its kind to the next one."""
    reach, sign = max(0, start - 100_000), data[start:end]
    reach = max(reach, data.rfind(sign, reach, start))
    first = max(reach, data.rfind(b"apiVersion", reach, start), data.rfind(b"---\n", reach, start))
    last = data.find(sign, end, end + 100_000) + 1 or end + 100_000
    edge = _OBJECT_EDGE.search(data, end + 20, last)
    for block in _DATA.regex.finditer(data, first, edge.start() if edge else last):
        values = _json_values(data, block.end()) if block[1] else _yaml_values(data, block.start(), block.end())
        yield from (Find(*span, "secret") for span in values if not _is_template(data[span[0] : span[1]]))


def _json_values(data: bytes, position: int) -> Iterator[tuple[int, int]]:
    while entry := _JSON_ENTRY.match(data, position):
        yield entry.span(1)
        position = entry.end()


def _yaml_values(data: bytes, heading: int, position: int) -> Iterator[tuple[int, int]]:
    """Each value under the heading, and each line of a value that is a block, such as a whole file."""
    own = _YAML_LINE.match(data[data.rfind(b"\n", 0, heading) + 1 : position])
    for start, text in _rows(data, position):
        if not own or not (line := _YAML_LINE.match(text + b"\n")) or (text.strip() and len(line[1]) <= len(own[1])):
            return
        yield start + line.start(4), start + line.end(4)


def _is_template(value: bytes) -> bool:
    return value.strip(b"|>-+") == b"" or value[:1] == b"#" or (not value.isalnum() and is_placeholder(value))


def _entries(data: bytes, start: int, end: int) -> Iterator[Find]:
    """The values in a map, list or command that holds only secrets, such as `secrets = {...}` or `vault kv put`."""
    closer = b"}" if data[end - 1] == ord("{") else b"\n\n" if data[end - 1] == ord("\n") else b"\n"
    stops = (data.find(mark, end, end + _WIDEST) for mark in (closer, data[start:end]))
    for entry in _ENTRY.regex.finditer(data, end - 1, min((at for at in stops if at >= 0), default=end + _WIDEST)):
        value = entry["value"]
        secret = (looks_like_data(value) or _CODE.fullmatch(value)) and not is_code(value, expected=False)
        if secret and not _DESCRIBES.search(entry["name"] or b""):
            yield Find(*entry.span("value"), "secret")


_ENTRY = LazyRegex(
    r"""(?m)(?:(?<![\w.-])(?P<name>\w[\w.-]*+)(?:["']: ?(?=["'])|=| {2,})|^[ \t]*(?:[-*] |\(?\d+[.)] )?(?=\S+\r?$))"""
    r"""["']?(?P<value>[^\s"',]+)"""
)
_CODE = LazyRegex(r"(?=.*\d)[A-Za-z0-9]{4,6}(?:-[A-Za-z0-9]{4,6})+")
_DESCRIBES = LazyRegex(r"(?i)user|host|name|type|id\Z|url|uri|region|version|expir|time|path|file|mail|ref|alg")
_HOLDERS = (
    r"""(?i:passwords|secrets|credentials?|api_?keys)["']? ?[:=] ?\{|get secret.*\n\{|= Data =+\r?\n"""
    r"|(?i:(?:recovery|backup) codes.*:|private keys\n=+)\r?\n\n?|kv put |secrets set |secret generic "
)
_WORDS = "password|passwd|pwd|secret|token|[_ ]key|apikey|密码|密钥"
_EDGE = r"(?:[|,\t]|│|  )"
_CELL = rf"""(?i:{_WORDS})["*` ]*{_EDGE}|\S *{_EDGE}[\w "*`]*(?i:{_WORDS})["*` \r]*$"""
RULES = [
    Rule(
        "passwords|secret|credential|api_?keys|= data =|e keys|y codes|p codes|kv put ",
        _HOLDERS,
        _entries,
        one_line=False,
    ),
    Rule("insert into ", "(?i)insert into ", _inserted),
    Rule(
        "|".join(rf"""{word}["*` ]?[*\r\n|,\t \xe2]""" for word in _WORDS.split("|")),
        rf"^[^=;:{{}}]*(?:{_CELL})[^=;:{{}}]*$",
        _read,
    ),
    Rule(
        'kind"?: ?"?secret|type"?: ?"?opaque|type"?: ?"?kubernetes',
        r"""kind"?: ?"?Secret\b|type"?: ?"?(?:Opaque|kubernetes\.io/)""",
        _kubernetes_secret,
    ),
]
