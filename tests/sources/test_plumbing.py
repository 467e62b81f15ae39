"""What the readers share."""

import gc

import pytest

from tests.builders import quick
from tests.builders.claude_code import Log, use
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script
from tests.sources.loaded import load, parts
from tracefolio.model import Message, Todo, ToolCall

SESSION = "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac3"


def test_a_cancelled_or_bare_todo_is_shown_as_it_was_written(tmp_path):
    log = Log(SESSION)
    log.prompt("Plan")
    log.reply(
        use(
            "a",
            "TodoWrite",
            todos=[{"content": "Drop", "status": "cancelled"}, "Bare", {"content": "Odd", "status": []}],
        )
    )
    log.save(tmp_path)

    (call,) = parts(load(tmp_path), ToolCall)

    assert call.todos == [Todo("Drop", "cancelled"), Todo("Bare"), Todo("Odd")]


def test_a_cell_of_bytes_with_a_bom_reads_as_its_text(tmp_path):
    database = quick.save(tmp_path, [quick.answered("one")])
    quick.alter(database, f"UPDATE sessions SET title = x'{'盘点'.encode('utf-8-sig').hex()}'")

    assert load(database).title == "盘点"


@pytest.mark.parametrize("source", BUILDERS)
def test_a_session_is_freed_without_waiting_for_the_garbage_collector(tmp_path, source):
    def messages():
        return sum(type(each) is Message for each in gc.get_objects())

    store = BUILDERS[source].write(tmp_path, [Script(SESSION)])
    gc.collect()
    before = messages()
    gc.disable()
    try:
        assert load(store).messages
        after = messages()
    finally:
        gc.enable()

    assert after == before
