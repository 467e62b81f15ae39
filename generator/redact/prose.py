"""Secrets that are given in an English or Chinese sentence, right after the word that says what they are."""

from collections.abc import Iterator

from .literals import value_at, whole_end
from .matching import Find, LazyRegex, Rule
from .values import is_placeholder, is_sentence, looks_like_key, looks_like_password
from .words import MIXED, looks_random

_MARKUP = r"(?:\*\*)?"
# The group "says" matches words such as "is" or "改成". After them, even a plain word is taken for the password.
_ENGLISH = LazyRegex(
    rf"{_MARKUP}(?: \([^()\n]{{1,40}}\))?(?:(?: (?:(?:is|was) [a-z]+ed )?(?:for|of|to|on|in|I"
    rf"|we|you|that|from)(?: [^\s:]{{1,60}}){{1,6}}?)?"
    r"(?:(?P<says> (?:is|was|are|should be|will be|has been|been|remains)(?: (?:now|still|just|simply|literally))?"
    r"(?: (?:set|reset|changed) to)?:?| (?:set|reset|changed|updated|rotated) to:?)"
    rf"|(?P<to> to)| as|'s| ?:| =| -| —| ->| →)|){_MARKUP}\s{{1,8}}(?:```\w*\s+)?{_MARKUP}"
)
_ANY_CHINESE = r"(?:[\xe4-\xe9][\x80-\xbf]{2})"
_CHINESE = LazyRegex(
    rf"""(?:\*\*|["'](?=:))?(?:（[^\n]{{1,40}}?）|\([^\n()]{{1,40}}\))? ?(?P<about>{_ANY_CHINESE}{{0,6}}?)"""
    rf" ?(?P<says>(?:是|为|為|成|了|用|叫|は|：|:|=|＝)+)?{_MARKUP}(?:\s|　){{0,4}}{_MARKUP}(?=[!-~]|“|‘|「)"
)
_NOT_DATA = LazyRegex(
    r"(?i)[\[{\\]|[\w.]+@[a-z-]+\.[a-z]|(?:[a-z_]+|[a-z_]\w*+(?:\.\w++)+)[(\[]|[a-z]+[!?]\Z"
    r"|\d+(?-i:[-+a-z]{1,10}|[A-Z]{1,3})\Z"
    r"|(?:sha|aes|rsa|md|argon|pbkdf|utf|base|ed|sm|bcrypt|[a-z]+-(?=[\d-]+\Z))-?\d[\w-]{0,8}\Z"
    r"|(?:oauth|saml|tls|http)[v/]?\d(?:\.\d)?(?:/[a-z]+\d?)*\Z"
)
# These words describe a password and are not one, as in "the password is expired".
_PREDICATE = LazyRegex(
    r"(?i).*(?:[^e]ed|tten|ing|[^f]ly|[ai]ble|[sto]ive|ous|less|[nt]al|[ae]nt|ary|ful|ory|[ei]te)\Z"
    r"|(?:un|in|non)?(?:correct|valid|safe|secure|known|set|clear)\Z|(?:weak|strong|short|long|blank|right|fine|good|okay|there|here|below|above|gone|lost"
    r"|sent|kept|shown|given|taken|chosen|stolen|written|broken|forgotten|random|unique|simple|easy|hard|ready|secret"
    r"|stale|fresh|common|complex|public|done|that|what|which|mine|yours|his|hers|theirs|one|it|them|me|us|so|too|now"
    r"|also|only|still|something|nothing|bcrypt|scrypt|ascii|unicode|dynamic|static|weaker|stronger|longer|shorter)\Z"
)
_ENDS_CLAUSE = LazyRegex(
    r"""[*`"']*(?:[.,;!)](?:\s|\Z)|[ \t]*(?:\r?\n|\Z)| (?:and|but|btw|now|for|on|if|-|\()|[\x80-\xff])"""
)
_PHRASE = LazyRegex(r"[a-z]{3,}(?: [a-z]{3,}){3,23}(?=\.?(?:\r?\n|\Z))")
_WITH = LazyRegex(r"(?i)\b(?:with|use|using|try|and)(?: the)? \Z")
_CHANGES = LazyRegex(r"(?i)\b(?:set|reset|changed?|updated?) (?:\S+ ){0,3}\Z")
_ADVERBS = LazyRegex(r"(?:就|还|也|都|默认|已经|已|应该|统一|改|换|设置|设|重置|修改|我|的|了)*")


def _given(data: bytes, position: int, kind: str, *, outright: bool) -> Iterator[Find]:
    if not (value := value_at(data, position)):
        return
    end = whole_end(data, value)
    if (
        outright
        and kind == "password"
        and (phrase := _PHRASE.match(data, position))
        and not is_sentence(b"X " + phrase[0])
    ):
        end = end if any(map(_PREDICATE.match, phrase[0].split())) else phrase.end()
    elif not value.quoted:
        end -= 2 * (data[position - 2 : position] == b"**" and data[end - 2 : end] == b"**")
        end -= data[end - 1 : end] == b"?"
    text = data[value.start : end]
    if kind != "password":
        secret = looks_like_key(text) and b"," not in text and b"=" not in text.rstrip(b"=")
    elif outright and (text.replace(b"-", b"").replace(b" ", b"").isalpha() or text.isdigit()) and len(text) > 3:
        stands_alone = value.quoted or (_ENDS_CLAUSE.match(data, end) and not _PREDICATE.match(text))
        secret = (bool(stands_alone) or looks_random(text)) and not is_placeholder(text) and not is_sentence(text)
    else:
        secret = looks_like_password(text) and b" " not in text and text.isascii()
    if secret and not _NOT_DATA.match(text):
        yield Find(value.start, end, kind)


def _english(kind: str, clues: str, words: str) -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if lead := _ENGLISH.match(data, end, end + 300):
            outright = bool(lead["says"] or (lead["to"] and _CHANGES.before(data, start)))
            outright = outright or (
                lead[0] == b" " and bool(_WITH.before(data, start)) and data[end + 1 : end + 2] in b"\"'`"
            )
            yield from _given(data, lead.end(), kind, outright=outright)

    # Most mentions of a token are not about a credential, so something random must follow within ten words.
    follows = "" if kind == "password" else rf"(?:\S+ ){{0,10}}\S*{MIXED}"
    return Rule(clues, rf"\b((?i:{words}))(?:\*\*|'s)?:?\**[ \t]{follows}", read)


def _chinese(kind: str, clues: str, words: str) -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if lead := _CHINESE.match(data, end, end + 120):
            yield from _given(data, lead.end(), kind, outright=bool(lead["says"] and _ADVERBS.fullmatch(lead["about"])))

    return Rule(clues, words, read)


_PASSWORD = "密码|密碼|口令|授权码|提取码|激活码|验证码|"
_PASSWORD += "パスワード|비밀번호|пароль|Пароль|contraseña|senha|mot de passe|kennwort"
_KEY = "密钥|秘钥|密鑰|金鑰|令牌|凭证|凭据|私钥"
RULES = [
    Rule(
        " password",
        r"(\S+) (?:as|is|for) (?:the|my|your|a|its) (?:\w+ )?password",
        lambda data, start, end: _given(data, start, "password", outright=data[start] in b"\"'`"),
    ),
    _english(
        "password",
        "pass[wpc]|pwd|pw[\\s*':]|pin[\\s*':]|(?:tion|rity|time|2fa|very|kup) code",
        "password|passphrase|passcode|pwd|pw|pin|(?:verification|security|one-time|2fa|recovery|backup) code",
    ),
    _english(
        "token",
        "token[\\s*':]|secret[\\s*':]| key[\\s*':]|pat[\\s*':]|cookie[\\s*':]",
        "(?:api|access|secret|license|private|the|this|my|new|your|our) key|token|secret|pat|cookie",
    ),
    _chinese("password", _PASSWORD, f"(?i:{_PASSWORD})"),
    _chinese("password", r"password ?[\xe4-\xe9]|pwd ?[\xe4-\xe9]", r"((?i:password|pwd)) ?[\xe4-\xe9]"),
    _chinese(
        "token",
        f"{_KEY}|token ?[\\xe4-\\xef]|key ?[\\xe4-\\xef]|secret ?[\\xe4-\\xef]",
        f"{_KEY}|(?i:token|key|secret) ?(?:是|为|：)",
    ),
]
