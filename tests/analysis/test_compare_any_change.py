"""Change any one thing that the model received or did, and no output calls the two runs the same."""

import base64
import random
from copy import deepcopy
from dataclasses import fields, is_dataclass
from datetime import UTC
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

from tests.builders.sidecar import prompt, reply
from tracefolio.analysis.compare import compare
from tracefolio.model import (
    Approval,
    Change,
    File,
    Injection,
    Message,
    ModelCall,
    Notice,
    Reasoning,
    Session,
    Todo,
    ToolCall,
    ToolShape,
)
from tracefolio.render.compare_page import render_comparison
from tracefolio.render.compare_text import comparison_text
from tracefolio.render.compare_verdict import verdict_record
from tracefolio.render.theme import Theme

THEME = Theme("en", UTC)
# Not received or done by the model. Every other field is changed in turn, so a new one is tested too.
IGNORED = {"id", "call_id", "time", "started", "ended", "usage", "cost", "raw", "extra", "inherited", "forks_from"}
IGNORED |= {"round", "untimed", "shape", "first_token_ms", "latency_ms", "streams", "context_known"}


def session(rng):
    def word():
        return f"w{rng.randrange(10**6)}"

    def file(mime, start):
        return File(mime, word(), data=base64.b64encode(start + word().encode()).decode())

    def call(kind, **more):
        given = {"path": word(), "old": f"{word()}\n", "new": f"{word()}\n", "n": 1, "more": {"all": [True, "1"]}}
        shape = ToolShape(kind, "path", old="old", new="new")
        return ToolCall(kind, input=given, output=word(), outcome="ok", shape=shape, **more)

    opener = prompt(word())
    opener.parts += [file("image/png", b"\x89"), file("text/plain", b"")]
    held = {"changes": [Change(word(), word())], "todos": [Todo(word())], "approvals": [Approval("allowed")]}
    parts = [Reasoning(word()), word(), call("edit"), call("other", **held), Injection(word(), "hook")]
    parts += [call("shell", steps=[call("read")], files=[file("image/png", b"\x89")]), Notice("error", word())]
    rng.shuffle(parts)
    messages = [
        Message("", "system", parts=[Injection(word(), "rules", word()), Injection(word(), "rules", word())]),
        opener,
        reply(*parts[:4], model="m", agent="a", provider="p", call=ModelCall({"temperature": 1})),
        reply(*parts[4:], model="m", agent="a", provider="p", call=ModelCall({"temperature": 1})),
        reply(call("shell", shadowed_by="m5"), branch=1, shadowed_by="m5"),
        Message("", "system", parts=[Notice("compaction", text=word())]),
        prompt(word()),
        reply(word()),
    ]
    for number, message in enumerate(messages):
        message.id = f"m{number}"
    return Session("s", "pi", messages=messages)


def variants(value, rng, hint=None, name=""):
    """Copies of a value, each with one thing changed, and where."""
    if get_origin(hint) is Literal:
        yield name, rng.choice([other for other in get_args(hint) if other != value])
    elif is_dataclass(value):
        hints = get_type_hints(type(value))
        for key in (each.name for each in fields(value) if each.name not in IGNORED):
            if (key, getattr(value, key)) in (("branch", 1), ("call", None)) or (
                key in ("model", "provider", "agent") and value.role != "assistant"
            ):
                continue
            if key == "sha256" and value.data:  # the bytes are compared, not what is said of them
                continue
            for where, other in variants(getattr(value, key), rng, hints[key], key):
                copy = deepcopy(value)
                setattr(copy, key, other)
                yield f"{name}/{where}", copy
    elif isinstance(value, list):
        for n, item in enumerate(value):
            yield f"{name} without {n}", value[:n] + value[n + 1 :]
            if n and name in ("parts", "all"):
                yield f"{name} swapped {n}", [*value[: n - 1], item, value[n - 1], *value[n + 1 :]]
            for where, other in variants(item, rng, name=f"{name}[{n}]"):
                yield where, [*value[:n], other, *value[n + 1 :]]
    elif isinstance(value, dict):
        for key in value:
            yield f"{name} without {key}", {k: v for k, v in value.items() if k != key}
            yield from ((where, value | {key: other}) for where, other in variants(value[key], rng, name=key))
    elif name == "shadowed_by":
        yield from [] if value else [(name, "m5")]
    elif isinstance(value, str):
        yield name, "QUJD" + value if name == "data" else value + rng.choice([" ", "\n", "x", "\u200b"])
    elif isinstance(value, bool):
        yield name, not value
    else:
        yield name, str(value) if name == "n" else (value or 0) + 1


def called_the_same(a, b):
    comparison = compare(a, b)
    record = verdict_record(comparison)
    text = "".join(span.text for span in comparison_text(comparison, THEME.labels))
    page = render_comparison(THEME, comparison).decode()
    every_round = all(each["same"] for each in record["rounds"]) and not record["other_differences"]
    unmarked = "≠" not in page and not record["other_differences"]
    return [record["same"], every_round, "nothing differs" in text, "nothing differs" in page, unmarked]


@pytest.mark.parametrize("seed", [1, 2])
def test_no_single_change_is_called_the_same(seed):
    rng = random.Random(seed)
    original = session(rng)
    changed = list(variants(original.messages, rng, name="messages"))

    missed = [where for where, each in changed if any(called_the_same(original, Session("t", "pi", messages=each)))]

    assert len(changed) > 250 and missed == []


def test_a_run_repeated_at_another_time_is_the_same():
    a, b = session(random.Random(3)), session(random.Random(3))
    for message in b.messages:
        message.id, message.time, message.cost = f"other-{message.id}", 5, 0.1

    assert all(called_the_same(a, b))
