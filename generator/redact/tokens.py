"""Credentials that are recognised by their format alone."""

from collections.abc import Iterable, Iterator
from functools import partial

from .matching import WORD_START, Find, LazyRegex, Rule
from .words import looks_random

_ALNUM, _URL, _HEX, _BASE64 = "[A-Za-z0-9]", "[A-Za-z0-9_-]", "[0-9a-f]", "[A-Za-z0-9+/=]"
_DOTTED = rf"(?:\.{_URL}{{6,}})*"

# (kind, prefix, the rest). Lengths are open-ended, so that the end of a longer token is not left unmasked.
# These prefixes occur in nothing else, so they count wherever they stand.
_UNMISTAKABLE = [
    ("github-token", "gh[pousr]_", f"{_ALNUM}{{20,}}"),
    ("github-token", "github_pat_", r"[0-9A-Z]\w{20,}"),
    (
        "gitlab-token",
        "glp[at]t-|gl[drf]t-|glcbt-|glimt-|gloas-|glsoat-|glagent-",
        rf"{_URL}{{20,}}(?:\.[0-9a-z]{{2}}\.\w+)?",
    ),
    ("anthropic-key", "sk-ant-", f"[a-z]+[0-9]{{2}}-{_URL}{{12,}}"),
    ("slack-token", r"xox[a-z]-|xoxe\.xox[a-z]-|xapp-", "[0-9][A-Za-z0-9%-]{9,}"),
    ("stripe-key", "sk_live_|sk_test_|sk_prod_|rk_live_|rk_test_|whsec_", f"{_ALNUM}[A-Za-z0-9+/]{{15,}}=*"),
    ("google-key", "GOCSPX-", f"{_URL}{{20,}}"),
    ("google-token", r"ya29\.", rf"(?:[a-z]\.)?{_URL}{{20,}}{_DOTTED}"),
    ("package-token", "pypi-Ag|dckr_[po]at_", f"{_URL}{{20,}}"),
    ("private-key", "AGE-SECRET-KEY-1", "[0-9A-Z]{20,}"),
    ("token", "SWMTKN-1-|SWMKEY-1-|GR1348941|sha256~|eyJhIjoi", r"[\w+/-]{20,}=*"),
    ("password-hash", r"pbkdf2_sha\d+\$|pbkdf2:sha256:|scrypt:\d|\{S?SHA\}|SCRAM-SHA-256\$", r"[\w+/=$:.]{24,}"),
    ("api-key", "ATATT3|ATCTT3", "[A-Za-z0-9_=-]{20,}"),
    ("api-key", "shp[acps][ats]_|do[opr]_v1_|lin_api_|lin_oauth_|sntry[su]_|glsa_", r"\w[\w+/=]{24,}"),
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
    ("api-key", "dapi|key-|SK[0-9a-f]", rf"{_HEX}{{31,32}}(?:-[0-9]+)?\b"),
    ("api-key", "base64:", f"{_BASE64}{{43}}="),
]
# These must start a word and be followed by random characters, since names in code have the same prefixes.
_LIKELY = (
    r"sk-|sk_|pk-lf-|ak-|as-|csk-|nvapi-|tvly-|pcsk_|fw_|lsv2_|jina_|fc-[0-9a-f]{5}|bce-v3/ALTAK-|hv[sbr]\.|dp\.[spc][ta]\."
    r"|sbp_|sb_secret_|glc_|ntn_|secret_|re_|figd_|rnd_|nfp_|pul-|rubygems_|tskey-|ops_eyJ|PMAK-|NRAK-|sq0atp-|sq0csp-"
    r"|xkeysib-|pscale_|sq[apu]_|pat-na1-|pat-eu1-|HRKU-|AKCp|cmVmdGtu|ABSK|1//0|EAA[A-Za-z]|fm2_|napi_|phx_|bkua_"
    r"|CCIPAT_|wandb_v1_|sl\.[uAB]|AQ\.Ab|sk\.eyJ"
)
_FILLER = LazyRegex(r"(?i)[x_.-]{12}\Z")
_CHUNK = LazyRegex(r"[A-Za-z0-9]{12,}")


def _shaped(kind: str, clues: str, pattern: str) -> Rule:
    return Rule(clues, pattern, partial(_whole_token, kind))


def _whole_token(kind: str, data: bytes, start: int, end: int) -> list[Find]:
    return [] if _FILLER.before(data, end, 12) or _inside_base64(data, start, end) else [Find(start, end, kind)]


def _inside_base64(data: bytes, start: int, end: int) -> bool:
    lead = data[max(0, start - 60) : start]
    return len(lead) == 60 and lead[-1:] in b"+/" and lead.translate(None, b"+/").isalnum() and looks_random(lead)


def _likely(data: bytes, start: int, end: int) -> Iterable[Find]:
    token = data[start:end]
    random = any(map(looks_random, _CHUNK.regex.findall(token))) or looks_random(token[3:])
    return _whole_token("api-key", data, start, end) if random else []


def _web_key(data: bytes, start: int, end: int) -> Iterator[Find]:
    if data.find(b'"kty"', max(0, start - 4000), end + 4000) >= 0:
        yield Find(start, end, "private-key")


_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Z0-9]+/[A-Z0-9]+/(?:[0-9]+/)?"
    r"|discord(?:app)?\.com/api/webhooks/[0-9]+/|/open-apis/bot/v2/hook/|/IncomingWebhook/"
    r"|hooks\.zapier\.com/hooks/catch/[0-9]+/"
)
RULES = [
    *(_shaped(kind, prefix, f"(?:{prefix})(?:{rest})") for kind, prefix, rest in _UNMISTAKABLE),
    *(_shaped(kind, prefix, f"{WORD_START}((?:{prefix})(?:{rest}))") for kind, prefix, rest in _SHAPED),
    Rule(
        _LIKELY.replace("|secret_|re_|", r"|secret_\w{12}|\Wre_|"),
        f"{WORD_START}((?:{_LIKELY}){_URL}{{20,}}{_DOTTED}=*)",
        _likely,
    ),
    _shaped(
        "webhook",
        r"hooks\.slack|hooks\.zapier|/webhooks/|/hook/|Webhook/",
        rf"(?:{_WEBHOOKS})({_URL}{{6,}}(?:/{_URL}{{20,}})?)",
    ),
    _shaped("bot-token", ":AA", f"{WORD_START}((?:bot)?[0-9]{{6,12}}:AA{_URL}{{30,}})"),
    _shaped(
        "bot-token",
        r"\.(?-i:[A-Z])[\w-]{5}\.\w\w",
        rf"\b([MNO][A-Za-z0-9]{{23,27}}\.[A-Z]{_URL}{{5}}\.{_URL}{{27,}})",
    ),
    _shaped("api-key", "7Q~|8Q~", r"([\w.~-]{3}[78]Q~[\w.~-]{31,})"),
    _shaped("api-key", r"\.atlasv1\.", rf"({_ALNUM}{{14}}\.atlasv1\.{_URL}{{40,}})"),
    _shaped("api-key", "-us[0-9]", rf"\b({_HEX}{{32}}-us[0-9]{{1,2}})\b"),
    _shaped("token", "::server:|::node:", rf"K10{_HEX}{{20,}}::\w+:[\w.]+"),
    _shaped("token", "!A", r"\b(00D\w{12,15}![\w.]{40,})"),
    _shaped(
        "password-hash",
        r"\$2[abxy]\$|\$[156y]\$|\$apr1|\$argon2",
        r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id|i|d))\$[\w./=,$+]{24,}",
    ),
    Rule('"d":|"dp":|"k":', rf'''"(?:d|p|q|dp|dq|qi|k)": ?"({_URL}{{43,}})"''', _web_key),
]
