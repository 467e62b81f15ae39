"""Markdown, diffs, terminal colours and outlines: none may lose text."""

import json
import random
import re
import time
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracefolio.analysis.shown import is_json, json_text, overstruck
from tracefolio.render import markdown
from tracefolio.render.ansi import ansi_runs
from tracefolio.render.highlight import Highlighter
from tracefolio.render.json_view import json_html
from tracefolio.render.line_diff import diff_runs, patch_runs
from tracefolio.render.prose import prose, reply_text
from tracefolio.render.simple_markdown import simple_blocks

lines = st.lists(st.sampled_from(["a", "b", "c", "+d", "-e", " "]), max_size=12)


def html(text):
    return str(prose(text, Highlighter(10_000)))


def text_of(runs):
    return "".join(text for _, text in runs)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**注意：**这里", "<strong>注意：</strong>这里"),
        ("见**“告警”**一节", "见<strong>“告警”</strong>一节"),
        ("Edit __init__.py", "Edit __init__.py"),
        (r"Open \\server\share\.git", r"Open \\server\share\.git"),
        ("A <div> stays", "A &lt;div&gt; stays"),
        ("[note]: kept", "[note]: kept"),
        ("# Title", "<h3>Title</h3>"),
        ("| a |\n|--:|\n| 1 |", '<td class="right">1</td>'),
        ("```py\nreturn 1\n```", '<span class="k">return</span>'),
        ("```unheard-of\nreturn 1\n```", "<code>return 1\n</code>"),
    ],
)
def test_markdown_keeps_a_programmer_s_text(text, expected):
    assert expected in html(text)


@pytest.mark.parametrize(
    "text",
    [">" * 40 + " deep", "[" * 10_000, "*a " * 200_000, "|a" * 99 + "\n" + "|-" * 99 + "\nx" * 99],
    ids=["deep", "brackets", "long", "cells"],
)
def test_text_that_the_parser_would_drop_or_labour_over_is_left_verbatim(text):
    assert prose(text, Highlighter(0)) is None


def test_highlighting_stops_at_its_budget_and_keeps_the_code():
    highlighter = Highlighter(12)

    first, second = highlighter.runs("return 1", "python"), highlighter.runs("return 2", "python")

    assert ("k", "return") in first
    assert second == [("", "return 2")]


@pytest.mark.parametrize(("language", "filler"), [("c", "\n"), ("cpp", " \n"), ("csharp", "a\n")])
def test_code_that_a_lexer_would_labour_over_is_quick_and_whole(language, filler):
    code = f"x{filler * (15_000 // len(filler))}x"
    start = time.process_time()

    runs = Highlighter(20_000).runs(code, language)

    assert time.process_time() - start < 1.5
    assert text_of(runs) == code


@pytest.mark.parametrize(
    "text", ["<[masked-email-1]>", "[Ann](mailto:[masked-email-1])", "[log](https://u:[masked-password-1]@h.invalid)"]
)
def test_a_masked_address_is_no_link(text):
    assert "<a" not in html(text)
    assert "[masked-" in html(text)


@given(lines, lines)
def test_a_diff_holds_both_sides(old, new):
    shown = text_of(diff_runs("\n".join(old), "\n".join(new))).splitlines()

    assert [line[1:] for line in shown if line[0] != "+"] == old
    assert [line[1:] for line in shown if line[0] != "-"] == new


def test_a_patch_s_file_names_are_not_changed_lines():
    runs = patch_runs("--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- a comment\n kept\n+new")

    assert [style for style, _ in runs] == ["hunk", "hunk", "removed", "", "added"]


@pytest.mark.parametrize(
    ("codes", "style"),
    [("1;32", "fg2 bold"), ("91", "fg1"), ("38;5;196", "fg1"), ("38;2;0;90;255", "fg4"), ("44;4", "bg4 underline")],
)
def test_terminal_colours_become_classes(codes, style):
    runs = [run for run in ansi_runs(f"\x1b[2K\x1b[{codes}mlit\x1b[m plain\x1b]0;title\x07") if run[1]]

    assert runs == [(style, "lit"), ("", " plain")]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\<&{,]\n告 '),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('k":<'), inner),
    max_leaves=40,
)


@settings(max_examples=200)
@given(st.lists(json_values), st.sampled_from([None, 2]), st.booleans())
def test_the_layout_of_json_adds_no_text_and_closes_every_tag(value, indent, ascii_only):
    source = json.dumps(value, indent=indent, ensure_ascii=ascii_only)

    markup = str(json_html(source))

    assert unescape(re.sub("<[^>]*>", "", markup)) == json_text(source)
    assert markup.count("<span") == markup.count("</span>")


def test_json_output_keeps_repeated_keys_and_the_spelling_of_numbers():
    assert json_html('{"a": 1.10, "a": "\\u544a"}').striptags() == '{"a": 1.10, "a": "告"}'
    assert not is_json("[" * 100_000)


@pytest.mark.parametrize(
    ("printed", "seen"),
    [("N\bNA\bA _\bx", "NA x"), ("|\b/\bdone\a", "done"), ("a\n\b\bb", "a\nb"), ("\x1b]0;title\aok", "ok")],
)
def test_backspace_and_bell_leave_what_a_terminal_shows(printed, seen):
    assert overstruck(printed) == seen


def test_the_shortcut_for_simple_markdown_gives_what_the_parser_gives(monkeypatch):
    pieces = [
        *'ab告，_*`\\[]()<>&~#-|:!.@"1= \t\n\xa0',
        *["word", " ", "**", "`x`", "**b**", "\n\n"] * 6,
        "&amp;",
        "<a:b>",
    ]
    generator = random.Random(1)
    texts = ["".join(generator.choices(pieces, k=generator.randint(1, 9))) for _ in range(6000)]
    starts = ["", "", "", "- ", "- ", "* ", "1. ", "2. ", "10. ", "  ", "  - ", "   - ", "   ", "## ", " ", "\t", "-"]
    ends = ["a", "b c ", "**x** y", "`q`", "", "", "", "```", "```py", "---", "#", "✅", "|a|", "=", "7", "1) a"]
    lines = [start + end for start in starts for end in ends] + ["", "a", "- a"] * 50
    texts += ["\n".join(generator.choices(lines, k=generator.randint(1, 6))) for _ in range(6000)]
    quick = {text: simple_blocks(text) or markdown.markdown(text) for text in texts}
    assert sum(simple_blocks(text) is not None for text in texts) > 1000

    monkeypatch.setattr(markdown, "simple_inline", lambda _: None)

    def joined(pieces):
        return "".join(map(str, pieces))

    assert [text for text in quick if joined(quick[text]) != joined(markdown.markdown(text))] == []


def test_a_reply_s_text_is_what_its_page_shows():
    assert reply_text("这是**重点**, [docs](https://a.invalid)\n\n```\na < b\n```") == (
        "这是重点, docs (https://a.invalid)\na < b\n"
    )
