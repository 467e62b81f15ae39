"""Whether a value is a real secret, rather than a placeholder, a piece of code or a sentence."""

from .escapes import plain
from .matching import Near, word_set
from .names import Name

_JUDGED = 300  # the start of a value is enough to tell
_PLACEHOLDER = Near(
    r"\[masked|\$\{[\w{ !#]|\{\{|\$\([A-Za-z]|\#\{\w|<%|%\(\w+\)|\{[A-Za-z_][\w.\[\]'\"()]*\}|\*\*\*|•|●|…|\.\.\."
    r"|\A(?:<.*>?|\[.*\]|\{.*\}|\(.*\)|%\w+%|(?:%[-.\d]*[a-z]\W*)+|__\w+__|@\w+@|[^A-Za-z0-9\x80-\xff]*|(.)\1*)\Z"
    r"|\A\\?\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?|\d|env:\w+)(?:[-/:.\[].*)?\Z|\A[:@][a-z_]+\Z"
    r"|(?i:xxxx|\Axxx|xxx\Z|redacted|placeholder|(?:\A|[-_ <])your|[-_ ]here\Z|\Achange[-_ ]?(?:me|this)(?![0-9])"
    r"|replace[-_ ]?(?:me|with|this)|\A(?:insert|enter|paste|todo|dummy|example|sample)(?:[-_ ][a-z_ -]*)?\Z)"
    r"|你的|您的|请输入|请填|此处"
)
_REFERENCE = Near(
    r"(?:~|\.{1,2})?/[a-z._][\w.@-]*(?:/[\w.@-]*)+\Z|\.{1,2}/|~/|[A-Za-z]:[\\/]|[a-z][a-z0-9+]*://|arn:|projects/"
    r"|(?:env|file|vault|ssm|secretref|classpath):"
    r"|[\w./-]+\.(?:pem|key|json|txt|ya?ml|p12|pfx|jks|crt|pub|env|py|[jt]s|html)\Z"
    r"|[\^~>=<v]*\d+(?:\.[\dx]+){1,3}(?:-[\w.]+)?\Z|\d{4}-\d\d-\d\d|sha\d+[:-]"
    r"|ssh-(?:rsa|ed25519)|-----|\^.*[\[\\(.$]|\(\?"
    r"|[a-z][a-z0-9.-]*:\d{2,5}\Z|0x[0-9a-fA-F]{1,8}[uUlL]*\Z|-\d+\Z|\d<<|qr/"
    r"|\#[0-9a-fA-F]{6}\Z|\[.{1,40}\]\S*[*+]|.*\\[wds][*+]|(?:string|boolean|number)\?\Z"
    r"|[\d.]+(?:[mnu]?s|[mhd]|px|r?em|%|[kKMG]i?B?)\Z"
)
_NOT_VALUES = word_set(
    "true false null none nil undefined yes no on off nan empty unset default required optional string str int bool "
    "boolean number integer any object bytes text varchar char password passwd "
    "pass pwd token key value test foo bar baz "
    "fake hidden masked missing invalid incorrect wrong expired unknown enabled "
    "disabled include omit use-credentials same-origin "
    "await new self this lambda function async typeof not void unsigned const var let return if else set ok error "
    "failed n/a tbd bearer basic digest inherit read write never always auto secretstr env prompt changed removed "
    "denied example unchanged encrypted plain plaintext md5 scram-sha-256 sha256 base64 utf-8 utf8 oauth2 hs256 rs256"
)
_SENTENCE_WORDS = word_set(
    "the a an options option flag argument is are was be to of for in on or and not no must "
    "should can cannot will with from your this that it if "
    "when by as at please enter invalid incorrect required wrong new confirm forgot reset use used optional too"
)
_ABOUT_SECRETS = Near(r"(?i)passw|passphrase|secret|token|credential|key|pwd|auth|(?<![a-z])pass(?![a-z])")
_FIELD = Near(
    r"(?i)(?:(?:x|api|access|refresh|auth|id|client|user|db|new|old|current"
    r"|confirm|csrf|xsrf|session|private|secret|app"
    r"|bearer|reset|forgot|change|hashed|amz|security|github|aws|get|set|proxy|oauth|public|plain|raw|jwt"
    r"|the|stored|invalid|expired|missing|bad|wrong|no|update|use|fetch|save|clear)[-_]?)*"
    r"(?:passw(?:or)?d|passphrase|secret|token|credential|key|pwd|pass|auth(?:orization)?)s?"
    r"(?:[-_]?(?:hash|field|input|id|name|confirm(?:ation)?|reset|value|expired|invalid"
    r"|missing|required|error|changed|[0-9]))?\Z"
)
_WORDS_ONLY = Near(r"[A-Za-z_$][A-Za-z_$.:/-]*\d?\Z")
_CONSTANT = Near(r"_?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\Z")
_PIECES = Near(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_CONSONANTS = Near(r"(?i)[b-df-hj-np-tv-xz]{5}")
_HEX = Near(r"(?:0x)?[0-9a-fA-F-]{16,}\Z")
_UUID = Near(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\Z")
_ID = Near(r"[a-z]{2,10}[_-][A-Za-z0-9]+\Z|[a-z0-9]+(?:-[a-z0-9]+){2,}\Z|[0-9A-Z]{26}\Z")
_GENERATED = Near(r"(?=.*[0-9]|[A-Za-z]{20})[\w+/~*-]+=*\Z")
CODE_NAME = Near(
    r"_*[a-z]+\d{0,3}(?:_[a-z]+\d{0,3}|_\d)+\Z"
    r"|_*[a-z]+\d{0,3}(?:[A-Z](?![b-df-hj-np-tv-xz]{4})[a-z]+\d{0,3})+\Z|[a-z]{1,4}\d\Z|_+[a-z]+\Z"
)
_HAS_STRUCTURE = Near(r"[^A-Za-z0-9]|[\w.-]+[=:]|.*[/(\[<{,;]|.*\.[A-Za-z_]|\D*\Z")
_C_NAME = Near(r"_?[A-Z][A-Z0-9]{0,10}(?:_(?:[A-Z0-9]{1,11}|[a-z]{1,11}))+\Z")
_JUMBLED = Near(r"[a-z][A-Z0-9]+[a-z]{1,2}[A-Z0-9]|[A-Z][a-z][A-Z]{2}")
_CAMEL_WORDS = Near(
    r"(?!.*[b-df-hj-np-tv-xz]{4})[A-Za-z][a-z]+(?:[A-Z]{1,4}[a-z]{2,}(?:128|160|256|512"
    r"|32|64)?|Of|To|In|By|Is|On|Id){2,}[A-Z]{0,4}\Z"
)
_SCATTERED = Near(r"\d\D+\d+\D|(?i:[b-df-hj-np-tv-xz]{6})")
_TURNS = Near(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]|[A-Z][A-Z][a-z])")
_DIGIT = Near(r"[0-9]")
_PASSWORD_MARK = Near(r"[A-Za-z].*[0-9]|[0-9].*[A-Za-z]|\w[!@#$%^&*+=?~]+\w|\w[!#$%^&*]\Z|\A[0-9]{6,}\Z")


def looks_random(value: bytes) -> bool:
    """Whether this reads like generated characters rather than like words."""
    value = value[:_JUDGED]
    if len(value) < 8 or b" " in value:
        return False
    if len(value) < 12 and not (value.isalnum() and _JUMBLED.regex.search(value)):
        return False
    if _C_NAME.regex.match(value) or _CAMEL_WORDS.regex.match(value):
        return False
    if _HEX.regex.match(value):
        return not value.replace(b"-", b"").isdigit()
    if len(value) >= 16 and value.isalnum() and (value.islower() or value.isupper()) and _SCATTERED.regex.search(value):
        return True
    in_words = sum(len(word) for word in _PIECES.regex.findall(value) if not _CONSONANTS.regex.search(word))
    turns = len(_TURNS.regex.findall(value))
    if _DIGIT.regex.search(value):
        return turns * 8 >= len(value) and in_words < 0.72 * len(value)
    return in_words < 0.6 * len(value) and (turns * 5 >= len(value) or value.isalpha())


def looks_generated(value: bytes) -> bool:
    """Random, and not in the form of an id, a path or a placeholder."""
    value = value[:_JUDGED]
    harmless = _ID.regex.match(value) or is_uuid(value) or _REFERENCE.regex.match(value) or is_placeholder(value)
    return len(value) >= 16 and not harmless and bool(_GENERATED.regex.match(value)) and looks_random(value)


def is_uuid(value: bytes) -> bool:
    return bool(_UUID.regex.match(value))


def is_placeholder(value: bytes) -> bool:
    value = value[:_JUDGED]
    return value.lower() in _NOT_VALUES or bool(_PLACEHOLDER.regex.search(value))


def looks_like_password(value: bytes) -> bool:
    """For places where most words are not secrets, such as a sentence."""
    value = value[:_JUDGED]
    if len(value) < 6 or is_placeholder(value) or _REFERENCE.regex.match(value) or _CONSTANT.regex.match(value):
        return False
    return bool(_PASSWORD_MARK.regex.search(value)) or looks_random(value)


def looks_like_data(value: bytes) -> bool:
    """Like a password, and unlike the name of a variable."""
    return looks_like_password(value) and b" " not in value and not CODE_NAME.regex.match(value)


def looks_like_lone_password(value: bytes) -> bool:
    """For a word with nothing around it, which might as well be a setting, a call or a file."""
    return looks_like_data(value) and not _HEX.regex.match(value) and not _HAS_STRUCTURE.regex.match(value[:_JUDGED])


def is_sentence(value: bytes) -> bool:
    words = value.lower().split()
    if len(words) < 2:
        return False
    return (
        not _SENTENCE_WORDS.isdisjoint(words)
        or value.rstrip().endswith((b".", b":", b"?"))
        or (bool(_ABOUT_SECRETS.regex.search(value)) and len(words) < 4 and not _DIGIT.regex.search(value))
    )


def is_secret(name: Name, written: bytes) -> bool:
    """For a value that is known to be a literal."""
    value = plain(written[:_JUDGED]).strip()
    if len(value) < 3 or is_placeholder(value) or is_placeholder(written) or _REFERENCE.regex.match(value):
        return False
    if name.trust == "in-url":
        return name.kind == "api-key" and len(value) >= 24 and _is_generated_key(value)
    if name.trust == "doubtful" and name.kind == "password" and name.shouted:
        return looks_like_lone_password(value) and (not value.islower() or looks_random(value))
    if name.trust == "doubtful":
        return len(value) >= 16 and looks_random(value) and (name.shouted or not is_uuid(value))
    if looks_random(value):
        return True
    if not value.isascii() and not _DIGIT.regex.search(value):
        return name.trust == "any" and name.shouted
    if b" " in value:
        words = len(value.split())
        return (name.trust == "any" and not is_sentence(value)) or (name.kind == "secret" and words in (12, 24))
    if _CONSTANT.regex.match(value) and not value[-2:].isdigit():
        return False
    if _WORDS_ONLY.regex.match(value):
        return _words_are_secret(name, value)
    return name.trust == "any" or (
        len(value) >= (4 if name.kind == "password" else 6) and _is_more_than_number(name, value)
    )


def _is_more_than_number(name: Name, value: bytes) -> bool:
    return not value.replace(b".", b"").isdigit() or name.kind == "password" or len(value) >= 10


def _is_generated_key(value: bytes) -> bool:
    return looks_random(value) and not _HEX.regex.match(value) and value.rstrip(b"=").translate(None, b"+/").isalnum()


def _words_are_secret(name: Name, value: bytes) -> bool:
    """Such as "sunshine" or "my-dev-secret", but not the name of a field, such as "access_token"."""
    if _ABOUT_SECRETS.regex.search(value):
        names_a_field = _FIELD.regex.match(value) or b"." in value or b":" in value or b"/" in value
        return not names_a_field or (name.shouted and name.trust == "any" and value == b"secret")
    if name.trust == "any" or (name.shouted and value.islower() and len(value) >= 20 and b"." not in value):
        return True
    return (
        len(value) >= (8 if name.shouted or name.kind == "password" else 20) and b"." not in value and b"_" not in value
    )
