"""Guessing which unmasked values a sender may want to hide: hosts, paths, names and random-looking strings."""

import ipaddress
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..model import MASK_LABEL
from .people import names_in


class Suspect(NamedTuple):
    kind: str  # random, name, host or path
    text: str
    weak: bool = False  # usually harmless, so it is listed after the others of its kind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HOST = re.compile(
    r"(://|@)?(?<![\w.-])((?:[a-z0-9][a-z0-9-]{0,62}\.){0,8}[a-z0-9][a-z0-9-]{0,62})(?![\w(-]|\.\w)(:\d{2,5}\b)?",
    re.I | re.A,
)
_ACCOUNT = re.compile(r"(?<![.\w])(?:git(?:hub|lab|ee)\.com|bitbucket\.org)[/:]([\w-]{3,})/")
_INTERNAL_ENDINGS = _words("internal local lan corp intra intranet localdomain svc consul")
_INTERNAL_LABELS = _INTERNAL_ENDINGS | _words("staging stage uat prod vpn jira gitlab jenkins confluence oa admin db")
_PUBLIC_ENDINGS = _words("com net org cn io co")
_MAY_HOLD_HOST = re.compile(rf"://|\.(?:\d+\.\d+\.\d|(?i:{'|'.join(sorted(_INTERNAL_ENDINGS | _PUBLIC_ENDINGS))})\b)")
_SECOND_LEVELS = _words("com co net org gov edu ac")
_WELL_KNOWN = _words(
    "localhost example test github githubusercontent gitlab gitee google googleapis gstatic microsoft apple mozilla w3 "
    "wikipedia stackoverflow youtube anthropic claude openai chatgpt deepseek opencode nodejs "
    "python readthedocs golang go rust-lang docs docker kubernetes k8s apache gnu debian ubuntu "
    "json-schema schema jsdelivr unpkg cloudflare shields opensource creativecommons ietf baidu aka js"
)

_PATH = re.compile(
    r"""(?<![\w.:/~\]-])(?:~|/(?:home|Users|root|mnt|srv|data|media|Volumes|opt|var/www|workspaces?)|[A-Z]:|\\\\[\w.-]{3,})
    (?:(?:/|\\{1,2})(?:\[masked-[a-z0-9-]+\]|[\w.@+-])+)+""",
    re.VERBOSE,
)
_PATH_PIECE = re.compile(r"[^/\\]+")
# Generic folder names. They are not private, but the name of the next folder may be.
_GENERIC_FOLDERS = _words(
    "~ home users root mnt srv data media volumes opt var www workspace workspaces work projects code src repos git "
    "dev documents desktop downloads onedrive c d .ssh .aws .kube .gnupg"
)
_SYSTEM_FOLDERS = _words("windows program programdata appdata library homebrew node_modules go hostedtoolcache")

_TOKEN = re.compile(r"(?<![\w+/-])[A-Za-z0-9+/_-]{16,}={0,2}", re.A)
_KNOWN_ID = re.compile(
    r"sha\d+-|0x|.*var-folders|(?:toolu|srvtoolu|msg|req|call|ses|prt|resp|rs|fc|chatcmpl|agent)[_-]|.*[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-"
    r"|(?:.*[/_-])?(?:[0-9a-f]{40}|[0-9a-f]{64})(?![0-9a-f])"
)
_IN_PATH = re.compile("(?:^|/)[a-z_-]{2,}/")
_RUN = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_PASSWORD = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])(?=.*\w[!@#$%^&])[A-Za-z0-9!@#$%^&*_]{8,32}")
_WORTH_CHECKING = re.compile(r"[/\\!@#$%^&]|\.\w|[\w+-]{16}")
_CHECKED_LENGTH = 200  # characters of a long value


class SuspectFinder:
    """Checks each distinct word once, since most words occur many times."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._checked: set[str] = set()
        self._suspects: dict[str, list[Suspect]] = {}

    def find(self, text: str, each_once: bool) -> list[Suspect]:
        words = set(text.split()) if each_once else text.split()
        new = set(words) - self._checked
        self._checked |= new
        for word in filter(_WORTH_CHECKING.search, new):
            if found := [*_paths(word, self._directory), *_hosts(word), *_random(MASK_LABEL.sub(" ", word))]:
                self._suspects[word] = found
        names = [Suspect("name", name) for name in names_in(text)]
        return names + [each for word in filter(self._suspects.__contains__, words) for each in self._suspects[word]]


def _hosts(word: str) -> Iterator[Suspect]:
    if not _MAY_HOLD_HOST.search(word):
        return
    yield from (Suspect("name", account, weak=True) for account in _ACCOUNT.findall(word))
    for found in _HOST.finditer(word):
        lead, name, port = found.groups()
        labels = name.lower().split(".")
        if name.replace(".", "").isdigit():
            yield from _address(name, addressed=bool(lead or port))
        elif len(labels) == 1:
            if lead == "://" and port and name not in _WELL_KNOWN:
                yield Suspect("host", name)
        elif labels[-1] in _INTERNAL_ENDINGS:
            # Code has names of this shape too, such as threading.local.
            if lead or port or re.search("[0-9-]", name) or (labels[2:] and labels[-1] != "local"):
                yield Suspect("host", name)
        elif (lead == "://" and labels[-1].isalpha()) or (labels[-1] in _PUBLIC_ENDINGS and (lead or labels[2:])):
            domain = labels[-3:] if labels[2:] and labels[-2] in _SECOND_LEVELS else labels[-2:]
            if _WELL_KNOWN.isdisjoint(domain):
                internal = not _INTERNAL_LABELS.isdisjoint(re.split("[.-]", ".".join(labels[: -len(domain)])))
                yield Suspect("host", name if internal else ".".join(domain), weak=not internal)


def _address(name: str, addressed: bool) -> Iterator[Suspect]:
    try:
        address = ipaddress.IPv4Address(name)
    except ValueError:
        return
    if not (address.is_loopback or address.is_unspecified or address.is_reserved):
        yield Suspect("host", name, weak=address.is_global and not addressed)  # it may be a version number


def _paths(word: str, directory: str) -> Iterator[Suspect]:
    """Each path outside the project, cut after its first folder that is not generic."""
    for found in _PATH.finditer(word) if "/" in word or "\\" in word else ():
        path, project = found[0].rstrip("."), _PATH_PIECE.findall(directory.lower())
        if path[0] == "~" and project[:1] in (["home"], ["users"]):
            project = ["~", *project[2:]]
        inside = bool(project)
        for depth, piece in enumerate(_PATH_PIECE.finditer(path)):
            name = piece[0].lower()
            inside = inside and name == project[depth]
            if inside and depth + 1 == len(project):
                break
            if inside or name in _GENERIC_FOLDERS or name.endswith(":") or MASK_LABEL.fullmatch(name):
                continue
            if name not in _SYSTEM_FOLDERS and not name.startswith("."):
                yield Suspect("path", path[: piece.end()])
            break


def _random(word: str) -> Iterator[Suspect]:
    if _PASSWORD.fullmatch(bare := word.strip("\"'`,;.()")):
        yield Suspect("random", bare)
        return
    for token in _TOKEN.findall(word) if len(word) >= 16 else ():
        if _IN_PATH.search(token[:_CHECKED_LENGTH]):
            # A lower-case name in a path is usually a cache's hash. One with capitals may be a private link's token.
            steps = (step for step in token.split("/") if len(step) >= 16 and not step.islower())
            yield from (Suspect("random", step, weak=True) for step in steps if _looks_random(step[:_CHECKED_LENGTH]))
        elif _looks_random(token[:_CHECKED_LENGTH]):
            yield Suspect("random", token, weak=token.islower() or len(token) > _CHECKED_LENGTH)


def _looks_random(token: str) -> bool:
    """Whether the value switches between upper case, lower case and digits more often than an identifier does."""
    if max(map(len, re.split("[/_-]", token))) < 12 or _KNOWN_ID.match(token):
        return False
    runs = _RUN.findall(token)
    length, digits = sum(map(len, runs)), sum(len(run) for run in runs if run.isdigit())
    worded = sum(len(run) for run in runs if len(run) > 3 and re.search("[aeiouAEIOU]", run))
    return length < len(runs) * (3.5 if digits else 2.5) and worded < 0.45 * length and digits < 0.8 * length
