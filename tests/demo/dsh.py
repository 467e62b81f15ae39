"""Two invented DeepSeek Harness sessions: a webhook that fires twice, and a report that is a day off."""

from pathlib import Path

from tracefolio.model import Json, Record

from .dsh_format import Log, text

_SEPTEMBER_17 = 1_789_637_400_000  # 2026-09-17 09:30 UTC
_SYSTEM = """You are a coding agent working in the user's repository.
Read code before you change it, keep changes small, and run the tests afterwards.
Commands run in a sandbox that can write only inside the workspace; ask when you need more."""
_AGENTS_MD = """<system-reminder>
Instructions from AGENTS.md:

- Run `pytest -q` before you report a change as done.
- The staging database is shared. Never change its rows without asking.
</system-reminder>"""
_DISPATCH = """def deliver_due(db, http):
    for hook in db.fetch("SELECT * FROM webhooks WHERE state = 'due' LIMIT 50"):
        response = http.post(hook.url, json=hook.payload, timeout=20)
        db.execute("UPDATE webhooks SET state = %s WHERE id = %s", outcome(response), hook.id)"""
_SELECT = """db.fetch("SELECT * FROM webhooks WHERE state = 'due' LIMIT 50")"""
_CLAIM = '''db.fetch("""
        UPDATE webhooks SET state = 'sending', claimed_at = now()
        WHERE id IN (SELECT id FROM webhooks WHERE state = 'due' LIMIT 50 FOR UPDATE SKIP LOCKED)
        RETURNING *""")'''
_SUMMARY = """## Summary
- Webhooks went out twice because two workers selected the same due rows in `hooks/dispatch.py`.
- Rows are now claimed with `FOR UPDATE SKIP LOCKED`; all 31 tests pass.
- The user refused a clean-up of the staging database. Leave its rows alone."""


def _tool(name: str, description: str, *arguments: str) -> Record:
    properties = {argument: {"type": "string"} for argument in arguments}
    return {"name": name, "description": description, "parameters": {"type": "object", "properties": properties}}


TOOLS = [
    _tool("bash", "Run a shell command in the workspace.", "command", "description"),
    _tool("read", "Read a text file, with line numbers.", "file_path"),
    _tool("edit", "Replace one exact passage of a file.", "file_path", "old_string", "new_string"),
    _tool("grep", "Search the workspace with a regular expression.", "pattern"),
    _tool("subagent", "Hand a self-contained task to another agent.", "description", "prompt"),
]


def write(home: Path) -> None:
    for log in (*_webhooks(), _report()):
        log.save(home, compressed=False)


def _thought(words: str) -> Record:
    return text(words, "reasoning")


def _new(session_id: str, directory: str, time: int) -> Log:
    log = Log(session_id, directory, time)
    log.event("sandbox/mode", {"mode": "workspace-write"})
    log.event("approval/policy", {"policy": "ask"})
    return log


def _instruct(log: Log, instructions: str) -> None:
    log.inject(instructions, "agent-instructions", form="instructions", changes=[{"path": "AGENTS.md"}])
    log.request_header(_SYSTEM, TOOLS)


def _act(log: Log, words: Record, call: Record, output: str, **more: Json) -> None:
    log.reply(words, call)
    log.run(call, output, **more)
    log.next_step()


def _numbered(source: str) -> str:
    return "\n".join(f"{number}: {line}" for number, line in enumerate(source.splitlines(), 1))


def _webhooks() -> tuple[Log, Log]:
    log = _new("session-demo-dsh", "/srv/parcel-hooks", _SEPTEMBER_17)
    with log.turn("Since Tuesday some customers get the same delivery webhook twice. Find out why.", system=_SYSTEM):
        _instruct(log, _AGENTS_MD)
        log.title("Delivery webhooks are sent twice")
        child = _diagnose(log)
    log.time += 95_000
    with log.turn("Fix it, and make sure that the tests cover two workers."):
        _fix(log)
    log.time += 40_000
    log.event("command/run", {"commandId": "cmd-1", "name": "compact", "args": "", "source": {"kind": "user"}})
    log.compact(_SUMMARY, log.surface[1:])
    log.event("command/done", {"commandId": "cmd-1", "kind": "success", "text": "The history was compacted."})
    log.time += 25_000
    with log.turn("What happens if a worker dies while it holds a claim?"):
        log.inject(_AGENTS_MD, "agent-instructions", form="instructions", changes=[{"path": "AGENTS.md"}])
        log.reply(
            _thought("The claim is a state in the row, not a lock, so it outlives the worker. Nothing resets it yet."),
            text(
                "Its rows stay in `sending` and are **never retried**: the fix trades duplicates for possible losses."
                "\n\nA sweep closes that gap:\n\n```sql\nUPDATE webhooks SET state = 'due'\n"
                "WHERE state = 'sending' AND claimed_at < now() - interval '20 minutes';\n```\n\n"
                "A batch takes at most 50 × 20 s, so 20 minutes cannot catch a live worker. A swept row may already "
                "have been posted, so customers should still get an idempotency key."
            ),
        )
    return log, child


def _diagnose(log: Log) -> Log:
    thought = _thought("Either we retry after a success, or two senders take the same row. Start with the sender.")
    _act(log, thought, log.call("read", file_path="hooks/dispatch.py"), _numbered(_DISPATCH))
    label, brief = "Find Tuesday's change", "What changed under deploy/ on Tuesday 15 September? Answer in one line."
    spawn = log.call("subagent", description=label, prompt=brief)
    log.reply(text("This loop is safe for one worker only. I'll check whether there are more now."), spawn)
    started = log.start(spawn)
    child = log.child("session-demo-dsh-helper", label)
    answer = "Commit 4be17c2 raised the dispatcher from 1 replica to 2 in deploy/dispatcher.yaml."
    with child.turn(brief, system=_SYSTEM):
        _instruct(child, _AGENTS_MD)
        history = child.call("bash", command="git log -p --since=2026-09-15 -- deploy/", description="Show changes")
        diff = (
            "4be17c2 Scale the dispatcher for the autumn peak\n--- deploy/dispatcher.yaml\n-replicas: 1\n+replicas: 2"
        )
        _act(child, _thought("The history of that folder will say."), history, diff)
        child.reply(text(answer))
    log.result(spawn, started, answer, wait=child.time - log.time)
    log.next_step()
    failure = {"message": "The connection was closed before the reply ended", "code": "STREAM_CLOSED"}
    log.attempt(text("Two workers now run the same query, and neither"), failure=failure)
    log.retry(failure)
    log.reply(
        text(
            "**Two workers send the same rows.** Tuesday's deploy raised the dispatcher to two replicas, and "
            "`deliver_due` marks a row only *after* posting it.\n\n| Time | Worker A | Worker B |\n|---|---|---|\n"
            "| 0.0 s | selects row 7 | |\n| 0.3 s | posts it | selects row 7 |\n| 0.9 s | marks it sent | posts it |"
        )
    )
    return child


def _fix(log: Log) -> None:
    edit = log.call("edit", file_path="hooks/dispatch.py", old_string=_SELECT, new_string=_CLAIM)
    _act(
        log, _thought("Claim and select in one statement, so no row can be seen twice."), edit, "The file was updated."
    )
    tests = log.call("bash", command="pytest -q --workers-under-test 2", description="Test with two workers")
    _act(log, text("The suite can already run several workers; CI uses one."), tests, "31 passed in 4.12s", wait=4700)
    command = """psql "$STAGING_URL" -c "DELETE FROM deliveries WHERE attempt > 1" """.rstrip()
    clean = log.call("bash", command=command, description="Remove duplicate deliveries on staging")
    log.reply(_thought("Staging still holds the duplicates. That is outside the sandbox, so it needs approval."), clean)
    started = log.start(clean)
    log.approval(clean, "Needs the network, to delete rows in the staging database", "rejected")
    log.result(clean, started, "Error: the user did not allow this command", failed=True)
    log.next_step()
    log.reply(text("Each worker now claims its rows first, and all 31 tests pass with two. Staging is untouched."))


def _report() -> Log:
    log = _new("session-demo-dsh-zh", "/srv/门店报表", _SEPTEMBER_17 + 86_400_000 - 7 * 3_600_000)
    with log.turn("日报里凌晨的订单总被算到前一天，帮我查一下原因并修好。", system=_SYSTEM):
        _instruct(
            log, "<system-reminder>\n来自 AGENTS.md：\n\n- 数据库时间一律为 UTC，报表按北京时间。\n</system-reminder>"
        )
        log.title("日报把凌晨订单算到前一天")
        found = "report/daily.sql\nLine 4: GROUP BY date(paid_at)"
        _act(log, _thought("只有凌晨的订单出错，多半是按 UTC 日期分组。"), log.call("grep", pattern="GROUP BY"), found)
        test = "pytest -q tests/test_daily.py"
        failed = "FAILED test_order_at_0030 - 2026-09-16 != 2026-09-17\n1 failed, 7 passed\n[exit code: 1]"
        _act(log, text("先复现问题。"), log.call("bash", command=test, description="运行日报测试"), failed, wait=1900)
        local = "date(paid_at AT TIME ZONE 'Asia/Shanghai')"
        edit = log.call("edit", file_path="report/daily.sql", old_string="date(paid_at)", new_string=local)
        _act(log, text("先换算成北京时间，再取日期。"), edit, "The file was updated.")
        _act(log, text("再跑一次。"), log.call("bash", command=test, description="运行日报测试"), "8 passed", wait=1800)
        log.reply(
            text(
                "**原因：**`daily.sql` 按 UTC 日期分组，北京时间 0 点到 8 点的订单因此落在前一天。\n\n"
                "现在已改为按北京时间分组，8 个测试全部通过。已经发出的日报不会自动更正，需要重新生成。"
            )
        )
    return log
