"""Guessing people's names: after a label such as "Author:", or by a common given name or surname."""

import re
from collections.abc import Iterator

_GIVEN_NAMES = frozenset(
    """Aaron Adam Ahmed Aisha Alan Albert Alex Alexander Alexandra Ali Alice Amanda Amit Amy Ana Andrea Andreas Andrew
    Andy Angela Anil Ann Anna Anne Anthony Antonio Arjun Armin Arthur Ashley Barbara Ben Benjamin Betty Bob Brad Brandon
    Brian Bruce Carl Carlos Carol Caroline Catherine Charles Charlie Chris Christian Christina Christine Christopher
    Claire Colin Craig Dan Dana Daniel Dave David Deborah Dennis Diana Diego Dmitry Donald Donna Douglas Drew Dylan Ed
    Edward Elena Elizabeth Emily Emma Eric Erik Erin Ethan Eva Evan Fatima Felix Florian Francesco Frank Fred Gabriel
    Gary George Grace Greg Hannah Hans Harry Heather Helen Henry Hiroshi Hugo Ian Igor Isaac Ivan Jack Jacob Jake James
    Jamie Jane Janet Jason Javier Jean Jeff Jennifer Jeremy Jesse Jessica Jim Joe John Jonas Jonathan Jordan Jorge Jose
    Joseph Josh Joshua Juan Julia Julie Justin Karen Karl Kate Katherine Keith Kelly Ken Kenji Kevin Kim Kyle Larry
    Laura Lauren Leo Liam Linda Lisa Luca Lucas Lucy Luis Lukas Luke Marco Marcus Margaret Maria Marie Mario Martin Mary
    Matt Matthew Megan Melissa Michael Michelle Miguel Mike Mohammed Morgan Muhammad Nancy Natalie Nathan Neil Nicholas
    Nick Nicolas Nicole Nina Noah Olga Oliver Olivia Omar Oscar Pablo Patricia Patrick Paul Pedro Peter Philip Pierre
    Priya Rachel Rahul Raj Ravi Rebecca Richard Rob Robert Roger Ruth Ryan Sam Samantha Samuel Sandra Sara Sarah Scott
    Sean Sebastian Sergey Simon Sofia Sophie Stefan Stephanie Stephen Steve Steven Susan Thomas Tim Timothy Tobias Todd
    Tom Tony Tyler Victor Victoria Vincent Walter William Yuki Zoe
    Chen Feng Gao Guo Huang Li Liang Lin Liu Luo Tang Wang Wei Wu Xu Yang Zhang Zhao Zheng Zhou Zhu""".split()  # noqa: SIM905
)
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹"
    "彭曾肖田董袁潘蒋蔡余杜叶苏魏吕丁沈姚卢姜崔钟谭陆汪范廖贾夏韦邹孟熊秦邱尹薛"
)
_WORD = "[A-ZÀ-Þ][a-zß-ÿ]+(?:[-'][A-Z]?[a-z]+)?"
_CAPITALISED = re.compile(rf"{_WORD}(?: (?:[A-Z]\.? )?{_WORD})+\b")
# Words that come just before a name.
_NAME_LABEL = re.compile(
    r"(?:(?:author|-by|assignee|reviewer|reporter|maintainer|contact|customer|full.?name|display.?name|user\.name"
    r"|git user)\"? ?[:=]\s*\"?|(?:my name is|copyright (?:\(c\)|©) [0-9-]{4,9},?|\b(?:mr|ms|mrs|dr)\.) )\Z",
    re.IGNORECASE,
)
_HAN = re.compile("[一-鿿]")
_CHINESE = re.compile(
    rf"(?:姓名|联系人|负责人|作者|收件人|申请人|审批人|客户|同事|我叫|我是)[\"：: 是]{{0,4}}"
    rf"([{_SURNAMES}][一-鿿]{{1,2}})"
    rf"|([{_SURNAMES}][一-鿿]{{0,2}}?(?:经理|老师|总监|主任|先生|女士|医生))"
)
_NOT_PEOPLE = ("Claude", "GitHub", "The ", "Your ")


def names_in(text: str) -> Iterator[str]:
    for run in _CAPITALISED.finditer(text):
        words = run[0].split()
        given = next((position for position, word in enumerate(words[:-1]) if word in _GIVEN_NAMES), None)
        if given is not None:
            initial = len(words[given + 1].rstrip(".")) == 1
            yield " ".join(words[given : given + 2 + initial])
        elif _NAME_LABEL.search(text, max(run.start() - 32, 0), run.start()) and not run[0].startswith(_NOT_PEOPLE):
            yield " ".join(words[:3])
    if not text.isascii() and _HAN.search(text):
        yield from map("".join, _CHINESE.findall(text))
