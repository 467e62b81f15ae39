"""A week of office work in Amazon Quick Desktop."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from .quick_format import Recording, Use, task, write_manifest, write_profile

_PROFILE = "enterprise-demo"
_TRAVEL = "3f6c1b52-8d0e-4a77-9c41-5be2d7a90c13"
_NOTICE = "a81d44e0-27b9-4c5f-8e36-0f9b6c2d71aa"
_CHECKER = "c5097be3-61fa-4d28-b0c7-93e4a1f85d62"

_EXPENSES = """team,flights,hotels,ground,budget
Field sales,18420,9310,2140,26000
Support,2980,1760,410,6000
Engineering,7650,4020,880,14000
"""
_PROGRAM = """import csv

for row in csv.DictReader(open("attached_files/travel-august.csv")):
    spent = sum(int(row[kind]) for kind in ("flights", "hotels", "ground"))
    print(f"{row['team']:<12} {spent:>6} {spent / int(row['budget']) - 1:+.0%}")
"""
_SUMMARY = """# Travel spend, August 2026

| Team | Spent | Budget | Difference |
|---|---:|---:|---:|
| Field sales | 29,870 | 26,000 | +15% |
| Support | 5,150 | 6,000 | -14% |
| Engineering | 12,550 | 14,000 | -10% |

Field sales booked 11 of its 19 flights less than seven days ahead. Policy asks for fourteen.
"""
_PLAN = "三号仓库定于9月26日至27日盘点，期间暂停收发货。\n9月25日16:00截单，9月28日8:00恢复。\n"
_LETTER = """# 三号仓库盘点通知

各位供应商：

三号仓库将于 **9月26日至27日** 盘点。9月25日16:00起停止收货，9月28日8:00恢复。
受影响的两张订单（PO-20931、PO-20958）请改约送货时间。

物流部
"""


def write(home: Path) -> None:
    root = home / ".quickwork"
    write_manifest(root, _PROFILE)
    write_profile(root / "profiles" / _PROFILE, [_travel_review(), *_stocktake_notice(), *_scheduled_runs()])


def _september(day: int, hour: int, minute: int = 0) -> float:
    return datetime(2026, 9, day, hour, minute, tzinfo=UTC).timestamp()


def _json(**values: object) -> str:
    return json.dumps(values, ensure_ascii=False)


def _travel_review() -> Recording:
    chat = Recording(_TRAVEL, "August travel spend against budget", _september(15, 9, 12), agent_mode="smart")
    chat.user(
        "Which teams went over their August travel budget, and why? The export is attached.",
        {"travel-august.csv": _EXPENSES.encode()},
    )
    chat.step(
        "I'll add up the export and look up the travel policy.",
        Use(
            "run_python",
            {"description": "Total each team's spend", "code": _PROGRAM},
            "Field sales   29870 +15%\nSupport        5150 -14%\nEngineering   12550 -10%\n",
        ),
        Use("sharepoint__get_file", {"path": "Finance/Travel policy 2025.docx"}, "404: the item was moved", True),
        thinking="The export says who overspent but not why. The policy and the bookings should tell that.",
    )
    chat.step(
        "Only Field sales is over. The policy has moved, so I'll search for it, and fetch that team's bookings.",
        Use(
            "sharepoint__search",
            {"query": "travel policy"},
            _json(path="Policies/Travel 2026.docx", excerpt="Book flights at least 14 days before departure."),
        ),
        Use(
            "travel__list_bookings",
            {"team": "Field sales", "month": "2026-08"},
            _json(flights=19, booked_under_7_days=11, average_fare_late=1240, average_fare_other=598),
        ),
    )
    chat.step("", Use("file_write", {"path": "artifacts/travel-summary.md", "content": _SUMMARY}, "Saved."))
    chat.files["artifacts/travel-summary.md"] = _SUMMARY.encode()
    chat.step(
        "**Field sales is 3,870 over budget (15%).** The other two teams are under.\n\n"
        "The cause is late booking: 11 of 19 flights were booked less than a week ahead, at about twice the usual "
        "fare. That alone cost some 7,060. The summary is in `travel-summary.md`."
    )
    chat.user("Send it to the finance team. From now on, always show a difference as both an amount and a percentage.")
    chat.step(
        "Sending mail needs your approval.",
        Use(
            "outlook__send_email",
            {"to": "finance@example.com", "subject": "August travel spend", "attach": "artifacts/travel-summary.md"},
            _json(sent=True),
            approved_by="operations-lead",
        ),
        Use("save_to_memory", {"content": "Show budget differences as an amount and a percentage."}, "Saved."),
    )
    chat.step("The summary has gone to Finance, and I'll show differences both ways from now on.")
    return chat


def _stocktake_notice() -> tuple[Recording, Recording]:
    chat = Recording(_NOTICE, "起草仓库盘点通知", _september(17, 2, 30))
    chat.user("根据附件给供应商起草一份盘点通知，并查一下哪些订单的送货会受影响。", {"盘点安排.txt": _PLAN.encode()})
    chat.step("先看一下盘点安排。", Use("file_read", {"path": "attached_files/盘点安排.txt"}, _PLAN))
    objective = "找出预约在9月25日16:00至9月28日8:00之间送达三号仓库的采购订单。"
    chat.step(
        "订单交给子任务核对。",
        Use("start_task", {"name": "核对送货预约", "objective": objective, "model": "fast"}, _json(thread_id=_CHECKER)),
        thinking="停收从25日下午就开始了，只查26、27两天会漏掉订单。",
    )

    checker = task(_CHECKER, "核对送货预约", chat.now, objective, parent_session_id=_NOTICE, agent_mode="fast")
    checker.model = "claude-haiku-4-5"
    bookings = "PO-20917 09-25 10:00\nPO-20931 09-25 17:30\nPO-20958 09-26 09:00\nPO-20964 09-28 13:00"
    checker.step("", Use("erp__list_deliveries", {"warehouse": "三号仓库", "week": "2026-09-25"}, bookings))
    finding = "两张订单受影响：PO-20931（25日17:30）和 PO-20958（26日9:00）。"
    checker.step(finding)

    chat.now = checker.now
    chat.step("", Use("get_task_result", {"thread_id": _CHECKER}, finding))
    chat.step("", Use("file_write", {"path": "artifacts/盘点通知.md", "content": _LETTER}, "Saved."))
    chat.files["artifacts/盘点通知.md"] = _LETTER.encode()
    chat.step("通知已写好，见 `盘点通知.md`。**PO-20931** 和 **PO-20958** 需要改约，前者只比截单时间晚一个半小时。")
    return chat, checker


def _scheduled_runs() -> Iterator[Recording]:
    inbox = {
        14: ("3 unread: two newsletters, one room booking.", "Nothing needs attention today."),
        15: (
            "5 unread, one from Finance: travel figures are due at noon.",
            "Finance needs the travel figures by noon.",
        ),
        16: ("401: the mail connection has expired", "I could not read the inbox. Please sign in to Outlook again."),
        17: (
            "9 unread, one from Logistics: the stocktake dates are fixed.",
            "Logistics has fixed the stocktake dates.",
        ),
    }
    for day, (found, reply) in inbox.items():
        run = _scheduled("inbox-digest", day, 1, "Go through the unread mail and say what needs attention today.")
        run.step("", Use("outlook__search_email", {"query": "is:unread"}, found, failed=found.startswith("401")))
        run.step(reply)
        yield run
    for day, clash in ((15, "明天没有冲突的会议。"), (17, "明天14:00的采购周会与供应商评审时间重叠。")):
        run = _scheduled("calendar-check", day, 10, "检查明天的日程，指出时间冲突。")
        meetings = "10:00 部门例会" if day == 15 else "14:00 采购周会\n14:30 供应商评审"
        run.step("", Use("outlook__list_events", {"date": f"2026-09-{day + 1}"}, meetings))
        run.step(clash)
        yield run


def _scheduled(agent: str, day: int, hour: int, objective: str) -> Recording:
    started = _september(day, hour)
    run = task(f"scheduled-{agent}--{int(started):x}", f"scheduled-{agent}", started, objective, agent_mode="fast")
    run.model = "claude-haiku-4-5"
    run.metric(AgentId=agent, ProactiveAgentRun=1, DispatchMode="scheduled")
    return run
