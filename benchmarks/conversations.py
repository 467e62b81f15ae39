"""Seeded conversations in the mix of a real session."""

import uuid
from collections import Counter
from random import Random

from benchmarks import texts
from tests.builders.script import START, Call, Script, Turn

SEED = 0
ROUND_BYTES = 4900  # of text, which makes about 20 kB of Claude Code's log
SHARES = {"reads": 0.44, "arguments": 0.32, "shell": 0.14, "prose": 0.09}
CALLS_A_ROUND = {"read": 1.8, "shell": 1.4, "search": 0.4, "edit": 1.0, "write": 0.4}
_PROJECTS = ("shop", "billing", "mes-gateway", "reports")
_SUBJECT_BYTES = 150  # of paths and commands in a round, which are arguments too


def session_id(number):
    return str(uuid.UUID(int=Random(f"id {SEED} {number}").getrandbits(128), version=4))


def script(number, rounds):
    random = Random(f"session {SEED} {number}")
    chinese = number % 4 == 1
    directory = f"/srv/{_PROJECTS[number % len(_PROJECTS)]}"
    title = texts.prose(random, 1, chinese)[:50].strip()
    turns = [_turn(random, directory, chinese) for _ in range(rounds)]
    for turn in turns[::30]:
        turn.injection = texts.prose(random, 600)
    return Script(session_id(number), title, turns, directory, START - number * 1_800_000, "claude-sonnet-4-5")


def _turn(random, directory, chinese):
    prose = ROUND_BYTES * SHARES["prose"] * random.uniform(0.3, 1.4)
    kinds = random.choices(list(CALLS_A_ROUND), list(CALLS_A_ROUND.values()), k=random.randint(2, 8))
    return Turn(
        prompt=texts.prose(random, prose * 0.15, chinese),
        reply=texts.markdown(random, prose * 0.55, chinese),
        reasoning=texts.prose(random, prose * 0.3, chinese),
        calls=[_call(random, kind, directory) for kind in kinds],
    )


def _call(random, kind, directory):
    budget = ROUND_BYTES * random.gammavariate(2, 0.5)
    if kind in ("shell", "search"):
        size = budget * SHARES["shell"] / (CALLS_A_ROUND["shell"] + CALLS_A_ROUND["search"])
        subject, output = (texts.shell if kind == "shell" else texts.matches)(random, size)
        return Call(kind, subject, output, failed=kind == "shell" and random.random() < 0.1)
    if kind == "read":
        path, text = texts.code(random, budget * SHARES["reads"] / CALLS_A_ROUND["read"])
        return Call(kind, f"{directory}/{path}", text)
    size = budget * (SHARES["arguments"] - _SUBJECT_BYTES / ROUND_BYTES) / 2 / CALLS_A_ROUND[kind]
    if kind == "write":
        path, text = texts.code(random, size)
        return Call(kind, f"{directory}/{path}", "File created.", new=text)
    path, old = texts.code(random, size / 2)
    lines = old.split("\n")
    start = random.randrange(len(lines))
    lines[start : start + 2] = [texts.code(random, 80)[1]]
    return Call(kind, f"{directory}/{path}", "File updated.", old=old, new="\n".join(lines))


def mix(scripts):
    """The bytes of each kind of text."""
    sizes = Counter()
    for turn in (turn for script in scripts for turn in script.turns):
        sizes["prose"] += len((turn.prompt + turn.reply + turn.reasoning).encode())
        for call in turn.calls:
            sizes["arguments"] += len((call.subject + call.old + call.new).encode())
            kind = {"read": "reads", "shell": "shell", "search": "shell"}.get(call.kind, "other")
            sizes[kind] += len(call.output.encode())
    return sizes
