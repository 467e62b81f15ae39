"""A rebuild skips only the files that have not changed."""

import json
import os

from tests.builders import quick
from tests.builders.script import START


def rewrite(database, old, new):
    quick.alter(database, f"UPDATE session_events SET data = replace(data, '{old}', '{new}')")


def test_an_unchanged_store_is_not_measured_again_and_any_change_is_seen(cli):
    one = quick.answered("one")
    one.files = {"artifacts/a.txt": b"own"}
    database = quick.save(cli.home, [one, quick.answered("two")])
    cli.build()

    before = database.stat()
    rewrite(database, "Reply in two", "A longer reply")
    os.utime(database, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "A longer reply" not in cli.build().page("two")  # only a pass over the rows could tell

    os.utime(database)
    cli.build("--session", "one")
    rewrite(database, "Reply in one", "Changed")
    cli.build("--session", "one")
    assert "A longer reply" in cli.build().page("two")  # which those builds left out

    artifact = database.parent / "one" / "workspace" / "artifacts" / "a.txt"
    artifact.rename(artifact.with_name("renamed.txt"))
    assert "renamed.txt" in cli.build().page("one")


def test_a_new_log_is_listed_alone_unless_it_may_have_a_relative(cli, agent):
    one, two, fork = (f"0199aaaa-0000-7000-8000-00000000000{number}" for number in range(3))
    cli.build(agent.save(one, "first"))
    log = agent.log(one)
    original, before = log.read_bytes(), log.stat()

    def replace_unnoticed(data):
        log.write_bytes(data)
        os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))

    replace_unnoticed(b"x" * len(original))  # listing it would be an error
    assert len(cli.build(agent.save(two, "second", started=START + 600_000)).entries) == 2

    replace_unnoticed(original)
    more = {"type": "user", "uuid": "later", "sessionId": fork, "message": {"role": "user", "content": "go on"}}
    log.with_stem(fork).write_bytes(original.replace(one.encode(), fork.encode()) + json.dumps(more).encode() + b"\n")
    assert cli.build(agent.path).entry(fork)["parent"] == one
