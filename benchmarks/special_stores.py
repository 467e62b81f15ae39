"""Stores of shapes that the tests' builders do not write."""

from base64 import b64encode
from dataclasses import replace
from random import Random

from tests.builders import atif_trajectory
from tests.builders.claude_code import Log, _log, use
from tests.builders.script import Call, Turn

FAMILY_SIZE = 3
PASSWORD_START = "Xq7vK2"
_SCREENSHOT_BYTES = 750_000  # 1 MB in Base64
_PNG_START = b"\x89PNG\r\n\x1a\n"


def write_families(home, scripts):
    """Each three scripts are a session and its two subagents. It reads a password, and they use it without its name."""
    for start in range(0, len(scripts), FAMILY_SIZE):
        first, *others = scripts[start : start + FAMILY_SIZE]
        password = PASSWORD_START + first.id[:8]
        first.turns[0].calls.append(Call("shell", "cat .env", f"DB_HOST=localhost\nDB_PASSWORD={password}"))
        parent = _log(first)
        for other in others:
            prompt, agent = other.turns[-1].prompt, other.id[:8]
            parent.reply(use(f"toolu_{agent}", "Agent", description=other.title, prompt=prompt))
            parent.result(f"toolu_{agent}", other.turns[-1].reply, toolUseResult={"agentId": agent, "prompt": prompt})
            calls = [Call("shell", f"./connect {password}", "connected")]
            calls += [call for turn in other.turns for call in turn.calls]
            task = Turn(prompt, other.turns[-1].reply, calls=calls)
            child = _log(replace(other, title="", turns=[task], directory=first.directory, started=parent.now))
            child.id, child.agent = first.id, agent
            marks = {"sessionId": first.id, "agentId": agent, "isSidechain": True}
            child.records = [record | marks for record in child.records if "uuid" in record]
            child.save(home)
        parent.save(home)


def write_screenshots(home, scripts):
    """Each round has one screenshot, of random bytes, which compress as badly as a real one's."""
    for script in scripts:
        log, random = Log(script.id, script.directory, script.started, script.model), Random(script.id)
        for number, turn in enumerate(script.turns):
            data = b64encode(_PNG_START + random.randbytes(_SCREENSHOT_BYTES)).decode()
            image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
            log.prompt(turn.prompt)
            log.reply(use(f"toolu_{number}", "mcp__browser__screenshot"))
            log.result(f"toolu_{number}", [image])
            log.reply(turn.reply)
        log.save(home)


def write_trajectories(home, scripts):
    """ATIF's builder has no tools that write or search."""
    for call in (call for script in scripts for turn in script.turns for call in turn.calls):
        call.kind = {"write": "edit", "search": "shell"}.get(call.kind, call.kind)
    atif_trajectory.write(home, scripts)
