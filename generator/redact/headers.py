"""Credentials in URLs and HTTP headers."""

from collections.abc import Iterator

from .escapes import plain
from .matching import Find, Near, Rule
from .names import secret_name
from .values import is_placeholder, is_uuid, looks_like_password, looks_random

_SCHEME = Near(
    r"(?i)(?:Bearer|Basic|Token|Bot|ApiKey|Api-Key|Key|Negotiate|NTLM|SSWS|Splunk|GenieKey|OAuth|DPoP|JWT) +"
)
_CREDENTIAL = Near(r"[\w+/=.~:|%!-]*[\w+/=]")
_SIGNED = Near(r"""(?i)(?:signature|response|token|sig)=["']?([\w+/=%.-]{12,})""")
_COOKIE = Near(r""" ?([\w.%$-]{1,80})=("?)([^\s;"'\\\x7f-\xff]*)\2(;?)""")
_SESSION_COOKIE = Near(r"(?i)sess|sid|auth|token|jwt|csrf|xsrf|login|remember|ticket|secret|key")
_WORDY = Near(r"(?:[A-Z]?[a-z]+[_-])+\d+\Z")
_ENCODED = Near(r"[A-Za-z0-9+/]{6,}={0,2}\Z")


def authorization(data: bytes, start: int, end: int) -> Iterator[Find]:
    scheme = _SCHEME.regex.match(data, start, end)
    signed = _SIGNED.regex.search(data, start, min(end, start + 500))
    if signed and not (scheme and scheme[0].lower().startswith(b"bearer")):
        yield Find(*signed.span(1), "token")
    elif found := _CREDENTIAL.regex.match(data, scheme.end() if scheme else start, end):
        value = found[0]
        basic = scheme and _ENCODED.regex.match(value) and not value[1:].islower() and not value.isupper()
        followed = data[found.end() : found.end() + 3]
        credible = looks_like_password(value) if scheme else looks_random(value)
        cut_short = followed.startswith((b"(", b"...", b"*", "…".encode()))
        if (credible or (basic and len(value) % 4 == 0)) and not cut_short:
            yield Find(*found.span(), "token")


def cookies(data: bytes, start: int, end: int) -> Iterator[Find]:
    for _ in range(200):
        if not (pair := _COOKIE.regex.match(data, start, end)):
            return
        name, value = pair[1], plain(pair[3])
        named = _SESSION_COOKIE.regex.search(name) or secret_name(name)
        if (named and looks_like_password(value)) or (
            len(value) >= 16 and looks_random(value) and value[:1] != b"$" and not _WORDY.regex.match(value)
        ):
            yield Find(*pair.span(3), "cookie")
        if not pair[4]:
            return
        start = pair.end()


def _bearer(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_random(data[start:end]) and not is_placeholder(data[start : end + 3]):
        yield Find(start, end, "token")


_PORT = Near(r"\d{1,5}(?:[/?#]|\Z)")


def _url_password(data: bytes, start: int, end: int) -> Iterator[Find]:
    value = data[start:end]
    if not is_placeholder(plain(value)) and not (_PORT.regex.match(value) and not value.isdigit()):
        yield Find(start, end, "password")


def _url_token(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_random(data[start:end]) and not is_uuid(data[start:end]):
        yield Find(start, end, "token")


def _cookie_jar(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_random(data[start:end]):
        yield Find(start, end, "cookie")


_USER = r"""[^\s:/"'`<>\[\]?#]*(?:\[masked-[a-z0-9-]+\])?"""


def _cookie_flag(data: bytes, start: int, end: int) -> Iterator[Find]:
    return cookies(data, start, len(data))


RULES = [
    Rule(
        r"/(?:[a-z]+-password|password[-_/]reset|reset|verify|invite|magic-link|activate)/([\w-]{20,})",
        _url_token,
        "(?:password|reset|verify|invite|link|activate)/",
    ),
    Rule(
        r""""name": ?"[\w.-]*(?i:sess|sid)[\w.-]*", ?"value": ?"([^"]+)\x22""",
        _cookie_jar,
        r'(?i:session|sid)", ?"value',
    ),
    Rule(r"""\s(?:-b|--cookie) ["']?([\w.-]+=)""", _cookie_flag, "-b |--cookie "),
    Rule(
        r"[?&#](?:code|ticket|session|session_?id|auth_?code|appid)=([\w.~%/+-]{20,})",
        _url_token,
        "[?&#](?:code|ticket|sess|auth|appid)",
    ),
    # A password often holds "@" or "/" that nobody encoded, so it runs to the last "@" before the host.
    Rule(
        rf"""://{_USER}:([^\s"'`/@]*(?:/[^\s"'`/@:]*)?(?:@[^\s"'`/@,;]*)*)@[\w\[$<{{%/]""",
        _url_password,
        r"://[^\s/]*:\S*@",
    ),
    Rule(r"://([\w.~%-]{16,})(?::|:x-oauth-basic)?@", _url_token, r"://[^\s/]*@"),
    Rule(r"""\w:([^\s"'`:]+)@(?:tcp|unix)\(""", _url_password, r"@(?:tcp|unix)\("),
    Rule(r"""jdbc:oracle:\w+:\w+/([^\s"'@]+)@""", _url_password, "jdbc:oracle"),
    Rule(r"(?:[Bb]earer|BEARER)[ +]+([\w+/=.~|-]{15,}[\w=])", _bearer, "(?i)bearer[ +]"),
    Rule(r"\t(?:TRUE|FALSE)\t[0-9]+\t[^\t]+\t(\S+)", _cookie_jar, r"E\t[0-9]"),
]
