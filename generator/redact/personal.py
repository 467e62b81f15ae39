"""Personal data that a pattern can tell."""

from collections.abc import Iterator
from string import ascii_uppercase

from .matching import WORD_START, Find, Near, Rule, starts_word, word_set

_DOMAIN_ENDINGS = word_set(
    "com org net edu gov mil int info biz dev app xyz tech cloud online site email pro name top vip club shop store "
    "example test invalid local internal corp lan company group team work agency studio design systems solutions asia "
    "digital global network media health law bank ltd inc wang ren museum travel consulting services space live"
)
_FILE_ENDINGS = word_set("js ts py md sh rb rs gz so")
_MACHINES = word_set("git hg root ubuntu ec2-user noreply no-reply")
_LOGS_IN = Near(r"""(?:\b(?:ssh|scp|sftp|rsync|ssh-copy-id)(?: -\w+(?: [\w./~=-]+)?)* |://[^\s/"']*)\Z""")
_ESCAPE_LETTERS = Near(
    r"(?<=\\)(?:[nrt]|u[0-9a-f]{4})|(?<=\x1b\[)[0-9]+m|(?<=;)[0-9]+m|(?<=%)[0-9A-F]{2}|.*%(?:20|3[ACD]|22|2C)"
)


def _email(data: bytes, start: int, end: int) -> Iterator[Find]:
    if escape := _ESCAPE_LETTERS.regex.match(data, start, end):
        start = escape.end()
    local, _, domain = data[start:end].partition(b"@")
    ending = domain.rpartition(b".")[2].lower()
    known = ending in _DOMAIN_ENDINGS or (len(ending) == 2 and ending not in _FILE_ENDINGS)
    addressed = data[start - 1 : start] == b"<" or data[start - 7 : start] == b"mailto:"
    remote_path = data[end : end + 2] in (b":/", b":~")
    if not local or local in _MACHINES or data[end : end + 1] in (b"(", b"_") or remote_path:
        return
    if (known or addressed) and not _LOGS_IN.before(data, start, 100):
        yield Find(start, end, "email", data[start:end].lower())


def _salesforce(data: bytes, start: int, end: int) -> Iterator[Find]:
    value = data[start:end]
    if _HEX.regex.match(value):
        return
    if len(value) == 18:
        groups = (value[at : at + 5] for at in (0, 5, 10))
        capitals = (sum(group[bit : bit + 1].isupper() << bit for bit in range(5)) for group in groups)
        genuine = value[15:].decode() == "".join((ascii_uppercase + "012345")[number] for number in capitals)
    else:
        genuine = b"000" in value[4:11]
    if genuine:
        yield Find(start, end, "salesforce-id", value[:15])


def _national_id(data: bytes, start: int, end: int) -> Iterator[Find]:
    total = sum((digit - ord("0")) * pow(2, 17 - place, 11) for place, digit in enumerate(data[start : end - 1]))
    if b"10X98765432"[total % 11] == data[end - 1 : end].upper()[0]:
        yield Find(start, end, "national-id")


def _phone(data: bytes, start: int, end: int) -> Iterator[Find]:
    digits = bytes(filter(b"0123456789".__contains__, data[start:end]))
    joined = _JOINED_BEFORE.before(data, start, 2) or _JOINED_AFTER.regex.match(data, end)
    if 10 <= len(digits) <= 15 and not joined:
        yield Find(start, end, "phone", digits[-10:])


def _international_phone(data: bytes, start: int, end: int) -> Iterator[Find]:
    """Not an added line of a diff, a sum or a signed number."""
    in_diff = (
        data[start - 1 : start] in b"\n"
        and (start > 0 or end < len(data))
        and not _COMMON_COUNTRY.regex.match(data, start)
    )
    if not in_diff and not _DATE.regex.match(data, start) and starts_word(data, start):
        yield from _phone(data, start, end)


def _chinese_mobile(data: bytes, start: int, end: int) -> Iterator[Find]:
    """Eleven digits could be any number, so the text around them must say more."""
    among_chinese = _CHINESE_BEFORE.before(data, start, 8) and not _OTHER_NUMBER.before(data, start, 16)
    if end - start > 11 or among_chinese or _CALLED_PHONE.before(data, start, 30):
        yield from _phone(data, start, end)


_HEX = Near(r"0[xXbo][0-9A-Fa-f]+[UL]*\Z|[0-9a-f]+\Z|[0-9A-F]+\Z")
_JOINED_BEFORE = Near(r"(?:\w[-.]|\W-)\Z")
_JOINED_AFTER = Near(r"[-.]\d")
_DATE = Near(r"\+(?:19|20)\d\d-\d\d-")
_COMMON_COUNTRY = Near(r"\+(?:86[ -]?1\d\d|1[ -]\(?\d{3}|44 \d)")
_CHINESE_BEFORE = Near(r"[\x80-\xff][ :]*\Z")
_OTHER_NUMBER = Near(r"(?:单|编号|序号|流水|金额|时间|批次|ID)[^0-9]*\Z")
_CALLED_PHONE = Near(r"(?i)(?:phone|mobile|tel|cell|call|contact|手机|电话)[^\n0-9]*\Z")

# Accounts that belong to nobody, and the words that documentation puts in a name's place.
_NOT_PEOPLE = word_set(
    "user users username user_name user-name name you yourname your_name "
    "your-name your_username your-username youruser "
    "me myuser example foo xxx shared public default all guest runner runneradmin "
    "ubuntu ec2-user node app appuser vscode "
    "linuxbrew jenkins git www www-data docker circleci travis vagrant jovyan nonroot postgres"
)
_NAME_CHARACTER = r"(?:[\w-]|[\xc3-\xc9][\x80-\xbf])"
_NAME = rf"\w(?:\.?{_NAME_CHARACTER}){{0,40}}"
# A name with spaces or in Chinese is known to have ended only by the next separator.
_USER = Near(
    rf"(?:{_NAME}(?: [A-Z]{_NAME_CHARACTER}{{1,20}}){{1,2}}"
    rf"|(?:[\w.]|[\xc3-\xed][\x80-\xbf]+){{1,12}})(?=[\\/])|{_NAME}(?:~\d)?"
)
_ROOTED = Near(
    r"""(?:(?<![\w.~)\]}*>/-])|\\[nrt]|\[[0-9;]*m|file:/*|(?<![\w/])-[A-Za-z]|//|(?<!\w)[ab]"""
    r"""|/(?:mnt/\w+|cygdrive/\w|[a-z]|var|usr|export|data|host|nfs|Data)|wsl[$.\w]*[\\/]+[\w.-]+)\Z"""
)
_FILE_NAME = Near(r"\.(?:html?|php|[jt]sx?|vue|css|png|json|md|py|aspx?)\Z|\A\d+\Z")
_ROUTE = Near(r"(?:GET|POST|PUT|PATCH|DELETE|href=|to=|route\(|path:) ?[\"']?\Z")


def _home(data: bytes, start: int, end: int) -> Iterator[Find]:
    rooted = data[start] == ord(":") or _ROOTED.before(data, start)
    if rooted and not _ROUTE.before(data, start, 10) and (name := _USER.regex.match(data, end)):
        yield from _user(data, *name.span())


def _user(data: bytes, start: int, end: int) -> Iterator[Find]:
    name = data[start:end]
    if name.lower().partition(b" ")[0] not in _NOT_PEOPLE and not _FILE_NAME.regex.search(name) and name.strip(b"."):
        yield Find(start, end, "user")


def _mail_id(data: bytes, start: int, end: int) -> Iterator[Find]:
    yield Find(start, end, "mail-id")


PERSONAL_KINDS = ("email", "mail-id", "salesforce-id", "national-id", "phone", "user")
RULES = [
    Rule(
        r"[A-Za-z0-9_][\w.%+-]*(?:'[A-Za-z][\w.+-]*)?@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b",
        _email,
        r"[A-Za-z0-9]@[\w-]+\.",
    ),
    Rule(rf"{WORD_START}(A[AQ][MQ]kA[\w+/=%-]{{30,}})", _mail_id, "A[AQ][MQ]kA"),
    Rule(
        r"""(?i)(?:e?mail|gmail|internet_?message)[_ -]?id["']?\s*[:=]\s*["']?([\w+/=-]*[0-9][\w+/=-]{11,})""",
        _mail_id,
        "(?i)(?:mail|tmessage|t_message)[_ -]?id",
    ),
    Rule(
        rf"{WORD_START}((?:0[0-9A-Za-z]{{2}}|[5-8]0[0-9]|a[0-9][0-9A-Za-z])[0-9A-Za-z]{{12}}(?:[A-Z0-5]{{3}})?)\b",
        _salesforce,
        r"00[0-9a-z]*[A-Z]\w",
    ),
    Rule(
        rf"{WORD_START}([1-8][0-9]{{5}}(?:19|20)[0-9]{{2}}(?:0[1-9]|1[0-2])[0-3][0-9]{{4}}[0-9Xx])\b",
        _national_id,
        "(?:19|20)[0-9]{9}",
    ),
    Rule(
        r"\+[1-9][0-9]{0,2}(?:[ -]?\([0-9]{1,4}\))?(?:[ -]?[0-9]){6,13}\b",
        _international_phone,
        r"\+[1-9][0-9]*[ (-]*[0-9]{2}|\+33 ",
    ),
    Rule(r"(?:\([2-9][0-9]{2}\) ?|\b[2-9][0-9]{2}-)[2-9][0-9]{2}-[0-9]{4}\b", _phone, r"[-) ][2-9][0-9]{2}-[0-9]{4}\b"),
    Rule(
        rf"{WORD_START}(1[3-9][0-9](?:[0-9]{{8}}|-[0-9]{{4}}-[0-9]{{4}}| [0-9]{{4}} [0-9]{{4}}))\b",
        _chinese_mobile,
        r"\b1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}\b",
    ),
    Rule(
        r"""(?:(?i:phone|mobile|\btel|\bfax)(?:[_ ]?[Nn]umber)?|电话|手机号?)["']?(?:："""
        r"""|[:= ])+["']?(\(?[0-9]{2,4}\)?[ .-]?[0-9]{3,4}[ .-]?[0-9]{3,4})\b""",
        _phone,
        "(?i:phone|mobile|tel:|fax)|电话|手机",
    ),
    Rule(r"[\\/]+(?:home|Users|Documents and Settings)[\\/]+|:[\\/]+(?:users|USERS)[\\/]+", _home),
    # A path made into a folder name, as agents do for their projects.
    Rule(r"""(?:^|[\s/\\"'=`]|\b[A-Za-z]-)-(?:home|Users)-([A-Za-z0-9_]+)""", _user, "-home-|-Users-"),
    Rule(r"""--(?:home|Users)-([A-Za-z0-9_]+)[\w.-]*--""", _user, "--home-|--Users-"),
]
