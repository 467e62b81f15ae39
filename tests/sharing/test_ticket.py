import base64
import json
import random
import re
import shlex
from datetime import UTC
from html.parser import HTMLParser
from pathlib import Path

import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html
from hypothesis import given
from hypothesis import strategies as st

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tests.sharing.exports import Export
from tests.sharing.test_leaving_out import PNG, shell, spawn
from tracefolio.model import File, Notice, SenderNote, Session, Sharing
from tracefolio.render.theme import Theme
from tracefolio.render.ticket import ticket_text

OWN_TAGS = {"h3", "p", "strong", "b", "code", "pre", "ul", "li", "br", "details", "summary"}
PIECES = [
    *("```", "````", "`", "`" * 300, "~~~", "\n", "\n\n", "\r", "\n    ", "\u2028", "\x1b[31m", "\\", " ", "中文"),
    *("@octocat", "#12", "GH-12", "o/r#3", "deadbeef1", "https://example.com/x", "www.example.com", ":tada:", "$x$"),
    *("![a](https://example.com/a.png)", "<img src=x>", "</details>", "</code>", "</summary>", "<!--", "&#64;octocat"),
    *("# ", "- [ ] ", "> ", "| a |\n|---|", "**", "_", "[a]: b", "[^1]", "=="),
]


class Rendered(HTMLParser):
    """The ticket as GitHub's own Markdown library renders it, with raw HTML let through."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open, self.prose, self.text = set(), [], "", ""
        self.feed(github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, _attributes):
        self.tags.add(tag)
        self.open += [tag] * (tag != "br")

    def handle_endtag(self, tag):
        assert tag == "br" or self.open.pop() == tag

    def handle_data(self, data):
        self.text += data
        self.prose += " " if "code" in self.open else data


def lines_in_sight(markdown):
    return [
        line for line in re.sub(r"(?s)</summary>.*?</details>", "", markdown).split("\n") if line and "```" not in line
    ]


@pytest.fixture(scope="module")
def theme():
    return Theme("en", UTC)


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
def test_no_text_becomes_markup_or_a_live_reference(theme, text):
    calls = [shell(f"make {text}", f"{text}\nerror: {text}", failed=True), Notice("error", text, text)]
    session = Session(text, text, START, text, details={"version": text}, key="k")
    session.messages = [prompt(f"Fix {text}" * 9), reply(*calls, f"So {text}", model=text)]
    session.sharing = Sharing(notes=[SenderNote("r1-2", text), SenderNote("top", text)] * 2)

    page = Rendered(ticket_text(theme, [session], text))

    assert page.tags <= OWN_TAGS
    assert page.open == []
    assert not re.search(r"@|#|GH-|deadbeef|example|:tada|\$|`", page.prose)
    assert page.prose.rstrip().endswith("to read the session.")


@pytest.mark.parametrize("filler", ["`", "& ", "😀", "word\n"])
def test_the_largest_session_fits_a_ticket(theme, filler):
    long = filler * 3000
    session = Session(long, long, START, long, details={"version": long}, key="k")
    for n in range(12):
        failed = shell(f"make t{n} {long}\n" * 9, f"{long}\nerror: case {'x' * n} {long}\n" * 9, failed=True)
        session.messages += [prompt(f"Do {long}"), reply(failed, f"So {long}", model=f"{n}{long}")]
    session.sharing = Sharing(notes=[SenderNote("r1-1", f"{n} {long}") for n in range(200)])

    text = ticket_text(theme, [session], "name")

    assert len(text.encode("utf-16-le")) // 2 < 65_536
    assert len(lines_in_sight(text)) <= 30


@pytest.fixture
def failed_run(cli):
    output = "\n".join([*(f"collected {n}" for n in range(300)), "E   AssertionError: 90 != 81", "1 failed in 0.1s"])
    answer = reply(shell("pytest -q", output, failed=True), spawn("scout"), "All 测试 pass now.", model="atlas-2")
    save(cli.home, "one", prompt("Fix the discount in the cart"), answer, details={"version": "4.5.6"})
    save(cli.home, "scout", prompt("Look around", entry="brief"), kind="subagent", parent="one", started=START + 1)
    return ["one", "--db", cli.home]


def test_the_ticket_says_what_a_maintainer_needs_and_goes_to_standard_output(cli, failed_run):
    options = ["--format", "md", "--out", "-", "--title", "Claims success", "--note", "r1-2-1=It never ran this again"]

    done = cli("export", *failed_run, *options, env={"PYTHONIOENCODING": "gbk"})

    wanted = ["Claims success", "4.5.6", "atlas-2", "Fix the discount", "All 测试 pass now.", "$ pytest -q", "90 != 81"]
    wanted += ["It never ran this again", "2026-09-16_0838_Claims success.zip"]
    assert [text for text in wanted if text not in Rendered(done.stdout).text] == []
    assert "collected 200" not in done.stdout
    assert [path.name for path in cli.folder.iterdir()] == ["home"]


def test_a_run_that_died_ends_on_its_error_and_not_on_earlier_words(theme):
    messages = [prompt("Go on"), reply("Starting."), reply(Notice("error", "529", "Overloaded"))]

    text = ticket_text(theme, [Session("one", "pi", START, "Title", messages=messages)], "name")

    assert "Overloaded" in text.partition("**Ended")[2].partition("**Incidents")[0]
    assert "Starting." not in text


def test_a_zip_builds_back_into_the_same_page_with_the_senders_words(cli, failed_run):
    options = ["--title", "4711", "--note", "r1-2-1=<b>First</b>", "--note", "s1-round-1=Second", "--drop", "r1-2-3"]
    sent = Export(cli, *failed_run, *options)

    again = Export(cli, sent.path, "--out", "again")

    assert again.path.read_bytes() == sent.path.read_bytes()
    assert sent.session["title"] == "4711"
    assert sent.session["sharing"]["notes"] == [{"place": "r1-2-1", "text": "<b>First</b>"}]
    assert (sent.page.count("Second"), sent.page.count("<b>First")) == (2, 0)


def test_an_edits_file_does_what_the_options_do(cli, failed_run):
    edits = {"rounds": "1", "title": "标题", "notes": [{"place": "top", "text": "Why"}], "mask": ["cart"]}
    edits |= {"drop": ["r1-2-1"], "no_images": True}
    (cli.folder / "edits.json").write_text(json.dumps(edits, ensure_ascii=False), encoding="utf-8-sig")
    options = ["--rounds=1", "--title=标题", "--note=top=Why", "--mask=cart", "--drop=r1-2-1", "--no-images"]

    from_file = Export(cli, *failed_run, "--edits", "edits.json", "--out", "file")

    assert from_file.path.read_bytes() == Export(cli, *failed_run, *options).path.read_bytes()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ('{"masks": ["cart"]}', "unknown field `masks`"),
        ('{"mask": "cart"}', "Expected `array`"),
        ('{"session": "0123", "drop": ["r1-1"]}', "another session"),
        ('{"needs_rules": true}', "--redact-rules"),
    ],
)
def test_edits_that_would_not_all_apply_are_refused(cli, failed_run, edits, message):
    (cli.folder / "edits.json").write_text(edits)

    assert message in cli("export", *failed_run, "--edits", "edits.json", status=1).stderr


def test_an_earlier_export_that_shows_more_is_pointed_out(cli, failed_run):
    earlier = Export(cli, *failed_run)

    assert "earlier export" not in cli("export", *failed_run).stderr
    assert earlier.path.name in cli("export", *failed_run, "--mask", "atlas").stderr


def test_past_a_size_limit_it_says_what_takes_the_room(cli):
    image = File("image/png", data=PNG[:12] + base64.b64encode(random.Random(1).randbytes(7_000_000)).decode())
    save(cli.home, "one", prompt("Look"), reply(image, shell("cat log", "a line\n" * 200_000)))
    options = ["export", "one", "--db", cli.home]

    said = cli(*options).stderr

    assert re.search(r"past Jira.*\n +9\.3 MB  images: --no-images.*\n +1\.6 MB  .*--drop r1-2-2", said)
    assert "MB" not in cli(*options, "--no-images").stderr


def test_the_manuals_page_files_a_ticket_from_the_demo(cli):
    manual = (Path(__file__).parents[2] / "docs/ticket.md").read_text(encoding="utf-8")
    (cli.folder / "edits.json").write_text(re.search(r"(?s)```json(.*?)```", manual)[1])

    *_, exported = [cli(*shlex.split(line)) for line in re.findall(r"(?m)^\$ tracefolio (.*)", manual)]

    assert cli.build(exported.stdout.strip()).entries[0]["title"] == "The manual is ignored"
    assert cli("--demo", "export", "ses_demo_pair_bad", "--edits", "edits.json").stdout.endswith("_rounds-2-3.zip\n")


def test_the_ticket_lists_what_failed_in_a_subagent(cli):
    save(cli.home, "one", prompt("Have the tests run"), reply("All is well"))
    failed = reply(shell("pytest", "FAILED test_cart.py::test_total", failed=True))
    save(cli.home, "scout", prompt("Run them", entry="brief"), failed, kind="subagent", parent="one", started=START + 1)

    sent = Export(cli, "one", "--db", cli.home)

    assert all(text in sent.ticket for text in ("Subagent 1", "$ pytest", "test_total", "`s1-r1-2-1`"))
    assert "s1-r1-2-1" in sent.page
