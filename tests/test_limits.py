import os

import pytest
import zstandard

from tests.builders import claude_code
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script, Turn
from tests.conftest import Site

GIB = 1 << 30


@pytest.fixture
def log(cli):
    """One of two sessions' logs, for a test to spoil."""
    store = claude_code.write(cli.home, [Script("bad", "Bad", [Turn("readable")]), Script("good", "Good")])
    return next(store.rglob("bad.jsonl"))


@pytest.mark.skipif(os.name == "nt", reason="caps memory and needs sparse files")
def test_a_line_of_ten_gigabytes_is_refused_within_two_and_the_rest_is_built(cli, log):
    import resource

    os.truncate(log, 10 * GIB)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * GIB, 2 * GIB))

    done = cli("build", "--all", "--out", "site", status=1, preexec_fn=cap)

    assert "larger than the limit" in done.stderr
    assert [entry["id"] for entry in Site(cli.folder / "site").entries] == ["good"]


def test_a_compressed_log_with_too_many_records_is_refused(cli, log):
    log.write_bytes(zstandard.compress(log.read_bytes() + b"{}\n" * 6_000_000))

    assert "5,000,000 records" in cli("export", log, status=1).stderr


@pytest.mark.parametrize("depth", [300, 100_000])
def test_a_record_nested_too_deeply_is_a_warning_and_keeps_its_text(cli, log, depth):
    with log.open("a") as file:
        file.write('{"type": "user", "x": ' + "[" * depth + '"at the bottom"' + "]" * depth + "}\n")

    done = cli("build", "--all", "--out", "site")

    assert "limit of 200 levels" in done.stderr
    assert all(text in Site(cli.folder / "site").page("bad") for text in ("readable", "at the bottom"))


def test_a_log_saved_with_a_bom_crlf_and_blank_lines_gives_the_same_page(cli, log):
    clean = cli.build(out="clean")
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n\r\n"))

    assert cli.build().page("bad") == clean.page("bad")


def test_a_log_saved_as_utf16_gets_a_message_that_says_so(cli, log):
    log.write_text(log.read_text(encoding="utf-8"), encoding="utf-16")

    assert "UTF-16" in cli("export", log, status=1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
@pytest.mark.parametrize("source", ["claude-code", "codex", "pi"])
def test_a_log_past_the_limit_does_not_keep_the_others_from_being_listed(cli, source):
    bad, good = "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac3", "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac4"
    store = BUILDERS[source].write(cli.home, [Script(bad, ""), Script(good, "Good")])
    os.truncate(next(store.rglob(f"*{bad}.jsonl")), GIB)

    assert {entry["id"]: entry["title"] for entry in cli.json("list")} == {bad: bad, good: "Good"}
