"""Passwords that are known by their position: in command lines, SQL, login calls and credential files."""

from collections.abc import Iterator

from .literals import value_at, whole_end
from .matching import Find, LazyRegex, Rule, as_kind
from .values import is_placeholder, is_sentence, looks_like_data, looks_like_lone_password, looks_like_password

# Arguments are separated by spaces, a continued line, or the punctuation of a list of strings.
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


# Each entry is (the programs or words to look for, the pattern for the text between them and the password).
_PLACES = [
    ("mysql|mysqldump|mysqladmin|mysqlimport|mysqlsh|mysqlcheck|mariadb|mariadb-dump|7za?|unrar|rar", _attached("-p")),
    ("mysqladmin", _flag("password")),
    ("sshpass", rf"""{_GAP}["']?-p{_GAP}?"""),
    (
        "login|mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|psexec|psexec64|useradd|altool",
        _flag("-p"),
    ),
    ("redis-cli|valkey-cli", _flag("-a")),
    ("sqlcmd|bcp|osql|isql|tsql|mosquitto_[ps]ub|ipmitool", _flag("-P")),
    ("zip -\\w+|unzip -\\w+", rf"(?<=-P){_GAP}|" + _flag("-P")),
    ("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|generic-password|internet-password", _flag("-w")),
    ("snmpwalk|snmpbulkwalk|snmpget|snmpset", _flag("-c|-A|-X") + "(?!public|private)"),
    ("snmp-server community", " +(?!public|private)"),
    (r"enable secret|enable password|privilege \d+ secret|password [057]", r"(?: \d)? +(?=\S+\r?(?:\n|\Z))"),
    ("isakmp key|tacacs-server key|radius-server key", r"(?: \d)? +"),
    ("neo4j_auth", r"""["']?[:=] ?["']?neo4j/"""),
    (r"btoa|b64encode|buffer\.from", r"""\(b?["'][\w.@-]+:(?=[^\s"'/]+["'])"""),
    ("schtasks|signtool", _flag("/(?i:rp|p)")),
    ("cmdkey|freerdp3?|xfreerdp3?", _attached("/pass:|/p:")),
    (r"oracle\.connect|cx_oracle\.connect|oracledb\.connect", r"""\(["']\w+/"""),
    ("lftp", _flag("-u") + r"""["']?[\w.@-]+,"""),
    ("curlopt_userpwd", r"""(?:,| =>) ?["'][\w.@-]+:"""),
    ("openssl|nuget push|ossutil", _flag("-k")),
    ("ssh-keygen", _flag("-N|-P")),
    ("secret set|secrets set|put-parameter", _flag("-b|--body|--value")),
    ("smbclient|rpcclient", _flag("-U|--user") + r"""["']?[\w\\/.@-]+%"""),
    ("sqlplus|expdp|impdp|rman", rf"(?:{_GAP}(?:-\w+|target))*{_GAP}\w+/(?=[^\s@]+)"),
    ("htpasswd", rf"(?={_GAP}-\w*b)(?={_GAP}-\w*n)" + _position(1)),
    ("htpasswd", rf"(?={_GAP}-[^\Wn]*b[^\Wn]*\s)" + _position(2)),
    ("wpa_passphrase|rabbitmqctl add_user|rabbitmqctl change_password|user-secrets set", _position(1)),
    ("encrypt_string|rclone obscure", r" +(?!-)"),
    ("net user", r" +[\w.$-]+ +(?![/*])(?=\S+(?: +/|\s*(?:\n|\Z)))"),
    ("net use", _flag(r"/(?i:user):\S+") + "(?!/)"),
    ("mc alias set", _position(3)),
    ("vault login|operator unseal", r" +(?=\S{16})"),
    ("convertto-securestring", r" +(?:-(?:String|AsPlainText|Force) +)*(?=[\"'])"),
    (r"identified by|identified with \w+ by", r"(?i: +password)? +(?='|\"?[^\s\"]*\d)"),
    (
        r"httpbasicauth|httpdigestauth|basicauth|basicauthentication|setbasicauth|networkcredential|plaincredentials"
        r"|passwordauthentication|usernamepasswordcredentials|login|auth|authenticate|basic|createhmac|jwt\.\w+",
        _call_argument(1),
    ),
    ("auth|basic_auth|http_auth", r" ?= ?" + _call_argument(1)),
    ("getconnection|mysqli|mysqli_connect|pdo|sequelize|clientsecretcredential", _call_argument(2)),
]
_FLAG = LazyRegex(r"--[a-z]{2}|-[a-z-]+\Z|-[A-Z]\Z|\$\([a-z]+\Z")
_ADDRESS = LazyRegex(r"@[\w/.:-]+\Z")


def _rule(commands: str, between: str) -> Rule:
    lead = LazyRegex(rf"(?:\.exe)?(?:{between})")

    def read(data: bytes, start: int, end: int) -> Iterator[Find]:
        if (found := lead.match(data, end, end + 600)) and (value := value_at(data, found.end())):
            address = _ADDRESS.search(data, value.start, value.end) if found[0].endswith(b"/") else None
            yield from _password(data, value.start, address.start() if address else whole_end(data, value))

    # A call is followed by its bracket, and a command by a space or the end of a string.
    follows = r"\(" if between.startswith(r"\(") else r"""(?:[ :=,]|["'][,:]|\.exe)"""
    clues = "|".join(command + follows for command in commands.split("|"))
    return Rule(clues, rf"(?:\b|\\n)((?i:{commands})){follows}", read)


_password = as_kind(
    "password",
    lambda value: len(value) >= 3 and not (_FLAG.match(value) or is_placeholder(value) or is_sentence(value)),
)


def _user_and_password(data: bytes, start: int, end: int) -> Iterator[Find]:
    """The password in `curl -u user:password`. `docker run -u node:node` and `-u 1000:1000` hold none."""
    value = data[start:end]
    line = data[max(0, start - 300) : start].rpartition(b"\n")[2]
    if (b"curl" in line and b"docker" not in line) or (looks_like_password(value) and not value.isdigit()):
        yield from _password(data, start, end)


_WORD = r"""[^\s"'`\\]"""
_READS_PASSWORD = (
    r"sudo (?:-\w+ )*-\w*S|passwd --stdin|kinit"
    r"|[^|]*(?:--(?:password-stdin|with-token|passphrase-fd)| secrets? (?:put|set|create|versions))"
)
RULES = [
    # In any program, "-u NAME -p VALUE" nearly always gives a password.
    Rule(" -p ", r"""\s-[uU] ?\S+ (?:-\w \S+ )?-[pP] ["']?([^\s"']+)""", as_kind("password", looks_like_lone_password)),
    # In a call such as connect("root", "..."), the argument after a well-known account is its password.
    Rule(
        """root["'],|admin["'],|sa["'],|postgres["'],|administrator["'],""",
        r"""[(,] ?["'](?:root|admin|sa|postgres|administrator)["'], ?["']([^\s"']+)["']""",
        as_kind("password", looks_like_data),
    ),
    *(_rule(commands, between) for commands, between in _PLACES),
    Rule(
        r"""-[ua][ "']|-[sklfiv]+u |-user[ "'=]|-auth[ "'=]""",
        r"""[\s"'](?:-[uUa]|-[sSkLfiv]+u|--user|--proxy-user|--auth)(?:["'], ?| +"""
        rf"""|=)?["']?[\w.@%+\\${{}}-]+:({_WORD}+)""",
        _user_and_password,
    ),
    # Chinese Windows prints a Wi-Fi password under this label. Without the padding, the words mean "main content".
    Rule("内容  ", r"关键内容  +: (.*\S)", _password),
    Rule(" on >", rf"(?i:user) \w+ on >({_WORD}+)", _password),
    Rule(
        "password n?'|password for ",
        r"(?i:(?:with|encrypted|login|superuser|createdb|set|user \w+|role \w+) password(?: for \S+ *=)?) +N?'([^']+)'",
        _password,
    ),
    Rule("pass:", rf"""-pass(?:in|out|word)? ["']?pass:({_WORD}+)""", _password),
    Rule(
        "sudo -|-stdin|with-token|-fd|kinit|secrets? put|secrets? set|secrets? create|secrets versions",
        rf"""(?:echo|printf) (?:-\w+ )?["']?([^"'|]*[^\s"'|])["']? *\| *(?:{_READS_PASSWORD})""",
        _password,
    ),
    Rule("chpasswd", rf"""(?:echo|<<<) ["']?[\w.-]+:({_WORD}+)["']? *(?:\| *(?:sudo )?chpasswd|$)""", _password),
    Rule(
        " base64",
        rf"""echo -n ["']?({_WORD}+)["']? *\| *base64(?: -w ?0)?(?:$|[^ ]| +[^ -])""",
        as_kind("password", looks_like_lone_password),
    ),
    Rule("auth ", rf"""(?:^|> )AUTH (?:\w+ )?"?({_WORD}+)"?\r?$""", as_kind("password", looks_like_data)),
    Rule(r":[56]\d\d\d:|:\*:", r"(?:^|\s)[\w.*-]+:(?:[56][0-9]{3}|\*):[\w*-]+:[\w.*-]+:(\S+)\r?$", _password),
]
