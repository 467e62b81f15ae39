"""The demo's Claude Code store: a release, and three weeks in which one error keeps coming back."""

from .claude_code_format import Conversation
from .claude_code_release import release_session

_ORDERS = "/srv/订单服务"
_NO_DATABASE = """E   psycopg.OperationalError: connection failed: 127.0.0.1:5432: Connection refused
ERROR tests/conftest.py::database
1 error in 0.84s"""


def write(home):
    for chat in (_cancel_unpaid(), _export_for_excel(), _slow_list(), release_session()):
        chat.log.save(home)


def _test_once_the_database_runs(chat, passed):
    chat.bash("pytest -q", _NO_DATABASE, status=1, seconds=2)
    chat.bash("docker compose up -d db", " Container orders-db-1  Started", seconds=5, say="测试库没有启动，先启动它。")
    chat.bash("pytest -q", f"{passed} passed in 6.20s", seconds=7)


def _cancel_unpaid():
    chat = Conversation("1b9f04d7-6a2c-4e83-b5d1-70c8e3a2f946", "未付款订单没有自动取消", _ORDERS, "2026-09-02T02:15Z")
    chat.ask("超过 30 分钟未付款的订单应该自动取消，现在一直挂着。查一下原因并修好。")
    old = "deadline = now() - timedelta(30)"
    chat.bash("grep -n deadline orders/jobs.py", f"18:    {old}\n19:    cancel(unpaid_before(deadline))")
    thought = "timedelta 的第一个参数是天，所以实际要等 30 天。"
    chat.edit("orders/jobs.py", old, "deadline = now() - timedelta(minutes=30)", think=thought)
    _test_once_the_database_runs(chat, 63)
    chat.say("`timedelta(30)` 是 30 **天**，已改为 30 分钟，63 个测试通过。上线后，积压的订单会一次性取消。")
    return chat


def _export_for_excel():
    chat = Conversation(
        "e46a2c18-90d5-4b7f-8c3e-5f1d7b09a624", "导出的订单在 Excel 里乱码", _ORDERS, "2026-09-09T06:40Z"
    )
    chat.ask("客服说导出的订单 CSV 用 Excel 打开全是乱码。")
    chat.bash("grep -n encode orders/export.py", '27:    return rows_as_csv(orders).encode("utf-8")')
    chat.edit("orders/export.py", '"utf-8"', '"gbk"', think="中文 Windows 上的 Excel 默认按 GBK 读取。")
    _test_once_the_database_runs(chat, 63)
    chat.say("已改为 GBK 编码，Excel 可以直接打开。")
    chat.ask("不对，收货人名字里有生僻字时导出会报错。不要用 GBK。", 600)
    chat.edit("orders/export.py", '"gbk"', '"utf-8-sig"', say="GBK 收不全生僻字。改用带 BOM 的 UTF-8。")
    chat.bash("pytest -q", "63 passed in 6.05s", seconds=7)
    chat.say("现在导出带 BOM 的 UTF-8：Excel 能识别，生僻字也不会丢。")
    return chat


def _slow_list():
    session_id = "58d3b7f2-c1e9-4a06-97b4-2e6a8c0d1f35"
    chat = Conversation(session_id, "订单列表要等四秒", _ORDERS, "2026-09-21T08:05Z", "claude-opus-4-5")
    chat.ask("订单列表页要四秒才出来，能不能快一点？")
    old = "Order.objects.filter(shop=shop)"
    view = f"def order_list(shop):\n    return [(order.id, order.customer.name) for order in {old}]"
    chat.read("orders/views.py", view)
    chat.edit("orders/views.py", old, f'{old}.select_related("customer")', think="每个订单都单独查了一次客户。")
    _test_once_the_database_runs(chat, 65)
    chat.say("原来每个订单都单独查一次客户，现在合并成一条查询。65 个测试通过；实际耗时还没有测量。")
    return chat
