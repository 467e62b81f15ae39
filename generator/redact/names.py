"""Whether a name, such as DB_PASSWORD or apiKey, says that its value is secret."""

from functools import lru_cache
from typing import Literal, NamedTuple

from .matching import LazyRegex, word_set

# Every secret name contains one of the long or short words. A lone "key" is too common in code and has its own rule.
_SPACED = "api|access|secret|private|license|role|encryption|signing|master|auth|unseal"
LONG_CLUES = (
    r"passw|pass[ _]?phrase|passcode|_pass|_pwd|secret|tokens?[\W\d_]|token(?-i:[A-Z])|credential|seed.?phrase"
    rf"|(?-i:Key)[^e]|(?-i:KEY)|[_.-]key|[ipstvehr]key|key[12m]|keystr|{_SPACED.replace('|', ' key|')} key"
)
LONG_WORD = (
    r"(?i:(?:passw(?:or)?[dt]|pass[_ ]?phrase|passcode|secret|token|credential|_pass|_pwd|seed[_ ]?phrase)s?)"
    rf"(?: ID|[A-Z0-9_.-][\w.-]*)?"
    rf"|(?:(?:[_.-]|app|priv|(?i:{_SPACED}) ?)key|KEY|Key|\bkey(?:[12]|Material|String))[sS]?"
    r"(?:[0-9_-][\w.-]*| Content|Data|Hex|Value|Base64|Bytes|Str(?:ing)?)?"
)
SHORT_CLUES = (
    r"pass[^a-z\r\n]|pwd|pws?[\W\d]|psw|creds|auth[\W\d]|authtok|authoriz|cookie|salt|pepper|psk|jwt|bearer|mnemonic"
    r"|sessid|jsessionid|otp[\W\d]|signature=|recovery.?code|backup.?code|auth.?code|access.?code|pin[\W\d]"
    r"|[\W_]pat\W|sig=|sid=|sid\x22|[\W_][as]k[ =:\x22]"
)
SHORT_WORD = (
    r"(?i:(?:pass|pwd?|psw|auth|authtok|authorization|cookie|creds|salt|pepper|psk|jwt|bearer|mnemonic|sessid|otp"
    r"|signature|jsessionid|(?:\b|_)(?:pin|pat|sig|sid|ak|sk)|(?:recovery|backup|auth|access)[_-]?code)s?[0-9]*)"
    r"|[a-z]Pin"
)
SECRET_WORD = f"(?:{LONG_WORD}|{SHORT_WORD})"


class SecretName(NamedTuple):
    kind: str
    # This decides which values are masked: every literal ("any"), all but plain words ("likely"), only those that look
    # random ("doubtful"), or only a URL's parameter ("in-url").
    trust: Literal["any", "likely", "doubtful", "in-url"]
    in_capitals: bool = False  # the name is in capitals, like an environment variable

    def doubted(self) -> "SecretName":
        return self._replace(trust="likely") if self.trust == "any" else self


_WORDS = LazyRegex(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_VERSIONED = LazyRegex(r"[-.]\d+[-.]\d|\.so\b")  # a package or library
_PASSWORD = SecretName("password", "any")
_BY_ENDING = [
    (b"password passwd passwort passphrase passcode", _PASSWORD),
    (b"secret", SecretName("secret", "any")),
    (
        b"apikey accesskey secretkey privatekey privkey authkey appkey masterkey licensekey",
        SecretName("api-key", "any"),
    ),
    (b"token", SecretName("token", "likely")),
    (b"storepass keypass dbpass requirepass sshpass rootpw bindpw authtok masterauth dbpwd userpwd", _PASSWORD),
    (b"sessid jsessionid", SecretName("cookie", "likely")),
]
_BY_WORD = {
    **dict.fromkeys(word_set("pass pwd pw psw pin"), _PASSWORD),
    **dict.fromkeys(word_set("credential cred psk pepper otp"), SecretName("secret", "likely")),
    **dict.fromkeys(word_set("auth jwt bearer pat"), SecretName("token", "doubtful")),
    **dict.fromkeys(word_set("salt sk ak"), SecretName("secret", "doubtful")),
    **dict.fromkeys(word_set("sig signature sid"), SecretName("signature", "in-url")),
    b"mnemonic": SecretName("secret", "likely"),
    b"authorization": SecretName("authorization", "likely"),
    b"cookie": SecretName("cookie", "likely"),
    b"key": SecretName("api-key", "doubtful"),
}
_BY_PAIR = {
    (b"seed", b"phrase"): SecretName("secret", "any"),
    (b"pass", b"phrase"): _PASSWORD,
    (b"basic", b"auth"): SecretName("password", "likely"),
    (b"auth", b"pass"): _PASSWORD,
    (b"connect", b"sid"): SecretName("cookie", "likely"),
    **{(word, b"code"): SecretName("secret", "likely") for word in word_set("recovery backup auth access")},
}
_CHINESE = [
    (word_set("密码 密碼 口令"), _PASSWORD),
    (word_set("密钥 秘钥 私钥 令牌"), SecretName("api-key", "likely")),
]
_SECRET_KEYS = word_set(
    "api access secret private priv auth app application master license licence "
    "encryption encrypt enc signing sign aes "
    "hmac jwt account shared client service admin subscription session consumer crypto cipher deploy webhook write "
    "functions storage role ssh unseal server preshared fernet activation product integration routing recovery"
)
_SECRET_TOKENS = word_set("api access secret private auth app master encryption signing refresh bearer bot admin root")
# After one of these words, a key or token is not a credential, as in "cache_key" or "next_token".
_HARMLESS = word_set(
    "public pub publishable cache foreign sort partition row range hash idempotency object s file lookup index "
    "group map dict unique dedupe dedup translation i message label redis query state config meta host site gpg "
    "page next continuation pagination cursor sync cancel cancellation resume eos "
    "bos pad unk sep cls mask start end stop "
    "max min num input output total prompt completion cached reasoning first last prev previous current design lock "
    "ask render compiler multi recv websocket socket second single by"
)
_NEUTRAL_ENDINGS = word_set(
    "value val str string b base hex plain plaintext raw text data bytes literal confirmation "
    "prod production dev test staging local live replica readonly ro rw old new admin"
)
# After the secret word, these say that the value only describes the secret.
_DESCRIBING = word_set(
    "id ids address name names file files filename path dir url uri endpoint type types "
    "kind length len size count limit min max "
    "ttl expiry expires expiration expire lifetime timeout age at time date field "
    "fields label prompt hint policy pattern "
    "regex re header param prefix suffix env var ref arn format version usage budget required enabled mode method "
    "algorithm alg error message msg placeholder input class provider manager store source helper command cmd stdin "
    "tar zip gz yaml yml json txt fingerprint digest sha checksum index description title rule "
    "rules strength scope scopes location details ms reset"
)


@lru_cache(maxsize=16384)
def secret_name(name: bytes) -> SecretName | None:
    if b"masked-" in name or name in (b"PWD", b"OLDPWD", b"PASS", b"PublicKeyToken", b"publicKeyToken"):
        return None
    if not name.isascii():
        return next((meaning for ends, meaning in _CHINESE if name.endswith(tuple(ends))), None)
    if name in (b"keyMaterial", b"Key Content"):  # a Wi-Fi password on Windows
        return _PASSWORD
    if name in (b"secret_id", b"SecretID", b"Secret ID"):  # in Vault and Consul, this UUID is a credential
        return SecretName("secret", "doubtful", in_capitals=True)
    if name in (b"key1", b"key2", b"keyString"):  # as cloud services print them
        return _BY_WORD[b"key"]
    if _VERSIONED.search(name):
        return None
    words = [word.lower() for word in _WORDS.regex.findall(name)]
    while len(words) > 1 and words[-1] in _NEUTRAL_ENDINGS:
        words.pop()
    for count in range(len(words), max(0, len(words) - 3), -1):
        if found := _by_last_word(words[:count], name):
            found = found._replace(in_capitals=name.isupper())
            if count == len(words):
                return found
            if found.trust in ("any", "likely") and _DESCRIBING.isdisjoint(words[count:]):
                return found._replace(trust="doubtful")
            return None
    return None


def _by_last_word(words: list[bytes], name: bytes) -> SecretName | None:
    last = words[-1]
    before = words[-2] if len(words) > 1 else b""
    singular = last if last.endswith(b"ss") else last.removesuffix(b"s")
    if found := _BY_PAIR.get((before, singular)):
        return found
    found = _BY_WORD.get(singular)
    found = found or next((meaning for ends, meaning in _BY_ENDING if singular.endswith(tuple(ends.split()))), None)
    if found is None:
        return None
    if singular == b"key" and before in _SECRET_KEYS and (name.isupper() or before not in (b"storage", b"session")):
        return found._replace(trust="any" if before in _SECRET_TOKENS else "likely")
    if singular == last == b"token" and before in _SECRET_TOKENS:
        return found._replace(trust="any")
    if before in (b"no", b"existing", b"has", b"is", b"use", b"show", b"hide", b"require", b"allow", b"enable"):
        return None
    if before in _HARMLESS and singular in (b"key", b"token", b"pass", b"pin"):
        return None
    if singular == b"key" and not before and not name.isupper():
        return SecretName("api-key", "in-url")
    unsure = singular != last or (found is _PASSWORD and len(singular) <= 4 and not (before and name.isupper()))
    return found.doubted() if unsure else found
