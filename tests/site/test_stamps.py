"""A rebuild skips the pass over a Quick store only while none of its files has changed."""

import os

from tests.builders import quick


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
