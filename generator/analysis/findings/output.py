"""Reading a program's output: whether it says that it failed, and which line names the cause."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, takewhile
from typing import Any, Literal

import re2
from msgspec import Struct

from ..shown import output_text
from .tables import any_of, pattern, table

LONGEST_QUOTE = 300
NAMES_NO_CAUSE = 7  # from this rank on
_CLEAR = 4  # up to this rank, a line is surely an error
_FAILED_TEST = 7
_RUNNER = 9
UNQUOTABLE = 99
_READ = 100_000  # characters at each end of an output
_LONGEST_LINE = 400
_MOST_LINES = 100  # at each end
_DECORATION = re.compile(r"[\W\d_]*$|Line \||\d+ +\||</?[\w-]+>$")
_COMPLAINS = re.compile(
    r": (?!warning)(?:.*?\b)?(?:can.?n?o?t|no such|not |fail|err|invalid|un[a-z]|denied|missing|无法|没有)", re.I | re.A
)

Proof = Literal["summary", "sure", "likely", ""]  # see rules/output.toml
_STRONGEST_FIRST: tuple[Proof, ...] = ("summary", "sure", "likely")


class LineKind(Struct, frozen=True):
    name: str
    rank: int
    proof: Proof


_UNKNOWN = LineKind("", UNQUOTABLE, "")


class Reading(Struct, frozen=True):
    proof: Proof = ""  # the strongest that the output holds
    rank: int = UNQUOTABLE
    quote: str = ""


def plain(text: str) -> str:
    """As a terminal shows it, and without the middle of a huge output."""
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]}\n{text[-_READ:]}"
    text = output_text(text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def one_line(text: str) -> str:
    line = " ".join(plain(text[: 8 * LONGEST_QUOTE]).split())
    return line if len(line) <= LONGEST_QUOTE else f"{line[: LONGEST_QUOTE - 1]}…"


def reports_success(text: str) -> bool:
    return any(map(pattern("output", "success", 0).match, (line.lstrip("= \t") for line in text[-2000:].split("\n"))))


def proof_in(text: str) -> Proof:
    """The strongest sign of failure in an output. Here and below, `text` has been through `plain`."""
    return _proof(text, _telling_lines(text))


def read_output(text: str) -> Reading:
    starts = _telling_lines(text)
    ranked = _by_rank(text, starts, weak=False)
    if min(ranked) > _CLEAR:
        starts = sorted({*starts, *_ends([0, *accumulate(len(line) + 1 for line in text.split("\n")[:-1])])})
        ranked = _by_rank(text, starts, weak=True)
    rank = min(ranked)
    best = ranked[rank][0]
    if rank > 1 and _FAILED_TEST in ranked:
        # Tests that pass log errors too, so the cause is the one beside the test that failed.
        best = min(ranked[rank], key=lambda start: abs(start - ranked[_FAILED_TEST][0]))
    said = _last_words(text[max(best - 600, 0) : best]) if rank == _RUNNER else ""
    return Reading(_proof(text, starts), rank, "" if rank == UNQUOTABLE else said or _quote(text, best))


def own_complaint(text: str, programs: Iterable[str]) -> str:
    """The first line in which one of these programs speaks in its own name, as in "cp: cannot stat 'a'"."""
    lines = f"\n{text}"
    for start in (f"\n{program}{suffix}: " for program in programs for suffix in ("", ".exe")):
        if (position := lines.find(start)) >= 0 and _COMPLAINS.search(line := _line_at(text, position)):
            return one_line(line)
    return ""


def complaints(text: str) -> list[str]:
    """The error messages at the start or the end of the output.

    After one in the middle, the program went on working.
    """
    lines = worded_lines(text)
    return [line for line in lines[:1] + lines[-2:] if kind_of(line).name == "complaint"]


def worded_lines(text: str) -> list[str]:
    """The lines that are neither decoration nor noise. Used when no line is known to name a cause."""
    return [line for line in map(str.strip, text.split("\n")) if not _DECORATION.match(line) and not _is_noise(line)]


def kind_of(line: str, weak: bool = True) -> LineKind:
    """`weak`: also try the kinds that any sentence may match, which takes much longer."""
    prefix, kind = _strong_kind(line)
    if weak and not kind:
        kind = _match("weak_kinds", line, prefix.end()) or _match("mentions", line.lower(), prefix.end())
    if not prefix["error"]:
        return kind or _UNKNOWN
    kind = kind or LineKind("", _CLEAR + 1 if prefix.end() < len(line) else UNQUOTABLE, "")
    return LineKind(kind.name, kind.rank, kind.proof or "likely")


@lru_cache(maxsize=512)
def _strong_kind(line: str) -> tuple[re.Match[str], LineKind | None]:
    prefix = _prefix().match(line)
    assert prefix  # all of it is optional
    return prefix, _match("kinds", line, prefix.end())


def _match(key: str, line: str, start: int) -> LineKind | None:
    matcher, kinds = _matcher(key)
    match = matcher.match(line, start)
    return kinds[match.lastindex - 1] if match and match.lastindex else None


@cache
def _prefix() -> re.Pattern[str]:
    rules = table("output")
    return re.compile(f"(?:(?P<error>{any_of(rules['error_prefixes'])})|{any_of(rules['prefixes'])})? *")


@cache
def _matcher(key: str) -> tuple[re.Pattern[str], list[LineKind]]:
    """One pattern, with a group for each kind."""
    rules = table("output")
    groups = "|".join(f"({'|'.join(kind['patterns'])})" for kind in rules[key])
    groups = groups.replace("{position}", rules["position"]).replace("{system}", any_of(rules["system"]))
    return re.compile(groups), [LineKind(kind["name"], kind["rank"], kind.get("proof", "")) for kind in rules[key]]


def _is_noise(line: str) -> bool:
    kind = kind_of(line[:_LONGEST_LINE], False)
    return bool(kind.name) and kind.rank == UNQUOTABLE


def _by_rank(text: str, starts: Iterable[int], weak: bool) -> dict[int, list[int]]:
    ranked: dict[int, list[int]] = {UNQUOTABLE: [0]}
    for start in starts:
        line = _line_at(text, start)
        if not (line.startswith("--> ") and _is_noise(_line_before(text, start))):
            ranked.setdefault(kind_of(line, weak).rank, []).append(start)
    return ranked


def _proof(text: str, starts: Iterable[int]) -> Proof:
    last = {kind_of(_line_at(text, start), False).proof: start for start in starts}
    proof: Proof = next((proof for proof in _STRONGEST_FIRST if proof in last), "")
    return "" if proof == "likely" and reports_success(text[last[proof] :]) else proof


def _last_words(text: str) -> str:
    """What a script said just before its runner reported that it failed."""
    said = "".join(worded_lines(text)[-1:])
    return "" if kind_of(said[:_LONGEST_LINE], False).proof else one_line(said)


def _ends(starts: Sequence[int]) -> Sequence[int]:
    return starts if len(starts) <= 2 * _MOST_LINES else [*starts[:_MOST_LINES], *starts[-_MOST_LINES:]]


@lru_cache(maxsize=1)  # an output with proof of failure is then read for its cause
def _telling_lines(text: str) -> Sequence[int]:
    valid = text if text.isascii() else text.encode(errors="replace").decode()  # RE2 refuses lone surrogates
    return _ends([line.start() for line in _telling().finditer(valid)])


@cache
def _telling() -> Any:
    return re2.compile(f"(?im)^.*{any_of(table('output')['telling'])}")


def _line_at(text: str, start: int) -> str:
    return text[start : start + _LONGEST_LINE].partition("\n")[0].strip()


def _line_before(text: str, start: int) -> str:
    return "".join(text[max(start - _LONGEST_LINE, 0) : start].splitlines()[-1:]).strip()


def _quote(text: str, start: int) -> str:
    line = _line_at(text, start)
    if line.startswith("--> "):  # the position comes after the message
        return one_line(f"{_line_before(text, start)} {line}")
    if pattern("output", "continued", 0).search(line):
        after = map(str.strip, text[start : start + 2000].split("\n")[1:9])
        worded = [each.lstrip("| ") for each in after if each.isdigit() or not _DECORATION.match(each)]
        count = 3 if "".join(worded[1:2]).endswith(":") else 2
        line = " ".join([line, *takewhile(lambda each: not _is_noise(each), worded[:count])])
    return one_line(line.removeprefix("E   ").lstrip("| ").strip("=" * line.startswith("=== ")))
