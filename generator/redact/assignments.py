"""A secret name followed by its value: assignments, JSON, YAML, XML, flags, calls and name/value pairs."""

from collections.abc import Iterator

from .headers import authorization, cookies
from .literals import Value, value_at, whole_end
from .matching import Find, Near, Rule
from .names import LONG_WORD, SHORT_WORD, Name, secret_name
from .values import (
    CODE_NAME,
    is_secret,
    is_sentence,
    looks_generated,
    looks_like_data,
    looks_like_password,
    looks_random,
)

_REACH = 4000
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_RESOURCE_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789-./"  # as in: secret "db-v2" not found
_TYPE = r"(?:&(?:'static )?)?(?:[A-Za-z][\w.]*|\[u8(?:; \d+)?\]|\[\]byte)(?:\[[\w| ]*\]|<\w+>|\?|\(\d+\))?(?: \| \w+)?"
_BREAK = r"\r?\n(?: *\d+(?:\t|→|: ?))?[-+]?[ \t]*"
# What joins a name to its value. The name of the group that matched is the notation.
_JOINT = Near(
    r"""(?P<pair>(?:(?:" \{|:(?=\r?\n))(?:\s*+(?i:type|description|sensitive|required|NoEcho)[ :][^\n]*+){0,4}|"""
    r"""["']?[ \t]*+,?)"""
    r"""\s{0,60}+(?:\d+(?:\t|→)|[-+](?!-))?[ \t]*+(?:type=["']\w+["'] +)?"""
    r"""(?:--|Parameter)?["']?(?:\w+:)?(?:[Vv]alue|content|[Dd]efault)["']?[ \t]*[:= ][ \t]*)"""
    r"""|(?P<element></(?:key|name|param-name)>\s{0,60}<(?:string|value|param-value)>"""
    r"""|["']?(?: [\w:]+="[^"\n]{0,60}"){0,3}>(?:\s{0,60}<value>)?\s{0,60}(?:<!\[CDATA\[)?)"""
    r"""|(?P<quoted>["']?[\])]?[ \t]*(?:[!=]==?|\|\||\?\?|\?:|or |\.equals\()[ \t]*(?=["']))"""
    rf"""|(?P<typed>(?:: ?| As | ){_TYPE} *= *(?=[\w(=:]{{0,20}}["'`]))"""
    r"""|(?P<assigned>(?:["'`]|\*\*| \d)?\]?(?:\[\d*\])?[ \t]*(?::=|=>|\?=|<-"""
    r"""|:-(?=\S)|=|:(?!:)|：)(?:\*\*(?= ))?[ \t]*)"""
    r"""|(?P<argument>["'`][ \t]*,\s{0,60}(?:default=)?(?=[bu@]?["'`]))"""
    r"""|(?P<called>\((?=["']))"""
    r"""|(?P<cell>(?:`|\*\*)?[ \t]*(?:\||│)[ \t]*)"""
    r"""|(?P<spaced>["']?[ \t]+)"""
)
_WRAPPER = Near(
    r"(?:new )?(?:Secret\w*|String(?:::from|\.from)?|\[\]byte|bytes|Buffer\.from|Some|str"
    r"|(?i:md5|sha[12]?|crypt|password)|Field\(default=)\(?(?=[\"'b])"
    rf"|!!?(?:str|binary) +|&\w+ +|[(\\][ \t]*{_BREAK}(?=[\"'])|{_BREAK}(?=[\"'][^\n\"']+[\"'][;,]?\r?(?:\n|\Z))"
)
_BLOCK = Near(rf"[|>][-+]?[ \t]*{_BREAK}")
_FIRST_ITEM = Near(rf"\[\s{{0,60}}(?=[\"'])|{_BREAK}- +")
_NEXT_ITEM = Near(rf"[ \t]*,\s{{0,60}}(?=[\"'])|{_BREAK}- +")
_LINE_END = Near(r"[ \t]*(?:\r?\n|\Z|\\n| \#)")
_PHRASE = Near(r"[A-Za-z0-9!@$%&*-]+(?: [a-z0-9!@$%&*-]+){2,23}(?=[ \t]*(?:\r?\n|\Z))")
_STARTS_LINE = Near(r"(?:\A|\n|\\n|→)[-+\s\d]*(?:export )?\Z")
_CODE = Near(
    r"[-+*&!@$(\[{<~]*[A-Za-z_][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$#][\w$]*)*(?:[(\[<]|!\()|[(\[{]|\\|--?[a-z]|[=>]"
    r"|[*&!]+[A-Za-z_.]+\Z"
)
_GRAMMAR = Near(r"\d?\*[(<a-z]|/\^|/.*/[gimsu]*\Z")  # of an RFC, or a regular expression
_MINIFIED = Near(r"(?:[A-Za-z_$]{1,2}|null|this|!?\d|void)(?:\.[A-Za-z_]\w*)*[,;)}|]|[a-z]+,[a-z]+:")
_DECLARED = Near(r"\b(?:const|let|var|val|auto) \Z")
_C_SYNTAX = Near(r"[(,]|\A\*|\A[A-Z]+_[A-Za-z]+\d*[A-Z][a-z]+")
_MEMBER = Near(r"[$@]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_#]\w*)+!?\Z")
_IDENTIFIER = Near(r"[A-Za-z_]\w*[?!]?\Z")
_WORD_BEFORE = Near(r"[A-Za-z]+ \Z")
_FIRST_OF_TWO = Near(r"""(?<= = )(["'])[^"'\n]{0,80}\1, (?=["'])""")
_RESOURCE = Near(r"[a-z0-9]+(?:-[a-z0-9]+)*-(?:tls|certs?|creds|credentials|secrets?|config|v\d)\Z")
_TYPE_NAME = Near(
    r"(?:[A-Z][a-z]+)+V\d\Z"
    r"|(?:[UuIi]|[Uu]?[Ii]nt|[Bb]ytes|[Ff]loat)(?:8|16|32|64|128|256)\w*\Z|[A-Z]+-(?:\d\d?|[A-Z]+)\Z"
)
_NAME_AFTER = Near(r'''"(?:key|name)": ?"([^"]{1,80})"''')
_CLOSED_STRING = Near(r"[ ,);]|\+[\w.() ]+\+? ?\Z|\.\$")
_NEXT_ATTRIBUTE = Near(r'''" +:[a-z][a-z.-]{0,60}="''')  # as in Vue's v-model="form.password" :type="text"
_IN_TEMPLATE = Near(r"\{\{[^}\n]*\Z")  # where a bar is a pipe, and not the edge of a table's cell
_SETTER = Near(r"(?i)(?:\A|\.)(?:set|with)")
_DECLARES = Near(r"(?:\b(?:ENV|ARG|setx?|setenv|set -g?x|SET)|login \S+|config(?:ure)? set) +\Z")
_OPENS_CALL = Near(r"""(?i)(?:env|get|set|put|define|property|header|add|fetch)\w{0,20}\(\s*["']\Z""")


def finds_in_literal(name: Name, data: bytes, start: int, end: int) -> list[Find]:
    if name.kind == "cookie" and (found := list(cookies(data, start, end))):
        return found
    if name.kind == "authorization" or data[start : start + 6].lower() in (b"bearer", b"basic "):
        return list(authorization(data, start, end))
    if name.kind == "cookie":
        name = name if b"=" not in data[start : end - 2] else name._replace(trust="in-url")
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
        name = Name("password", "likely")
    if not name or not (joint := _JOINT.regex.match(data, end, end + 400)):
        return []
    notation, position = joint.lastgroup, joint.end()
    if _NEXT_ATTRIBUTE.regex.match(data, end) or (notation == "cell" and _IN_TEMPLATE.before(data, start, 120)):
        return []
    if notation == "assigned" and (in_tuple := _place_in_tuple(data, start, position)) is not None:
        position = in_tuple
    flag = written.startswith(b"-")
    if notation == "element":
        close = data.find(b"<", position, position + _REACH)
        text = data[position:close].removesuffix(b"]]>").rstrip() if close > 0 else b""
        is_element = data[close : close + 2] == b"</" and b"\n" not in text
        return finds_in_literal(name, data, position, position + len(text)) if is_element else []
    if notation == "assigned" and (items := list(_listed(name, data, position))):
        return items
    if wrapper := _WRAPPER.regex.match(data, position) or _BLOCK.regex.match(data, position):
        position = wrapper.end()
    in_url = notation == "assigned" and joint[0] == b"=" and data[start - 1 : start] in (b"?", b"&")
    if not (value := value_at(data, position, in_url=in_url)):
        return []
    text = data[value.start : value.end]
    if len(text) > 6 and written.lower().replace(b"_", b"").endswith(text.lower().translate(None, b"_-. ")):
        return []  # a constant that spells out its own name
    if in_url and name.trust in ("in-url", "doubtful"):
        name = name._replace(trust="doubtful", shouted=True)
    if name.kind in ("authorization", "cookie") and not value.quoted and notation in ("assigned", "pair"):
        line_end = data.find(b"\n", value.start, value.start + 20_000)
        if found := list(_HEADERS[name.kind](data, value.start, value.start + 20_000 if line_end < 0 else line_end)):
            return found
        if name.kind == "authorization" or b"=" in text.rstrip(b"="):
            return []
    if notation in ("assigned", "pair", "typed"):
        if not value.quoted:
            return _bare(name, data, start, joint[0], value, in_url or flag)
    elif not _is_given(name, data, start, written, notation, value):
        return []
    if value.quoted and (_CLOSED_STRING.regex.match(text) or data[value.after : value.after + 1].isalnum()):
        return []  # the quote closed a string, as in "Password: " + name + "!"
    return _taken(name, data, value)


_HEADERS = {"authorization": authorization, "cookie": cookies}


def _place_in_tuple(data: bytes, start: int, position: int) -> int | None:
    """Where the second value is in `user, password = "a", "b"`."""
    first = _FIRST_OF_TWO.regex.match(data, position) if data[start - 2 : start] == b", " else None
    return first.end() if first else None


def _value_before_name(data: bytes, start: int, end: int) -> list[Find]:
    written = _NAME_AFTER.regex.search(data, end, end + 300)
    name = written and secret_name(written[1])
    return finds_in_literal(name, data, start, end) if name else []


def _taken(name: Name, data: bytes, value: Value) -> list[Find]:
    found = finds_in_literal(name, data, value.start, value.end)
    return [find._replace(end=whole_end(data, value)) if find.end == value.end else find for find in found]


def _listed(name: Name, data: bytes, position: int) -> Iterator[Find]:
    item = _FIRST_ITEM.regex.match(data, position)
    for _ in range(100):
        if not item or not (value := value_at(data, item.end())):
            return
        if not looks_like_password(data[value.start : value.end]) and name.kind not in _HEADERS:
            return
        yield from _taken(name.doubted(), data, value)
        item = _NEXT_ITEM.regex.match(data, value.after)


def _is_given(name: Name, data: bytes, start: int, written: bytes, notation: str | None, value: Value) -> bool:
    """In these notations a name is as often followed by something else, so there must be a further sign."""
    text = data[value.start : value.end]
    if not value.quoted and (_CODE.regex.match(text) or _MEMBER.regex.match(text)) and not looks_random(text):
        return False
    if written.startswith(b"-") and notation in ("spaced", "argument"):
        plain_word = name.trust == "any" and not text.isupper() and not is_sentence(b"x " + text)
        return not text.startswith(b"-") and (
            looks_like_password(text)
            or (plain_word and value.start - start < len(written) + 5 and data[value.start - 2 : value.start] != b"  ")
        )
    if notation == "spaced":
        if written == b"secret" and not looks_random(text) and not text.strip(_RESOURCE_CHARACTERS):
            return False
        if name.kind == "authorization":
            return value.quoted
        if _DECLARES.before(data, start) or written in (b"requirepass", b"masterauth", b"auth_pass"):
            return value.quoted or not is_sentence(b"x " + text)
        if data[start - 7 : start] == b"define ":
            return value.quoted
        if not value.quoted and _C_SYNTAX.regex.search(text):
            return False
        stands_alone = value.quoted or _LINE_END.regex.match(data, value.after)
        return looks_random(text) or (name.trust == "any" and bool(stands_alone) and looks_like_data(text))
    if notation == "argument" and _OPENS_CALL.before(data, start):
        return True
    if notation == "called":
        return bool(_SETTER.regex.search(written) and name.trust == "any") or (
            looks_like_data(text) and (name.trust == "any" or looks_random(text)) and b"get" not in written
        )
    return looks_like_data(text) and (name.trust == "any" or looks_random(text))


def _bare(name: Name, data: bytes, start: int, joint: bytes, value: Value, is_argument: bool) -> list[Find]:
    """Without quotes, the value may be code: a variable, a call or a type."""
    text = data[value.start : value.end]
    if _MINIFIED.regex.match(text) or (joint == b" = " and _DECLARED.before(data, start, 8)):
        return []
    in_path = joint == b":" and data[start - 1 : start] in (b":", b"/") and not looks_generated(text)
    if in_path or _GRAMMAR.regex.match(text) or (not name.shouted and _RESOURCE.regex.match(text)):
        return []
    if _MEMBER.regex.match(text) and not any(map(looks_random, text.split(b"."))) and not text[-2:].isdigit():
        return []
    tight = joint == b"="
    is_setting = is_argument or (tight and (name.shouted or data[start - 1 : start] == b";"))
    if code := _CODE.regex.match(text):
        # A generated password may hold a bracket too, but seldom after a plain name or closed at its end.
        closed = text.endswith((b")", b"]", b"}", b">")) or not _LINE_END.regex.match(data, value.end)
        if closed or code.end() == len(text) or not looks_like_data(text[: code.end() - 1] if not is_setting else text):
            return []
    if looks_random(text) and not CODE_NAME.regex.match(text):
        return _taken(name, data, value)
    starts_line = _STARTS_LINE.before(data, start, 60)
    phrase = starts_line and name.kind in ("password", "secret") and _PHRASE.regex.match(data, value.start)
    is_phrase = phrase and (name.shouted or tight or len(phrase[0].split()) > 3) and not is_sentence(phrase[0])
    if phrase and is_phrase and not looks_like_data(text):
        return finds_in_literal(name, data, *phrase.span())
    if _TYPE_NAME.regex.match(text) and not is_setting:
        return []
    if text.isdigit():
        return _taken(name, data, value) if len(text) >= 4 else []
    if _IDENTIFIER.regex.match(text) and not is_setting and not looks_like_data(text):
        # A plain word is a value only in a configuration file's line of its own.
        is_word = text.isalpha() and text.islower() and len(text) > 3
        in_yaml = b":" in joint and b"=" not in joint and (is_word or name.shouted)
        alone = starts_line and _LINE_END.regex.match(data, value.end)
        if not (
            alone
            and name.trust == "any"
            and (in_yaml or (tight and text.islower()) or (is_word and _in_ini(data, start)))
        ):
            return []
    return _taken(name, data, value)


def _in_ini(data: bytes, start: int) -> bool:
    """Code that assigns one variable to another is indented; a setting is not."""
    return data[start - 1 : start] in b"\n"


# Most mentions of a token or key are followed by none of this, and cost nothing.
_JOINT_FOLLOWS = r"""["'`*]*[\])]?(?:\[[0-9]*\])?[ \t]*(?:[:=>|]|：|│|[!?][=?:]|<[-/]|or ["'])|["'`],|\(["']"""
_VALUE_FOLLOWS = r"""["']?[ \t]+(?:["'`]|[^\s0-9]*[0-9]|--value)"""
_MORE_FOLLOWS = r"""["']?\r?$|" \{|,Param|["'] [\w:]+=| \S+ (?:\w+ )?= ["']|[ \t]+\S+\r?$"""
RULES = [
    Rule(
        r'''"value": ?"([^"]+)",(?: ?"\w+": ?[\w"]+,)* ?"(?:key|name)": ?"[^"]+"''',
        _value_before_name,
        '''"value": ?"''',
    ),
    Rule(
        rf"(?:{LONG_WORD})\b",
        _read,
        f"(?:{LONG_WORD})(?:{_JOINT_FOLLOWS}|{_VALUE_FOLLOWS}|{_MORE_FOLLOWS})|-(?:password|secret|passphrase) ",
    ),
    Rule(f"({SHORT_WORD})(?:{_JOINT_FOLLOWS}|{_VALUE_FOLLOWS})", _read),
    Rule(r"(?:require|store|key|-|auth_)(pass) \S", _read),
    Rule(r"""\b(key)["']? *[:=] *["']?[\w+/-]{16}""", _read, r"""key["']? *[:=] *["']?[A-Za-z+/-]*[0-9]"""),
]
