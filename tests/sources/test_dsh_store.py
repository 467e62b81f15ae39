"""Finding DeepSeek Harness logs, and reading those that are damaged or inconsistent."""

import base64
import hashlib
import sqlite3
import zipfile
from contextlib import closing

import pytest
import zstandard

from tests.builders import pi
from tests.builders.dsh import begun, fork, text
from tests.builders.script import Script
from tests.sources.test_dsh import BUSY, eventful, notices

IMAGE = b"\x89PNG\r\n\x1a\n not much of a picture"
DIGEST = hashlib.sha256(IMAGE).hexdigest()


def with_image(digest=DIGEST):
    log = begun()
    with log.turn(
        "Look", {"type": "image", "attachment": {"attachmentId": f"sha256:{digest}", "mediaType": "image/png"}}
    ):
        log.reply(text("Seen"))
    return log


def stored_image(home):
    path = home / ".dsh/attachments/v1/objects" / DIGEST[:2] / DIGEST
    path.parent.mkdir(parents=True)
    return path


def faults(site, session_id="s"):
    return [notice["fact"] for notice in notices(site, session_id, "damaged")]


def test_the_highest_generation_wins_by_number_and_an_unknown_one_is_attempted(cli):
    begun(version=4).save(cli.home)
    newest = begun(version=10)
    newest.title("Newest")
    newest.save(cli.home)

    site = cli.build()

    assert [entry["title"] for entry in site.entries] == ["Newest"]
    assert ["format is unknown" in fault for fault in faults(site)] == [True]


def test_any_level_of_the_store_can_be_named_and_finds_the_attachments(cli):
    path = with_image().save(cli.home)
    stored_image(cli.home).write_bytes(IMAGE)

    for number, named in enumerate([path, *path.parents[:5]]):
        assert cli.build(named, out=f"site{number}").parts("s", "file")[0]["data"] == base64.b64encode(IMAGE).decode()


def test_the_home_can_be_moved_and_nothing_but_its_sessions_is_read(cli):
    begun().save(cli.home)
    moved = (cli.home / ".dsh").rename(cli.folder / "elsewhere")
    (moved / "private.jsonl").write_bytes(b"".join(begun("private").lines()))

    assert [entry["id"] for entry in cli.json("list", env={"DSH_HOME": str(moved)})] == ["s"]


def test_an_attachment_that_was_altered_is_reported_and_a_link_out_is_not_followed(cli):
    with_image().save(cli.home)
    stored = stored_image(cli.home)
    stored.write_bytes(b"another picture")
    assert "SHA-256" in faults(cli.build())[0]

    stored.unlink()
    (cli.folder / "outside").write_bytes(IMAGE)
    stored.symlink_to(cli.folder / "outside")
    assert "data" not in cli.build(out="linked").parts("s", "file")[0]


def test_an_export_gives_its_session_subagents_and_images_packed_or_unpacked(cli):
    log = with_image()
    with zipfile.ZipFile(cli.folder / "renamed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("subagents/child/session.v4.jsonl", b"".join(log.child("child", "Helper").lines()))
        archive.writestr("session.v4.jsonl", b"".join(log.lines()))
        archive.writestr(f"media/sha256_{DIGEST}.png", IMAGE)
        archive.extractall(cli.folder / "unpacked")

    packed, unpacked = cli.build("renamed.zip"), cli.build("unpacked", out="other")

    assert (packed.entry("child")["parent"], packed.page("s")) == ("s", unpacked.page("s"))
    assert base64.b64encode(IMAGE).decode() in packed.page("s")
    assert [hit["id"] for hit in cli.json("search", "First answer", "--db", "renamed.zip")] == ["s"]


def test_an_export_that_was_packed_with_another_agents_log_gives_both(cli):
    log, other = with_image(), next(pi.write(cli.folder / "made", [Script("other")]).rglob("*.jsonl"))
    with zipfile.ZipFile(cli.folder / "dsh-session-s.zip", "w") as archive:
        archive.writestr("subagents/child/session.v4.jsonl", b"".join(log.child("child", "Helper").lines()))
        archive.writestr("session.v4.jsonl", b"".join(log.lines()))
        archive.writestr(f"media/sha256_{DIGEST}.png", IMAGE)
        archive.extractall(cli.folder / "alone")
        archive.write(other, "other.jsonl")

    mixed, alone = cli.build("dsh-session-s.zip"), cli.build("alone", out="other")

    assert {entry["id"] for entry in mixed.entries} == {"s", "child", "other"}
    assert [mixed.page(name) for name in ("s", "child")] == [alone.page(name) for name in ("s", "child")]


def test_a_broken_export_says_so(cli):
    (cli.folder / "dsh-session-s.zip").write_bytes(b"PK\3\4 and no more")

    assert "cut short or damaged" in cli("list", "--db", "dsh-session-s.zip", status=1).stderr


def test_the_sqlite_back_end_is_named_as_not_supported(cli):
    with closing(sqlite3.connect(cli.folder / "dsh.db")) as db:
        db.executescript("PRAGMA application_id = 0x44534850; CREATE TABLE events (session_id, seq)")

    assert "SQLite back end is not supported" in cli("list", "--db", "dsh.db", status=1).stderr


def test_search_finds_words_that_exist_only_as_chunks(cli):
    for name, version, failure in [("failed0", 0, BUSY), ("failed4", 4, BUSY), ("live", 0, None)]:
        log = begun(name, version=version, piece_length=3)
        with log.turn("Go"):
            log.attempt(text("a marmalade sandwich"), failure=failure)
        del log.rows[len(log.rows) if failure else -2 :]
        log.save(cli.home)
    begun("other").save(cli.home)

    assert {hit["id"] for hit in cli.json("search", "marmalade")} == {"failed0", "failed4", "live"}


def titled(count):
    log = begun()
    for number in range(count):
        log.event("plan/mode", {"active": f"marker-{number}-end"})
    return log


def test_a_torn_tail_is_one_warning_and_keeps_the_rest(cli):
    path = titled(3).save(cli.home)
    path.write_bytes(b"".join(titled(3).frames(1))[:-9])

    site = cli.build()

    assert faults(site) == ["the log ends in the middle of a compressed frame"]
    assert "marker-1-end" in site.page("s")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: b"\0" + frame[1:],
        lambda frame: frame[:6] + b"\xf9\xff\x00" + frame[9:],
        lambda frame: frame[:-1] + bytes([frame[-1] ^ 1]),
        lambda frame: frame[:20],
    ],
    ids=["magic", "block size", "checksum", "cut"],
)
def test_a_corrupt_frame_costs_only_itself(cli, spoil):
    log = titled(3)
    frames = log.frames(1)
    frames[-2] = spoil(frames[-2])
    log.save(cli.home).write_bytes(b"".join(frames))

    site = cli.build()

    assert "frame is corrupt" in faults(site)[0]
    assert [notice["label"][-12:] for notice in notices(site, "s", "setting")] == ["marker-0-end", "marker-2-end"]


def test_a_log_whose_header_is_lost_goes_by_its_folder(cli):
    log = begun("会话 1")
    log.save(cli.home, compressed=False).write_bytes(b'{"type":"sess\n' + b"".join(log.lines()[1:]))

    assert cli.build().entry("会话 1")["prompts"] == 1


def test_a_decompression_bomb_is_refused_and_the_rest_is_built(cli):
    begun("good").save(cli.home)
    with begun().save(cli.home).open("ab") as file:
        file.write(zstandard.compress(b"a" * (1 << 24)) * 1000)

    done = cli("build", "--all", "--out", "site", status=1)

    assert "larger than the limit" in done.stderr
    assert len(list((cli.folder / "site/sessions").glob("*.html"))) == 1


def row(log, kind, number=0):
    return [each for each in log.rows if each["type"] == kind][number]


def two_writers(log):
    log.event("session/end-seed", {})
    log.seq -= 1
    log.title("Still read")


BREACHES = {
    "is repeated": two_writers,
    "is missing": lambda log: log.rows.remove(row(log, "request/context")),
    "out of order among the turns": lambda log: row(log, "turn/end").update(
        data={"turn": 7, "reason": {"kind": "completed"}}
    ),
    "other arguments": lambda log: row(log, "tool/call")["data"].update(arguments="{}"),
    "had no result": lambda log: row(log, "tool/result", 1).update(type="job/registered"),
    "differs from these chunks": lambda log: row(log, "assistant/message")["data"]["message"].update(
        content=[text("x")]
    ),
    "does not say how": lambda log: row(log, "user/message").pop("surfaceOp"),
    "did not see": lambda log: row(log, "user/message", 3)["surfaceOp"].update(endSeq=2),
    "does not cite every": lambda log: row(log, "user/message", 3).update(sourceEventSeqs=[1]),
    "not before it": lambda log: row(log, "tool/result").update(sourceEventSeqs=[[0, 10**15]]),
    "malformed list": lambda log: row(log, "tool/result").update(sourceEventSeqs=[[1, 5], 3]),
    "reply cites": lambda log: row(log, "assistant/message").update(sourceEventSeqs=[1]),
    "more than the content": lambda log: row(log, "tool/result", 3)["data"]["message"].update(isError=True),
    "system prompt with": lambda log: log.compact("Everything", log.surface[:]),
    "compaction before it names": lambda log: row(log, "compaction/prune")["data"].update(shadowedSeqs=[1]),
    "ends something that did not start": lambda log: row(log, "approval/decided")["data"].update(id="other"),
    "still open": lambda log: row(log, "llm/retry-started").update(type="job/registered"),
    "give different formats": lambda log: log.rows[0].update(version=3),
    "does not match the id": lambda log: setattr(log, "id", "moved"),
    "does not match the working directory": lambda log: log.rows[0].update(cwd="/srv/other"),
    "has no end": lambda log: log.rows[0].update(isSeeded=True),
}


@pytest.fixture(scope="module")
def breached(module_cli):
    for name, breach in BREACHES.items():
        log = eventful(f"s{list(BREACHES).index(name)}", 4)
        breach(log)
        log.save(module_cli.home)
    return module_cli.build()


@pytest.mark.parametrize("words", BREACHES)
def test_a_broken_rule_shows_on_the_page_and_loses_nothing(breached, words):
    page = breached.page(f"s{list(BREACHES).index(words)}")

    assert words in page
    assert all(kept in page for kept in ("First question", "Tidied", "Never sent"))


def test_an_inherited_prefix_is_checked_against_the_parent_whenever_that_changes(cli):
    parent = begun("parent")
    fork(parent, "s").save(cli.home)
    parent.save(cli.home)
    assert faults(cli.build()) == []

    row(parent, "user/message")["data"]["content"] = [text("Another question")]
    parent.save(cli.home)
    assert ["differs from the parent's" in fault for fault in faults(cli.build())] == [True]
