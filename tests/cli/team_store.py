"""A small team's sessions, whose answers can be worked out by hand. START is a Wednesday in week 38."""

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Approval, Notice, ToolCall, ToolShape, Usage

DAY = 86_400_000
SONNET = "claude-sonnet-4-5-20250929"
# At $3 for input, $15 for output, $0.30 for cache reads, $3.75 for writes and $6 for writes that last an hour.
USAGE = Usage(input=10_000, output=20_000, cache_read=100_000, cache_write=40_000, cache_write_1h=10_000)
USAGE_COST = 0.03 + 0.3 + 0.03 + 0.1125 + 0.06
RECURRING = "ConnectionError: port <n> refused request <id> in <path>"


def shell(command, output="", failed=False, **fields):
    fields = {"outcome": "failed" if failed else "ok", "exit_code": int(failed)} | fields
    return ToolCall("bash", input={"command": command}, output=output, shape=ToolShape("shell", "command"), **fields)


def on_file(name, path, outcome="ok"):
    shape = ToolShape(name, "path", "content" if name == "write" else "")
    return ToolCall(name, input={"path": path, "content": "x"}, output="Done", outcome=outcome, shape=shape)


def at(days, message):
    message.time = START + days * DAY
    return message


def save_team(folder):
    save(
        folder,
        "alpha",
        prompt("Fix the cart total"),
        reply(
            on_file("write", "src/cart.py"),
            shell("pytest", "ConnectionError: port 5432 refused request 3fa9c1d27b in /srv/a/db.py", failed=True),
            model=SONNET,
            usage=USAGE,
        ),
        at(6, prompt("Try again and ship it")),
        at(6, reply(shell("pytest", "3 passed"), shell("git push origin main"), model="atlas-1", cost=2.0)),
        title="Cart total",
        directory="/home/[masked-user-1]/shop",
        owner="ann",
    )
    save(
        folder,
        "beta",
        at(1, prompt("Run the tests")),
        at(
            1,
            reply(
                on_file("write", "/home/[masked-user-2]/shop/src/cart.py"),
                shell("ls", approvals=[Approval("allowed", "ALLOW_ONCE")]),
                shell("pytest", "ConnectionError: port 81 refused request 77e0b4aa01 in lib/net.py", failed=True),
                model="atlas-1",
                usage=Usage(input=1_000_000),
            ),
        ),
        title="=SUM(1) 查看告警",
        started=START + DAY,
        directory="/home/[masked-user-2]/shop/",
        owner="bo",
    )
    save(
        folder,
        "gamma",
        at(7, prompt("Read src/cart.py and take notes")),
        at(
            7,
            reply(
                on_file("read", "src/cart.py"),
                shell("make clean", outcome="refused", exit_code=None),
                Notice("memory", "Saved a note"),
                model=SONNET,
                usage=USAGE,
            ),
        ),
        title="Cart notes",
        started=START + 7 * DAY,
        directory="c:\\Work\\Billing",
        owner="bo",
    )
    undated = prompt("Count the invoices")
    undated.time = 0
    save(folder, "delta", undated, title="Invoice count", started=0, directory="C:\\work\\billing", owner="bo")
    return folder
