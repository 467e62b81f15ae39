"""Credentials in URLs and HTTP headers."""

from collections.abc import Iterator

from .escapes import plain
from .matching import Find, LazyRegex, Rule, as_kind
from .names import secret_name
from .values import is_placeholder, is_uuid, looks_like_password
from .words import JUDGED, looks_random

_SCHEME = LazyRegex(
    r"(?i)(?:Bearer|Basic|Token|Bot|ApiKey|Api-Key|Key|Negotiate|NTLM|SSWS|Splunk|GenieKey|OAuth|DPoP|JWT) +"
)
_CREDENTIAL = LazyRegex(r"[\w+/=.~:|%!-]*[\w+/=]")
_SIGNED = LazyRegex(r"""(?i)(?:signature|response|token|sig)=["']?([\w+/=%.-]{12,})""")
_COOKIE = LazyRegex(r""" ?([\w.%$-]{1,80})=("?)([^\s;"'\\\x7f-\xff]*)\2(;?)""")
_SESSION_COOKIE = LazyRegex(r"(?i)sess|sid|auth|token|jwt|csrf|xsrf|login|remember|ticket|secret|key")
_WORDY = LazyRegex(r"(?:[A-Z]?[a-z]+[_-])+\d+\Z")
_ENCODED = LazyRegex(r"[A-Za-z0-9+/]{6,}={0,2}\Z")


def authorization(data: bytes, start: int, end: int) -> Iterator[Find]:
    scheme = _SCHEME.match(data, start, end)
    signed = _SIGNED.search(data, start, min(end, start + 500))
    if signed and not (scheme and scheme[0].lower().startswith(b"bearer")):
        yield Find(*signed.span(1), "token")
    elif found := _CREDENTIAL.match(data, scheme.end() if scheme else start, end):
        value = found[0]
        basic = scheme and _ENCODED.match(value) and not value[1:].islower() and not value.isupper()
        followed = data[found.end() : found.end() + 3]
        credible = len(value) > JUDGED or (looks_like_password(value) if scheme else looks_random(value))
        cut_short = followed.startswith((b"(", b"...", b"*", "…".encode()))
        if (credible or (basic and len(value) % 4 == 0)) and not cut_short:
            yield Find(*found.span(), "token")


def cookies(data: bytes, start: int, end: int) -> Iterator[Find]:
    for _ in range(200):
        if not (pair := _COOKIE.match(data, start, end)):
            return
        name, value = pair[1], plain(pair[3])
        named = _SESSION_COOKIE.search(name) or secret_name(name)
        random = len(value) >= 16 and looks_random(value) and value[:1] != b"$" and not _WORDY.match(value)
        if random or len(value) > JUDGED or (named and looks_like_password(value)):
            yield Find(*pair.span(3), "cookie")
        if not pair[4]:
            return
        start = pair.end()


def _bearer(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_random(data[start:end]) and not is_placeholder(data[start : end + 3]):
        yield Find(start, end, "token")


# In http://host:8080/@scope/name, the text between ":" and "@" is a port and a path, not a password.
_PORT = LazyRegex(r"\d{2,5}[/?#](?![\w+=%]*[A-Z]|(?:[a-z\d+/%]*+[A-Z]){3}[\w+/=%]*\Z)|.*\]:\d|.*\]\Z")
_url_password = as_kind("password", lambda value: not is_placeholder(plain(value)) and not _PORT.match(value))
_url_token = as_kind("token", lambda value: looks_random(value) and not is_uuid(value))
_cookie_value = as_kind("cookie", looks_random)
_USER = r"""[^\s:/"'`<>\[\]?#]*(?:\[masked-[a-z0-9-]+\])?"""
_HOST = r"""(?:[\w.-]*|\[[\w:-]+\]|[$<{%][^\s@]*)(?:[:,/?#\s"'`)>\\;\x80-\xff]|$)"""
RULES = [
    Rule(
        "password/|reset/|verify/|invite/|link/|activate/",
        r"/(?:[a-z]+-password|password[-_/]reset|reset|verify|invite|magic-link|activate)/([\w-]{20,})",
        _url_token,
    ),
    Rule('", ?"value', r""""name": ?"[\w.-]*(?i:sess|sid)[\w.-]*", ?"value": ?"([^"]+)\x22""", _cookie_value),
    Rule(r"e\t[0-9]", r"\t(?:TRUE|FALSE)\t[0-9]+\t[^\t]+\t(\S+)", _cookie_value),
    Rule("-b |--cookie ", r"""\s(?:-b|--cookie) ["']?([\w.-]+=)""", lambda data, at, _: cookies(data, at, len(data))),
    Rule(
        "code=|ticket=|session=|id=",
        r"[?&#](?:code|ticket|session|session_?id|auth_?code|appid)=([\w.~%/+-]{20,})",
        _url_token,
    ),
    # A password often holds "@" or "/" that nobody encoded, so it runs to the last "@" before a host.
    Rule("://", rf"""://{_USER}:((?:[^\s"'`:]|:[^\s"'`/])+)@{_HOST}""", _url_password),
    Rule("://", r"://([\w.~%-]{16,})(?::|:x-oauth-basic)?@", _url_token),
    Rule(r"@tcp\(|@unix\(", r"""\w:([^\s"'`:]+)@(?:tcp|unix)\(""", _url_password),
    # The user id of a VMess or VLESS proxy is its only credential.
    Rule(
        "v[ml]ess",
        r"""\bv[ml]ess(?:://|\b(?:.*\n){0,6}?.*?\b(?:uu)?id"?: ?["']?)([\w+/=-]{36,})""",
        as_kind("token", looks_random),
        one_line=False,
    ),
    Rule("jdbc:oracle", r"""jdbc:oracle:\w+:\w+/([^\s"']+)@""", _url_password),
    Rule("bearer[ +]", r"(?:[Bb]earer|BEARER)[ +]+([\w+/=.~|-]{15,}[\w=])", _bearer),
]
