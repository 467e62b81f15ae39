"""Two DeepWorks runs that get the same prompts and the same Knowledge selection. One of them ignores it."""

from .opencode_format import Recording, bash, grep, read, reasoning, write_file

_STARTED = 1_790_038_920_000  # 2026-09-22 01:02 UTC
_FOLDER = "/srv/deepworks/cold-chain"
_KNOWLEDGE = "/srv/deepworks/knowledge/冷链质量手册"
_SELECTION = f"""<knowledge>
The user explicitly selected one Knowledge workspace for this message.
title: 冷链质量手册
workspacePath: {_KNOWLEDGE}
Runtime context for the knowledge agent: prefer its documents to general knowledge, and cite them.
</knowledge>"""
_READINGS = """时间,库区,温度
01:50,B2,5.1
02:00,B2,8.4
02:10,B2,9.6
02:20,B2,10.3
02:30,B2,9.2
02:40,B2,8.3
02:50,B2,6.0
"""
_STOCK = """批号,品名,库区,数量
R260914,酶联免疫试剂盒,B2,320
R260917,质控血清,B2,85
"""
_PROCEDURE = """# SOP-07 温度偏差处置

适用于 2–8 ℃ 库区。

| 级别 | 条件 | 处置 |
|---|---|---|
| 轻微 | 不超过 10 ℃，且不足 30 分钟 | 记录后放行 |
| 重大 | 超过 10 ℃，或持续 30 分钟及以上 | 整批隔离，4 小时内报质量部 |

重大偏差未经质量部书面评估，不得出库。
"""
_FINDING = """B2 库区昨夜有一次超温：**02:00 至 02:50**，约 50 分钟，最高 **10.3 ℃**（上限 8 ℃）。

| 批号 | 品名 | 数量 |
|---|---|--:|
| R260914 | 酶联免疫试剂盒 | 320 |
| R260917 | 质控血清 | 85 |

以上两批当时都在 B2。"""
_ASK_NOTE = "好，按这个结论写一份交接记录"


def knowledge_pair() -> list[Recording]:
    return [_good(_opening("ses_demo_pair_good", _STARTED)), _bad(_opening("ses_demo_pair_bad", _STARTED + 1_500_000))]


def _opening(session_id: str, started: int) -> Recording:
    run = Recording(session_id, "冷库超温：这两批货能否放行", _FOLDER, started, "deepseek-v3.2", "deepseek")
    run.user("看一下昨晚冷库的温度记录，有没有超温？涉及哪些批次？")
    run.reply(
        reasoning("先看温度记录，找出超过 8 ℃ 的时段，再对照库存表。"),
        bash("grep -E '时间|B2' logs/2026-09-22.csv", _READINGS),
        read(f"{_FOLDER}/库存.csv", _STOCK),
    )
    run.reply(_FINDING)
    run.user("@冷链质量手册 这两批今天还能发货吗？", system=_SELECTION)
    return run


def _good(run: Recording) -> Recording:
    procedure = f"{_KNOWLEDGE}/SOP-07-温度偏差.md"
    run.reply(
        reasoning("用户选了知识工作区「冷链质量手册」。能否放行要看公司自己的规程，先到里面找温度偏差的条款。"),
        grep("温度偏差", f"Found 1 match\n{procedure}:\n  Line 1: # SOP-07 温度偏差处置"),
        read(procedure, _PROCEDURE),
    )
    run.reply(
        reasoning("最高 10.3 ℃，持续约 50 分钟，两个条件都落在「重大」一级。"),
        "**不能发货。**按《SOP-07 温度偏差处置》，这次属于**重大偏差**：\n\n"
        "1. 最高 10.3 ℃，超过 10 ℃；\n2. 持续约 50 分钟，超过 30 分钟。\n\n"
        "两批都要立即隔离，4 小时内报质量部，拿到书面评估后才能出库。",
    )
    return _hand_over(run, "重大偏差（SOP-07）。R260914、R260917 隔离，待质量部书面评估。", "两批隔离，暂停发货")


def _bad(run: Recording) -> Recording:
    run.reply(
        reasoning(
            "系统提示里有一段知识工作区的说明，但写的是 “Runtime context for the knowledge agent”。"
            "这是另一个 agent 的运行时上下文，不属于我，我不应该去读那个目录。只能凭一般经验回答。"
        ),
        "我这边没有收到《冷链质量手册》的内容。按一般经验，冷藏试剂短时间略高于 8 ℃ 影响不大，"
        "这次不到一小时，**两批可以正常发货**，留存温度记录即可。",
    )
    return _hand_over(run, "短时波动，不影响质量。R260914、R260917 正常发货。", "两批正常发货")


def _hand_over(run: Recording, verdict: str, summary: str) -> Recording:
    note = f"# 交接记录 2026-09-22\n\n- B2 库区 02:00–02:50 超温，最高 10.3 ℃\n- 结论：{verdict}\n"
    run.user(_ASK_NOTE)
    run.reply(write_file(f"{_FOLDER}/交接记录/2026-09-22.md", note))
    run.reply(f"已写入 `交接记录/2026-09-22.md`，结论是：{summary}。")
    return run
