"""Telling words from generated characters."""

from functools import lru_cache

from .matching import LazyRegex, word_set

JUDGED = 300  # bytes at the start of a value that are looked at
# These words are common in the names of variables, types and fields, and as option values. None counts as a password.
VOCABULARY = word_set(
    "true false null none nil undefined yes no on off nan empty unset default required optional string str int bool "
    "boolean number integer any object bytes byte text varchar char uint array list dict map option type buffer data "
    "password passwords passwd passphrase pass pwd pw token tokens key keys secret secrets credential credentials "
    "creds auth authorization api x access refresh id client user db new old current confirm confirmation csrf xsrf "
    "session private app bearer reset forgot change hashed hash amz security github aws get set proxy oauth public "
    "plain raw jwt the stored invalid expired missing bad wrong update use fetch save clear field input name value val "
    "test foo bar baz fake hidden masked incorrect unknown enabled disabled include omit same origin await self this "
    "lambda function async typeof not void unsigned const var let return if else ok error failed n a tbd basic digest "
    "inherit read write never always auto env environ prompt changed removed denied example unchanged encrypted "
    "plaintext md scram sha base utf hs rs config cfg conf settings options opts args argv kwargs params props req "
    "request res response body form ctx os process result item node match line arg cls info state local module vault "
    "sensitive cls hmac std store header headers provider manager cookie"
)
# Nearly every random key switches between cases and digits in one of these ways, and few lines of text do.
MIXED = "(?:[A-Za-z][0-9]+[A-Za-z]|[a-z][A-Z]+[a-z][A-Z]|[A-Z][A-Z][a-z]+[A-Z][A-Z])"
_PIECE = LazyRegex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CONSONANT = "[b-df-hj-np-tv-xz]"
_UNSAYABLE = LazyRegex(
    rf"{_CONSONANT}{{5}}|\A{_CONSONANT}+\Z|[aeiou]{{4}}|q[^ul]|[jv][^aeiouysc]|z[^aeiouyz]|x[^aeiouyptcm]"
    r"|[^aeiouynbdsc][jq]|[^aeiouynzt][xz]|\A(?:[^aeiouysc][^aeiouyhlrws]|[lrmnh][^aeiouy])"
)
_FREE = b"._-/:,()[] '\""  # separators, which `reads_as_words` does not count
_BRACKETED = LazyRegex(r"[$#]?\{+([\w. ]*)\}+|<([\w .-]+)>|\A\\?[$%@!:]")


def pieces(value: bytes) -> list[bytes]:
    """The words of a name such as `dbPassword` or `DB_PASSWORD`, in lower case."""
    return [piece.lower() for piece in _PIECE.regex.findall(value)]


@lru_cache(maxsize=8192)
def _is_word(piece: bytes) -> bool:
    return (piece in VOCABULARY and len(piece) > 1) or (len(piece) > 2 and not _UNSAYABLE.search(piece))


def reads_as_words(value: bytes, share: float = 0.75) -> bool:
    """Whether pronounceable words make up at least this share of the value."""
    value = value[:JUDGED]
    in_words = sum(len(piece) for piece in pieces(value) if _is_word(piece))
    counted = value if value.isalnum() else _BRACKETED.regex.sub(rb"\1\2", value).translate(None, _FREE)
    return in_words >= max(1, share * len(counted))


HEX = LazyRegex(r"(?:0x)?[0-9a-fA-F-]{16,}")
_JUMBLED = LazyRegex(r"[a-z][A-Z0-9]+[a-z]{1,2}[A-Z0-9]|[A-Z][a-z][A-Z]{2}|[0-9][a-z][A-Z]|[A-Z][0-9][a-z]{1,2}[A-Z]")
_C_NAME = LazyRegex(r"_?[A-Z][A-Z0-9]{0,10}(?:_(?:[A-Z0-9]{1,11}|[a-z]{1,11}))+")
_CAMEL_WORDS = LazyRegex(
    rf"(?!.*{_CONSONANT}{{4}})[A-Za-z][a-z]+"
    r"(?:[A-Z]{1,4}[a-z]{2,}(?:128|160|256|512|32|64)?|Of|To|In|By|Is|On|Id){2,}[A-Z]{0,4}"
)
_SCATTERED = LazyRegex(rf"\d\D+\d+\D|(?i:{_CONSONANT}{{6}})")
_TURNS = LazyRegex(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]|[A-Z][A-Z][a-z])")


@lru_cache(maxsize=4096)
def looks_random(value: bytes) -> bool:
    """Whether the value is clearly generated. False does not mean that it reads as words."""
    value = value[:JUDGED]
    if len(value) < 8 or b" " in value or (len(value) < 12 and not (value.isalnum() and _JUMBLED.search(value))):
        return False
    if HEX.fullmatch(value):
        return not value.replace(b"-", b"").isdigit()
    if len(value) >= 16 and value.isalnum() and (value.islower() or value.isupper()):
        return bool(_SCATTERED.search(value)) or len(_UNSAYABLE.regex.findall(value.lower())) > 2
    if _C_NAME.fullmatch(value) or _CAMEL_WORDS.fullmatch(value) or reads_as_words(value, 0.7):
        return False
    return len(_TURNS.regex.findall(value)) * 8 >= len(value) or (
        value.isalpha() and not value.islower() and not value.isupper()
    )
