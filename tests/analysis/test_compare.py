from dataclasses import replace
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.builders.sidecar import prompt, reply
from tracefolio.analysis import alignment, subsequence
from tracefolio.analysis.alignment import RoundTraits, align
from tracefolio.analysis.compare import compare
from tracefolio.analysis.part_pairs import Matching
from tracefolio.analysis.subsequence import diff_ranges
from tracefolio.analysis.word_diff import word_diff
from tracefolio.model import File, Injection, Message, Notice, Reasoning, Session, ToolCall, ToolShape
from tracefolio.render.compare_verdict import verdict_record


def run(*messages, source="pi"):
    for number, message in enumerate(messages):
        message.id = f"m{number}"
    return Session("s", source, messages=list(messages))


def call(name="bash", outcome="ok", subject="ls", output="", kind="shell"):
    return ToolCall(name, input={"it": subject}, output=output, outcome=outcome, shape=ToolShape(kind, "it"))


def asked(*prompts):
    return run(*(message for text in prompts for message in (prompt(text), reply("Done."))))


def numbers(comparison):
    return [(pair.a.number, pair.b.number) for pair in comparison.pairs]


def differences(a, b, **masking):
    return [pair.differences for pair in compare(a, b, Matching(**masking)).pairs]


def changes(a, b):
    return [(segment.a, segment.b) for segment in word_diff(a, b) if not segment.same]


def test_an_extra_round_does_not_shift_the_rest():
    comparison = compare(asked("one", "two", "three"), asked("one", "wait", "two", "three"))

    assert numbers(comparison) == [(1, 1), (None, 2), (2, 3), (3, 4)]
    assert [pair.differences for pair in comparison.pairs] == [[], ["prompt"], [], []]


def test_a_reworded_prompt_faces_the_one_that_it_resembles():
    comparison = compare(asked("开始", "查看三号线的告警"), asked("开始", "你是谁", "请查看四号线告警", "谢谢"))

    assert numbers(comparison) == [(1, 1), (None, 2), (2, 3), (None, 4)]


def test_unrelated_prompts_in_the_same_place_face_each_other():
    assert numbers(compare(asked("one", "x", "three"), asked("one", "y", "three"))) == [(1, 1), (2, 2), (3, 3)]


def test_rounds_with_one_and_the_same_prompt_are_told_apart_by_what_was_done():
    def continued(*tools):
        return run(*(message for tool in tools for message in (prompt("continue"), reply(call(tool)))))

    comparison = compare(continued("read", "edit", "bash"), continued("read", "grep", "edit", "bash"))

    assert numbers(comparison) == [(1, 1), (None, 2), (2, 3), (3, 4)]


def test_a_long_insertion_near_the_start_of_long_runs_is_found():
    prompts = [f"step {number}" for number in range(1500)]

    comparison = compare(asked(*prompts), asked("other", *["aside"] * 300, *prompts))

    assert numbers(comparison)[301:] == [(number, number + 301) for number in range(1, 1501)]


@given(*[st.lists(st.sampled_from(["go", "go on", "stop", ""]), max_size=25)] * 2, st.integers(0, 30))
def test_every_round_is_aligned_once_and_in_order_however_narrow_the_band(a, b, margin):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "_CELLS", 0)
        patch.setattr(alignment, "_MARGIN", margin)
        pairs = align(*([RoundTraits(text, (), ()) for text in side] for side in (a, b)))

    assert [i for i, _ in pairs if i is not None] == list(range(len(a)))
    assert [j for _, j in pairs if j is not None] == list(range(len(b)))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([Reasoning("Other thoughts"), call(), "Other words"], ["wording"]),
        ([call(outcome="failed")], ["actions"]),
        ([call(outcome="unfinished")], ["actions"]),
        ([call(outcome="unrecorded")], ["results"]),
        ([call("read")], ["actions"]),
        ([call(), call()], ["actions"]),
        ([], ["actions"]),
        ([call(subject="ls -l", output="more")], ["arguments"]),
        ([call(output="more")], ["results"]),
        ([call(), Notice("error", "401")], ["errors"]),
        ([call(), Injection("A reminder")], ["injections"]),
        ([call(), Notice("compaction", text="A summary")], ["context"]),
        ([call(), Notice("hook", text="Blocked")], ["events"]),
    ],
)
def test_what_counts_as_a_difference(parts, expected):
    a = run(prompt("go"), reply(call()))

    assert differences(a, run(prompt("go"), reply(*parts))) == [expected]


def test_across_sources_the_kind_stands_for_the_name_unless_there_is_none():
    def using(name, kind, source):
        return run(prompt("go"), reply(call(name, kind=kind)), source=source)

    assert differences(using("bash", "shell", "pi"), using("exec_command", "shell", "codex")) == [[]]
    assert differences(using("grep", "search", "pi"), using("find", "search", "pi")) == [["actions"]]
    assert differences(using("Fetch", "other", "pi"), using("fetch", "other", "codex")) == [[]]
    assert differences(using("fetch", "other", "pi"), using("deploy", "other", "codex")) == [["actions"]]


def test_another_image_with_the_same_name_is_another_prompt():
    def showing(data):
        return run(Message("", "user", parts=[File("image/png", "shot.png", data=data)], entry="typed"))

    assert differences(showing("AAAA"), showing("BBBB")) == [["prompt"]]
    assert differences(showing("AAAA"), showing("AAAA")) == [[]]


def test_abandoned_branches_are_left_out_and_rounds_keep_the_numbers_of_their_page():
    retried = run(
        prompt("one"),
        reply(call("rm"), branch=1),
        prompt("oops", branch=1),
        reply("Done."),
        prompt("two"),
        reply("Done."),
    )

    comparison = compare(retried, asked("one", "two"))

    assert numbers(comparison) == [(1, 1), (3, 2)]
    assert [pair.differences for pair in comparison.pairs] == [[], []]


def test_a_fork_lines_up_with_its_parent():
    inherited = [m for text in ("one", "two") for m in (prompt(text, inherited=True), reply("Done.", inherited=True))]

    comparison = compare(run(*inherited, prompt("three!"), reply("Done.")), asked("one", "two", "three"))

    assert numbers(comparison) == [(0, 1), (0, 2), (1, 3)]
    assert comparison.first("prompt") is comparison.pairs[2]


@pytest.mark.parametrize("summary", ["Summary", "Altered"])
def test_a_fork_that_holds_only_what_followed_a_compaction_lines_up_with_its_parent(summary):
    def compacted(text, **fields):
        return Message("", "system", parts=[Notice("compaction", text=text)], **fields)

    earlier = [prompt("one", shadowed_by="m2"), reply(call(), shadowed_by="m2")]
    parent = run(*earlier, compacted("Summary"), prompt("two"), reply("Done."))
    copied = [compacted(summary, inherited=True), prompt("two", inherited=True), reply("Done.", inherited=True)]
    fork = run(*earlier, *copied, prompt("three"), reply(call()))
    fork = replace(fork, id="f", kind="fork", parent="s", messages=fork.messages[2:])

    comparison = compare(parent, fork)

    assert (numbers(comparison), comparison.fork) == ([(1, 0), (2, 0), (None, 1)], ("b", 2))
    assert [pair.differences for pair in comparison.pairs[:2]] == [["context"] * (summary != "Summary"), []]
    assert verdict_record(comparison)["first_action_difference"] == 3
    assert numbers(compare(fork, parent)) == [(0, 1), (0, 2), (1, None)]


def test_injections_face_each_other_by_origin_and_label_in_any_order():
    def given(*names):
        return run(prompt("go"), reply(*(Injection(f"{names} {name}", *name.split(":")) for name in names)))

    a, b = given("tools:2 tools", "rules:/a/x.md", "rules:y.md"), given("rules:z.md", "rules:/b/x.md", "tools:3 tools")

    facing = {(pair.a and pair.a.part.label, pair.b and pair.b.part.label) for pair in compare(a, b).pairs[0].parts[1:]}
    assert facing == {("2 tools", "3 tools"), ("/a/x.md", "/b/x.md"), ("y.md", None), (None, "z.md")}


def test_an_extra_call_does_not_shift_the_calls_after_it():
    a, b = (run(prompt("go"), reply(*(call(subject=name) for name in names))) for names in ("abc", "axbc"))

    (pair,) = compare(a, b).pairs

    assert (pair.differences, pair.shared_calls) == (["actions"], 1)


def test_a_switch_of_model_at_another_round_is_a_difference():
    def served(*models):
        return run(*(m for n, model in enumerate(models) for m in (prompt(str(n)), reply("Done.", model=model))))

    comparison = compare(served("x", "x", "y"), served("x", "y", "y"))

    assert (comparison.differs_in("model"), comparison.first("model").a.number) == (True, 2)
    assert comparison.differs_in("agent") is None


def test_the_reasoning_at_the_parting_stops_at_the_call_that_differs():
    steps = [reply(Reasoning(text), call(name)) for text, name in (("first", "ls"), ("second", "rm"), ("late", "ls"))]

    (pair,) = compare(run(prompt("go"), *steps), run(prompt("go"), reply(call("ls")), reply(Reasoning("no")))).pairs

    assert (pair.reasoning(pair.a), pair.reasoning(pair.b)) == (["first", "second"], ["no"])


@pytest.mark.parametrize(
    ("other", "masking", "same"),
    [
        ("to [masked-email-2] now", {}, False),
        ("to [masked-email-2] now", {"premasked": True}, True),
        ("to nobody now", {"premasked": True}, False),
        ("to a@example.com now", {"premasked": True, "partly_masked": True}, True),
        ("to a@example.com later", {"premasked": True, "partly_masked": True}, False),
    ],
)
def test_labels_compare_only_as_far_as_they_mean_something(other, masking, same):
    assert (differences(asked("to [masked-email-1] now"), asked(other), **masking) == [[]]) == same


def test_words_differ_whole_and_chinese_by_the_character():
    assert changes("run the tests first", "run the testsuite first") == [("tests", "testsuite")]
    assert changes("查看三号线的告警", "查看四号线的告警") == [("三", "四")]
    assert changes("one two", "one  two") == [("", " ")]
    assert changes("a red hat here", "a blue cap here") == [("red hat", "blue cap")]


@pytest.mark.parametrize("unit", ["word ", "告", "A line.\n"])
def test_small_changes_far_apart_in_a_huge_repetitive_text_stay_small(unit):
    half = unit * 60_000

    assert changes(f"<{half}{half}>", f"({half}!{half})") == [("<", "("), ("", "!"), (">", ")")]


def test_unrelated_texts_are_one_change_though_they_share_some_words():
    a = "Read the parser and find out why an empty header makes it drop the last row."
    b = "Upgrade the linter and then remove each option that is no longer in the manual."

    assert changes(a, b) == [(a, b)]
    assert changes(a, f"{b} {a}") == [("", f"{b} ")]


@given(*[st.text("ab 告警。.\n\ud83d", max_size=40)] * 2, st.sampled_from([1, 150]))
def test_a_word_diff_loses_nothing(a, b, times):
    segments = word_diff(a * times, b * times)

    assert "".join(segment.a for segment in segments) == a * times
    assert "".join(segment.b for segment in segments) == b * times
    assert all(segment.a == segment.b for segment in segments if segment.same)
    assert all(one.same != other.same for one, other in pairwise(segments))


@given(*[st.text("abc", max_size=30)] * 2)
@example("abcabba", "cbabac")
def test_as_much_as_possible_is_found_in_common(a, b):
    @cache
    def longest(i, j):
        if i == len(a) or j == len(b):
            return 0
        return 1 + longest(i + 1, j + 1) if a[i] == b[j] else max(longest(i + 1, j), longest(i, j + 1))

    assert sum(len(a[each.a]) for each in diff_ranges(a, b) if each.same) == longest(0, 0)


@given(*[st.text("abcde", max_size=60)] * 2)
def test_sequences_past_the_limits_are_cut_up_faithfully(a, b):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subsequence, "_MOST_PAIRS", 0)
        patch.setattr(subsequence, "_MOST_EDITS", 20)
        found = diff_ranges(a, b)

    assert ("".join(a[s.a] for s in found), "".join(b[s.b] for s in found)) == (a, b)
    assert all(a[s.a] == b[s.b] for s in found if s.same)
