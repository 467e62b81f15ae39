import base64
import json

import pytest

from tests.builders import pair, sidecar
from tests.builders.everyone import BUILDERS
from tests.builders.script import Call, Script, Turn
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Injection, Message, Notice, ToolCall, ToolShape


def two(cli, a, b):
    BUILDERS["opencode"].write(cli.home, [Script("a", turns=a), Script("b", turns=b)])


def firsts(cli, *arguments):
    (record,) = cli.json("compare", *arguments)
    return record["first_input_difference"], record["first_action_difference"]


@pytest.mark.parametrize("source", BUILDERS)
def test_the_verdict_leads_and_both_runs_reasoning_follows(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    text = cli("compare", "good", "bad", "--out", "why.html").stdout

    expected = ["byte-identical", "Model: the same", "the runs part in round 2", pair.GOOD_THOUGHT, pair.BAD_THOUGHT]
    positions = [text.index(piece) for piece in expected]
    assert positions == sorted(positions)
    assert pair.BAD_THOUGHT in (cli.folder / "why.html").read_text(encoding="utf-8")
    assert firsts(cli, "good", "bad") == (None, 2)


@pytest.mark.parametrize("source", [name for name in BUILDERS if name != "opencode"])
def test_across_sources_the_same_work_is_no_divergence(cli, source):
    good, bad = pair.scripts()
    for call in (call for script in (good, bad) for turn in script.turns for call in turn.calls):
        call.kind = "read" if source == "quick" else "shell"  # Quick has no shell, and Codex no other way to read
    BUILDERS["opencode"].write(cli.home, [Script("other", turns=good.turns, model="model-2")])
    BUILDERS[source].write(cli.home, [good, bad])

    (same,), (parted,) = cli.json("compare", "other", "good"), cli.json("compare", "other", "bad")

    assert (same["first_action_difference"], same["model_differs"]) == (None, True)
    assert parted["first_action_difference"] == 2
    assert parted["divergence"]["b"]["reasoning"] == [pair.BAD_THOUGHT]


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        ("Use  it.", "Use {+·+}it."),
        ("Use it. ", "Use it.{+·+}"),
        ("Use it.\r\n", "Use it.{+<CR>↵\n+}"),
        ("Use\u00a0it.", "Use[-·-]{+<U+00A0>+}it."),
        ("Use \u200bit.", "Use {+<U+200B>+}it."),
        ("Use \x1b[0mit.", "<U+001B>"),
        ("Use it。", "A has U+002E FULL STOP, B has U+3002 IDEOGRAPHIC FULL STOP"),
    ],
)
def test_a_difference_that_cannot_be_seen_is_made_visible(cli, other, shown):
    two(cli, *([Turn("one"), Turn("two", injection=text)] for text in ("Use it.", other)))

    text = cli("compare", "a", "b").stdout

    assert "prompts are byte-identical; injections first differ in round 2" in text
    assert shown in text


def test_after_an_extra_round_each_runs_own_number_is_given(cli):
    passing, failing = (Turn("test", calls=[Call("shell", "pytest", "out", failed)]) for failed in (False, True))
    two(cli, [Turn("one"), passing], [Turn("one"), Turn("who are you?"), failing])

    assert firsts(cli, "a", "b") == (2, 2)
    assert firsts(cli, "b", "a") == (2, 3)
    assert (
        "round 2 (round 3 in B), at call 1: A called bash (ok); B called bash (failed)"
        in cli("compare", "a", "b").stdout
    )


def test_different_secrets_never_compare_equal_and_are_never_shown(cli):
    keys = ["ghp_" + (seed * 9) for seed in ("a1B2", "c3D4")]
    two(cli, *([Turn(f"Use {keys[0]}"), Turn(f"Now use {key}")] for key in keys))

    text = cli("compare", "a", "b", "--out", "c.html").stdout + (cli.folder / "c.html").read_text(encoding="utf-8")

    assert firsts(cli, "a", "b") == (2, None)
    assert not [key for key in keys if key[4:] in text]


@pytest.mark.parametrize("level", ["all", "none"])
def test_with_a_sidecar_the_verdict_claims_no_more_than_can_be_known(cli, level):
    two(cli, [Turn("Mail ops@corp.example")], [Turn("Mail dev@corp.example")])
    site = cli.build()

    for runs in ([site.sidecar_path("a"), site.sidecar_path("b")], ["a", site.sidecar_path("b")]):
        text = cli("compare", *runs, "--redact", level).stdout
        assert "identical apart from masked values" in text and "byte-identical" not in text


def test_two_documents_of_one_name_differ_and_neither_reaches_the_page(cli):
    contents = [base64.b64encode(b"%PDF-1.7\n\xff\0" + draft * 20).decode() for draft in (b"first", b"final")]
    root = BUILDERS["claude-code"].write(cli.home, [Script("a"), Script("b")])
    for log, data in zip(sorted(root.rglob("*.jsonl")), contents, strict=True):
        records = [json.loads(line) for line in log.read_bytes().splitlines()]
        message = next(record["message"] for record in records if record["type"] == "user")
        source = {"type": "base64", "media_type": "application/pdf", "data": data}
        message["content"] = [{"type": "text", "text": "Hello"}, {"type": "document", "source": source}]
        log.write_text("".join(json.dumps(record) + "\n" for record in records))

    assert firsts(cli, "a", "b", "--out", "c.html") == (1, None)
    assert not [data for data in contents if data in (cli.folder / "c.html").read_text(encoding="utf-8")]
    assert firsts(cli, "a", cli.build().sidecar_path("a")) == (None, None)


def test_a_provider_error_is_told_although_no_tool_differs(cli):
    a = save(cli.folder, "a", prompt("go"), reply("Done.", agent="build"))
    b = save(cli.folder, "b", prompt("go"), reply(Notice("error", "401 Unauthorized"), agent="plan"))

    text = cli("compare", a, b).stdout

    assert "Agent: different: A build; B plan\n" in text
    assert "Errors: first differ in round 1: A none; B Error 401 Unauthorized\n" in text


def test_the_same_injections_in_another_order_are_said_to_be(cli):
    a, b = (save(cli.folder, order, prompt("go"), reply(*map(Injection, order))) for order in ("xy", "yx"))

    assert "at another point in the round" in cli("compare", a, b).stdout


@pytest.mark.parametrize(
    ("shape", "inputs", "shown"),
    [
        (
            ToolShape("shell", "command"),
            [{"command": f"rm -rf {name}/"} for name in ("build", "src")],
            "[-build-]{+src+}/",
        ),
        (ToolShape(), [{"id": "1"}, {"id": 1}], '[-"1"-]{+1+}'),
        (
            ToolShape("edit", "path", old="old", new="new"),
            [{"path": "a.py", "old": "price - pct", "new": new} for new in ("price * (1 - pct)", "price * pct")],
            "-price - pct\n+price * [-(1",
        ),
    ],
)
def test_another_argument_is_a_difference_and_is_shown(cli, shape, inputs, shown):
    calls = (ToolCall("tool", input=given, outcome="ok", shape=shape) for given in inputs)
    a, b = (save(cli.folder, f"s{n}", prompt("hi"), prompt("go"), reply(call)) for n, call in enumerate(calls))

    (record,) = cli.json("compare", a, b)

    assert (record["first_argument_difference"], record["first_action_difference"], record["same"]) == (2, None, False)
    assert shown in cli("compare", a, b).stdout


def test_an_extra_injection_does_not_hide_a_change_in_another(cli):
    a = save(cli.folder, "a", prompt("go"), reply(Injection("Use tabs", "instructions", "CLAUDE.md")))
    extra, changed = (
        Injection("Be brief", "instructions", "STYLE.md"),
        Injection("Use spaces", "instructions", "CLAUDE.md"),
    )

    text = cli("compare", a, save(cli.folder, "b", prompt("go"), reply(extra, changed))).stdout

    assert "Use [-tabs-]{+spaces+}" in text and "only in B | instructions · STYLE.md" in text


def test_after_a_compaction_the_inputs_are_not_called_identical(cli):
    summary = Message("", "system", parts=[Notice("compaction", text="The user wants a deploy.")])
    a = save(cli.folder, "a", prompt("Never push"), reply("OK"), prompt("go"))
    b = save(
        cli.folder, "b", prompt("Never push", shadowed_by="m2"), reply("OK", shadowed_by="m2"), summary, prompt("go")
    )

    text = cli("compare", a, b).stdout

    assert "identical" not in text and "The user wants a deploy." in text
    assert cli.json("compare", a, b)[0]["inputs"] == "different"


def test_what_was_masked_is_said_once_for_both_runs(cli):
    two(cli, [Turn("Mail ops@corp.example")], [Turn("Mail ops@corp.example and dev@corp.example")])

    assert "2 email" in cli("compare", "a", "b", "--out", "c.html").stderr
    assert "× 2" in (cli.folder / "c.html").read_text(encoding="utf-8")


def test_an_empty_session_can_be_compared(cli):
    empty, other = save(cli.folder, "a"), save(cli.folder, "b", prompt("go"))

    assert firsts(cli, empty, other, "--out", "c.html") == (1, None)
    assert firsts(cli, empty, empty, "--out", "c.html") == (None, None)


def test_out_replaces_an_earlier_comparison_but_not_a_sessions_page(cli):
    two(cli, [Turn("one")], [Turn("two")])
    page = cli.folder / cli("export", "a").stdout.splitlines()[0]
    before = page.read_bytes()

    for language in ("en", "zh-CN"):
        cli("compare", "a", "b", "--out", "new/c.html", "--lang", language)

    assert "两次运行对比" in (cli.folder / "new/c.html").read_text(encoding="utf-8")
    assert "in the way" in cli("compare", "a", "b", "--out", page, status=1).stderr
    assert page.read_bytes() == before


def test_a_sidecar_without_a_key_still_counts_as_masked_before_it_was_read(cli):
    logs = [sidecar.save(cli.folder, name, sidecar.prompt("Mail [masked-email-1]")) for name in ("a", "b")]

    assert "identical apart from masked values" in cli("compare", *logs).stdout
