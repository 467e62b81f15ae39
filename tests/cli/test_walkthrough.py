import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
STEPS = re.findall(r"^\$ tracefolio (.*)\n((?:[^$`].*\n)*)", (DOCS / "walkthrough.md").read_text("utf-8"), re.MULTILINE)
ROUTINE = re.findall(r"^ {7}tracefolio (.*)", (DOCS / "SKILL.md").read_text("utf-8"), re.MULTILINE)
PAIR = {"GOOD": "ses_demo_pair_good", "BAD": "ses_demo_pair_bad", "PROJECT": "cold-chain", "KEYWORD": "知识"}


def test_the_walk_through_prints_and_writes_what_it_says(cli):
    for command, shown in STEPS:
        printed = iter(cli(*shlex.split(command)).stdout.splitlines())
        for line in shown.splitlines():
            pattern = ".*".join(re.escape(piece.strip()) for piece in line.split("…"))
            assert line == "…" or any(re.fullmatch(pattern, each) for each in printed), (command, line)

    written = [path for path in (cli.folder / "tmp").iterdir() if path.name != ".gitignore"]
    assert sorted(path.suffix for path in written) == [".html", ".html", ".jsonl", ".txt"]
    assert all("另一个 agent" in path.read_text(encoding="utf-8") for path in written)


def test_each_command_of_the_skill_runs(cli):
    for command in ROUTINE:
        cli("--demo", *(PAIR.get(word, word) for word in shlex.split(command)))

    assert {"bad.txt", "why.html"} < {path.name for path in (cli.folder / "tmp").iterdir()}
