"""Running the built-in rules. One RE2 pass finds the rules' clues, and each rule then runs only where its clues are."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

import re2

from . import assignments, commands, headers, nearby, personal, private_keys, prose, tables, tokens
from .escapes import MAX_LAYERS, Unwrapped, from_base64
from .matching import WORD_START, Batch, Find, LazyRegex, Rule, line_around, re2_options
from .names import SECRET_WORD

Finds = defaultdict[int, list[Find]]  # by the index of the text

_BLOCK = 2048
_ALTERNATIVE = re.compile(r"(?:\\.|\[[^]]*\]|\((?:[^()]|\([^()]*\))*\)|[^|])+")
_SHAPE = re.compile(r"^(?:\[a-z|\[0-9|\\W|\\d)|\{\d|\(\?-i")  # a clue that is more than a word in any case
_ESCAPED, _BASE64 = "escaped", "base64"  # kinds of text that is decoded and scanned again


def _escaped_line(data: bytes, start: int, end: int) -> list[Find]:
    return [Find(*line_around(data, start, end), _ESCAPED)]


def _base64(data: bytes, start: int, end: int) -> list[Find]:
    whole = _BASE64_LINES.match(data, start)
    return [Find(start, whole.end(), _BASE64)] if whole else []


_BASE64_LINES = LazyRegex(r"(?:(?:[\w+/]{64}|[\w+/]{76})\r?\n(?=[\w+/]{2,}=*\r?(?:\n|\Z)))*[\w+/-]+=*")
# Three bytes of ASCII text, or one Chinese character, in Base64.
_BASE64_OF_TEXT = (
    "(?:[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589]|[56][I-Za-z0-9+/][2Gm6CKOSWaeiquy+])[\\w+/-]"
)
# Matches text that should be decoded and scanned again. A string that merely ends in "\n" does not match.
_ENCODINGS = [
    Rule(r"\x1b\[", r"\x1b\[.*", lambda data, start, end: [Find(0, len(data), _ESCAPED)]),
    Rule(
        r":\\/|%3[ad]|%2f|%40|%5c|r%20|%e5|\\u[05-7][0-9a-f]|\\x1b|\\033|\\e\[|\\xe5|\\/home|\\/users",
        r":\\/|%3[aAdD]|%2[fF]|%40|%5[cC]|Bearer%20|\\u00(?:2[27]|3[dD]|40)|\\(?:u001[bB]|x1[bB]|033|e)\["
        r"|(?i:\\u(?:5bc6|53e3|4ee4|79d8|51ed|624b|7535)|[%x]e5.?[%x]af)|\\/(?:home|Users)",
        _escaped_line,
    ),
    Rule(
        r"""\\["']|\\[nt][^"'\\]|&quot|&\#|%2""",
        rf"""{SECRET_WORD}(?:\\+[t"'/]|[ :=]+\\+["']|%[0-9A-Fa-f]|&[a-z#]+[0-9]*;|[ :=]+(?:&quot|&\#|%2))"""
        r"""|(?:-[a-zA-Z]|BY|by) ?\\["']"""
        r"""|(?i:passw|secret|token|_key|pwd|:5432:|PRIVATE KEY|密码).*(?:\\n[^"'\\]|\\",)""",
        _escaped_line,
    ),
    Rule(rf"\W(?-i:{_BASE64_OF_TEXT}){{4}}", rf"{WORD_START}((?:{_BASE64_OF_TEXT}){{4}})", _base64),
]
_SECRETS = [
    rule
    for part in (private_keys, tokens, headers, assignments, commands, prose, tables, nearby)
    for rule in part.RULES
]


class Scanner:
    def __init__(self, rules: list[Rule]) -> None:
        """Plain words and patterns get separate RE2 sets, since one for both would be several times as large."""
        self._rules = rules
        words: defaultdict[str, list[int]] = defaultdict(list)
        shapes: defaultdict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            for clue in _ALTERNATIVE.findall(rule.clues):
                (shapes if _SHAPE.search(clue) else words)[clue].append(number)
        self._sets = [(_clue_set(list(clues)), list(clues.values())) for clues in (words, shapes)]

    def _stretches(self, batch: Batch) -> dict[int, list[list[int]]]:
        """By the number of a rule: the start and end of each run of blocks that hold one of its clues."""
        stretches: defaultdict[int, list[list[int]]] = defaultdict(list)
        for start, end in batch.blocks(_BLOCK):
            block = b"\n" + batch.joined[start:end]
            for clues, rules in self._sets:
                for clue in clues.Match(block) or ():
                    for number in rules[clue]:
                        if (runs := stretches[number]) and runs[-1][1] >= start:
                            runs[-1][1] = end
                        else:
                            runs.append([start, end])
        return stretches

    def scan(self, batch: Batch, layer: int = 0) -> Finds:
        finds: Finds = defaultdict(list)
        encoded: list[tuple[int, Find]] = []
        for number, stretches in sorted(self._stretches(batch).items()):
            for index, find in self._rules[number].finds(batch, stretches):
                if find.kind in (_ESCAPED, _BASE64):
                    encoded.append((index, find))
                else:
                    finds[index].append(find)
        if encoded and layer < MAX_LAYERS:
            self._scan_decoded(batch, list(dict.fromkeys(encoded)), layer + 1, finds)
        return finds

    def _scan_decoded(self, batch: Batch, encoded: list[tuple[int, Find]], layer: int, finds: Finds) -> None:
        parts, texts = [], []
        for index, part in encoded:
            written = batch.texts[index][part.start : part.end]
            view = Unwrapped(written) if part.kind == _ESCAPED else None
            # Base64 of "name:value" is how a login is sent, whatever the name.
            text = view.text if view else _LOGIN.regex.sub(rb"login \g<0>", from_base64(written))
            if text and text != written:
                parts.append((index, part, view))
                texts.append(text)
        for number, inner in self.scan(Batch(texts), layer).items():
            index, part, view = parts[number]
            if not view:
                finds[index].append(part._replace(kind=inner[0].kind))
                continue
            for find in inner:
                start, end = view.original_span(find.start, find.end)
                finds[index].append(Find(part.start + start, part.start + end, find.kind, find.value))


_LOGIN = LazyRegex(r"\A[\w.@-]+:\S+\s*\Z")


def _clue_set(clues: list[str]) -> Any:
    options = re2_options()
    options.case_sensitive = False
    clue_set = re2.Set.SearchSet(options)
    for clue in clues:
        clue_set.Add(clue.encode())
    clue_set.Compile()
    return clue_set


@cache
def scanner_for(level: str) -> Scanner:
    return Scanner([*_SECRETS, *(personal.RULES if level == "all" else ()), *_ENCODINGS])
