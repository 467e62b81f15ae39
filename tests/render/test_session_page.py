"""The page as a file: what it holds and how large it is."""

import html
import re
import tomllib
from datetime import UTC

import pytest

from tests.browser.showcase import call, encoded
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import File, Loss, Revision, Session, ToolCall, ToolShape
from tracefolio.render.session_page import page_pieces
from tracefolio.render.theme import Theme
from tracefolio.render.theme_files import theme_files

TYPED = "  keep <b>*this*</b> __as__ C:\\typed\\.x\n\n\tand  this"


@pytest.fixture(scope="module")
def site(module_cli):
    store = module_cli.folder / "store"
    files = [
        File("text/csv", "rows.csv", data=encoded("编号,状态")),
        File("application/pdf", "kept-out.pdf", withheld=True),
    ]
    calls = [
        call("shell", "echo 'a  b'", "nul \0 half \ud800 end"),
        call("edit", "x.py", old="", new="fresh", arguments={"note": "also given"}),
        ToolCall("raw", input="a bare string", shape=ToolShape("edit")),
        ToolCall("listed", input=["first", 2]),
    ]
    save(store, "odd", prompt(TYPED), reply(*calls, *files), prompt("Write to ops@corp.example"))
    save(store, "huge", reply(call("shell", "cat", "start " + "x " * 2_000_000 + "end"), call("shell", "y " * 900_000)))
    body = "\n".join(f"    value_{line} = compute('{line}', limit=10) or fallback" for line in range(45))
    rounds = [
        (prompt(f"Ask {n}"), *(reply(call("read", "a.py", body, first_line=1)) for _ in range(5))) for n in range(99)
    ]
    save(store, "long", *(message for each in rounds for message in each))
    site = module_cli.build(store)
    site.long_text = len(body) * 5 * len(rounds)
    return site


def text(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page.partition("<main>")[2].partition("</main>")[0]))


@pytest.mark.parametrize(
    "expected",
    [
        TYPED,
        "echo 'a  b'",
        "nul ␀ half \ufffd end",
        "+fresh",
        '"note": "also given"',
        "a bare string",
        '["first", 2]',
        "编号,状态",
        "content left out",
        "Masked: email × 1",
    ],
)
def test_the_page_s_text_holds(site, expected):
    assert expected in text(site.page("odd"))


def test_the_page_names_its_session_at_the_start(site):
    assert re.search(r"<meta content=odd name=tracefolio-session-id>", site.page("odd")[:1024])


def test_only_a_block_of_several_megabytes_is_shortened_and_it_says_so(site):
    shown = text(site.page("huge"))

    assert re.search(r"start x .*\n\n\[… 3,000,009 characters left out here.*sidecar …\]\n\n.* x end", shown)
    assert "y " * 900_000 in shown


def test_a_long_page_is_little_larger_than_its_text(site):
    assert site.page_path("long").stat().st_size < 1.5 * site.long_text


@pytest.mark.parametrize(
    ("fields", "banner"),
    [
        ({"gone": True}, "no longer in its store"),
        ({"revision": 2}, "This is revision 2"),
        ({"revisions": [Revision(1, [Loss(3, "reply", "changed")])]}, "revision 1 · round 3: reply changed"),
    ],
)
def test_a_banner_says_how_the_page_stands_to_its_store(fields, banner):
    page = b"".join(page_pieces(Theme("en", UTC), Session("id", "pi", **fields)))

    assert banner in text(page.decode())


def test_chinese_has_every_label_with_the_same_blanks():
    def blanks(language):
        labels = tomllib.loads(theme_files(None)[f"strings/{language}/session.toml"].read_text("utf-8"))
        tables = {name: value if isinstance(value, dict) else {"": value} for name, value in labels.items()}
        return {(n, key): set(re.findall(r"{\w+}", str(label))) for n in tables for key, label in tables[n].items()}

    assert blanks("zh-CN") == blanks("en")
