"""One session with something of everything, which the page's browser tests share."""

import base64

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import (
    Approval,
    Change,
    File,
    Injection,
    Message,
    Notice,
    Reasoning,
    Todo,
    ToolCall,
    ToolShape,
    Usage,
)

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
ROUNDS = 12
LONG_OUTPUT = "\n".join("the needle is here" if line == 300 else f"log line {line}" for line in range(1, 401))
CODE = "```python\ndef total(prices):\n    return sum(prices)  # 合计\n```"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def call(kind, subject, output="", outcome="ok", **fields):
    arguments = {name: fields.pop(name) for name in ("body", "old", "new") if name in fields}
    arguments = {"subject": subject} | arguments | fields.pop("arguments", {})
    shape = ToolShape(kind, "subject", "body", "old", "new")
    return ToolCall(kind, input=arguments, output=output, outcome=outcome, shape=shape, **fields)


def context(*parts, **fields):
    return Message("", "user", START, list(parts), **fields)


def _busy_round():
    todos = [Todo("Find the bug", "completed"), Todo("Mend it", "in_progress"), Todo("Tell the team")]
    patch = Change("tax.py", "--- a/tax.py\n+++ b/tax.py\n@@ -1 +1 @@\n-RATE = 7\n+RATE = 19\n")
    return [
        prompt("Mend the total\n" + "\n".join(f"requirement {number}" for number in range(60))),
        reply(
            Reasoning("先看看悬空引用。A needle of thought."),
            call("read", "cart.py", "import tax\n\n" + "wide = 1; " * 38, first_line=41),
            call("edit", "cart.py", old="a = 1\nb = 2\nc = 3", new="a = 1\nb = 20\nc = 3", arguments={"all": True}),
            call("edit", "tax.py", changes=[patch], body="the patch as given"),
            call("write", "notes.txt", body="one\ntwo\n"),
            call("todo", "", todos=todos),
            call(
                "other", "report", '{"rows": [{"note": "first\\nsecond"}]}', arguments={"query": "SELECT 1\nFROM dual"}
            ),
            call("read", "logo.png", files=[File("image/png", "logo.png", data=PIXEL)]),
            call("subagent", "Count the callers", "Two callers.", body="Look everywhere.", child="helper"),
        ),
        reply(f"## Mended\n\n{CODE}\n\n| {' | '.join(['heading'] * 14)} |\n{'|--:' * 14}|\n\n{'long' * 90}"),
    ]


def save_showcase(folder):
    special = {
        2: [context(Injection("Knowledge workspace: alarms", "knowledge"))],
        4: [reply(call("shell", "make test", "\x1b[31mFAIL\x1b[0m expected 180", "failed", exit_code=2))],
        6: [reply(call("shell", "cat build.log", LONG_OUTPUT, exit_code=0))],
        8: [reply(call("shell", "rm -r old", outcome="refused", approvals=[Approval("refused", "once", "owner")]))],
        9: [reply(Notice("error", "Overloaded", "The provider gave up."))],
    }
    messages = _busy_round()
    for number in range(2, ROUNDS + 1):
        answer = "\n\n".join(f"Answer {number}, paragraph {paragraph}." for paragraph in range(12))
        thinking = reply(
            Reasoning(f"Thinking about {number}"), "Let me look.", call("search", f"pattern-{number}", "-")
        )
        final = reply(answer, model="model-1", usage=Usage(1000 * number, 50), cost=0.25, ended=START + 1000 * number)
        messages += [prompt(f"Question {number}"), *special.get(number, []), thinking, final]
    files = [File("text/plain", "plan.txt", data=encoded("the plan"), sha256="ab" * 32, folder="artifacts")]
    save(folder, "showcase", *messages, directory="/srv/shop", files=files, events={"tool/result": 7})
    save(folder, "helper", prompt("Look everywhere.", entry="brief"), reply("Two."), kind="subagent", parent="showcase")
    return folder
