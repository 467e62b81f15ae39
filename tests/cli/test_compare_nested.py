"""Subagents, abandoned branches and failures in a comparison."""

import re

from tests.builders.pi import save_lines
from tests.builders.sidecar import prompt, reply, save
from tests.builders.streams import Claude
from tracefolio.model import Session, ToolCall, ToolShape
from tracefolio.render.terminal import dump_text


def delegating(path, session_id, innermost, call="call_1"):
    """A run whose subagent starts another, which runs one command. All three end with the same words."""
    run = Claude(session_id)
    run.prompt("Clean up")
    run.call(call, "Task", prompt="Find what is stale")
    run.under = call
    run.call(f"{call}_inner", "Task", prompt="Delete it")
    run.under = f"{call}_inner"
    run.call("call_3", "Bash", command=innermost)
    run.answer("call_3", "")
    run.under = call
    run.answer(f"{call}_inner", "Done.")
    run.under = None
    run.answer(call, "Done.")
    run.reply("Done.")
    save_lines(path, run.lines)
    return path


def test_runs_that_differ_only_inside_a_subagent_are_not_the_same(cli):
    a, b = (delegating(cli.folder / f"{name}.jsonl", "s1", f"rm -r {name}") for name in ("build", "src"))

    (record,), text = cli.json("compare", a, b), cli("compare", a, b, "--out", "why.html").stdout

    assert (record["same"], record["other_differences"], record["first_difference"]) == (False, ["subagents"], 1)
    assert [each["rounds"][0]["differences"] for each in record["subagents"]] == [["subagents"], ["arguments"]]
    assert "Subagents: 2 of 2 different" in text
    assert "rm -r [-build-]{+src+}" in text
    assert "<ins>src</ins>" in (cli.folder / "why.html").read_text(encoding="utf-8")


def test_subagents_that_differ_only_in_their_ids_are_the_same(cli):
    a, b = (delegating(cli.folder / f"{name}.jsonl", name, "ls", call=f"call_{name}") for name in "ab")

    (record,) = cli.json("compare", a, b)

    assert (record["same"], [each["same"] for each in record["subagents"]]) == (True, [True, True])


def test_a_subagent_that_no_call_names_is_counted_and_one_that_a_fork_inherited_is_not(cli):
    def opening(**fields):
        return prompt("Go", **fields), reply(ToolCall("task", outcome="ok", child="helper"), **fields)

    store = cli.folder / "store"
    save(store, "parent", *opening())
    save(store, "fork", *opening(inherited=True), kind="fork", parent="parent")
    save(store, "helper", prompt("Look"), kind="subagent", parent="parent")
    save(store, "titler", prompt("Name it"), kind="subagent", parent="fork")

    (record,) = cli.json("compare", "parent", "fork", "--db", store)

    assert record["same"] is False
    assert [(each["a"], each["b"]) for each in record["subagents"]] == [(None, "titler")]


def test_abandoned_branches_are_counted_and_shown(cli):
    def retried(name, command, *last):
        shell = ToolCall("bash", input={"command": command}, outcome="ok")
        tried = prompt("try", branch=1), reply(shell, branch=1)
        return save(cli.folder, name, prompt("one"), reply("Done."), *tried, prompt("two"), reply("Done."), *last)

    a, b = retried("a", "make"), retried("b", "make clean", prompt("never mind", branch=2))

    (record,), text = cli.json("compare", a, b), cli("compare", a, b, "--out", "why.html").stdout

    assert (record["same"], record["other_differences"], record["first_difference"]) == (False, ["branches"], None)
    assert [(each["a"], each["b"], each["same"]) for each in record["branches"]] == [
        ("a", "b", False),
        (None, "b", False),
    ]
    assert "Branches: 2 of 2 different, first the branch abandoned from round 2 (≠ Arguments)" in text
    assert "make{+·clean+}" in text
    assert "never mind" in (cli.folder / "why.html").read_text(encoding="utf-8")


def test_the_same_branch_abandoned_at_another_point_is_a_difference(cli):
    a = save(cli.folder, "a", prompt("oops", branch=1), prompt("one"), prompt("two"))
    b = save(cli.folder, "b", prompt("one"), prompt("oops", branch=1), prompt("two"))

    assert cli.json("compare", a, b)[0]["same"] is False


def test_a_comparison_and_a_dump_show_in_red_what_the_page_does(cli):
    def shell(command, output, outcome):
        return ToolCall("bash", "", {"command": command}, output, outcome, ToolShape("shell", "command"))

    no_match = shell("grep -r needle src", "", "failed")
    no_match.exit_code = 1
    hidden = shell("pytest | tail -1", "=== 2 failed, 3 passed in 0.12s ===", "ok")
    a, b = save(cli.folder, "a", prompt("Go"), reply(no_match, hidden)), save(cli.folder, "b", prompt("Go"))

    cli("compare", a, b, "--out", "why.html")

    page = (cli.folder / "why.html").read_text(encoding="utf-8")
    (red,) = re.findall(r'<article class="cell tool a failed.*?</article>', page, re.DOTALL)
    assert "pytest" in red
    session = Session("a", "pi", messages=[prompt("Go"), reply(no_match, hidden)])
    assert [span.text for span in dump_text(session, ()) if span.style == "failure"] == ["[tool] bash | ok"]


def family(store, name, *helpers_messages, opening="Go"):
    save(store, name, prompt(opening), reply(ToolCall("task", outcome="ok", child=f"{name}-helper")))
    save(store, f"{name}-helper", *helpers_messages, kind="subagent", parent=name, title="Helper")


def test_the_verdict_and_the_page_lead_to_the_subagent_in_which_the_difference_lies(cli):
    a, b = (delegating(cli.folder / f"{name}.jsonl", "s1", f"rm -r {name}") for name in ("build", "src"))

    text = cli("compare", a, b, "--out", "why.html").stdout

    assert "first the subagent “Delete it” (≠ Arguments)" in text
    assert "the calls differ only in a subagent or an abandoned branch" in text
    page = (cli.folder / "why.html").read_text(encoding="utf-8")
    _, outer, inner = page.split('<h2 class="nested"')
    assert 'href="#nested-2"' in outer
    assert 'id="nested-2"' in inner and 'id="divergence"' in inner


def test_other_wording_in_a_subagent_is_only_wording(cli):
    for name in "ab":
        family(cli.folder / "store", name, prompt("Look"), reply(f"Fine, says {name}."))

    assert "Overall: the runs differ only in the wording" in cli("compare", "a", "b", "--db", "store").stdout


def test_rounds_that_subagents_inherited_are_compared_only_if_the_parents_do_not_differ(cli):
    for name, opening in (("a", "Go"), ("b", "Run"), ("c", "Go")):
        family(cli.folder / "store", name, prompt(f"Go {name}", inherited=True), prompt("Look"), opening=opening)

    same = [cli.json("compare", "a", other, "--db", "store")[0]["subagents"][0]["same"] for other in "bc"]

    assert same == [None, False]
