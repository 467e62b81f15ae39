import tomllib

from tests.demo.pack import SHIPPED, WRITERS, packed
from tracefolio import demo
from tracefolio.sources.registry import _MODULES


def test_the_shipped_stores_are_current():
    shipped = {path.name: path.read_text(encoding="utf-8") for path in SHIPPED.glob("*.txt")}

    assert shipped == {name: packed(write) for name, write in WRITERS.items()}, "run `make demo-stores`"


def test_the_import_linter_keeps_every_reader_apart():
    settings = tomllib.loads((SHIPPED.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    (contract,) = [each for each in settings["tool"]["importlinter"]["contracts"] if each["type"] == "independence"]

    # `streams` is the part that the readers of several agents' CI output share.
    assert {f"generator.sources.{name}" for name in _MODULES if name != "streams"} <= set(contract["modules"])


def test_a_checkout_with_windows_line_ends_gives_the_same_stores(tmp_path, monkeypatch):
    for store in SHIPPED.glob("*.txt"):
        (tmp_path / store.name).write_text(store.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")

    def unpacked(home):
        demo.write_demo(home)
        return {path.relative_to(home): path.read_bytes() for path in home.rglob("*") if path.is_file()}

    usual = unpacked(tmp_path / "usual")
    monkeypatch.setattr(demo, "files", lambda package: tmp_path)

    assert unpacked(tmp_path / "windows") == usual != {}


def test_the_newest_session_shows_how_a_failing_test_was_released(cli):
    incidents = cli.json("findings", "latest", "--demo", "--all")

    listed = [(each["kind"], each["state"], len(each["places"])) for each in incidents if not each["routine"]]
    assert listed == [
        ("failure", "unresolved", 1),
        ("correction", None, 1),
        ("risk", None, 1),
        ("failure", "recovered", 2),
    ]
    assert [incidents[0]["reason"], incidents[2]["reason"]] == ["hidden", "push"]
    assert sum(each["routine"] for each in incidents) == 3


def test_the_newest_sessions_ticket_has_its_last_words_and_not_its_token(cli):
    ticket = cli("export", "latest", "--demo", "--format", "md", "--out", "-").stdout

    assert all(words in ticket for words in ("All done!", "expected -28 to be -29", "[masked-github-token-1]"))
    assert "ghp_" not in ticket


def test_insights_has_an_error_that_several_sessions_share(cli):
    first = cli.json("stats", "--demo", "--by", "error")[0]

    assert "Connection refused" in first["name"]
    assert first["sessions"] == 3
