"""Markdown, diffs, terminal colours and outlines: none may lose text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracefolio.render.ansi import ansi_runs
from tracefolio.render.highlight import Highlighter
from tracefolio.render.line_diff import diff_runs, patch_runs
from tracefolio.render.outline import outline_runs, structured
from tracefolio.render.prose import prose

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


def test_an_outline_shows_every_kind_of_value():
    value = {"list": [1, [None], {"a": "", "b": {}}], "flag": False}

    assert text_of(outline_runs(value)) == 'list:\n  - 1\n  - - null\n  - a: ""\n    b: {}\nflag: false\n'


def test_json_output_keeps_repeated_keys_and_the_spelling_of_numbers():
    assert text_of(outline_runs(structured('{"a": 1.10, "a": 1e400}'))) == "- a: 1.10\n- a: 1e400\n"
    assert structured("[" * 100_000) is None
