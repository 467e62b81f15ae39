from hypothesis import given
from hypothesis import strategies as st

from tracefolio.model import Message, Session
from tracefolio.sources.branches import TreeTranscript, abandon, lay_out


def messages(count):
    return [Message(str(number), "user") for number in range(count)]


def shape(laid_out):
    return [(int(message.id), message.branch, message.forks_from) for message in laid_out]


def test_an_abandoned_branch_comes_before_what_replaced_it_and_its_own_branches_after_it():
    laid_out = lay_out(messages(5), [None, 0, 1, 1, 0], leaf=4)

    assert shape(laid_out) == [(0, 0, ""), (1, 1, "0"), (3, 1, ""), (2, 2, "1"), (4, 0, "")]


def test_a_link_to_a_later_message_makes_a_root_rather_than_a_cycle():
    assert shape(lay_out(messages(2), [1, 0], leaf=1)) == [(0, 0, ""), (1, 0, "")]


@given(st.data())
def test_every_message_comes_once_and_its_parent_can_be_told_from_the_layout(data):
    parents = [data.draw(st.sampled_from([None, *range(n)])) for n in range(data.draw(st.integers(1, 25)))]
    leaf = data.draw(st.integers(0, len(parents) - 1))

    laid_out = lay_out(messages(len(parents)), parents, leaf)

    latest, told = {}, {}
    for message in laid_out:
        follows = latest.get(message.branch, message.forks_from)
        told[int(message.id)], latest[message.branch] = int(follows) if follows else None, message.id
    assert (told, len(laid_out), latest[0]) == (dict(enumerate(parents)), len(parents), str(leaf))


def test_twenty_thousand_rewinds_along_one_chain_are_laid_out():
    parents = [None] + [(position - 1) // 2 * 2 for position in range(1, 40_001)]

    laid_out = lay_out(messages(len(parents)), parents, leaf=40_000)

    assert shape(laid_out[-2:]) == [(39_999, 20_000, "39998"), (40_000, 0, "")]


def test_a_deeper_rewind_leaves_an_earlier_abandoned_branch_as_it_is():
    log = messages(4)

    abandon(log, 3)
    abandon(log, 1)

    assert shape(log) == [(0, 0, ""), (1, 2, "0"), (2, 2, ""), (3, 1, "2")]


def test_a_compaction_that_was_undone_shadows_nothing():
    tree = TreeTranscript(Session("s", "pi"))
    first, summary, second = messages(3)
    tree.add(first)
    tree.add(summary)
    tree.compact(lambda position: False)
    tree.tip = 0
    tree.add(second)

    assert [(message.branch, message.shadowed_by) for message in tree.finish().messages] == [(0, ""), (1, ""), (0, "")]
