import base64
import json
import re
from dataclasses import fields, is_dataclass
from itertools import count
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import pytest

from tests.builders.everyone import FORMATS, WITHOUT_PROMPTS
from tests.builders.script import START, Call, Script, Turn
from tests.builders.sidecar import prompt, reply, save
from tests.sharing.exports import Export
from tracefolio.model import (
    Excerpt,
    File,
    Injection,
    Message,
    Notice,
    Part,
    Todo,
    ToolCall,
    ToolShape,
)

SESSION = "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac3"
MARK = re.compile(r"zq(\d)[a-z]+")
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"pixels" * 20).decode()
every_source = pytest.mark.parametrize("source", FORMATS)
with_rounds = pytest.mark.parametrize("source", [name for name in FORMATS if name not in WITHOUT_PROMPTS])


def marked_turn(n):
    calls = [
        Call("shell", f"make zq{n}command", f"error: zq{n}complaint", failed=True),
        Call("read", f"zq{n}path.py", f"zq{n}content"),
        Call("edit", f"zq{n}edited.py", f"zq{n}result", old=f"zq{n}old", new=f"zq{n}new"),
        Call("write", f"zq{n}written.py", new=f"zq{n}body"),
        Call("search", f"zq{n}pattern", f"zq{n}hit"),
        Call("other", f"zq{n}tool", f"zq{n}answer", new=f"zq{n}argument"),
    ]
    return Turn(f"Please mend zq{n}prompt", f"zq{n}reply", f"zq{n}thought", f"zq{n}context", calls)


def marked_store(cli, source):
    """Returns the arguments that name the session."""
    script = Script(SESSION, "About zq1title", [marked_turn(n) for n in range(1, 5)])
    return SESSION, "--db", FORMATS[source].write(cli.home, [script])


def marks(text, *rounds):
    return {found[0] for found in MARK.finditer(text) if not rounds or int(found[1]) in rounds}


def context(*parts, **more):
    return Message("", "user", START, list(parts), **more)


def spawn(child, **more):
    return ToolCall("task", input={}, outcome="ok", shape=ToolShape("subagent"), child=child, **more)


def shell(command, output="", failed=False, **more):
    more |= {"outcome": "failed" if failed else "ok", "exit_code": int(failed), "shape": ToolShape("shell", "command")}
    return ToolCall("bash", command, {"command": command}, output, **more)


@with_rounds
def test_an_excerpt_has_every_mark_of_its_rounds_and_none_of_the_others(cli, source):
    session = marked_store(cli, source)

    whole = Export(cli, *session)
    cut = Export(cli, *session, "--rounds", "2,4", "--keep", "top", "--out", "cut")

    assert marks(cut.everything, 1, 3) == set()
    assert len(marks(cut.page)) >= 30
    assert marks(cut.page) == marks(whole.page, 2, 4)
    assert cut.path.name.endswith("_Please mend zq2prompt_rounds-2_4.zip")
    anchors = [set(re.findall(r'id="?(r[24]-[\d-]+)', each.page)) for each in (whole, cut)]
    assert anchors[0] == anchors[1] != set()


@every_source
def test_what_is_dropped_is_in_no_output_and_leaves_a_mark(cli, source):
    session = marked_store(cli, source)
    # Of round 1 each part, of round 2 each message, and round 3 whole.
    numbered = Export(cli, *session, "--no-images")
    is_one_round = source in WITHOUT_PROMPTS
    places, kept = ([], []) if is_one_round else (["round-3"], ["--keep", "round-4"])
    for number in (1, 2):
        for position, line in enumerate([line for line in numbered.lines if line.get("round") == number], 1):
            parts = [line["system"]] * (line["system"] is not None) + line["parts"]
            found = [f"r{number}-{position}-{n}" for n, part in enumerate(parts, 1) if marks(json.dumps(part))]
            places += found if number == 1 else [f"r2-{position}"] * bool(found)

    cut = Export(cli, *session, *(f"--drop={place}" for place in places), *kept, "--out", "cut")

    assert marks(cut.everything, 1, 2, 3) == set()
    assert marks(cut.page) == (set() if is_one_round else marks(numbered.page, 4))
    assert cut.page.count("Left out by the sender") >= len(places)


@every_source
def test_a_masked_text_is_in_no_output_even_inside_a_word(cli, source):
    session = marked_store(cli, source)
    (cli.folder / ".env").write_text("A=zq4prompt\n")

    cut = Export(cli, *session, "--mask", "zq1", "--mask", "q2re", "--secrets-from", ".env", "--note", "top=See zq1x")

    assert [text for text in ("zq1", "q2re", "zq4prompt") if text in cut.everything] == []
    assert "zq3reply" in cut.page
    assert "texts to mask" not in cut.said


def test_a_text_to_mask_that_is_not_there_gets_a_warning(cli):
    path = save(cli.home, "one", prompt("Bill Acme and Globex"))

    assert "found 1 of the 2 texts" in cli("export", path, "--mask", "acme", "--mask", "Globbex").stderr


def filled(hint, mark, depth=0):
    """A value of that type with a mark in every string, so that a field added to the model is tested by itself."""
    arguments = get_args(hint)
    if hint is str or hint is Any:
        return mark()
    if hint is ToolShape:
        return ToolShape()
    if get_origin(hint) is Literal:
        return arguments[0]
    if get_origin(hint) is list:
        kinds = get_args(Part) if arguments[0] == Part else arguments
        return [filled(kind, mark, depth + 1) for kind in kinds] if depth < 3 else []
    if get_origin(hint) is dict:
        return {mark(): filled(arguments[1], mark)}
    if isinstance(hint, UnionType) or arguments:
        return filled(arguments[0], mark, depth)
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{field.name: filled(hints[field.name], mark, depth) for field in fields(hint)})
    return hint()


@pytest.mark.parametrize("options", [["--rounds", "2"], ["--drop", "r1-1", "--drop", "r1-2", "--drop", "round-3"]])
def test_no_field_of_the_model_carries_what_was_left_out(cli, options):
    numbers = count()
    messages = []
    for n in (1, 2, 3):
        for role, entry in (("user", "typed"), ("assistant", "")):
            message = filled(Message, lambda n=n: f"zq{n}field{next(numbers)}")
            message.role, message.entry, message.time = role, entry, START
            messages.append(message)
    messages[3].raw = ["zq1raw"]
    messages[3].parts[0].extra = {"copy": "zq3extra"}
    others = {"raw": ["zq1raw"], "files": [File(name="zq1file")], "details": {"git branch": "zq3branch"}}
    save(cli.home, "one", *messages, title="Of zq1title", events={"zq1event": 1}, superseded=["zq1old"], **others)

    cut = Export(cli, "one", "--db", cli.home, *options)

    assert {mark[2] for mark in marks(cut.everything)} == {"2"}


def test_later_rounds_do_not_repeat_what_was_left_out(cli):
    asked, task = "Rename the zq1customer table", "Write the zq1migration script"
    todos = [Todo(task, "completed"), Todo("Tell zq2everyone about it")]
    save(
        cli.home,
        "one",
        prompt(asked, shadowed_by="m3"),
        reply(shell("ls", "zq1listing", shadowed_by="m4"), ToolCall("todo", input={"add": task}, outcome="ok")),
        prompt("Now for zq2something else"),
        context(Injection("They wanted a zq1paraphrase."), Notice("compaction", "auto", "A zq1summary")),
        context(Notice("info", "shortened", "zq1li")),
        context(
            Injection(f"Reminder:\n1. [done] {task}", "AGENTS.md"),
            Injection("Open: zq1listing.", "environment"),
            Injection("Rules: be zq2brief", "AGENTS.md"),
        ),
        context(Notice("hook", "Stop", data={"first_prompt": asked}), Notice("branch-summary", text="zq1branch")),
        context(Injection("Earlier they spoke of zq1tables", "some-plugin"), Injection("About zq1that", "meta")),
        context(*(Notice(kind, text="So far: zq1recap") for kind in ("info", "hook", "memory", "command", "unknown"))),
        context(Notice("setting", "Finish what zq1boss wanted", fact="goal"), Notice("error", text="zq2overloaded")),
        reply(
            ToolCall(
                "todo", input=[todos[1].text], outcome="ok", shape=ToolShape("todo"), todos=todos, meta={"old": task}
            )
        ),
    )

    cut = Export(cli, "one", "--db", cli.home, "--rounds", "2")

    assert marks(cut.everything) == {"zq2something", "zq2brief", "zq2everyone", "zq2overloaded"}
    assert "r2-2-1 r2-2-2 r2-3-1 r2-4-1 r2-4-2 r2-5-1" in cut.said


def test_a_report_stays_only_with_the_call_that_it_answers(cli):
    first, second = (ToolCall("task", f"toolu_000{n}", outcome="ok") for n in (1, 2))
    reports = [Injection(f"toolu_000{n} ended: zq{n}report", "task-notification") for n in (1, 2)]
    save(cli.home, "one", prompt("First"), reply(first), prompt("Second"), reply(second), context(*reports))

    assert marks(Export(cli, "one", "--db", cli.home, "--rounds", "2").everything) == {"zq2report"}


def test_keep_brings_back_context_but_nothing_that_was_dropped(cli):
    added = context(Injection("zq2wanted", "plugin"), Injection("zq2unchecked", "plugin"), Injection("zq2dropped"))
    save(cli.home, "one", prompt("zq1first"), prompt("Second"), added)
    keeps = ["--keep=r2-2-1", "--keep=r2-2-3", "--keep=round-1"]

    assert marks(Export(cli, "one", "--db", cli.home, "--rounds=2", "--drop=r2-2-3", *keeps).everything) == {
        "zq2wanted"
    }


def test_a_subagent_in_a_ci_stream_is_exported_without_its_parent(cli):
    def said(text, call=None):
        body = {"id": text, "content": [{"type": "text", "text": text}]}
        return {"type": "assistant", "session_id": SESSION, "parent_tool_use_id": call, "message": body}

    records = [said("zq1parent"), said("zq2child", "one"), said("zq3sibling", "two")]
    (cli.home / "run.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))

    assert marks(Export(cli, "agent-one", "--db", cli.home).everything) == {"zq2child"}
    assert marks(Export(cli, SESSION, "--db", cli.home, "--drop", "s1").everything) == {"zq1parent", "zq3sibling"}


@pytest.mark.parametrize("options", [[], ["--drop", "r1-2"]])
def test_the_senders_words_and_the_session_share_their_secrets(cli, options):
    known, told = "tq7" + "wzk4hv9xm2", "Vb83" + "kLq9zzp"
    log = Script(SESSION, "Outage", [Turn("Why does it fail?", f"DB_PASSWORD={known}"), Turn(f"I tried {told}", "No")])
    FORMATS["pi"].write(cli.home, [log])
    notes = ["--note", f"top=It printed {known} and [masked-password-1]", "--note", f"round-2=password={told}"]

    cut = Export(cli, SESSION, "--title", f"Leak of {known}", *notes, *options)

    assert [text for text in (known, told) if text in cut.everything] == []
    assert cut.session["title"] == "Leak of [masked-password-1]"
    assert cut.session["sharing"]["notes"][0]["text"] == "It printed [masked-password-1] and [masked-password-1]"


def test_a_summary_stays_where_all_that_came_before_it_does(cli):
    summary = context(Notice("compaction", text="zq1summary"))
    save(cli.home, "one", prompt("Start"), reply("Done"), summary, prompt("Then zq2more"), reply("Done"))

    assert marks(Export(cli, "one", "--db", cli.home, "--rounds", "1").everything) == {"zq1summary"}


def test_the_demos_compaction_summary_is_not_in_an_excerpt(cli):
    whole = Export(cli, "session-demo-dsh", "--demo")
    parts = [part.get("facts", {}) for line in whole.lines for part in line["parts"]]
    (summary,) = [facts["text"] for facts in parts if facts.get("kind") == "compaction"]

    cut = Export(cli, "session-demo-dsh", "--demo", "--rounds", "3")

    longest = max(summary.split("\n"), key=len)
    assert longest in whole.everything
    assert longest not in cut.everything


@pytest.fixture
def family(cli):
    """Rounds 1 and 3 use one subagent. Round 3 starts another, which round 4 resumes with no call on record."""

    def at(minute, message):
        message.time = START + minute * 60_000
        return message

    rounds = [[spawn("helper")], ["zq2reply"], [spawn("helper"), spawn("scout")], ["zq4reply"]]
    own = [at(n, each) for n, parts in enumerate(rounds, 1) for each in (prompt(f"Do zq{n}this now"), reply(*parts))]
    save(cli.home, "root", *own)
    for position, (name, numbers) in enumerate([("helper", (1, 3)), ("scout", (3, 4))], 1):
        briefs = [at(n, each) for n in numbers for each in (prompt(f"zq{n}{name}", entry="brief"), reply("done"))]
        copied = prompt("Do zq1this now", inherited=True)
        more = {"kind": "subagent", "parent": "root", "started": START + position, "title": f"On zq{numbers[0]}title"}
        save(cli.home, name, copied, *briefs, **more)
    return ["root", "--db", cli.home]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--rounds", "2-3"], {"zq2this", "zq2reply", "zq3this", "zq3helper", "zq3scout"}),
        (
            ["--drop", "round-1", "--drop", "r3-2-2", "--drop", "round-4"],
            {"zq2this", "zq2reply", "zq3this", "zq3helper"},
        ),
    ],
)
def test_a_subagents_work_goes_with_the_round_that_asked_for_it(cli, family, options, expected):
    assert marks(Export(cli, *family, *options).everything) == expected


def test_a_subagent_keeps_its_places_when_another_is_left_out(cli, family):
    cut = Export(cli, *family, "--rounds", "4", "--note", "s2-r2-1=Look here")

    assert re.search(r'id="?s2-r2-1', cut.page)
    assert marks(cut.everything) == {"zq4this", "zq4reply", "zq4scout"}


def test_an_excerpt_has_the_findings_of_the_whole_session(cli):
    def turn(day, *parts):
        messages = [context(Injection("The same rules", "rules")), prompt(f"Work on day {day}"), reply(*parts)]
        for message in messages:
            message.time = START + day * 86_400_000
        return messages

    failed = shell("pytest", "FAILED test_cart.py::test_total", failed=True)
    messages = turn(0, "Hello") + turn(3, "Sure") + turn(3, failed) + turn(4, shell("pytest", "1 passed"))
    save(cli.home, "one", *messages)

    cut = Export(cli, "one", "--db", cli.home, "--rounds", "2-3")

    found = cli.json("findings", cut.path, "--all")
    assert [(each["kind"], each["state"], each["places"]) for each in found] == [("failure", "recovered", ["r3-3-1"])]
    assert not re.search(r"\b(72 h|3 d)", cut.page)


def test_an_excerpt_that_names_only_its_first_and_last_round_can_be_cut_again(cli):
    path = save(cli.home, "one", prompt("zq3asked"), reply("Yes"), prompt("zq4asked"), excerpt=Excerpt(3, 4, 9))

    cut = Export(cli, path, "--rounds", "4")

    assert (marks(cut.everything), cut.session["excerpt"]) == ({"zq4asked"}, {"first": 4, "last": 4, "total": 9})


def test_no_images_takes_every_copy_of_an_image_and_leaves_a_mark(cli):
    shot = File("image/png", "zq1screen.png", data=PNG, sha256="ab" * 32)
    call = shell("shoot", json.dumps({"png": PNG}), files=[File("image/png", url=f"data:image/png;base64,{PNG}")])
    drawing = File("image/svg+xml", data=base64.b64encode(b"<svg>plan</svg>").decode())
    answer = reply(call, drawing, f"![it](data:image/png;base64,{PNG})", raw=[PNG[8:]])
    save(cli.home, "one", prompt("Look"), context(shot), answer, files=[shot, File(name="zq2notes.txt")], title="Kept")

    cut = Export(cli, "one", "--db", cli.home, "--no-images")

    assert [text for text in (PNG[8:40], drawing.data, "zq1screen", "abab") if text in cut.everything] == []
    assert all(text in cut.page for text in ("[masked-image-1]", "[masked-image-2]", "zq2notes"))
    assert cut.session["title"] == "Kept"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--drop", "r1-2-2"], 1, "no place r1-2-2"),
        (["--drop", "s1-r1-1"], 1, "no place s1-r1-1"),
        (["--drop", "7"], 1, "not a place"),
        (["--rounds", "1", "--note", "r2-1=Here"], 1, "no place r2-1"),
        (["--rounds", "1,9"], 1, "no round 9"),
        (["--rounds", "5-3"], 2, "rising"),
        (["--note", "just words"], 2, "PLACE=TEXT"),
        (["--mask", " "], 2, "blank"),
        (["--out", "-"], 2, "--format md"),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(cli, options, status, message):
    save(cli.home, "one", prompt("First"), reply("One"), prompt("Second"))

    assert message in cli("export", "one", "--db", cli.home, *options, status=status).stderr
    assert [path.name for path in cli.folder.iterdir()] == ["home"]


def test_dump_takes_a_list_of_rounds(cli):
    marked_store(cli, "pi")

    text = cli("dump", SESSION, "--rounds", "2,4").stdout

    assert {mark[2] for mark in marks(text)} == {"2", "4"}
    assert "Round 4" in text


def test_a_masked_word_changes_no_finding_and_moves_no_note(cli):
    path = save(cli.home, "one", prompt("Hello"), prompt("Ship it"), reply(shell("pytest", "1 failed", failed=True)))

    cut = Export(cli, path, "--rounds", "2", "--mask", "failure", "--mask", "r2", "--note", "r2-2=Here")

    assert [each["kind"] for each in cli.json("findings", cut.path)] == ["failure"]
    assert cut.session["sharing"]["notes"] == [{"place": "r2-2", "text": "Here"}]
