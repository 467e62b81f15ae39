"""Numbers that a tool saved in another form are read as the agent wrote them."""

import pytest

from tests.builders.everyone import FORMATS
from tests.builders.script import START, Call, Script, Turn
from tests.site import edits
from tests.sources.loaded import load, parts
from tracefolio.model import ToolCall
from tracefolio.sources.values import as_number, as_time


def quoted(value):
    if isinstance(value, dict):
        return {key: quoted(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(quoted, value))
    return str(value) if type(value) in (int, float) else value


def figures(session):
    messages = [(message.time, message.usage, message.cost, len(message.parts)) for message in session.messages]
    calls = [(call.outcome, call.exit_code, call.started, call.ended) for call in parts(session, ToolCall)]
    return session.started, session.cost, messages, calls


@pytest.mark.parametrize("source", FORMATS)
def test_numbers_saved_as_text_give_the_same_tokens_costs_exit_codes_and_times(tmp_path, source):
    turn = Turn("Build it", calls=[Call("shell", "make", "no rule", failed=True)])
    store = FORMATS[source].write(tmp_path, [Script("0199aaaa-0000-7000-8000-000000000001", turns=[turn])])
    expected = figures(load(store))

    for address, record in edits.records(tmp_path):
        edits.put(address, quoted(record))

    assert figures(load(store)) == expected


def test_a_time_is_read_in_seconds_or_milliseconds():
    assert {as_time(form) for form in (START, START // 1000, START / 1000, str(START), f"{START // 1000}.0")} == {START}
    assert as_time("1701011200000") == 1701011200000  # also a valid ISO 8601 time, in the year 1701
    assert {as_time(form) for form in (0, 5000, -START, START * 1000, "soon", None, True)} == {0}


def test_text_that_is_no_finite_number_is_not_read_as_one():
    assert {as_number(text) for text in ("", "nan", "inf", "1e999", "9" * 5000, "1_000", "²", "3 files")} == {None}
