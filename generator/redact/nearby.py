"""The net under the other rules: a value that looks secret, has no name of its own, and follows talk of a secret."""

from collections.abc import Iterator

from .matching import Find, Near, Rule
from .values import looks_generated, looks_like_lone_password

_REACH = 200
_LINE = r"(?: *\d+(?:\t|→))?[ \t]*"
# Places where a value stands without a name. The group that matched is the place.
_UNNAMED = Near(
    rf"""(?:\n[-=]{{4,80}}\r?)?\n{_LINE}(?P<alone>[^\s"'\x80-\xff]{{6,4000}}+)(?=[ \t\r]*(?:\n|\Z))"""
    r"""|(?:[Vv]alue|VALUE)["']?[ \t]*[:= ][ \t]*["']?(?P<value>[^\s"',]{6,4000}+)"""
    r"""|(?:send_?[kK]eys|type|fill|send(?:line)?|setValue|val|string\(\d+\)|->)[ (]["'](?P<typed>[^\s"'\\]{6,100}+)"""
    r"""|(?:[(,] *b?["']| -[a-z] | / |[ \t]{2})(?P<argument>[\w+/=-]{20,4000}+)(?![.\w])"""
)
_NOT_A_SECRET = Near(r"(?i)sha-?\d|md5|hash|digest|checksum|fingerprint|commit|public|\.pub|certificate|git ")
_SENTENCE = Near(r"[a-z ]{3,200}\n")
_DIGEST = Near(r"[0-9a-fA-F]+\Z")


def _unnamed_after(kind: str, pattern: str) -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        first = _UNNAMED.regex.search(data, end - 1, end + _REACH)
        found = first and _UNNAMED.regex.match(data, first.start())
        if not found or data.count(b"\n", end, found.start()) > 2 or not (place := found.lastgroup):
            return
        value = found[place]
        if looks_generated(value):
            announced = place != "alone" or len(value) == 32 or not _SENTENCE.regex.match(data, end)
            secret = (place != "argument" and announced) or len(value) == 32 or not _DIGEST.regex.match(value)
        else:
            secret = kind == "password" and place != "argument" and looks_like_lone_password(value)
            secret = secret and not (place == "alone" and value.islower() and not value[-3:].isdigit())
        if secret and not _NOT_A_SECRET.regex.search(data, max(0, start - 12), found.start(place)):
            yield Find(*found.span(place), kind)

    return Rule(pattern, read)


_MENTIONS = r"(?i:passw|pwd|secret|credential|hmac|api.?key)|(?:\b|_)(?i:key|token|auth)\b|密钥|秘钥|令牌|密码"
_LOGINS = (
    r"(?i:passw|pwd|log[ _]?in|superuser|create_?user|credential|bcrypt|wifi|connect\(|bind\w*\()"
    r"|[Aa]uth(?:[^o]|oriz)| /p\b|root ?/|admin ?/|密码|账号"
)
_LOGIN = Near(rf"(?:{_LOGINS})[^\n]*\Z")
_MENTION = Near(
    r"(?i:passw|pwd|secret|credential|hmac|(?<![a-z])(?:api)?(?:key|token|auth)(?![a-z]))[^\n]*\Z"
    r"|(?:Key|Token|Auth(?!or)|密钥|秘钥|令牌|密码)[^\n]*\Z"
)
_HAS_OWN_NAME = Near(
    r"""(?:\w["']?\]? ?[:=] ?"""
    r"""|(?i:id|base64|request|session|trace|nonce|named?|file|ssh-\w+|nistp\d+|编号)\W{1,4})["']?\Z"""
)
_WORD_AND_NUMBER = Near(r"(?!(?i:error|errno|rfc|line|build|port|version))[A-Za-z]{5,}_?\d{3,4}\Z")


def _chosen(data: bytes, start: int, end: int) -> Iterator[Find]:
    if not _NUMBERED_THING.regex.match(data, start, end):
        yield Find(start, end, "password")


def _generated(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_generated(data[start:end]):
        yield Find(start, end, "secret")


def _generated_after_mention(data: bytes, start: int, end: int) -> Iterator[Find]:
    """A random word later on the line of a mention, unless it is called something else."""
    value = data[start : min(end, start + 300)]
    if data[end : end + 1] in (b".", b"(", b":", b"@") and data[end + 1 : end + 2].isalnum():
        return
    if (mention := _MENTION.before(data, start, 70)) and looks_generated(value):
        is_digest = _DIGEST.regex.match(value) and len(value) != 32
        doubted = _HAS_OWN_NAME.before(data, start, 16) or _NOT_A_SECRET.before(data, start, len(mention[0]) + 12)
        if not is_digest and not doubted:
            yield Find(start, end, "secret")


def _chosen_after_mention(data: bytes, start: int, end: int) -> Iterator[Find]:
    value = data[start:end]
    marked = data[start - 1 : start] in (b'"', b"'") and not value.islower()
    marked = marked or not value.replace(b"_", b"").isalnum() or bool(_WORD_AND_NUMBER.regex.match(value))
    ends = not data[end : end + 2].lstrip(b".-_/@")[:1].isalnum()
    chosen = marked and ends and looks_like_lone_password(value) and not _NUMBERED_THING.regex.match(value)
    if chosen and _LOGIN.before(data, start, 70) and not _HAS_OWN_NAME.before(data, start, 16):
        yield Find(start, end, "password")


_NUMBERED_THING = Near(
    r"(?i:issue|bug|pr|gh|bpo|ticket|case)#|[a-z-]+[@#]\d\d?\Z|(?i:base|sha|argon|windows|user|test)\d+\Z"
)
RULES = [
    # A whole string in the commonest form of a password needs no mention.
    Rule(r"""["']([A-Z][a-z]{2,}(?:[!@$][0-9]{3,}[!@#$]?|[0-9]{3,}!))["']""", _chosen, "[a-z][!@$][0-9]{3}|[0-9]{3}!"),
    Rule(
        r"([A-Za-z0-9][\w+/-]{19,}=*)[`\"']? (?:as|is|for) (?:the|my|your|an?) (?:\w+ )?(?:key|token|secret)",
        _generated,
        " (?:the|my|your|an?) (?:API |api |access |auth |new |client )?(?:key|token|secret)",
    ),
    Rule(
        rf"""(?:{_MENTIONS}).*?[\s"'`(,\x80-\xff]([A-Za-z0-9][\w+/-]{{19,}}=*)""", _generated_after_mention, _MENTIONS
    ),
    # As people choose them: a word, perhaps a sign, and a number.
    Rule(
        rf"""(?:{_LOGINS}).*?[\s"'`\x80-\xff]((?:[A-Za-z]{{3,}}[!@#$%&*]"""
        rf"""|[A-Za-z][a-z]{{3,}}_?)[0-9]{{2,}}[!@#$%&*]?)""",
        _chosen_after_mention,
        _LOGINS,
    ),
    _unnamed_after("password", "[Pp]ass(?:word|wd|phrase)|PASSWORD|密码"),
    _unnamed_after(
        "secret",
        r"[Ss]ecret|SECRET|[Cc]redential|(?i:api[ _-]?key|access[ _-]?(?:key|token)|(?:auth|api)[ _-]token)|_KEY|_TOKEN"
        r"|Auth\(|Fernet\(|AES\.new\(|SecureString|keyName|A[KS]IA[A-Z0-9]|LTAI"
        r"|AKID|\(.AC[0-9a-f]|(?i:ak/sk)|密钥|令牌",
    ),
]
