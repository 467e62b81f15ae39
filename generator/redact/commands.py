"""Passwords that are known by their position: in command lines, SQL, login calls and credential files."""

from collections.abc import Iterator

from .literals import value_at, whole_end
from .matching import Find, Near, Rule
from .values import is_placeholder, is_sentence, looks_like_data, looks_like_lone_password, looks_like_password

# Arguments are parted by spaces, a continued line, or the punctuation of a list of strings.
_GAP = r"""(?:["'], ?(?=["'])|(?:[ \t]|\\\r?\n)++)"""
_ARGUMENT = rf"""(?:{_GAP}(?:"[^"\n]{{0,200}}"(?!,)|'[^'\n]{{0,200}}'(?!,)|["']?[^\s"'|;&]{{1,200}}+))"""
_STRING = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.]{1,60}|\{[^{}\n]{0,200}\})"""


def _flag(flag: str) -> str:
    return rf"""{_ARGUMENT}{{0,20}}?{_GAP}["']?(?:{flag})(?:{_GAP}|=)"""


def _attached(flag: str) -> str:
    return rf"""{_ARGUMENT}{{0,20}}?{_GAP}["']?(?:{flag})(?![\s,]|["'][,\]])"""


def _position(count: int) -> str:
    return rf"(?:{_GAP}-\w+)*{_ARGUMENT}{{{count}}}{_GAP}"


def _call_argument(count: int) -> str:
    return rf"""\(\s*(?:{_STRING},\s*){{{count}}}(?=b?["'])"""


# (what the line holds, what stands between that and the password)
_PLACES = [
    (r"mysql(?:dump|admin|import|sh|check|binlog)?|mariadb(?:-dump)?|7za?|unrar|rar", _attached("-p")),
    ("sshpass", rf"""{_GAP}["']?-p{_GAP}?"""),
    (
        r"(?:docker|podman|az|oc|cf|registry|nerdctl|skopeo|buildah)\W{1,4}login"
        r"|mongo(?:sh|dump|restore|export|import)?|cqlsh",
        _flag("-p"),
    ),
    ("redis-cli|valkey-cli", _flag("-a")),
    ("sqlcmd|bcp|osql|isql|tsql|zip|unzip|mosquitto_[ps]ub|ipmitool", _flag("-P")),
    ("ldap(?:search|add|modify|delete|whoami|passwd)|security add-[a-z]+-password", _flag("-w")),
    ("snmp(?:bulk)?(?:walk|get|set)", _flag("-c|-A|-X") + "(?!public|private)"),
    ("snmp-server community", " +(?!public|private)"),
    ("(?:enable|privilege \\d+) (?:secret|password)", r"(?: \d)? +(?=\S+\r?(?:\n|\Z))"),
    ("NEO4J_AUTH", r"""["']?[:=] ?["']?neo4j/"""),
    ("btoa|b64encode|Buffer\\.from", r"""\(b?["'][\w.@-]+:(?=[^\s"'/]+["'])"""),
    ("(?i:schtasks)", _flag("/(?i:rp|p)")),
    ("(?i:signtool)", _flag("/p")),
    ("(?i:psexec(?:64)?)", _flag("-p")),
    ("cmdkey", _attached("/pass:")),
    ("(?:cx_O|o)racle(?:db)?\\.connect", r"""\(["']\w+/"""),
    ("lftp", _flag("-u") + r"""["']?[\w.@-]+,"""),
    ("w?x?freerdp3?", _attached("/p:")),
    ("nuget push", _flag("-k")),
    ("CURLOPT_USERPWD", r"""(?:,| =>) ?["'][\w.@-]+:"""),
    ("(?i:setuser|user) \\w+ on", " >"),
    ("openssl", _flag("-k")),
    ("ssh-keygen", _flag("-N|-P")),
    ("gh secret set", _flag("-b|--body")),
    ("smbclient|rpcclient", _flag("-U|--user") + r"""["']?[\w\\/.@-]+%"""),
    ("sqlplus|expdp|impdp|rman", rf"(?:{_GAP}(?:-\w+|target))*{_GAP}\w+/(?=[^\s@]+)"),
    ("htpasswd", rf"(?={_GAP}-\w*b)(?={_GAP}-\w*n)" + _position(1)),
    ("htpasswd", rf"(?={_GAP}-[^\Wn]*b[^\Wn]*\s)" + _position(2)),
    ("wpa_passphrase|rabbitmqctl (?:add_user|change_password)", _position(1)),
    ("net user", r" +[\w.$-]+ +(?![/*])(?=\S+(?: +/|\s*(?:\n|\Z)))"),
    ("net use", _flag(r"/(?i:user):\S+") + "(?!/)"),
    ("mc alias set", _position(3)),
    ("vault (?:login|operator unseal)", r" +(?=\S{16})"),
    ("ConvertTo-SecureString", r" +(?:-(?:String|AsPlainText|Force) +)*(?=[\"'])"),
    ("(?i:identified (?:with \\w+ )?by)", r"(?i: +password)? +(?='|\"?[^\s\"]*\d)"),
    (
        "(?i:(?:with|encrypted|login|superuser|createdb|set|user \\w+|role \\w+) password)",
        r"(?i: +for \S+ *=)? +(?=N?')",
    ),
    (
        "HTTP(?:Basic|Digest|Proxy)Auth|[Bb]asicAuth(?:entication)?|SetBasicAuth"
        "|NetworkCredential|PasswordAuthentication",
        _call_argument(1),
    ),
    (
        "UsernamePasswordCredentials|PlainCredentials|login|auth|authenticate|basic"
        "|createHmac|jwt\\.(?:sign|verify|encode|decode)",
        _call_argument(1),
    ),
    ("(?:basic_|http_)?auth", r" ?= ?" + _call_argument(1)),
    ("getConnection|mysqli(?:_connect)?|PDO|Sequelize|ClientSecretCredential", _call_argument(2)),
]
_FLAG = Near(r"-(?:-|[A-Za-z-]+\Z)|\$\(")
_ADDRESS = Near(r"@[\w/.:-]+\Z")


def _rule(command: str, between: str) -> Rule:
    lead = Near(rf"(?:\.exe)?{between}")

    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if (found := lead.regex.match(data, end, end + 600)) and (value := value_at(data, found.end())):
            address = _ADDRESS.regex.search(data, value.start, value.end) if found[0].endswith(b"/") else None
            yield from _password(data, value.start, address.start() if address else whole_end(data, value))

    return Rule(rf"(?:\b|\\n)(?:{command})\b", read, rf"(?:{command})\b")


def _password(data: bytes, start: int, end: int) -> Iterator[Find]:
    value = data[start:end]
    if len(value) >= 3 and not _FLAG.regex.match(value) and not is_placeholder(value) and not is_sentence(value):
        yield Find(start, end, "password")


def _user_and_password(data: bytes, start: int, end: int) -> Iterator[Find]:
    """Not `docker run -u node:node` or `-u 1000:1000`."""
    value = data[start:end]
    line = data[max(0, start - 300) : start].rpartition(b"\n")[2]
    if (b"curl" in line and b"docker" not in line) or (looks_like_password(value) and not value.isdigit()):
        yield from _password(data, start, end)


def _unusual(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_like_data(data[start:end]):
        yield Find(start, end, "password")


def _lone(data: bytes, start: int, end: int) -> Iterator[Find]:
    if looks_like_lone_password(data[start:end]):
        yield Find(start, end, "password")


_WORD = r"""[^\s"'`\\]"""
_READS_PASSWORD = (
    r"sudo (?:-\w+ )*-\w*S|passwd --stdin|[^"
    r"|]*--(?:password-stdin|with-token|passphrase-fd)|kinit|(?:docker|wrangler) secret"
)
RULES = [
    # Whatever the program, a "-p" that follows a user's name is seldom anything else.
    Rule(r"""\s-[uU] ?\S+ (?:-\w \S+ )?-[pP] ["']?([^\s"']+)""", _lone, r" -[pP] "),
    # The argument after a well-known account's name.
    Rule(
        r"""[(,] ?["'](?:root|admin|sa|postgres|administrator)["'], ?["']([^\s"']+)["']""",
        _unusual,
        r"""(?:root|admin|sa|postgres|administrator)["'],""",
    ),
    *(_rule(command, between) for command, between in _PLACES),
    Rule(
        r"""[\s"'](?:-[uUa]|-[sSkLfiv]+u|--user|--proxy-user|--auth)(?:["'], ?| +"""
        rf"""|=)?["']?[\w.@%+\\${{}}-]+:({_WORD}+)""",
        _user_and_password,
        r"""-(?:[uUa]|[sSkLfiv]+u|user|auth)[ "'=]""",
    ),
    Rule(rf"""-pass(?:in|out|word)? ["']?pass:({_WORD}+)""", _password, "pass:"),
    Rule(
        rf"""(?:echo|printf) (?:-\w+ )?["']?([^"'|]*[^\s"'|])["']? *\| *(?:{_READS_PASSWORD})""",
        _password,
        r"sudo -|-stdin|with-token|-fd|kinit|r secret",
    ),
    Rule(rf"""echo ["']?[\w.-]+:({_WORD}+)["']? *\| *(?:sudo )?chpasswd""", _password, "chpasswd"),
    Rule(rf"""(?:^|> )AUTH (?:\w+ )?"?({_WORD}+)"?\r?$""", _unusual, "AUTH "),
    Rule(
        r"(?:^|\s)[\w.*-]+:(?:[56][0-9]{3}|\*):[\w*-]+:[\w.*-]+:(\S+)\r?$", _password, r":(?:[56][0-9]{3}|\*):[\w*-]+:"
    ),
]
