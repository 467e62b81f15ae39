"""A secret name followed by its value: assignments, JSON, YAML, XML, flags, calls and name/value pairs."""

from collections.abc import Iterator

from .headers import authorization, cookies
from .literals import ValueSpan, value_at, whole_end
from .matching import LINE_PREFIX, Find, LazyRegex, Rule
from .names import LONG_CLUES, LONG_WORD, SHORT_CLUES, SHORT_WORD, SecretName, secret_name
from .values import is_code, is_placeholder, is_secret, is_sentence, looks_like_data, looks_like_password
from .words import looks_random, reads_as_words

_REACH = 4000
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_TYPE = r"(?:&(?:'static )?)?(?:[A-Za-z][\w.]*|\[u8(?:; \d+)?\]|\[\]byte)(?:\[[\w| ]*\]|<\w+>|\?|\(\d+\))?(?: \| \w+)?"
_BREAK = rf"\r?\n{LINE_PREFIX}"
# Matches the text between a name and its value. Each named group is one notation.
_JOINT = LazyRegex(
    r"""(?P<pair>(?:(?:"(?: =|:)? \{|:(?=\r?\n))"""
    r"""(?:\s*+"?(?i:type|description|sensitive|required|NoEcho)[ :"][^\n]*+){0,4}|["']?[ \t]*+[,;]?)"""
    r"""\s{0,60}+(?:\d+(?:\t|→)|[-+](?!-))?[ \t]*+(?:type=["']\w+["'] +)?"""
    r"""(?:--|Parameter)?["']?(?:\w+:)?(?:[Vv]alue|content|[Dd]efault)["']?[ \t]*[:= ][ \t]*)"""
    r"""|(?P<element></(?:key|name|param-name)>\s{0,60}<(?:string|value|param-value)>"""
    r"""|["']?(?: [\w:]+="[^"\n]{0,60}"){0,3}>(?:\s{0,60}<value>)?\s{0,60}(?:<!\[CDATA\[)?)"""
    r"""|(?P<compared>["']?[\])]?[ \t]*(?:[!=]==?|\|\||\?\?|\?:|or |\.equals\()[ \t]*(?=["'][^"'\n]*["'](?!\w)))"""
    rf"""|(?P<typed>(?:: ?| As | ){_TYPE} *= *(?=[\w(=:]{{0,20}}["'`][^"'`\n]*["'`](?:[\s,;)]|\Z)))"""
    r"""|(?P<assigned>(?:["'`]|\*\*| \d|\.{3,})?\]?(?:\[\d*\])?[ \t]*(?::=|\?=|<-"""
    r"""|=>(?=\s|["'][^"'\n]*["'](?:[\s,;)]|\Z))|:-(?=\S)|=|:(?!:)|：)(?:\*\*(?= ))?[ \t]*)"""
    r"""|(?P<argument>["'`][ \t]*,\s{0,60}(?:default=)?(?=[bu@]?["'`]))"""
    r"""|(?P<called>\((?=["']))"""
    r"""|(?P<cell>(?:`|\*\*)?[ \t]*(?:\||│)[ \t]*)"""
    r"""|(?P<spaced>["']?[ \t]+)"""
)
# A conversion, a YAML tag or a line break may stand before the value itself.
_WRAPPER = LazyRegex(
    r"(?:new )?(?:Secret\w*|String(?:::from|\.from)?|\[\]byte|bytes|Buffer\.from|Some|str"
    r"|(?i:md5|sha[12]?|crypt|password)|Field\(default=)\(?(?=b?[\"'])|\((?=[bru]{1,2}f?[\"'])"
    rf"|!!?(?:str|binary) +|&\w+ +(?=[^\s#])|[(\\][ \t]*{_BREAK}(?=[\"'])|[|>][-+]?[ \t]*{_BREAK}"
    rf"|{_BREAK}(?=[\"'][^\n\"']+[\"'][;,]?\r?(?:\n|\Z))"
)
_FIRST_ITEM = LazyRegex(rf"\[\s{{0,60}}(?=[\"'][^\"'\n]+[\"']\s*[,\]])|{_BREAK}- +")
_NEXT_ITEM = LazyRegex(rf"[ \t]*,\s{{0,60}}(?=[\"'])|{_BREAK}- +")
_LINE_END = LazyRegex(r"[ \t]*(?:\r?\n|\Z|\\n|[ \t][#;])")
_LAST_SIGNS = LazyRegex(r"[.:)\]}>]{1,2}(?:\r?\n|\Z)")
_PHRASE = LazyRegex(r"[\w!@$%&*-]+(?: [\w!@$%&*-]+){1,23}(?=[ \t]*(?:\r?\n|\Z))")
_GROUPS = LazyRegex(
    r"[a-z0-9]{4}(?: [a-z0-9]{4}){3,5}(?![\w]| \w)"
)  # an app password, such as Google's, has groups of four
_LINE_LEAD = LazyRegex(r"(?:.*→)?[-+\s\d]*+(?:export |set |ENV )?")
_MINIFIED = LazyRegex(
    r"\(\)=>|(?:[A-Za-z_$]{1,2}|null|this|!?\d|void)(?:\.[A-Za-z_]\w*)*(?:[,;)}|:]+(?:[a-z]|\Z)|\),|\([a-z][,)])"
)
_DECLARED = LazyRegex(r"(?:\b(?:const|let|var|val|auto|final|local|String|string) |[$@])\Z")
_USER_BEFORE = LazyRegex(r"(?i)\buser(?:name)?: \S+[\s/|]+\Z")
_WORD_BEFORE = LazyRegex(r"[A-Za-z_]+ \Z")
_FIRST_OF_TWO = LazyRegex(r"""(?<= = )(["'])[^"'\n]{0,80}\1, (?=["'])""")
_RESOURCE = LazyRegex(r"[a-z0-9]+(?:-[a-z0-9]+)*-(?:tls|certs?|creds|credentials|secrets?|config|auth|v\d)")
_NAME_AFTER = LazyRegex(r'''"(?:key|name)": ?"([^"]{1,80})"''')
_CLOSED_STRING = LazyRegex(r"[,);]? |[,);]+\Z|\.\$\w+\.\Z")  # code between two strings: "Password: " + name + "!"
# In Vue's v-model="form.password" :type="text", the colon starts the next attribute and not a value.
_NEXT_ATTRIBUTE = LazyRegex(r'''" +:[a-z][a-z.-]{0,60}="''')
_IN_TEMPLATE = LazyRegex(r"\{\{[^}\n]*\Z")  # inside {{ }}, "|" starts a filter and not a table cell
_SETTER = LazyRegex(r"(?i)(?:\A|\.)(?:set|with)")
_DECLARES = LazyRegex(r"(?:\b(?:ENV|ARG|setx?|setenv|set -g?x|SET)|login \S+|config(?:ure)? set) +\Z")
_OPENS_CALL = LazyRegex(r"""(?i)(?:env|get|set|put|define|property|header|add|fetch)\w{0,20}\(\s*["']\Z""")
# Forty or more joined pairs, as in "token:a=b:c=d...", are neither code nor prose. They are masked as one value,
# which is far quicker than reading each name.
_RUN_ON = LazyRegex(r"""(?:[:=][^\s"'`:=,;&/\\]{0,24}+){40}[^\s"'`]*+""")
_HEADERS = {"authorization": authorization, "cookie": cookies}


def finds_in_literal(name: SecretName, data: bytes, start: int, end: int) -> list[Find]:
    if name.kind == "cookie" and (found := list(cookies(data, start, end))):
        return found
    if name.kind == "authorization" or data[start : start + 7].lower().startswith((b"bearer ", b"basic ")):
        return list(authorization(data, start, end))
    if name.kind == "cookie":
        name = name._replace(trust="doubtful" if b"=" not in data[start : end - 2] else "in-url", in_capitals=True)
    return [Find(start, end, name.kind)] if is_secret(name, data[start : min(end, start + 400)]) else []


def _read(data: bytes, start: int, end: int) -> list[Find]:
    lead = data[max(0, start - 60) : start]
    start -= len(lead) - len(lead.rstrip(_NAME_CHARACTERS))
    start += data[start - 1 : start] == b"\\" and data[start : start + 1] in b"nrt"
    written = data[start:end]
    if written in (b"Key", b"key") and (word := _WORD_BEFORE.before(data, start, 16)):  # as in "Unseal Key"
        written = word[0] + written
    name = secret_name(written) if len(written) < 100 else None
    if written in (b"PWD", b"PASS") and data[end : end + 1] == b"=":  # in a connection string or a script
        name = SecretName("password", "likely")
    if not name or not (joint := _JOINT.match(data, end, end + 400)):
        return []
    if run_on := _RUN_ON.match(data, end):
        return [Find(end + 1, run_on.end(), "secret")]
    notation, position = joint.lastgroup, joint.end()
    if notation == "element":
        close = data.find(b"<", position, position + _REACH)
        text = data[position:close].removesuffix(b"]]>").rstrip() if close > 0 else b""
        is_element = data[close : close + 2] == b"</" and b"\n" not in text
        return finds_in_literal(name, data, position, position + len(text)) if is_element else []
    if _NEXT_ATTRIBUTE.match(data, end) or (notation == "cell" and _IN_TEMPLATE.before(data, start, 120)):
        return []
    if notation == "assigned":
        if items := list(_listed(name, data, position)):
            return items
        if data[start - 2 : start] == b", " and (first := _FIRST_OF_TWO.match(data, position)):
            position = first.end()  # user, password = "a", "b"
    if wrapper := _WRAPPER.match(data, position):
        position = wrapper.end()
    in_url = joint[0] == b"=" and data[start - 1 : start] in (b"?", b"&")
    own_line = notation == "assigned" and _starts_line(data, start)
    if not (value := value_at(data, position, in_url=in_url, own_line=own_line)):
        return []
    text = data[value.start : value.end]
    if _spells_name(text, written):
        return []
    if in_url and name.trust in ("in-url", "doubtful"):
        name = name._replace(trust="doubtful", in_capitals=True)
    if name.kind in _HEADERS and not value.quoted and notation in ("assigned", "pair") and joint[0] != b" = ":
        line_end = data.find(b"\n", value.start, value.start + 20_000)
        found = list(_HEADERS[name.kind](data, value.start, value.start + 20_000 if line_end < 0 else line_end))
        if found or name.kind == "authorization" or b"=" in text[:20]:
            return found
    if value.quoted and (_CLOSED_STRING.match(text) or data[value.after : value.after + 1].isalnum()):
        return []
    if notation not in ("assigned", "pair", "typed"):
        return _taken(name, data, value) if _is_given(name, data, start, written, notation, value) else []
    if value.quoted:
        return _taken(name, data, value)
    is_setting = (
        in_url or written[:1] == b"-" or (joint[0] == b"=" and (name.in_capitals or data[start - 1] == ord(";")))
    )
    if name.kind == "password" and (groups := _GROUPS.match(data, value.start)) and not is_sentence(groups[0]):
        return [Find(*groups.span(), name.kind)]
    if own_line and name.trust == "any" and (phrase := _passphrase(data, value, joint[0] == b"=" or name.in_capitals)):
        return finds_in_literal(name, data, *phrase)
    if own_line and name.in_capitals and name.trust in ("any", "likely") and _ends_in_punctuation(data, value):
        return [Find(value.start, value.end, name.kind)]
    return [] if _is_no_literal(name, data, start, joint[0], value, is_setting) else _taken(name, data, value)


def _spells_name(value: bytes, name: bytes) -> bool:
    """Whether the value only repeats its name, as in ACCESS_TOKEN = "accessToken"."""
    letters, own = value.lower().translate(None, b"_-. "), name.lower().replace(b"_", b"")
    return len(value) > 6 and (own.endswith(letters) or (name[:4] == b"KEY_" and letters.endswith(own[3:])))


def _ends_in_punctuation(data: bytes, value: ValueSpan) -> bool:
    """Whether this is a short generated value such as "vjjdtSs>", which would pass for a name without its last sign."""
    text = data[value.start : value.end]
    is_cut = 6 <= len(text) <= 8 and _LAST_SIGNS.match(data, value.end)
    return bool(is_cut) and not reads_as_words(text, 0.5) and not is_placeholder(text)


def _starts_line(data: bytes, position: int) -> bool:
    reach = max(0, position - 60)
    first = data.rfind(b"\n", reach, position) + 1
    if not first and reach and b"\xe2" not in data[reach:position]:
        return False
    return bool(_LINE_LEAD.fullmatch(data, first or reach, position))


def _passphrase(data: bytes, value: ValueSpan, is_setting: bool) -> tuple[int, int] | None:
    phrase = _PHRASE.match(data, value.start)
    if not phrase or looks_like_data(data[value.start : value.end]) or is_sentence(b"X " + phrase[0]):
        return None
    return phrase.span() if is_setting or phrase[0].count(b" ") > 2 else None


def _is_no_literal(name: SecretName, data: bytes, start: int, joint: bytes, value: ValueSpan, is_setting: bool) -> bool:
    """Whether an unquoted value is really code, or the rest of a sentence or of a path."""
    text = data[value.start : value.end]
    if text.isdigit():
        return len(text) < 4
    ends_line = _LINE_END.match(data, value.end)
    if len(joint) == 1 and (minified := _MINIFIED.match(data, value.start)) and not _starts_line(data, start):
        return not is_setting or minified[0] == b"()=>"
    if is_setting or (name.in_capitals and b":" in joint and ends_line):
        return not text.replace(b"_", b"").isalnum() and is_code(text, expected=False)
    if joint == b":" and data[start - 1 : start] in (b":", b"/", b'"'):  # in a path, or in a name such as "pw:api"
        return b":" in text or b"/" in text or not looks_like_data(text)
    if name.kind == "password" and _USER_BEFORE.before(data, start) and text.isalpha() and ends_line:
        return is_code(text, expected=False)
    if _RESOURCE.fullmatch(text) and name.kind == "secret":
        return True
    after = data[value.end : value.end + 2]
    goes_on = not ends_line and after[:1] == b" " and joint != b"="
    if text.isalpha() and text[1:].islower() and b":" in joint and (goes_on or after[:1] == b"."):
        return not looks_random(text)
    in_list = after[:1] in (b",", b";", b")") and not (joint == b"=" and text.isalpha() and text.islower())
    if b" =" in joint and _DECLARED.before(data, start, 8):
        return True
    declared = data.startswith((b"self.", b"this."), start)
    indented = b" =" in joint and data[start - 2 : start] == b"  "
    expected = name.trust != "any" or goes_on or in_list or indented or joint.endswith(b":= ") or declared
    return is_code(text, expected=expected)


def _value_before_name(data: bytes, start: int, end: int) -> list[Find]:
    written = _NAME_AFTER.search(data, end, end + 300)
    name = written and secret_name(written[1])
    return finds_in_literal(name, data, start, end) if name else []


def _taken(name: SecretName, data: bytes, value: ValueSpan) -> list[Find]:
    found = finds_in_literal(name, data, value.start, value.end)
    return [find._replace(end=whole_end(data, value)) if find.end == value.end else find for find in found]


def _listed(name: SecretName, data: bytes, position: int) -> Iterator[Find]:
    item = _FIRST_ITEM.match(data, position)
    for _ in range(100):
        if not item or not (value := value_at(data, item.end())):
            return
        if not looks_like_password(data[value.start : value.end]) and name.kind not in _HEADERS:
            return
        yield from _taken(name.doubted(), data, value)
        item = _NEXT_ITEM.match(data, value.after)


def _is_given(
    name: SecretName, data: bytes, start: int, written: bytes, notation: str | None, value: ValueSpan
) -> bool:
    """Whether the word after a space, a comma, a bracket or a table's bar is the name's value. Often it is not."""
    text = data[value.start : value.end]
    if written.startswith(b"-") and notation in ("spaced", "argument"):
        if value.quoted and notation == "spaced" and name.trust == "any":
            return True
        in_help = (text.isupper() and text.replace(b"_", b"").isalpha()) or data[value.start - 2 : value.start] == b"  "
        plain_word = name.trust == "any" and not in_help and not is_sentence(b"X " + text)
        return not _FLAG.fullmatch(text) and (plain_word or looks_like_password(text))
    in_columns = written == b"password" and data[value.start - 3 : value.start] == b"   " and text.islower()
    if in_columns and data[start - 1 : start] in b"\n" and _LINE_END.match(data, value.after):
        return True
    if not value.quoted and is_code(text, expected=True):
        return False
    if notation == "spaced":
        if name.kind == "authorization" or data[start - 7 : start] == b"define ":
            return value.quoted
        if _DECLARES.before(data, start) or written in (b"requirepass", b"masterauth", b"auth_pass"):
            return value.quoted or not is_sentence(b"X " + text)
        if (_NO_VALUE.search(text) and not value.quoted) or (written == b"secret" and _RESOURCE_NAME.fullmatch(text)):
            return False
        stands_alone = value.quoted or _LINE_END.match(data, value.after)
        return looks_random(text) or (name.trust == "any" and bool(stands_alone) and looks_like_data(text))
    if notation == "argument" and _OPENS_CALL.before(data, start):
        return True
    if notation == "called" and (b"get" in written or (_SETTER.search(written) and name.trust == "any")):
        return b"get" not in written
    return looks_like_data(text) and (name.trust == "any" or looks_random(text))


_FLAG = LazyRegex(r"-[A-Za-z]|--?[a-z-]+(?:=.*)?")
_NO_VALUE = LazyRegex(r"[(,]|\A\*|\A[A-Z]+_[A-Za-z]+\d*[A-Z][a-z]+|\A[a-z]+!\Z")  # C code, or "wrong!"
_RESOURCE_NAME = LazyRegex(r"[a-z]+\d?(?:[-./][a-z0-9]+)*")  # as in: secret "db-v2" not found
# A name is read only if one of these follows it. RE2 checks that, so most mentions of "token" never reach Python.
_FOLLOWS = (
    r"""["'`*.]*(?:\]|["']\))?(?: \d|\[[0-9]*\])?[ \t]*(?:[:=|]|>(?:[^<\s]|<[v!]|\r?$)|：|│|[!?][=?:]|<[-/]|or ["'])"""
    r"""|["'`][,;]|\(["']|["']?[ \t]+(?:["'`]|[^\s0-9#]*[0-9!@$%^&*]|--value)"""
)
_MORE_FOLLOWS = r"""[ \t]+\S+\r?$|["']?\r?$|" \{|,Param|["'] [\w:]+=| \S+ (?:\w+ )?= ["']"""
RULES = [
    Rule(
        '"value": ?"',
        r'''"value": ?"([^"]+)",(?: ?"\w+": ?[\w"]+,)* ?"(?:key|name)": ?"[^"]+"''',
        _value_before_name,
    ),
    Rule(LONG_CLUES, f"({LONG_WORD})(?:{_FOLLOWS}|{_MORE_FOLLOWS})", _read),
    Rule(SHORT_CLUES, f"({SHORT_WORD})(?:{_FOLLOWS})", _read),
    Rule(
        "-pass|-secret|-token|-key |repass|ypass|h_pass",
        r"(?:-|re|y|h_)(pass(?:word|phrase)?|secret|token|key) \S",
        _read,
    ),
    Rule(r"""key["']? *[:=]""", r"""\b(key)["']? *[:=] *["']?[\w+/-]{16}""", _read),
]
