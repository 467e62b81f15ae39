"""Unnamed values that look secret and stand near a keyword about secrets or logging in."""

from collections.abc import Iterator

from .matching import LINE_PREFIX, Find, LazyRegex, LazyWords, Rule, as_kind, line_around
from .values import is_placeholder, is_uuid, looks_generated, looks_like_lone_password, looks_like_password
from .words import MIXED, looks_random, reads_as_words

_LOGIN_WORDS = (
    r"passw|pwd|passphrase|requirepass| pass |_pw|credential|creds|log ?in|log ?on|logged in|logging in|sign in"
    r"|signin|superuser|username|create_?user|account|bcrypt|wi-?fi|cwjap|keychain|connect\(|bind_s\("
    r"|auth[ (]|_auth\W|authenticat|密码|口令|账号|帐号|账户|登录|登陆|用户名"
)
# This includes commands such as "openssl rand", which print a secret without calling it one.
_KEY_WORDS = (
    r"secret|token|key|credential|hmac|fernet\(|aes\.new\(|securestring|a[ks]ia[a-z0-9]|ltai|akid|\(.ac[0-9a-f]|ak/sk"
    r"| pat |bearer|openssl rand|urandom|randombytes|pwgen|genpsk|base64 -d|base64 --decode|密钥|秘钥|令牌|凭证|凭据"
)
_KEYWORDS = f"{_LOGIN_WORDS}|{_KEY_WORDS}"
ANY_KEYWORD = LazyWords(_KEYWORDS)
_ACCOUNTS = "root|admin|administrator|sa|postgres|guest|elastic"
_NEAR_LOGIN = LazyWords(_LOGIN_WORDS)
# "key" and "token" count as words, and not inside "keyboard" or "tokenizer".
_NEAR_KEY = LazyRegex("(?i)" + _KEY_WORDS.replace("token|key", "(?:token|key)s?(?-i:(?![a-z]))(?<!monkey)"))
_NOT_A_SECRET = LazyRegex(
    r"(?i)sha-?\d|md5|hash|digest|checksum|fingerprint|commit|pub(?:lic|key)|\.pub|certificate(?!.key)|git |cache"
    r"|idempoten|(?:next|page|site|host).?(?:key|token)|gpg"
)
_HAS_OWN_NAME = LazyRegex(
    r"""(?:\w["']\]? ?[:=] ?|\w[:=]|[_.-]\w+ ?[:=] |[a-z][A-Z]\w* ?[:=] """
    r"""|(?i:id|base64|request|session|trace|nonce|named?|file|ssh-\w+|nistp\d+|user|编号)(?!, ["'])\W{1,4})["']?\Z"""
)
_NUMBERED_THING = LazyRegex(
    r"(?i)(?:issue|bug|pr|gh|bpo|ticket|case)#|(?-i:[a-z-]+)[@#]v?\d\d?\Z|\w+@[a-z]+\d{0,2}\Z"
    r"|[a-z]+![01]\Z|\w*sha\d+\Z"
    r"|(?:base|sha|argon|windows|chrome|firefox|user|test|error|errno|rfc|line|build|port|version|ed|[a-z]*sa)\d+\Z"
)
# Matches passwords that people choose: a word and a number ("maple2031"), or letters and digits with a symbol.
_CHOSEN = LazyRegex(
    r"(?=.*[A-Za-z])(?=.*\d)[\w.-]++[!@#$%^&*?][\w!@#$%^&*?+-]*|[A-Za-z][a-z]{3,}_?\d{3,}|[A-Z][a-z]+\d{5,}"
)
_QUOTED_CHOSEN = LazyRegex(r"""(?:["'`][A-Z]|(?<=, )["'][a-z])(?:[a-z]{3,}_?\d{2,}|[a-z]*\d+[a-z]+\d[a-z0-9]+)["'`]""")
_UNLIKE_WORDS = LazyRegex(f"[0-9]|{MIXED}")
_WORD = LazyRegex(r"(?<![\w./:@$%\\+#-])[A-Za-z0-9+/][\w!@#$%^&*?+/~-]{5,}+=*+(?![(\[:=]|\.\w)")


def _looks_chosen(value: bytes) -> bool:
    shaped = _CHOSEN.fullmatch(value) or (
        len(value) < 20 and value.isalnum() and not value.islower() and looks_random(value)
    )
    return bool(shaped) and len(value) <= 40 and looks_like_lone_password(value) and not _NUMBERED_THING.match(value)


def _is_digest(value: bytes) -> bool:
    return len(value) != 32 and not value.strip(b"0123456789abcdefABCDEF")


def _on_the_line(data: bytes, start: int, end: int) -> Iterator[Find]:
    first, last = line_around(data, start, end)
    for word in _WORD.regex.finditer(data, first, last):
        value, at = word[0].rstrip(b"*?"), word.start()
        if not _UNLIKE_WORDS.search(value):
            continue
        before, after = max(first, at - 80), min(last, word.end() + 24)
        if len(value) >= 20 and looks_generated(value):
            # Forty hex digits may be a commit id, so they count only right after a word about secrets.
            reach = max(before, at - 16) if _is_digest(value) and data[at - 2 : at] != b": " else before
            announced = _has_keyword(data[reach:at]) or _CALLED_KEY.match(data, word.end())
            kind = "secret" if announced and not _NOT_A_SECRET.search(data, before, at) else ""
        else:
            quoted = _QUOTED_CHOSEN.match(data, max(0, at - 1)) and not _NUMBERED_THING.match(value)
            kind = "password" if (quoted or _looks_chosen(value)) and _NEAR_LOGIN.search(data, before, after) else ""
        if kind and (
            not _HAS_OWN_NAME.before(data, at, 16)
            or (_VAGUE_NAME.before(data, at, 16) and _NEAR_LOGIN.search(data, before, after))
        ):
            yield Find(at, at + len(value), kind)


_VAGUE_NAME = LazyRegex(r"""\b(?:key|login)["']?[:=] ?["']?\Z""")
_CALLED_KEY = LazyRegex(r"""[`"']? (?:as|is|for) (?:the|my|your|an?) (?:\w+ )?(?:key|token|secret)""")
_PAIR = LazyRegex(r"""([A-Za-z][\w.@\\-]{1,40})[*`"']*( ?/ ?|:| )[*`"']*([!#-&*+\-.0-9?-Z^_a-z~]{4,60}+)(?![/(\[:=])""")
_ACCOUNT = LazyRegex(f"(?i){_ACCOUNTS}")
# The second half of a pair may instead be a file, a version, an image's tag, a commit, an address or "Repository#12".
_NO_PASSWORD = LazyRegex(
    r".*\.[a-z]{1,5}|v?\d+\.[\d.]+(?:-\w+)?|\d{1,5}|[a-z0-9]+(?:[-.][a-z0-9]+)+|(?=.*[a-f])[0-9a-f]{7,}"
    r"|.*@[a-z]\S*\..*|[\w.-]+#(?:PR-)?\d{1,3}|[a-z.-]+#\d+"
)


def _pair(data: bytes, start: int, end: int) -> Iterator[Find]:
    """An account and its password, as in "admin / Kq7!mzPw92".

    A weak password counts only after a well-known account name, and near a word about logging in.
    """
    if not (pair := _PAIR.match(data, start)) or is_placeholder(value := pair[3].rstrip(b"*.?")):
        return
    known, spaced = _ACCOUNT.fullmatch(pair[1]), pair[2] == b" / "
    if not known and not looks_like_password(value):
        return
    keyword = _NEAR_LOGIN.search(data, max(0, start - 120), pair.end() + 30)
    if _NO_PASSWORD.fullmatch(value) and not (spaced and keyword) and not (known and b"#" in value):
        secret: object = False
    elif _looks_chosen(value):
        secret = known or keyword or not (value.isalnum() or value.islower() or pair[2] == b" ")
    elif looks_like_password(value):
        secret = keyword and (known or spaced) and pair[2] != b" "
    else:
        secret = keyword and known and (spaced or value.startswith(pair[1])) and value.isalpha()
    if secret and (known or pair[2] != b" "):
        yield Find(pair.start(3), pair.start(3) + len(value), "password")


_INNER = "[!#-&(-_a-~]"
_UNUSUAL = f"{_INNER}{{3}}[0-9!@%^*]|[0-9!@%^*]{_INNER}{{3}}|[a-z][A-Z]+[a-z][A-Z]|[a-z][A-Z]{{3}}"
_BEFORE_WORD = rf"""{LINE_PREFIX}(?:=> |\d\) )?["'`]?"""
_LONE_WORD = LazyRegex(rf"""{_BEFORE_WORD}({_INNER}++)["'`]?\s*\Z""")
_ANNOUNCES = LazyRegex(r"(?m)(?::|：)\**\s*$|^(?:PS |\(\w+\) |\[.*?\])?\S*[$#>%] |^\W*(?:[-=]{4}|cat |echo )| --[a-z]")


def _has_keyword(line: bytes) -> bool:
    return bool(_NEAR_KEY.search(line) or _NEAR_LOGIN.search(line))


def _on_a_later_line(data: bytes, start: int, end: int) -> Iterator[Find]:
    """A word that has a line to itself, below the line that announces it or the command that prints it."""
    word = _LONE_WORD.match(data, data.rfind(b"\n", start, end) + 1, end)
    if not word or len(value := word[1]) < 6:
        return
    start, end = word.span(1)
    lines = [line for line in data[max(0, start - 400) : start].split(b"\n")[:-1] if line.strip(b" \t\r")]
    nearest = next((back for back in (1, 2, 3)[: len(lines)] if _has_keyword(lines[-back])), 0)
    if not nearest or _NOT_A_SECRET.search(lead := b"\n".join(lines[-nearest:])):
        return
    login, announced = _NEAR_LOGIN.search(b"\n".join(lines[-3:])), _ANNOUNCES.search(lead)
    if looks_generated(value.removeprefix(b"base64:")):
        secret: object = announced or not _is_digest(value)
    elif announced and len(value) >= 12 and not reads_as_words(value, 0.5) and not _STRUCTURED.search(value):
        secret = looks_like_password(value) and (not is_uuid(value) or lead.rstrip(b"`\n").endswith(b":"))
    else:
        secret = login and looks_like_lone_password(value) and (not value.islower() or value[-3:].isdigit())
    if secret:
        yield Find(start, end, "password" if login else "secret")


_STRUCTURED = LazyRegex(
    r"\A(?:[A-Z_]{4,}|[\w.-]?[a-z_.-]{2,}\d*)[=:]\w|//|\A[a-z]{2,10}[_-][A-Za-z0-9]+\Z|\.[a-z]{2,4}\Z|[,;]\Z|/.*\."
    r"|\A[a-z_.]+[(\[].*[)\]]\Z"
)


def _entered(data: bytes, start: int, end: int) -> Iterator[Find]:
    """A value that is typed into a field, or is named just "value", soon after a word about secrets."""
    value, reach = data[start:end], max(0, start - 200)
    if looks_generated(value) or (value.isalnum() and len(value) >= 16 and _SHOWN.search(data, reach, start)):
        keyword = _NEAR_KEY.search(data, reach, start) or _NEAR_LOGIN.search(data, reach, start)
    else:
        keyword = _PASSWORD.search(data, reach, start) if looks_like_lone_password(value) else None
    if keyword and not _NOT_A_SECRET.search(data, max(reach, keyword.start() - 12), start):
        yield Find(start, end, "password" if keyword.re is _PASSWORD.regex else "secret")


_SHOWN = LazyRegex("SecureString|SecretString|vault.azure")
_PASSWORD = LazyRegex("(?i)passw|密码")
_NUMBERED = r"(?:[A-Za-z][!@#$%^&*_]?[0-9][0-9]|[0-9][A-Za-z!@#$%^&*])"
_SIGNED = r"[a-z0-9][!@#$%^&*]+[a-z]*[0-9]|[0-9][a-z]*[!#$%^&*]"
RULES = [
    # A quoted string such as "Maple@2031" is masked even with no keyword nearby.
    Rule(
        r"[a-z][!@$][0-9]{3}|[0-9]{3}!",
        r"""["']([A-Z][a-z]{2,}(?:[!@$][0-9]{3,}[!@#$]?|[0-9]{3,}!))["']""",
        as_kind("password", _looks_chosen),
    ),
    Rule(
        f"{_LOGIN_WORDS}|root ?[/:]|admin ?[/:]|admin[*`]|{_SIGNED}",
        r"""(?:^|[\s(*`"'\x80-\xff]|: ?)([A-Za-z][\w.@\\-]+)(?:[*`"']* / |[*`]*[/:][*`]*[\w.-]*[0-9!@#$%^&]"""
        rf"""[\w!@#$%^&?+.~-]*(?:[\s*`"'),;\x80-\xff]|$)|/(?:{_ACCOUNTS})| [A-Za-z]\w*[!@#$%^&*]\S)""",
        _pair,
    ),
    Rule(_LOGIN_WORDS, rf"(?i:{_LOGIN_WORDS}).*{_NUMBERED}.*", _on_the_line),
    Rule(_LOGIN_WORDS, rf"[A-Za-z!@#$%^&*_][0-9]\S* (?:\S+ )?(?:\S+ )?(?i:{_LOGIN_WORDS}).*", _on_the_line),
    Rule(_KEY_WORDS, rf"(?i:{_KEY_WORDS}).*{MIXED}.*", _on_the_line),
    Rule(
        "e key|e token|e secret|y key|y token|r key|r token|i key|i token|s token|a token",
        rf"\w{{8}}=*{_CALLED_KEY.source}.*",
        _on_the_line,
    ),
    Rule(
        _KEYWORDS,
        rf"""(?i:{_KEYWORDS}).*\n(?:.*\n)?(?:[ \t\r]*\n|[ \t]*```\w*\r?\n)*{_BEFORE_WORD}"""
        rf"""{_INNER}*(?:{_UNUSUAL}){_INNER}*["'`]?[ \t\r]*$""",
        _on_a_later_line,
        one_line=False,
    ),
    Rule(
        "passw|密码|secret|credential|securestring|keyname|plaintext|api.?key|_key|_token|access.?token",
        r"""(?:(?:[Vv]alue|VALUE|"result|"Plaintext|"encoded)["']?[ \t]*[:= ][ \t]*["']?"""
        r"""|(?:send_?[kK]eys|type|fill|send(?:line)?|setValue|val|string\(\d+\)|->)[ (]["'])"""
        r"""([^\s"',\\]*(?:[0-9]|[a-z][A-Z])[^\s"',\\]*)""",
        _entered,
        one_line=False,
    ),
]
