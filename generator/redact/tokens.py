"""Credentials that their shape alone gives away."""

import binascii
from collections.abc import Iterator

from .matching import WORD_START, Find, Near, Rule
from .values import looks_random

_ALNUM, _URL, _HEX, _BASE64 = "[A-Za-z0-9]", "[A-Za-z0-9_-]", "[0-9a-f]", "[A-Za-z0-9+/=]"
_DOTTED = rf"(?:\.{_URL}{{6,}})*"

# (kind, prefix, the rest). Lengths are open-ended, or a longer token would leave its tail.
# These prefixes occur in nothing else, so they count wherever they stand.
_UNMISTAKABLE = [
    ("github-token", "gh[pousr]_", f"{_ALNUM}{{20,}}"),
    ("github-token", "github_pat_", r"[0-9A-Z]\w{20,}"),
    ("gitlab-token", "gl(?:pat|ptt|dt|rt|cbt|ft|imt|oas|soat|agent)-", rf"{_URL}{{20,}}(?:\.[0-9a-z]{{2}}\.\w+)?"),
    ("anthropic-key", "sk-ant-", f"[a-z]+[0-9]{{2}}-{_URL}{{12,}}"),
    ("slack-token", r"xox[a-z]-|xoxe\.xox[a-z]-|xapp-", "[0-9][A-Za-z0-9%-]{9,}"),
    ("stripe-key", "[sr]k_(?:live|test|prod)_|whsec_", f"{_ALNUM}[A-Za-z0-9+/]{{15,}}=*"),
    ("google-key", "GOCSPX-", f"{_URL}{{20,}}"),
    ("google-token", r"ya29\.", rf"(?:[a-z]\.)?{_URL}{{20,}}{_DOTTED}"),
    ("package-token", "pypi-Ag|dckr_[po]at_", f"{_URL}{{20,}}"),
    ("private-key", "AGE-SECRET-KEY-1", "[0-9A-Z]{20,}"),
    ("api-key", "ATATT3|ATCTT3", "[A-Za-z0-9_=-]{20,}"),
    ("api-key", "shp(?:at|ca|pa|ss)_|do[opr]_v1_|lin_api_|lin_oauth_|sntry[su]_|glsa_", r"\w[\w+/=]{24,}"),
]
# These must start a word.
_SHAPED = [
    ("aws-key", "A[KS]IA|ABIA|ACCA", "[A-Z0-9]{16,}"),
    ("google-key", "AIza", f"{_URL}{{30,}}"),
    ("jwt", "eyJ", rf"{_URL}{{8,}}=*\.{_URL}*=*\.{_URL}{{4,}}{_DOTTED}|{_URL}{{8,}}\.eyJ{_URL}{{8,}}"),
    ("api-key", r"SG\.", rf"{_URL}{{16,}}\.{_URL}{{16,}}"),
    ("api-key", "sk-", f"{_ALNUM}{{32,}}{_URL}*"),
    ("api-key", "hf_|gsk_|xai-|pplx-|r8_|npm_", f"{_ALNUM}{{30,}}"),
    ("api-key", "LTAI", f"{_ALNUM}{{12,}}"),
    ("api-key", "AKID|AKLT", f"{_ALNUM}{{30,}}"),
    ("api-key", "dapi|key-|SK", rf"{_HEX}{{32}}(?:-[0-9]+)?\b"),
    ("bot-token", "(?:bot)?[0-9]{6,12}:AA", f"{_URL}{{30,}}"),
]
# And these must also go on at random, since names in code start the same way.
_LIKELY = [
    "sk-|sk_|pk-lf-|ak-|as-|csk-|nvapi-|tvly-|pcsk_|fw_|lsv2_|jina_|fc-[0-9a-f]{5}|bce-v3/ALTAK-",
    r"hv[sbr]\.|dp\.(?:st|pt|sa|ct)\.|sbp_|sb_secret_|glc_|ntn_|secret_|re_|figd_"
    r"|rnd_|nfp_|pul-|rubygems_|tskey-|ops_eyJ",
    r"PMAK-|NRAK-|sq0(?:atp|csp)-|xkeysib-|pscale_(?:tkn|pw|oauth)_|sq[apu]_|pat-(?:na|eu)1-|HRKU-|AKCp|cmVmdGtu|ABSK",
    r"1//0|EAA[A-Za-z]|fm2_|napi_|phx_|bkua_|CCIPAT_|wandb_v1_|sl\.[uAB]|AQ\.Ab|sk\.eyJ",
]
_FILLER = Near(r"(?i)[x_.-]{12}\Z")
_IN_DECODED = Near(
    r"""PRIVATE KEY|"auths"|(?i:password|secret|api_?key|access_?token|refresh_?token)\w{0,20}"? ?[:=] ?["']?\w"""
)
_CHUNK = Near(r"[A-Za-z0-9]{12,}")


def _shaped(kind: str, pattern: str, clue: str = "") -> Rule:
    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if not _FILLER.before(data, end, 12) and not _inside_base64(data, start, end):
            yield Find(start, end, kind)

    return Rule(pattern, read, clue)


def _inside_base64(data: bytes, start: int, end: int) -> bool:
    lead = data[max(0, start - 60) : start]
    return len(lead) == 60 and lead[-1:] in b"+/" and lead.translate(None, b"+/").isalnum() and looks_random(lead)


def _likely(data: bytes, start: int, end: int) -> Iterator[Find]:
    token = data[start:end]
    if (any(map(looks_random, _CHUNK.regex.findall(token))) or looks_random(token[3:])) and not _inside_base64(
        data, start, end
    ):
        yield Find(start, end, "api-key")


def _encoded(data: bytes, start: int, end: int) -> Iterator[Find]:
    """Base64 whose text is a key or names a credential."""
    head = data[start : min(end, start + 4000)].partition(b"=")[0]
    if found := _IN_DECODED.regex.search(binascii.a2b_base64(head[: len(head) // 4 * 4])):
        yield Find(start, end, "private-key" if b"PRIVATE" in found[0] else "secret")


def _web_key(data: bytes, start: int, end: int) -> Iterator[Find]:
    if data.find(b'"kty"', max(0, start - 4000), end + 4000) >= 0:
        yield Find(start, end, "private-key")


_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Z0-9]+/[A-Z0-9]+/(?:[0-9]+/)?"
    r"|discord(?:app)?\.com/api/webhooks/[0-9]+/|/open-apis/bot/v2/hook/|/IncomingWebhook/"
    r"|hooks\.zapier\.com/hooks/catch/[0-9]+/"
)
RULES = [
    *(_shaped(kind, f"(?:{prefix})(?:{rest})", prefix) for kind, prefix, rest in _UNMISTAKABLE),
    *(
        _shaped(kind, f"{WORD_START}((?:{prefix})(?:{rest}))", ":AA" if kind == "bot-token" else f"(?:{prefix})\\w\\w")
        for kind, prefix, rest in _SHAPED
    ),
    *(
        Rule(f"{WORD_START}((?:{prefixes}){_URL}{{20,}}{_DOTTED}=*)", _likely, rf"(?:{prefixes})[a-z_-]*[A-Z0-9]")
        for prefixes in _LIKELY
    ),
    _shaped("webhook", rf"(?:{_WEBHOOKS})({_URL}{{6,}}(?:/{_URL}{{20,}})?)", r"hooks\.|/webhooks/|/hook/|Webhook/"),
    _shaped("bot-token", rf"\b([MNO][A-Za-z0-9]{{23,27}}\.[GXYZ]{_URL}{{5}}\.{_URL}{{27,}})", r"\.[GXYZ][\w-]{5}\."),
    _shaped("api-key", r"([\w.~-]{3}[78]Q~[\w.~-]{31,})", "[78]Q~"),
    _shaped("api-key", rf"({_ALNUM}{{14}}\.atlasv1\.{_URL}{{40,}})", r"\.atlasv1\."),
    _shaped("api-key", rf"\b({_HEX}{{32}}-us[0-9]{{1,2}})\b", "-us[0-9]"),
    _shaped("token", r"\b(00D\w{12,15}![\w.]{40,})", "!A"),
    _shaped("password-hash", r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id|i|d))\$[\w./=,$+]{24,}", r"\$\w+\$"),
    Rule(rf'''"(?:d|p|q|dp|dq|qi|k)": ?"({_URL}{{43,}})"''', _web_key, r'''"(?:d|dp|k)": ?"'''),
    Rule(f"(?:LS0tLS1CRUdJTi|\\beyJ|\\bewog){_BASE64}{{24,}}", _encoded, "LS0tLS1CRUdJTi|eyJ|ewog"),
    Rule(f"(?:text/[a-z]+|/json)[a-z0-9;=-]*;base64,({_BASE64}+)", _encoded, ";base64,"),
]
