"""Varied, real text: the running Python's standard library and its documentation topics."""

import re
import sysconfig
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

_PACKAGES = ("", "asyncio", "email", "http", "importlib", "json", "logging", "multiprocessing", "unittest", "urllib")
_CHINESE = (
    "请先确认**连接池**在超时以后有没有释放，再决定要不要重试。",
    "这个函数遇到空列表会抛出异常，调用方却没有处理。",
    "我把解析逻辑拆成了两步：先读取表头，再逐行校验。",
    "测试在本地能通过，到了持续集成环境就失败，可能与时区有关。",
    "日志显示第二次请求用的还是旧配置，说明缓存没有失效。",
    "为了兼容旧版本，这个参数暂时保留，但会给出弃用警告。",
    "内存占用随文件大小线性增长，改成流式读取应该可以解决。",
    "两个线程同时写入队列时顺序不确定，需要加锁。",
    "帮我看看为什么导出的报表少了最后一行。",
    "修改已经完成，边界情况也补上了单元测试。",
    "编码不一致导致文件名显示为乱码，统一使用 UTF-8 即可。",
    "产线告警在夜班集中出现，请按设备编号汇总一下原因。",
)


@cache
def modules():
    """The path and the lines of each source file."""
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path for package in _PACKAGES for path in (root / package).glob("*.py"))
    found = ((path.relative_to(root).as_posix(), path.read_text("utf-8", "replace").split("\n")) for path in paths)
    return [(name, lines) for name, lines in found if len(lines) > 300 and not name.startswith("_sysconfig")]


@cache
def sentences():
    docstrings = (text for _, lines in modules() for text in re.findall(r'(?s)"""(.*?)"""', "\n".join(lines)))
    paragraphs = (" ".join(part.split()) for text in (*topics.values(), *docstrings) for part in text.split("\n\n"))
    found = (sentence for paragraph in paragraphs for sentence in re.split(r"(?<=\.) ", paragraph))
    return list(dict.fromkeys(text for text in found if re.fullmatch(r"[A-Z][^<>*=|]{25,160}\.", text)))


def fill(pieces, size, separator="\n"):
    """As many pieces as come closest to `size` bytes, and at least one."""
    taken = []
    for piece in pieces:
        length = len(piece.encode()) + len(separator)
        if taken and length > 2 * size:
            break
        taken.append(piece)
        size -= length
    return separator.join(taken)


def code(random, size):
    """A file's path, and a run of its lines."""
    path, lines = random.choice(modules())
    return path, fill(lines[random.randrange(len(lines) - 200) :], size)


def prose(random, size, chinese=False, separator=" "):
    def pieces():
        while True:
            yield random.choice(_CHINESE if chinese and random.random() < 0.7 else sentences())

    return fill(pieces(), size, separator)


def identifier(random):
    return random.choice(re.findall(r"[A-Za-z_]{5,}", code(random, 400)[1]) or ["main"])


def markdown(random, size, chinese):
    opening, form = prose(random, size / 2, chinese), random.random()
    if form < 0.25:
        return f"{opening}\n\n```python\n{code(random, size / 2)[1]}\n```"
    if form < 0.5:
        return f"## `{identifier(random)}`\n\n{opening}\n\n- " + prose(random, size / 2, chinese, "\n- ")
    if form < 0.6:
        rows = (f"| `{identifier(random)}` | {random.randrange(900)} |" for _ in range(99))
        return f"{opening}\n\n| Name | Calls |\n|---|---|\n{fill(rows, size / 2)}"
    return f"{opening}\n\n**{identifier(random)}**: {prose(random, size / 2, chinese)}"


def matches(random, size):
    """A word, and what grep prints for it."""
    path, lines = random.choice(modules())
    word = random.choice(("def ", "self", "return", "if "))
    start = random.randrange(len(lines) // 2)
    found = (f"{path}:{number}:{line}" for number, line in enumerate(lines[start:], start + 1) if word in line)
    return word, fill(found, size)


def shell(random, size):
    """A command and its output."""
    form = random.random()
    if form < 0.4:
        word, found = matches(random, size)
        return f"grep -rn '{word}' .", found
    path, lines = random.choice(modules())
    if form < 0.7:
        names = re.findall(r"def (\w+)", "\n".join(lines))
        results = (f"tests/{path}::test_{name} \x1b[32mPASSED\x1b[0m [{random.random():.2f}s]" for name in names)
        return f"python -m pytest -v tests/{path}", fill(results, size)
    commits = (f"{random.getrandbits(28):07x} {random.choice(sentences())}" for _ in range(999))
    return f"git log --oneline -- {path}", fill(commits, size)
