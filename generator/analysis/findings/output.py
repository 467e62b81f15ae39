"""Reading a program's output: whether it says that it failed, and which line names the cause."""

# ruff: noqa: E501
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Literal

LONGEST_QUOTE = 300
_READ = 100_000  # characters at each end of an output
_LONGEST_LINE = 500
_MOST_LINES = 300  # with a telling word, at each end
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-B])")

# Only lines that hold one of these, in lower case, are tried against the kinds below.
_TELLING = (
    "err", "fail", "exception", "assert", "expect", "not ", "no ", "n't ", "cannot", "unable", "undefined", "unknown",
    "invalid", "missing", "denied", "refused", "reject", "fatal", "panic", "fault", "abort", "conflict", "timed out",
    "killed", "caused by", "problem", "***", "-->", ".go:", ".py:", "unmatched", "died", "want", "\ne  ", "✗", "✕", "✖", "×", "●", "❌",
    "错", "败", "无法", "找不到", "未", "没有", "不", "拒绝", "异常", "超时",
)  # fmt: skip
_POSITION = r"(?:[A-Za-z]:)?[^\s:(]*[./\\][^\s:(]*(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)|: ?\[\d+,\d+\])"
_SYSTEM_ERROR = (
    r"not found|no such (?:file|table|column|module)|permission denied|access is denied|connection refused"
    r"|is not recognized|not permitted|no space left|already in use|syntax error|parse error|unmatched |unbound variable"
    r"|未找到命令|没有那个文件|权限不够|拒绝访问|不是内部或外部命令|无法将.*识别为|找不到"
)

# What a line proves about a command that exited 0:
# summary: the run failed, even if nothing hid its exit code. sure: it failed, if something did.
# likely: the same, unless the output goes on to report success, since passing tests log errors too.
Proof = Literal["summary", "sure", "likely", ""]


@dataclass(frozen=True, slots=True)
class LineKind:
    name: str
    rank: int  # the first line of the lowest rank is quoted
    proof: Proof
    pattern: str  # matched at the start of the line, after its indent and any prefix of a task runner


NAMES_NO_CAUSE = 7  # from this rank on
# A line is of the first kind that it matches.
LINE_KINDS = (
    LineKind("passed test, warning, stack frame or source", 99, "",
        r"(?:✓|✔|√|ok |PASS|--- PASS|=== RUN|# Subtest|at |File \"|raise |throw |except |from .*:\d+|[\d ]*[|│]|>"
        r"|(?i:(?:npm )?warn|hint:|note:|help:|\[(?:warn|debug))|.*(?:\bwarning\b[:\[ ]|Warning: |: note: |警告[:：])"
        r"|.*(?: PASSED| XFAIL|\.\.\. ok$|\.\.\. expected failure)|.*\(ignored\)$|.*\b0 remaining)"),
    LineKind("count of failures", 8, "summary",
        r"(?:[=\s]*|Tests?:? +|Test (?:Files|Suites):? +|test result: .*|\d+ (?:tests|runs|examples|passed).*[ ,])"
        r"[1-9]\d* (?:failed|failing|failures?\b|fail$|errors? in \d)"
        r"|[#ℹ] fail [1-9]|FAILED \((?:failures|errors)|FAIL$|FAIL\t|BUILD FAIL|FAILURE: Build|Build FAILED"
        r"|\*\* \w+ FAILED|Tests run:.*(?:Failures|Errors): [1-9]|Failed! |\d+% tests passed, [1-9]|FAILURES!"
        r"|Result: FAIL|Failed to compile|ninja: build stopped"),
    LineKind("count of errors", 8, "sure",
        r"(?:(?:error: )?[Ff]ound )?[1-9]\d* (?:errors?(?: generated| in |[.,]|$)|个错误)|✖ \d+ problems? \([1-9]|✗ Build failed"),
    LineKind("a wrapper's report that something in it failed", 9, "sure",
        r"g?make(?:\[\d+\])?: \*\*\* \[|collect2|(?:clang|cc)\S*: error: linker command|error: linking with"
        r"|error: (?:could not compile|aborting due|test failed|build failed|failed to push|script \"|recipe )"
        r"|(?i:error:? command failed|command failed|lifecycle script|ELIFECYCLE|ERR_PNPM_RECURSIVE)|husky - "
        r"|error: subprocess-exited|ERROR task failed|Failed to execute goal.*(?:test failures|Compilation failure)"
        r"|COMPILATION ERROR|Execution failed for task|error during build:$|Configuring incomplete"),
    LineKind("boilerplate", 99, "",
        r"(?:code|errno|syscall|path|workspace|location|command) \S|A complete log|For more information|To see "
        r"|Re-run |See |Run with|-> \[Help|(?:Error: )?Exit code|Command exited|Process exited|During handling"
        r"|Chunk ID|Wall time|Original token|Process running|Output:$|Shell cwd was reset|The above exception|\"?is_?[eE]rror|[=_⎯-]{3,} (?!FAIL|.* in [\d.]+s)|failures:$|(?:failureType|name|code): '"),
    LineKind("start of a traceback", 9, "likely", r"Traceback \(most recent"),
    LineKind("failed assertion", 1, "likely",
        r"E {3}\s*\S|(?:[\w.]+\.)?(?:Assertion(?:Failed)?Error|ComparisonFailure)\b|assertion .*failed"
        r"|.*: Assertion .*failed|(?:Error: )?expect\(.*\)\.|Failed asserting|Assert\.\w+\(\) Failure"
        r"|.*\bexpected:? ?<.*but was|Failure/Error:"),
    LineKind("expected and actual values", 3, "",
        r"#? *(?i:expected)(?: \w+)?:|\S+_test\.go:\d+: .*(?i:want|expect|got|fail|error)|error: (?:'|\|-)"),
    LineKind("compiler's or linter's error", 1, "sure",
        rf"{_POSITION}:? *(?:- )?(?:(?i:(?:fatal |syntax |parse )?error)\b|(?:致命)?错误|[A-Z]{{1,4}}\d{{3,4}} |\*\*\* )"
        r"|\d+:\d+ +[eE]rror:? |error(?:\[\w+\]| [A-Z]+\d+):|\S+ ?: (?:fatal )?error [A-Z]+\d+|e: \S+:\d+|CMake Error"
        r"|.*(?:undefined reference to|multiple definition of|Undefined symbols? )|\S+\.go:\d+:\d+: |\S+:\[\d+,\d+\] "
        r"|Type error: |Module not found: |g?make(?:\[\d+\])?: \*\*\* |\S+:\d+: \*\*\* |CONFLICT \(|! \[.*rejected\]"),
    LineKind("exception or crash", 2, "likely",
        r"(?:Uncaught |Unhandled exception\. |Caused by: |Exception in thread \".*\" |cause: )?"
        r"(?:[\w$]+(?:\.|::))*(?:[A-Z]\w*(?:Error|Exception)|Exception)(?: \[\w+\])?(?::|$)"
        r"|(?:\w+\.)+[A-Z]\w+: |panic: |thread '.*panicked|=*\d*=*ERROR: \w+Sanitizer|.*Segmentation fault"
        r"|(?:PHP )?(?:Fatal|Parse) error: |\S+:\d+:in .*\(\w+(?:::\w+)*\)$|terminate called|Caused by:$"),
    LineKind("failed test with its reason", 3, "sure", r"(?:FAILED|ERROR) \S+\.py\S* - "),
    LineKind("failed test", 7, "sure",
        r"FAILED \S|FAIL:? +\S|--- FAIL|not ok \d|[✗✕×●] \S.*(?:\d ?ms\)?$| [›>] )|test \S+ \.\.\. FAILED"
        r"|\d+\) (?:Failure|Error):|.*::\S+ FAILED|ERROR \S+\.py|\[ +FAILED +\]"),
    LineKind("the shell's complaint", 3, "likely",
        rf"(?:\S*\b(?:ba|z|da)?sh|\(eval\)|\S+\.sh):.*(?i:{_SYSTEM_ERROR})|.*(?:is not recognized as|不是内部或外部命令"
        r"|项识别为 cmdlet)|curl: \(\d+\)|[A-Z][a-z]+-[A-Z]\w+ ?: "),
    LineKind("error message", 4, "likely",
        r"(?:[\w./-]+: )?(?:(?i:error|fatal|fatal error|parse error)(?: \[?[\w ()]{1,20}\]?)?: |错误[:：]|致命错误)"
        r"|Error \w+ing\b|✘ \[ERROR\]|ERR_\w+ |E: |× "),
    LineKind("finding at a position", 5, "", rf"{_POSITION}:? +\S|--> "),
    LineKind("complaint", 5, "",
        rf".*(?i:{_SYSTEM_ERROR}|cannot |can't |could ?n.t |unable to|unknown \w|invalid |missing |does not exist"
        r"|timed out|undefined|unexpected|unrecognized|no matching|failed to|无法|不存在|超时)"),
    LineKind("mention of failure", 6, "", r".*(?i:\berror\b|\bfail|fatal|denied|rejected|killed|❌|✗|错误|失败|异常)"),
)  # fmt: skip
_ERROR_PREFIX = r"npm (?:error|ERR!)|\[ERROR\]"
_PREFIX = re.compile(rf"(?:({_ERROR_PREFIX})|\[INFO\]|#\d+ [\d.]+|\[[\w:-]+\]|[@\w/.-]+[: ][a-z:-]+:(?= +\S+[:(]))? *")
_SUCCESS = re.compile(
    r"^[=\s]*(?:OK\b|ok\s|PASS$|[#ℹ] fail 0|All (?:checks|tests) passed|Success|✓ built|Finished |(?:\[INFO\] )?BUILD SUCCE"
    r"|Build (?:succeeded|complete)|.{0,40}\b(?:[1-9]\d* pass(?:ed|ing)?|0 (?:failed|failures|errors|issues))\b"
    r"|.{0,9}Compiled successfully)",
    re.MULTILINE,
)
# These lines announce the cause, or half of it, and the next ones give the rest.
_CONTINUED = re.compile(r"(?:[:：]|\|-|\.ps1:\d+)$|^(?:Error: )?expect\(|^(?i:expected)\b|`left [!=]= right` failed")
_OWN_COMPLAINT = re.compile(
    r"(?i): (?!warning)(?:.*?\b)?(?:can.?n?o?t|no such|not |fail|err|invalid|un[a-z]|denied|missing|无法|没有)"
)
_DECORATION = re.compile(r"[\W\d_]*$|Line \||\d+ \|(?= +[^\d ])|</?[\w-]+>$|Debugger attached|Waiting for the debugger")


@dataclass(slots=True)
class Reading:
    proof: Proof = ""  # the strongest that the output holds
    rank: int = 99
    quote: str = ""


def plain(text: str) -> str:
    """Without colour codes, and without the middle of a huge output."""
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]}\n{text[-_READ:]}"
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def one_line(text: str) -> str:
    line = " ".join(plain(text[: 8 * LONGEST_QUOTE]).split())
    return line if len(line) <= LONGEST_QUOTE else f"{line[: LONGEST_QUOTE - 1]}…"


def reports_success(text: str) -> bool:
    return bool(_SUCCESS.search(text[-2000:]))


def read_output(text: str) -> Reading:
    """`text` is plain."""
    reading, proofs, best, last_likely = Reading(), set(), 0, 0
    for start in _telling_lines(text):
        line = _line_at(text, start)
        prefix = _PREFIX.match(line)
        assert prefix
        match = _kinds().match(line, prefix.end())
        kind = LINE_KINDS[int(match.lastgroup[1:])] if match and match.lastgroup else None
        rank, proof = (kind.rank, kind.proof) if kind else (99, "")
        if prefix[1]:  # whatever follows such a prefix is about an error
            proof = proof or "likely"
            rank = 5 if not kind and len(line) > prefix.end() else rank
        proofs.add(proof)
        last_likely = start if proof == "likely" else last_likely
        if rank < reading.rank:
            reading.rank, best = rank, start
    if "likely" in proofs and reports_success(text[last_likely:]):
        proofs.remove("likely")
    strongest: tuple[Proof, ...] = ("summary", "sure", "likely")
    reading.proof = next((proof for proof in strongest if proof in proofs), "")
    if reading.rank < 99:
        reading.quote = _quote(text, best)
    return reading


def own_complaint(text: str, programs: Collection[str]) -> str:
    """The first line in which one of these programs speaks in its own name, as in "cp: cannot stat 'a'"."""
    for program in programs:
        for start in (f"{program}: ", f"{program}.exe: ") if program else ():
            position = f"\n{text}".find(f"\n{start}")
            line = _line_at(text, position) if position >= 0 else ""
            if line and _OWN_COMPLAINT.search(line):
                return one_line(line)
    return ""


def worded_lines(text: str) -> list[str]:
    """For an output in which no line is known to name a cause."""
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if not _DECORATION.match(line) and not _is_boilerplate(line[:_LONGEST_LINE])]


def _is_boilerplate(line: str) -> bool:
    match = _kinds().match(line)
    return bool(match and match.lastgroup and LINE_KINDS[int(match.lastgroup[1:])].rank == 99)


@cache
def _kinds() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<k{n}>{kind.pattern})" for n, kind in enumerate(LINE_KINDS)))


def _telling_lines(text: str) -> list[int]:
    # Of all letters only this one becomes two in lower case, which would shift the offsets.
    lowered = f"\n{text}\n".replace("İ", "i").lower()
    starts = set()
    for word in _TELLING:
        found = lowered.find(word)
        while found >= 0:
            starts.add(lowered.rfind("\n", 0, found + 1))
            found = lowered.find(word, lowered.find("\n", found + 1))
    ordered = sorted(starts)
    return ordered if len(ordered) <= 2 * _MOST_LINES else ordered[:_MOST_LINES] + ordered[-_MOST_LINES:]


def _line_at(text: str, start: int) -> str:
    return text[start : start + _LONGEST_LINE].partition("\n")[0].strip()


def _quote(text: str, start: int) -> str:
    line = _line_at(text, start)
    if line.startswith("--> "):  # the position comes after the message
        return one_line(f"{''.join(text[:start].splitlines()[-1:])} {line}")
    if _CONTINUED.search(line):
        line = " ".join([line, *_continuation(text[start : start + 2000].split("\n")[1:9])])
    return one_line(line.removeprefix("E   "))


def _continuation(lines: list[str]) -> Iterator[str]:
    """The next two lines with words, unless a stack or a piece of source comes first."""
    worded = [line.strip(" |") for line in lines if not _DECORATION.match(line.strip())]
    return takewhile(lambda line: not _is_boilerplate(line), worded[:2])
