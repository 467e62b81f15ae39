"""Two runs that were given the same, of which one does not act on it in round 2."""

from tests.builders.script import START, Call, Script, Turn

INJECTION = "Consult the runbook in /srv/kb before answering."
GOOD_THOUGHT = "The runbook applies. 先读知识库。"
BAD_THOUGHT = "那段知识说明 belongs to another agent."


def _script(name, started, thought, calls):
    turns = [
        Turn("Show the alarms", f"One alarm, says {name}.", "List them.", calls=[Call("shell", "cat alarms", "E-217")]),
        Turn("怎么处理 E-217？", f"An answer by {name}.", thought, INJECTION, calls),
        Turn("Thanks", "Any time."),
    ]
    return Script(name, f"The {name} run", turns, started=started)


def scripts():
    return [
        _script("good", START, GOOD_THOUGHT, [Call("shell", "cat /srv/kb/E-217.md", "清洁滤芯 at 100% power_level")]),
        _script("bad", START + 60_000, BAD_THOUGHT, []),
    ]
