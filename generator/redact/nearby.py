"""The net under the other rules: a value that looks secret, has no name of its own, and follows talk of a secret."""

from collections.abc import Iterator

from .matching import Find, Near, Rule
from .values import looks_generated, looks_like_lone_password

_REACH = 200
_LINE = r"(?: *\d+(?:\t|→))?[ \t]*"
# Places where a value stands without a name. The group that matched is the place.
_UNNAMED = Near(
    rf"""\n{_LINE}(?P<alone>[^\s"'\x80-\xff]{{6,4000}}+)(?=[ \t\r]*(?:\n|\Z))"""
    r"""|(?:[Vv]alue|VALUE)["']?[ \t]*[:= ][ \t]*["']?(?P<value>[^\s"',]{6,4000}+)"""
    r"""|(?:send_?[kK]eys|type|fill|send(?:line)?|setValue|val|string\(\d+\)|->)[ (]["'](?P<typed>[^\s"'\\]{6,100}+)"""
    r"""|(?:[(,] *b?["']| -[a-z] | / |[ \t]{2})(?P<argument>[\w+/=-]{20,4000}+)(?![.\w])"""
)
_NOT_A_SECRET = Near(r"(?i)sha-?\d|md5|hash|digest|checksum|fingerprint|commit|public|\.pub|certificate|git |example")
_DIGEST = Near(r"[0-9a-fA-F]+\Z")


def _reader(kind: str, pattern: str) -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        first = _UNNAMED.regex.search(data, end, end + _REACH)
        found = first and _UNNAMED.regex.match(data, first.start())
        if not found or data.count(b"\n", end, found.start()) > 2 or not (place := found.lastgroup):
            return
        value = found[place]
        if looks_generated(value):
            secret = place != "argument" or not _DIGEST.regex.match(value)
        else:
            secret = kind == "password" and place != "argument" and looks_like_lone_password(value)
            secret = secret and not (
                place == "alone" and (value.islower() or data[end : found.start()].count(b"\n") > 1)
            )
        if secret and not _NOT_A_SECRET.regex.search(data, max(0, start - 12), found.start(place)):
            yield Find(*found.span(place), kind)

    return Rule(pattern, read)


RULES = [
    _reader("password", "[Pp]ass(?:word|wd|phrase)|PASSWORD|密码"),
    _reader(
        "secret",
        r"[Ss]ecret|SECRET|[Cc]redential|(?i:api[ _-]?key|access[ _-]?(?:key|token)|(?:auth|api)[ _-]token)|_KEY|_TOKEN"
        r"|Auth\(|Fernet\(|AES\.new\(|SecureString|keyName|A[KS]IA[A-Z0-9]|LTAI|AKID|(?i:ak/sk)|密钥|令牌",
    ),
]
