"""Secrets that are given in an English or Chinese sentence."""

from collections.abc import Iterator

from .literals import value_at, whole_end
from .matching import Find, Near, Rule
from .values import is_placeholder, is_sentence, looks_like_password, looks_random

_MARKUP = r"(?:\*\*)?"
_ENGLISH = Near(
    rf"{_MARKUP}(?: \([^()\n]{{1,40}}\))?(?:(?: (?:(?:is|was) [a-z]+ed )?(?:for|of|to|on|in|I"
    rf"|we|you|that|from)(?: [^\s:]{{1,60}}){{1,6}}?)?"
    r"(?: (?:is|was|are|should be|will be|has been|been|remains)(?: (?:now|still|just|set to|reset to|changed to))?:?"
    r"| (?:set |reset |changed |updated |rotated )?(?:to|as):?|'s| ?:| =| -| —| ->| →)"
    rf"|(?P<directly>)){_MARKUP}\s{{1,4}}{_MARKUP}"
)
_ANY_CHINESE = r"(?:[\xe4-\xe9][\x80-\xbf]{2})"
_CHINESE = Near(
    rf"""(?:\*\*|["'](?=:))?(?:（[^\n]{{1,40}}?）|\([^\n()]{{1,40}}\))?{_ANY_CHINESE}{{0,6}}?"""
    rf" ?(?P<says>(?:是|为|為|成|用|叫|は|：|:|=|＝)+)?{_MARKUP}(?:\s|　){{0,4}}{_MARKUP}(?=[!-~]|“|‘|「)"
)
_ACCOUNT = Near(r"[A-Za-z][\w.@-]{1,40} ?/ ?")
_NOT_DATA = Near(
    r"(?i)\[|[\w.]+@[a-z-]+\.[a-z]"
    r"|\w+(?:\.\w+)*[(\[]|\d+[-a-z]{1,10}\Z"
    r"|(?:sha|aes|rsa|md|argon|pbkdf|utf|base|ed|sm|bcrypt|[a-z]+-(?=[\d-]+\Z))-?\d[\w-]{0,8}\Z"
)


def _given(data: bytes, position: int, kind: str, *, certain: bool) -> Iterator[Find]:
    if not (value := value_at(data, position)):
        return
    end = whole_end(data, value)
    if not value.quoted:
        end -= 2 * (data[position - 2 : position] == b"**" and data[end - 2 : end] == b"**")
        end -= data[end - 1 : end] == b"?"
    text = data[value.start : end]
    if certain and kind == "password" and text.count(b" ") > 1 and text.islower() and not is_sentence(text):
        yield Find(value.start, end, kind)
    if b" " in text or not text.isascii() or _NOT_DATA.regex.match(text):
        return
    if kind == "password":
        quoted_word = certain and value.quoted and text.isalpha() and text.islower() and len(text) > 5
        is_pin = certain and text.isdigit() and len(text) >= 4 and b"PIN" in data[max(0, position - 12) : position]
        secret = looks_like_password(text) or is_pin or (quoted_word and not is_placeholder(text))
    else:
        secret = looks_like_password(text) and looks_random(text) and len(text) >= 16 and b"," not in text
    if secret:
        yield Find(value.start, end, kind)


def _english(kind: str) -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if lead := _ENGLISH.regex.match(data, end, end + 300):
            yield from _given(data, lead.end(), kind, certain=lead[0].rstrip().endswith(b" is"))

    return Rule(rf"(?i)\b(?:{_ENGLISH_WORDS[kind]})\b", read, rf"(?i)\b(?:{_ENGLISH_WORDS[kind]})[ *']")


def _chinese(kind: str) -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if lead := _CHINESE.regex.match(data, end, end + 120):
            yield from _given(data, lead.end(), kind, certain=bool(lead["says"]))

    return Rule(_CHINESE_WORDS[kind], read)


def _after_account(data: bytes, start: int, end: int) -> Iterator[Find]:
    if account := _ACCOUNT.regex.match(data, end):
        yield from _given(data, account.end(), "password", certain=False)


def _named_afterwards(data: bytes, start: int, end: int) -> Iterator[Find]:
    return _given(data, start, "password", certain=False)


_ENGLISH_WORDS = {
    "password": "password|passphrase|passcode|pwd|pw|pin|(?:verification|security|one-time|2fa) code",
    "token": "token|secret|(?:api|access|secret|license|private|the|this|my|new|your|our) key",
}
_CHINESE_WORDS = {
    "password": "密码|密碼|口令|授权码|提取码|验证码|パスワード",
    "token": "密钥|秘钥|密鑰|金鑰|令牌|凭证|凭据|私钥|(?i:token|key|secret|sk) ?(?:是|为|：)",
}
RULES = [
    Rule(
        r"(\S+) (?:as|is|for) (?:the|my|your|a|its) (?:\w+ )?password",
        _named_afterwards,
        "(?:as|is|for) (?:the|my|your|a|its) (?:\\w+ )?password",
    ),
    *map(_english, _ENGLISH_WORDS),
    *map(_chinese, _CHINESE_WORDS),
    Rule(
        r"(?:(?i:credentials|creds|log ?in|sign in)(?: (?:are|is|with|as))?:? "
        r"|(?:账号|帐号|账户|用户名)/?密码(?:是|为|：|:| )*)",
        _after_account,
    ),
]
