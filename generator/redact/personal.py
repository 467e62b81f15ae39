"""Personal data that a pattern can recognise."""

import re
from collections.abc import Iterator, Mapping
from string import ascii_uppercase

from .matching import WORD_START, Find, LazyRegex, Rule, as_kind, starts_word, word_set

_DOMAIN_ENDINGS = word_set(
    "com org net edu gov mil int info biz dev app xyz tech cloud online site email pro name top vip club shop store "
    "example test invalid local internal corp lan company group team work agency studio design systems solutions asia "
    "digital global network media health law bank ltd inc wang ren museum travel consulting services space live"
)
_FILE_ENDINGS = word_set("js ts py md sh rb rs gz so")
_MACHINES = word_set("git hg root ubuntu ec2-user noreply no-reply")
_LOGS_IN = LazyRegex(r"""(?:\b(?:ssh|scp|sftp|rsync|ssh-copy-id)(?: -\w+(?: [\w./~=-]+)?)* |://[^\s/"']*)\Z""")
_ESCAPE_LETTERS = LazyRegex(
    r"(?<=\\)(?:[nrt]|u[0-9a-f]{4})|(?<=\x1b\[)[0-9]+m|(?<=;)[0-9]+m|(?<=%)[0-9A-F]{2}|.*%(?:20|3[ACD]|22|2C)"
)


_CAPITALISED = r"(?:[A-Z]|[\xc3-\xd1][\x80-\xbf])(?:[\w.'-]|[\xc3-\xd1][\x80-\xbf])*"
# A name before an address is quoted, follows a label such as "Author:", is capitalised, or is Chinese.
_NAME_BEFORE = LazyRegex(
    r"""(?:"([^"<>@:=\n]{2,50})"|(?i:author|commit(?:ter)?|tagger|from|to|cc|-by|maintainer):[ \t]+"""
    r"""([^\s"<>@:,][^"<>@:,\n]{1,40}?)|(?<![\w\\\x80-\xff])(?!(?:Contact|E?[Mm]ail|Ask|Thanks|By|From|To|See|At)\b)"""
    rf"({_CAPITALISED}(?: (?:(?:van|von|de|der|da|la) )*{_CAPITALISED}){{0,3}})"
    r"|((?:[\xe4-\xed][\x80-\xbf]{2}){2,3})) ?[<(]\Z"
)
_NAME_FIELD = LazyRegex(
    r"""ame(?i:(?<=\bname)|(?<=fullname|ull_name|playname|lay_name))["']? ?[:=] ?["']?"""
    r"""([^\s"'$<{][^"'\n,]{1,40}?)["']?,?\s+"""
    r"""["']?[\w.]*(?i:mail|address)["']? ?[:=] ?["']?\Z"""
)


def _email(data: bytes, start: int, end: int) -> Iterator[Find]:
    if escape := _ESCAPE_LETTERS.match(data, start, end):
        start = escape.end()
    local, _, domain = data[start:end].partition(b"@")
    ending = domain.rpartition(b".")[2].lower()
    known = ending in _DOMAIN_ENDINGS or (len(ending) == 2 and ending not in _FILE_ENDINGS)
    addressed = data[start - 1 : start] == b"<" or data[start - 7 : start] == b"mailto:"
    remote_path = data[end : end + 2] in (b":/", b":~")
    if not local or local in _MACHINES or data[end : end + 1] in (b"(", b"_") or remote_path:
        return
    if (known or addressed) and not _LOGS_IN.before(data, start, 100):
        if name := (_NAME_BEFORE if data[start - 1 : start] in b"<(" else _NAME_FIELD).before(data, start, 100):
            yield Find(*name.span(name.lastindex or 0), "name")
        yield Find(start, end, "email", data[start:end].lower())


def _salesforce(data: bytes, start: int, end: int) -> Iterator[Find]:
    value = data[start:end]
    if _HEX.match(value):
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


def _card(data: bytes, start: int, end: int) -> Iterator[Find]:
    digits = data[start:end].translate(None, b" -")
    total = sum(sum(divmod((digit - ord("0")) << place % 2, 10)) for place, digit in enumerate(reversed(digits)))
    joined = _JOINED_BEFORE.before(data, start, 2) or _JOINED_AFTER.match(data, end)
    if total % 10 == 0 and not joined and not _OTHER_NUMBER.before(data, start, 16):
        yield Find(start, end, "card", digits)


def _iban(data: bytes, start: int, end: int) -> Iterator[Find]:
    """An IBAN with a valid checksum.

    It is also tried without its last group, which may be the next word in capitals.
    """
    for stop in (end, data.rfind(b" ", start, end)):
        text = data[start : max(start, stop)].replace(b" ", b"").decode()
        if len(text) >= 15 and int("".join(str(int(sign, 36)) for sign in text[4:] + text[:4])) % 97 == 1:
            yield Find(start, stop, "iban", text.encode())
            return


def _phone(data: bytes, start: int, end: int) -> Iterator[Find]:
    digits = bytes(filter(b"0123456789".__contains__, data[start:end]))
    joined = _JOINED_BEFORE.before(data, start, 2) or _JOINED_AFTER.match(data, end)
    if 10 <= len(digits) <= 15 and not joined:
        yield Find(start, end, "phone", digits[-10:])


def _international_phone(data: bytes, start: int, end: int) -> Iterator[Find]:
    """A number that starts with "+", unless it is an added line of a diff, a sum or a signed number."""
    in_diff = (
        data[start - 1 : start] in b"\n" and (start > 0 or end < len(data)) and not _COMMON_COUNTRY.match(data, start)
    )
    if not in_diff and not _DATE.match(data, start) and starts_word(data, start):
        yield from _phone(data, start, end)


def _chinese_mobile(data: bytes, start: int, end: int) -> Iterator[Find]:
    """A Chinese mobile number. Eleven digits could be any number, so the text around them must suggest a phone."""
    among_chinese = _CHINESE_BEFORE.before(data, start, 8)
    called_phone = _CALLED_PHONE.search(data, max(0, start - 300), start)
    if end - start > 11 or ((among_chinese or called_phone) and not _OTHER_NUMBER.before(data, start, 16)):
        yield from _phone(data, start, end)


_HEX = LazyRegex(r"0[xXbo][0-9A-Fa-f]+[UL]*\Z|[0-9a-f]+\Z|[0-9A-F]+\Z")
_JOINED_BEFORE = LazyRegex(r"(?:\w[-.]|\W-)\Z")
_JOINED_AFTER = LazyRegex(r"\.\d|-\w")
_DATE = LazyRegex(r"\+(?:19|20)\d\d-\d\d-")
_COMMON_COUNTRY = LazyRegex(r"\+(?:86[ -]?1\d\d|1[ -]\(?\d{3}|44 \d)")
_CHINESE_BEFORE = LazyRegex(r"[\x80-\xff][ :]*\Z")
_OTHER_NUMBER = LazyRegex(
    r"(?:单|编号|序号|流水|金额|时间|批次|ID|(?i:\bid|_id|order|tracking|invoice|serial|imei|seed|nonce))[^0-9,]*\Z"
)
_CALLED_PHONE = LazyRegex(r"(?i)phone|mobile|手机|电话|(?:tel|cell|call|contact)[^\n0-9]{0,20}\Z")

# These are service accounts and the placeholders of documentation, so they identify nobody.
_NOT_PEOPLE = word_set(
    "user users username user_name user-name name you yourname your_name "
    "your-name your_username your-username youruser "
    "me myuser test example foo xxx shared public default all guest runner runneradmin "
    "ubuntu ec2-user node app appuser vscode "
    "linuxbrew jenkins git www www-data docker circleci travis vagrant jovyan nonroot postgres"
)
_NAME_CHARACTER = r"(?:[\w-]|[\xc3-\xc9][\x80-\xbf])"
_NAME = rf"\w(?:\.?{_NAME_CHARACTER}){{0,40}}"
# A name with spaces or in Chinese must be followed by a slash, since nothing else shows where it ends.
_USER = LazyRegex(
    rf"(?:{_NAME}(?: [A-Z]{_NAME_CHARACTER}{{1,20}}){{1,2}}"
    rf"|(?:[\w.]|[\xc3-\xed][\x80-\xbf]+){{1,12}})(?=[\\/])|{_NAME}(?:~\d)?"
)
_ROOTED = LazyRegex(
    r"""(?:(?<![\w.~)\]}*>/-])|\\[nrt]|\[[0-9;]*m|file:/*|(?<![\w/])-[A-Za-z]|//|(?<!\w)[ab]"""
    r"""|/(?:mnt/\w+|cygdrive/\w|[a-z]|var|usr|export|data|host|nfs|Data)|wsl[$.\w]*[\\/]+[\w.-]+)\Z"""
)
_FILE_NAME = LazyRegex(r"\.(?:html?|php|[jt]sx?|vue|css|png|json|md|py|aspx?)\Z|\A\d+\Z|\A\.")
_ROUTE = LazyRegex(r"(?:GET|POST|PUT|PATCH|DELETE|href=|to=|route\(|path:) ?[\"']?\Z")


def _home(data: bytes, start: int, end: int) -> Iterator[Find]:
    rooted = data[start] == ord(":") or data[start - 1 : start] in b' \n"' or _ROOTED.before(data, start)
    if rooted and not _ROUTE.before(data, start, 10) and (name := _USER.match(data, end)):
        yield from _user(data, *name.span())


def _user(data: bytes, start: int, end: int) -> Iterator[Find]:
    name = data[start:end]
    if name.lower().partition(b" ")[0] not in _NOT_PEOPLE and not _FILE_NAME.search(name) and len(name) > 1:
        yield Find(start, end, "user")


_FOLDERS = (
    "apps?|code|desktop|dev|developer|development|documents|downloads|git|github|go|library|onedrive|proj|projects?"
    "|repos?|sources?|src|te?mp|work|workspaces?|jsonl?"
)
_REST_OF_NAME = LazyRegex(rf"(?:[-.](?!(?i:{_FOLDERS})\b)(?:[A-Za-z]|[\xc3-\xc9][\x80-\xbf])+\d*){{1,2}}")


def dashed(name: bytes) -> bytes:
    """The name as Claude Code writes it in a project's folder name."""
    return re.sub("[^A-Za-z0-9]", "-", name.decode(errors="replace")).encode()


def extend_dashed_users(texts: list[bytes], finds: Mapping[int, list[Find]]) -> None:
    """In "-home-erik-lindqvist-app" nothing shows where the user name ends.

    Unless a home path in the texts gives the name, the words before a usual folder name are masked too.
    """
    users = [
        (texts[at], find, each, number)
        for at, each in finds.items()
        for number, find in enumerate(each)
        if find.kind == "user"
    ]
    in_paths = {data[find.start : find.end] for data, find, _, _ in users if data[find.start - 1] != ord("-")}
    known = {dashed(name) + b"-": name for name in sorted(in_paths)}
    known_starts = tuple(known)
    for data, find, each, number in users:
        if data[find.start - 1] != ord("-"):
            continue
        if name := known.get(data[find.start : find.end] + b"-"):  # one label for "e-lindqvist" and "e.lindqvist"
            each[number] = find._replace(value=name)
        elif rest := _REST_OF_NAME.match(data, find.end):
            onward = dashed(data[find.start : find.start + 100]) + b"-"
            if not onward.startswith(known_starts):
                each.append(Find(find.start, rest.end(), "user"))


PERSONAL_KINDS = ("email", "name", "mail-id", "salesforce-id", "national-id", "card", "iban", "phone", "user")
_IBAN_COUNTRIES = (
    "A[DELTZ]|B[AEGHRY]|C[HRYZ]|D[EKO]|E[EGS]|F[IOR]|G[BEILRT]|H[RU]|I[ELQST]|JO|K[WZ]|L[BCITUV]|M[CDEKRTU]"
)
_IBAN_COUNTRIES += "|N[LO]|P[KLST]|QA|R[OSU]|S[ACEIKMTV]|T[LNR]|UA|V[AG]|XK"
RULES = [
    Rule(
        r"[a-z0-9]@[\w-]+\.", r"[A-Za-z0-9_][\w.%+-]*(?:'[A-Za-z][\w.+-]*)?@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b", _email
    ),
    Rule("A[AQ][MQ]kA", rf"{WORD_START}(A[AQ][MQ]kA[\w+/=%-]{{30,}})", as_kind("mail-id")),
    Rule(
        "mail.?id|t_?message.?id",
        r"""(?i)(?:e?mail|gmail|internet_?message)[_ -]?id["']?\s*[:=]\s*["']?([\w+/=-]*[0-9][\w+/=-]{11,})""",
        as_kind("mail-id"),
    ),
    Rule(
        r"\d0[0-9a-z]*(?-i:[A-Z])\w",
        rf"{WORD_START}((?:0[0-9A-Za-z]{{2}}|[5-8]0[0-9]|a[0-9][0-9A-Za-z])[0-9A-Za-z]{{12}}(?:[A-Z0-5]{{3}})?)\b",
        _salesforce,
    ),
    Rule(
        r"\d{14}",
        rf"{WORD_START}([1-8][0-9]{{5}}(?:18|19|20)[0-9]{{2}}(?:0[1-9]|1[0-2])[0-3][0-9]{{4}}[0-9Xx])\b",
        _national_id,
    ),
    Rule(
        r"\d{4}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|\d{4}[ -]?\d{6}[ -]?\d{4}",
        rf"{WORD_START}((?:4\d|5[1-5]|2[2-7]|6[025]|35)\d\d(?:[ -]?\d{{4}}){{3}}|62\d\d(?:[ -]?\d{{4}}){{3}} ?\d{{3}}"
        r"|3[467]\d\d[ -]?\d{6}[ -]?\d{4,5})\b",
        _card,
    ),
    Rule(
        r"(?-i:[A-Z]{2}\d\d ?[A-Z\d]{4} ?[A-Z\d]{2})",
        rf"{WORD_START}((?:{_IBAN_COUNTRIES})\d\d(?: ?[A-Z0-9]{{4}}){{2,7}}(?: ?[A-Z0-9]{{1,3}})?)\b",
        _iban,
    ),
    Rule(
        "ssn|social security|passport|护照",
        r"(?i:\bssn|social security|passport|护照)[^\d\n]{1,20}?(\d{3}-?\d\d-?\d{4}|[A-Z]{1,2}\d{7,8})\b",
        as_kind("national-id"),
    ),
    Rule("cv[vc]", r"""(?i)\bcv[vc]2?["']?[ :=]+["']?(\d{3,4})\b""", as_kind("card")),
    Rule(
        r"\+[1-9][\d ()-]{6}", r"\+[1-9][0-9]{0,2}(?:[ -]?\([0-9]{1,4}\))?(?:[ -]?[0-9]){6,13}\b", _international_phone
    ),
    Rule(r"07\d{3} \d{6}", r"\b07\d{3} \d{6}\b", _phone),  # a British mobile number
    Rule(r"\W[2-9]\d\d[-.]\d{4}\b", r"(?:\([2-9]\d\d\) ?|\b[2-9]\d\d[-.])[2-9]\d\d[-.]\d{4}\b", _phone),
    Rule(
        r"\d{11}\b|\d{3} \d{4} \d{4}|\W\d{3}-\d{4}-\d{4}|\\[nrt]1\d\d-",
        rf"{WORD_START}(1[3-9][0-9](?:[0-9]{{8}}|-[0-9]{{4}}-[0-9]{{4}}| [0-9]{{4}} [0-9]{{4}}))\b",
        _chinese_mobile,
    ),
    Rule(
        "phone|mobile|tel[:. ]|fax|电话|手机|座机",
        r"""(?:(?i:phone|mobile|\btel|\bfax)(?:[_ ]?[Nn]umber)?|电话|手机(?:号)?|座机)["']?(?:："""
        r"""|[:=. ])+["']?(\(?[0-9]{2,5}\)?[ .-]?[0-9]{3,4}[ .-]?[0-9]{3,4})\b""",
        _phone,
    ),
    Rule(
        r"home[\\/]|users[\\/]|and settings",
        r"[\\/]+(?:home|Users|Documents and Settings)[\\/]+|:[\\/]+(?:users|USERS)[\\/]+",
        _home,
    ),
    # Agents name a project's folder after its path, as in "-home-mark-app".
    Rule("-home-|-users-", r"""(?:^|[\s/\\"'=`]|\b[A-Za-z]-|-mnt-[a-z])-(?:home|Users)-((?:\w[-.])?\w+)""", _user),
    Rule("--home-|--users-", r"""--(?:home|Users)-((?:\w[-.])?\w+)[\w.-]*--""", _user),
]
