import pytest

from tests.builders import claude_code
from tests.builders.script import Call, Script, Turn


class Agent:
    """An agent whose store a test fills, grows, edits and wipes."""

    def __init__(self, home):
        self.home = home
        self.path = home / ".claude"

    def save(self, session_id, *prompts, **fields):
        turns = [Turn(prompt, f"Answer to {prompt}", calls=[Call("shell", "make", "built")]) for prompt in prompts]
        claude_code.write(self.home, [Script(session_id, **{"title": f"Title {session_id}", "turns": turns} | fields)])
        return self.path

    def log(self, session_id):
        (found,) = self.path.rglob(f"{session_id}.jsonl")
        return found


@pytest.fixture
def agent(cli):
    return Agent(cli.home)


@pytest.fixture
def other_agent(cli):
    """The same agent on another machine."""
    return Agent(cli.folder / "elsewhere")
