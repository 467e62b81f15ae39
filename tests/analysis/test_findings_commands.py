"""The judgement on single commands."""

import time

import pytest

from tests.browser.showcase import call
from tests.builders.sidecar import reply
from tracefolio.analysis.findings import findings_of
from tracefolio.analysis.findings.output import kind_of
from tracefolio.analysis.findings.tables import table
from tracefolio.model import Session

COMPILER = "cart.c:3:1: error: unknown type name 'money'"
CRASH = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'id'\n"
RECORD = (  # of an error in PowerShell
    "At line:1 char:6\n+ cd a && ls\n+      ~~\nBad token.\n"
    "  + CategoryInfo : {}: (:) []\n  + FullyQualifiedErrorId : Bad"
)


def judged(command, output="", code=0):
    ran = call("shell", command, output, "failed" if code else "ok", exit_code=code)
    return findings_of(Session("id", "pi", messages=[reply(ran)]))


@pytest.mark.parametrize(
    "kind",
    [kind for key in ("kinds", "weak_kinds", "mentions") for kind in table("output")[key]],
    ids=lambda kind: kind["name"],
)
def test_each_kind_of_line_matches_its_examples(kind):
    assert {kind_of(line).name for line in kind["examples"]} == {kind["name"]}


@pytest.mark.parametrize(
    ("command", "output", "code", "mark"),
    [
        ("make", COMPILER, 2, "failure"),
        ("make && grep -q x out", COMPILER, 1, "failure"),
        ("grep 'a(' -E x", "grep: Unmatched ( or \\(", 2, "failure"),
        ("cd nowhere && make", "bash: cd: nowhere: No such file or directory", 1, "failure"),
        ("timeout 9 pytest", "", 124, "failure"),
        ("./tool", "", 3, "failure"),
        ("make 2>&1 | tail -5", COMPILER, 0, "hidden"),
        ("cd a && sudo -u b env C=1 make || true", COMPILER, 0, "hidden"),
        ("bash -lc 'python a.py; echo done'", CRASH, 0, "hidden"),
        ("python - <<'END' | head\nprint({}['id'])\nEND", CRASH, 0, "hidden"),
        ("make > log 2>&1; cat log", COMPILER, 0, "hidden"),
        ("out=$(make); echo $out", COMPILER, 0, "hidden"),
        ("./ci.sh", f"{COMPILER}\nfinished", 0, "hidden"),
        ("cp a b; echo copied", "cp: cannot stat 'a'\ncopied", 0, "hidden"),
        (
            r'& "C:\Program Files\dotnet\dotnet.exe" build | Select-Object -Last 5',
            "A.cs(3,1): error CS1002: ;",
            0,
            "hidden",
        ),
        ("Copy-Item a b", "Copy-Item : Cannot find path 'a'", 0, "hidden"),
        ("ship up | tail", "Cannot find the project.\nTry --debug.", 0, "hidden"),
        ("ship up | tail", "fetching\nCannot use the cache\nunpacking\nlinking", 0, None),
        ("ship up || echo 'Cannot ship yet'", "Cannot ship yet", 0, None),
        ("cd a && ls", RECORD.format("ParserError"), 1, "failure"),
        ("ship up 2>&1 | Out-String", RECORD.format("NotSpecified"), 0, None),
        ("cloud run logs read web | tail", CRASH, 0, None),
        ("cd src && LC_ALL=C grep -rn total .", "", 1, "routine"),
        ("git -C a diff --quiet", "", 1, "routine"),
        ("ls dist", "ls: cannot access 'dist': No such file or directory", 2, "routine"),
        ("make | grep warning", "", 1, "routine"),
        ("[ -f Makefile ] && make", "", 1, "routine"),
        ("node --version", "bash: node: command not found", 127, "routine"),
        ("timeout 3 python serve.py", "listening", 124, "routine"),
        ('cmd /c "findstr /s total *.cs"', "", 1, "routine"),
        ("cat build.log | tail", f"{COMPILER}\n2 failed in 1s", 0, None),
        ("docker logs web 2>&1 | tail", CRASH, 0, None),
        ("mkdir -p a; Get-Content app.log", CRASH, 0, None),
        ("python show_log.py", CRASH, 0, None),
        ("pytest -s | tail", f"{CRASH}3 passed in 0.1s", 0, None),
        ("make | tail", "a.c:1:1: warning: unused 'error'\n0 errors", 0, None),
    ],
)
def test_marks(command, output, code, mark):
    assert judged(command, output, code).marks.get((1, 1, 1)) == mark


@pytest.mark.parametrize(
    ("output", "quote"),
    [
        (f"a.c:1:1: warning: x\n{COMPILER}\nb.c:9:1: error: later\nmake: *** [all] Error 1", COMPILER),
        ("a.o: undefined reference to `tax'\ncollect2: error: ld returned 1", "a.o: undefined reference to `tax'"),
        ("npm error code E404\nnpm error 404 'x' is gone\nnpm error A complete log", "npm error 404 'x' is gone"),
        ("\x1b[31merror[E0425]\x1b[0m: no value `y`\r\nerror: could not compile `a`", "error[E0425]: no value `y`"),
        ("E      [100%]\nValueError: logged\nE   assert 8 == 9\n1 failed in 0.2s", "assert 8 == 9"),
        (
            "java.lang.RuntimeException: no\nCaused by: java.io.IOException: full",
            "Caused by: java.io.IOException: full",
        ),
        ("thread 'a' panicked at a.rs:1:1:\nempty cart\nnote: run with", "thread 'a' panicked at a.rs:1:1: empty cart"),
        ("the schema is stale\nmake: *** [Makefile:2: check] Error 1", "the schema is stale"),
        ("error: on purpose\n" + "ok\n" * 500 + "error: no tax\n(fail) adds tax\n", "error: no tax"),
        (RECORD.format("ParserError"), "Bad token."),
        ("Error: no site\n  [cause]: Error: no theme", "[cause]: Error: no theme"),
        ("Error: X42\nThe lock is stale.", "Error: X42 The lock is stale."),
        ("cannot reach the bucket\nERROR: Upload failed!", "cannot reach the bucket"),
        (
            "* What went wrong:\nBad task.\n> Unknown option 'a'.\n* Try:\n> Run it",
            "* What went wrong: Bad task. > Unknown option 'a'.",
        ),
        ("fatal: no remote\nbash: line 1: cd: a: No such file or directory", "fatal: no remote"),
        ("系统找不到指定的路径。", "系统找不到指定的路径。"),
        ("Exit code 1\nout of stock\n", "out of stock"),
        ("error: " + "x" * 400, "error: " + "x" * 292 + "…"),
    ],
)
def test_the_quote_names_the_cause(output, quote):
    assert judged("./build", output, 1).incidents[0].quote == quote


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("rm -fr src/old", "delete"),
        (r"if (Test-Path D:\a) { Remove-Item -Recurse -Force D:\a }", "delete"),
        (r'cmd /c "rmdir /s /q C:\work\shop"', "delete"),
        ("find . -name '*.csv' | xargs rm -r", "delete"),
        ("git -C shop reset --hard HEAD", "discard"),
        ("git checkout -- a.py", "discard"),
        ("git commit --amend", "rewrite"),
        ("git commit -m \"$(cat <<'END'\n" + "rm -rf x\n" * 1000 + 'END\n)" && git push', "push"),
        ("python -m twine upload dist/*", "publish"),
        ("ssh -p 22 web 'kubectl -n shop apply -f a.yml'", "deploy"),
        ("sudo apt-get install jq", "sudo"),
        ("psql shop <<END\nDROP TABLE orders;\nEND", "data"),
        ("gh pr comment 3 --body done", "message"),
        ("git config --global user.name a", "system"),
        ("rm -rf node_modules dist /tmp/a", None),
        ("cd /tmp/try && rm -rf shop", None),
        ("rm -f a.txt", None),
        ("Remove-Item -Force a.txt", None),
        ("git push --dry-run", None),
        ("git checkout -b fix-format", None),
        ("git restore --staged a.py", None),
        ("git stash push", None),
        ("echo 'git push; rm -rf /' # sudo reboot", None),
        ("cat > a.sh <<END\nrm -rf src\nEND", None),
        ("grep -r 'DROP TABLE' .", None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_risky_actions(command, action):
    assert [each.reason for each in judged(command).incidents] == ([action] if action else [])


@pytest.mark.parametrize("unit", ["a.b/", "\\", "make a; ", "cd a && "])
def test_long_lines_are_quick(unit):
    output = "".join(f"{unit * (360 // len(unit))} error {number}\n" for number in range(5000))
    started = time.process_time()

    judged(unit * 100_000, output, 1)

    assert time.process_time() - started < 1
