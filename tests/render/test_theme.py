import shutil
from pathlib import Path

import pytest

from tests.builders.sidecar import prompt, save
from tracefolio import themes


def themed(cli, name, content, **options):
    save(cli.folder / "store", "one", prompt("Hello"))
    path = cli.folder / "theme" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    return cli("export", "one", "--from", "store", "--theme", "theme", "--out", "out", **options)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("templates/rounds.html", b"\n{% for %}", "rounds.html, line 2: Expected an expression"),
        ("templates/rounds.html", b"{{ unheard_of }}", "rounds.html, line 1: 'unheard_of' is undefined"),
        ("templates/navigator.html", b"{{ bundle('css/none.css') }}", "no file css/none.css"),
        ("css/variables.css", "/* 颜色 */".encode("gbk"), "variables.css: not UTF-8"),
        ("strings/en/session.toml", b"round = ", "session.toml: Invalid value"),
        ("strings/en/session.toml", b'round = "Turn {number}"', "session.toml: round has no blank {number}"),
        ("strings/en/session.toml", b'outcome = "bad"', "session.toml: outcome is not of the same type"),
    ],
)
def test_a_broken_theme_gets_one_line_that_names_the_file(cli, name, content, cause):
    (line,) = themed(cli, name, content, status=1).stderr.splitlines()

    assert cause in line


def test_a_label_file_need_hold_only_what_it_changes(cli):
    themed(cli, "strings/en/session.toml", b'\xef\xbb\xbfround = "Turn {n}"\r\n')

    page = next((cli.folder / "out").glob("*.html")).read_text("utf-8")
    assert "Turn 1" in page
    assert "Has injection" in page


def test_the_built_in_templates_give_the_same_pages_when_they_are_a_users_theme(cli):
    """They are compiled to more direct code than a user's are."""
    shutil.copytree(Path(themes.__path__[0]) / "dark", cli.folder / "theme")
    pages = []
    for out, options in (("built-in", ()), ("own", ("--theme", "theme"))):
        cli("build", "--demo", "--out", f"{out}/site", *options)
        cli("compare", "ses_demo_pair_good", "ses_demo_pair_bad", "--demo", "--out", f"{out}/runs.html", *options)
        pages.append({path.name: path.read_bytes() for path in (cli.folder / out).rglob("*.html")})

    assert len(pages[0]) > 5
    assert pages[0] == pages[1]
