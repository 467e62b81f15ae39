"""Whether a value is secret.

Under a secret's name, a value is secret unless it has the form of code or of a placeholder and is also made of words.
A generated password may pass one of those tests by chance, but hardly both. Elsewhere a value must look like a secret.
"""

from functools import lru_cache

from .escapes import plain
from .matching import LazyRegex, word_set
from .names import SecretName
from .words import HEX, JUDGED, VOCABULARY, looks_random, pieces, reads_as_words

# These are placeholders and ordinary data, in forms that password generators almost never produce.
_STAND_IN = LazyRegex(
    r"""(?sx) .*\[masked.* | [^A-Za-z0-9\x80-\xff]{1,5} | (.)\1* | .*(?:•|●|…|你的|您的|请输入|请填|此处).*
    | [\w-]{0,16}\*{5,}[\w-]{0,6} | (?:[a-z]{2,8}[-_][\w-]{0,12}|eyJ[\w.]*|\w{0,6})(?:\.\.\.|\*{3,})\w{0,4}
    | (?:[\w-]*[-_])?(?:xxx+|XXX+)
    | .*(?:x{7}|X{7}).* | \$?\{\{(?:\ .*)? | <%=?(?:\ .*)? | (?:%[-.\d]*[a-z]\W{0,2})+ | [$%]\d | \$[A-Za-z]{1,3}
    | \\?\$?\{(?:[A-Z][A-Z0-9_]*|[a-z_][a-z0-9_.]*|\d?)(?::?[-?][\w ]*)?\} | (?:\{[a-z_]*\d?\}\W?)+
    | \\?\$[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+ | [a-z][a-z0-9+]{1,15}://.* | arn:aws.* | sha\d+[:-].* | ssh-(?:rsa|ed25519).*
    | (?:<|\$?\{)[^\ ]*(?:(?i:passw|secret|token)|KEY|Key)[^\ ]*[>}];? | ~/\.[a-z]{3,}/.*
    | -----.* | [A-Z]:\\+[A-Za-z ]{3,}\\.* | [\^~>=<v]*\d+(?:\.[\dx]+){1,3}(?:-[a-z\d.]+)? | \d{4}-\d\d-\d\d.*
    | 0x[0-9a-fA-F]{1,8}[uUlL]* | -\d+ | \d<<\d+ | \#[0-9a-fA-F]{6} | [\d.]{1,7}(?:[mnu]?s|[mhd]|px|r?em|%|[kKMG]i?B?)
    | .*\[\^?(?:a-z|A-Z|0-9).* | \^.*\\[wds].*\$ | \[\^?\\[wWdsS].*[*+] | \d{1,3}(?:,\d{3})+
    | (?:~|\.{1,2})?(?:/\.?[a-z][a-z_.-]+\d{0,2}){2,}/? | \$\([a-z][a-z0-9_./-]*\)? | /(?:tmp|srv|opt|var|app|root)"""
)
# Matches a name in snake_case, UPPER_CASE or camelCase. A random value changes case too often to match.
_NAME = r"_*+(?:[A-Z][A-Z0-9_]*+|[A-Z]?[a-z][a-z0-9_]*+(?:[A-Z]{1,4}[a-z]{2,}+\d*+|Id|_[A-Z]++)*+(?:[A-Z]{2,4})?)"
_NAMES = LazyRegex(rf"\W*+(?:(?:{_NAME}|\d[\da-z]*+)(?:\W++|\Z))++")
# Short names such as "usrPswd" or "hostIP" do not change case this often. Generated values such as "QbBvGxE" do.
_ODD_CAPITALS = LazyRegex(r"(?=.{6}).*(?:[a-z][A-Z]+[a-z]+[A-Z]|[A-Z][a-z][A-Z]{2}|[A-Z]{2}[a-z]+[A-Z])")
_TEXT = r"""[\w .,:/=@|'"\x80-\xff-]*+"""
_TEMPLATE = (
    rf"{_TEXT}(?:\\?[$\#]\{{|\$?\{{\{{|%\(|\$\(|<%=?)(?:[.!]?{_NAME}(?:[-:.|/\[(}})].*)?|.*\ .*)"
    rf"|.*\{{{_NAME}(?:[.\[(].*)?\}}.*"
    rf"|<+{_TEXT}>+|<{_NAME}(?:-{_NAME})*|\[{_TEXT}(?:\(.*\).*)?\]|@{_NAME}\.{_NAME}\(.*\)|\{{{_TEXT}\}}|\({_TEXT}\)"
    r"|[<\[{(].*\ .*"
)
# Templates, variables, paths and text such as "your-key-here" are placeholders only if they also read as words.
_REFERENCE = LazyRegex(
    f"(?sx){_TEMPLATE}"
    r"""
    | \+[\w.()]+\+ | %\w+% | __\w+__ | @\w+@ | [:@!][a-z_]+ | (?:string|boolean|number)\?
    | [a-z_]+(?:\|[a-z_]+(?::[\w,]+)?)+
    | \\?\$(?:env:)?(?:[A-Z_]+|[A-Z]?[a-z_]+(?:[A-Z][a-z]{2,})*)\d?(?:[-/:.\[].*)?
    | (?:~|\.{1,2}|/[a-z]{3,}|/Users|/Library|/Volumes)/[\w.@/-]+ | /[a-z_.-]+
    | [A-Za-z]:[\\/].* | (?:projects/|(?:env|file|vault|ssm|secretref|classpath):).*
    | [\w./-]+\.(?:pem|key|json|txt|ya?ml|p12|pfx|jks|crt|pub|env|py|[jt]s|html) | [a-z][a-z0-9.-]*:\d{2,5}
    | (?i: (?:[a-z_ -]*[-_ ])?(?:your[a-z]*|here|redacted|placeholder|replace[-_ ]?(?:me|with|this))(?:[-_ ][a-z_ -]*)?
    | (?:change[-_ ]?(?:me|this)|insert|enter|paste|todo|dummy|example|sample)(?:[-_ ][a-z_ -]*)? )"""
)
_CONSTANT = LazyRegex(r"_?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+(?<!\d\d)")
_PLAIN_NAME = LazyRegex(r"[A-Za-z_][A-Za-z_.:/-]*(?:\d|-?(?:32|64|256))?")
_ABOUT_SECRETS = LazyRegex(r"(?i)passw|\bpasse?\b|passphrase|secret|token|credential|key|pwd|auth")
_FUNCTION_WORDS = word_set(
    "the a an is are was be to of for in on or and not no can will with from your this that it if when by as at too"
)
_INSTRUCTIONS = word_set(
    "must should cannot please enter invalid incorrect required wrong confirm forgot reset use used optional option "
    "options flag argument"
)


@lru_cache(maxsize=4096)
def is_placeholder(value: bytes) -> bool:
    """Whether this stands for a value, or says where one is, or is the name of a field or an option."""
    value = value[:JUDGED]
    if _STAND_IN.fullmatch(value):
        return True
    if _REFERENCE.fullmatch(value) and (b" " in value or _NAMES.fullmatch(value)) and reads_as_words(value, 0.65):
        return True
    return bool(_PLAIN_NAME.fullmatch(value)) and VOCABULARY.issuperset(pieces(value)) and value != b"secret"


def is_sentence(value: bytes) -> bool:
    """Whether this is a sentence, such as a label or an error message. Passphrases are seldom written as one."""
    words = value.lower().split()
    if len(words) < 2 or not reads_as_words(b" ".join(word for word in value.split() if len(word) > 2) or b"the", 0.6):
        return False
    if not _INSTRUCTIONS.isdisjoint(words) or value.endswith((b".", b":", b"?")):
        return True
    about_secrets = _ABOUT_SECRETS.search(value) and words[0] != b"my"
    if _FUNCTION_WORDS.isdisjoint(words):
        return bool(about_secrets) and len(words) < 4 and not _DIGIT.search(value)
    return bool(about_secrets) or value[:1].isupper() or words[0] in _FUNCTION_WORDS


def is_secret(name: SecretName, written: bytes) -> bool:
    """Whether a value that is known to be a literal is a secret."""
    value = plain(written[:JUDGED]).strip()
    if b"%" in written and not (reads_as_words(value, 0.5) if value.isascii() else _FOREIGN.fullmatch(value)):
        value = written[:JUDGED]  # a generated password may hold "%e9" or "%20" by chance
    if len(value) < 3 or is_placeholder(value) or (value != written and is_placeholder(written)):
        return False
    if name.trust == "doubtful":
        if name.kind == "password" and name.in_capitals:
            return looks_like_lone_password(value) and (not value.islower() or looks_random(value))
        return looks_like_key(value) and (name.in_capitals or not is_uuid(value))
    if name.trust == "in-url":
        return name.kind == "api-key" and len(value) >= 24 and looks_generated(value) and not HEX.fullmatch(value)
    if is_sentence(value) or (
        _CONSTANT.fullmatch(value) and (_known_letters(value) > 2 or name.trust != "any") and reads_as_words(value)
    ):
        return False
    if not value.isascii() and _FOREIGN.fullmatch(value):  # a label in another language
        return name.trust == "any" and name.in_capitals
    if name.kind != "password" and len(value) < (10 if value.replace(b".", b"").isdigit() else 4):
        return False
    if name.trust == "any":
        return value != b"secret" or name.kind == "password" or name.in_capitals
    # Several words under a name such as "token" are seldom a secret, except for a wallet's phrase of 12 or 24 words.
    if b" " in value:
        return len(value.split()) in (12, 24) and name.kind == "secret"
    if (
        not name.in_capitals
        and name.kind == "token"
        and (value.isupper() or _COMPOSED.match(value))
        and reads_as_words(value, 0.7)
    ):
        return False
    if _PLAIN_NAME.fullmatch(value) and (reads_as_words(value) or (len(value) < 8 and not _ODD_CAPITALS.match(value))):
        is_variable = _JOINED.search(value) and _NAMES.fullmatch(value)
        return len(value) >= (8 if name.in_capitals or name.kind == "password" else 20) and not is_variable
    return len(value) >= (4 if name.kind == "password" else 6)


_VARIABLE = LazyRegex(r"[(\[{]*[-*&!$@]{0,2}[A-Za-z_]\w*+(?:(?:[?!]?\.|::|->)[#$]?[A-Za-z_]\w*+)*+[?!]?")
_NUMBERED = LazyRegex(r"\d\d\d?\d?(?<![a-z]32|[a-z]64|[a-z]16)(?<!256)[?!]?\Z")
_NO_VARIABLE = LazyRegex(r"(?i)my|super|top|very|strong|[-!].*(?-i:[A-Z])")
_ARGUMENTS = LazyRegex(r"""[(\[]b?(["'`])(?:.*\1(?:[)\]]+|[)\]]+\.[a-z].*|,.*[)\]])|[a-z_./-]*|[A-Z_]*)\Z""")
_TERSE = LazyRegex(r"[a-z_.]*(?:[(\[][a-z_.,:+*-]*\d?[-+:]?[)\]]?)+[a-z_.]*|[(\[{\\=>|!&*/-]+|\d?\*[(<a-z][a-z]*|/\^.*")


def _known_letters(value: bytes) -> int:
    return sum(len(word) for word in pieces(value) if word in VOCABULARY and len(word) > 1)


@lru_cache(maxsize=4096)
def is_code(value: bytes, *, expected: bool) -> bool:
    """Whether an unquoted value is code. `expected` is true where code is usual, as in an argument list."""
    value = _ARGUMENTS.regex.sub(b"(", value) if len(value.partition(b"(")[0].partition(b"[")[0]) > 2 else value
    if _TERSE.fullmatch(value) and (len(value) < 8 or reads_as_words(value, 0.5)):
        return True
    if not (head := _VARIABLE.match(value)):
        return False
    known, follows = _known_letters(head[0]), value[head.end() : head.end() + 1]
    if known < 6 and not expected and not _NAMES.fullmatch(head[0]):
        return False
    if follows:
        if follows not in (b"([{<,;)}|=+*/?%" if expected else b"(["):
            return known > 4 and follows in b"{<"
        if expected:
            return known > 2 or (len(head[0]) > 2 and reads_as_words(value, 0.6))
        is_call = len(head[0]) > 4 and value[-1] in b"([)]"
        return known > 4 or (is_call and (_known_letters(value) > 7 or reads_as_words(value)))
    if _NUMBERED.search(value) or (_NO_VARIABLE.match(value) and not expected):
        return False
    if len(value) < (8 if expected else 3) and not _DIGIT.search(value) and not _ODD_CAPITALS.match(value):
        return True
    return (expected or known > 2 or (known > 0 and b"." in value)) and reads_as_words(
        value, 0.5 if known > 4 else 0.75
    )


_DIGIT = LazyRegex(r"[0-9]")
_FOREIGN = LazyRegex(
    r"(?:[A-Z]*[a-z ,.:!?'()/-]*(?:[\xc3-\xd1][\x80-\xbf]|[\xe2-\xf0][\x80-\xbf]{2,3}|(?<![^ ])[A-Z]))++"
    r"[A-Za-z ,.:!?'()-]*"
)
_JOINED = LazyRegex(r"[._:/]")
_UUID = LazyRegex(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# A name made of several parts, such as the cache key "setup-uv-1-x86_64" or the design token "color.primary.500".
_COMPOSED = LazyRegex(
    r"[A-Za-z][a-z]+[-/:](?:[a-z0-9._]+[-/:]){2}|[A-Za-z][a-z]{2,}[-_][a-z]{3,}[-/:]|(?:[a-z]{2,}\.){2,}\d{1,3}\Z"
)
_ID = LazyRegex(r"[a-z]{2,10}[_-][A-Za-z0-9]+|[a-z0-9]+(?:-[a-z0-9]+){2,}|[0-9A-Z]{26}")
_GENERATED = LazyRegex(r"(?=.*[0-9]|[A-Za-z]{20})[\w+/~*-]+=*")
_CODE_NAME = LazyRegex(
    r"_*[a-z]+\d{0,3}(?:_[a-z]+\d{0,3}|_\d)+|[a-z]{1,4}\d|_+[a-z]+"
    r"|_*[a-z]+\d{0,3}(?:[A-Z](?![b-df-hj-np-tv-xz]{4})[a-z]{2,}\d{0,3})+"
)
_HAS_STRUCTURE = LazyRegex(r"[^A-Za-z0-9]|[\w.-]+[=:]|.*[/(\[<{,;]|.*\.[A-Za-z_]|[A-Za-z_.-]*\Z")
_PASSWORD_MARK = LazyRegex(r"\A(?=[^A-Za-z]*+[A-Za-z])\D*+\d|\w[!@#$%^&*+=?~]+\w|\w[!#$%^&*]\Z|\A[0-9]{6,}\Z")


def is_uuid(value: bytes) -> bool:
    return bool(_UUID.fullmatch(value))


def looks_like_key(value: bytes) -> bool:
    return (
        len(value) >= 16
        and value.isascii()
        and looks_random(value)
        and not _COMPOSED.match(value)
        and not is_placeholder(value)
    )


def looks_generated(value: bytes) -> bool:
    """Whether the value is random, and does not have the form of an id, a path or a placeholder."""
    value = value[:JUDGED]
    return (
        bool(_GENERATED.fullmatch(value)) and not _ID.fullmatch(value) and looks_like_key(value) and not is_uuid(value)
    )


def looks_like_password(value: bytes) -> bool:
    """Whether the value looks like a password. Used in prose and other places where most words are not secrets."""
    value = value[:JUDGED]
    marked = len(value) >= 6 and (_PASSWORD_MARK.search(value) or looks_random(value))
    return bool(marked) and not is_placeholder(value) and not _CONSTANT.fullmatch(value)


def looks_like_data(value: bytes) -> bool:
    """Whether the value looks like a password, and not like the name of a variable."""
    return looks_like_password(value) and b" " not in value and not _CODE_NAME.fullmatch(value)


def looks_like_lone_password(value: bytes) -> bool:
    """Whether a word with no context looks like a password, and not like a setting, a call or a file name."""
    return looks_like_data(value) and not HEX.fullmatch(value) and not _HAS_STRUCTURE.match(value[:JUDGED])
