"""From the review page, through the edits file that it saves, to the export."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.builders.sidecar import prompt, reply, save
from tests.sharing.exports import Export
from tests.sharing.test_leaving_out import PNG, shell
from tracefolio.model import File

PASSWORD = "tq7" + "wzk4hv9xm2"
SELECT = """([id, from, to]) => {
  const texts = document.createTreeWalker(document.getElementById(id), NodeFilter.SHOW_TEXT), range = new Range();
  for (let node; (node = texts.nextNode()); ) {
    if (node.data.includes(from)) range.setStart(node, node.data.indexOf(from));
    if (node.data.includes(to)) range.setEnd(node, node.data.indexOf(to) + to.length);
  }
  getSelection().removeAllRanges();
  getSelection().addRange(range);
}"""


@pytest.fixture
def session(cli):
    calls = [shell("cat .env", f"DB_PASSWORD={PASSWORD}"), shell("cat pay.csv", "zqsalaries")]
    first = reply(*calls, File("image/png", "screen.png", data=PNG))
    second = reply("The client is zqacme **zqholdings**, and that is all.")
    asked = prompt("Helen Okafor says billing-db.corp is down at zqoffice")
    save(cli.home, "one", asked, first, second, prompt("zqaside"), reply("Noted"), prompt("zqlast"), title="Outage")
    return ["one", "--db", cli.home]


def review_page(cli, *arguments):
    (cli.folder / "temp").mkdir(exist_ok=True)
    env = dict.fromkeys(("TMPDIR", "TEMP"), str(cli.folder / "temp")) | {"BROWSER": f'"{sys.executable}" -c "" %s'}
    return Path(cli("review", *arguments, "--open", env=env).stdout.strip())


def saved_edits(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save edits").click()
    download.value.save_as(folder / "edits.json")
    return folder / "edits.json"


def test_every_choice_on_the_review_page_reaches_the_export(cli, visit, session):
    path = review_page(cli, *session)
    page = visit(path, viewport={"width": 1500, "height": 900})

    assert page.locator("#review img").count() == 1
    page.get_by_label("Helen Okafor").check()
    page.get_by_label("billing-db.corp").check()
    page.get_by_label("billing-db.corp").uncheck()
    page.get_by_label("Leave out all images").check()
    page.get_by_label("Your title").fill("It blames the database")
    page.evaluate(SELECT, ["r1-3", "zqacme", "zqholdings"])
    page.get_by_role("button", name="Mask selection").click()
    page.locator("#r1-2-2 summary").hover()
    page.get_by_role("button", name="Drop part").click()
    page.locator("#round-3").get_by_role("button", name="Drop round").click()
    page.locator("#r2-1 > a").focus()
    page.keyboard.press("x")
    page.keyboard.press("n")
    page.keyboard.type("Not relevant, next")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    sent = Export(cli, *session, "--edits", saved_edits(page, cli.folder))

    gone = ("Okafor", "zqacme", "zqholdings", "zqsalaries", "zqaside", "zqlast", PNG, PASSWORD)
    assert [text for text in gone if text in sent.everything] == []
    assert all(text in sent.page for text in ("billing-db.corp", "cat .env", "that is all", "Noted"))
    assert sent.session["title"] == "It blames the database"
    assert sent.session["sharing"]["notes"] == [{"place": "r2-1", "text": "Not relevant, next"}]
    assert set(page.requests) == {path.as_uri(), path.with_name("masks.js").as_uri()}


def test_the_page_holds_no_masked_value_and_yet_its_edits_keep_the_options_given(cli, visit, session):
    options = ["--mask", "zqoffice", "--drop", "r2-1", "--rounds", "1-2", "--note", "r1-2-1=About zqoffice"]
    path = review_page(cli, *session, *options)

    edits = saved_edits(visit(path), cli.folder)

    assert [text for text in (PASSWORD, "zqoffice", "zqaside") if text in path.read_text(encoding="utf-8")] == []
    moved = path.rename(cli.folder / "moved.html")
    shutil.rmtree(path.parent)
    assert visit(moved).get_by_role("button", name="This page was moved").is_disabled()
    assert Export(cli, *session, "--edits", edits).sidecar == Export(cli, *session, *options).sidecar


def test_the_review_page_is_never_in_the_folder_to_attach(cli, session):
    assert not review_page(cli, *session, "--out", "temp").is_relative_to(cli.folder / "temp")


def test_the_command_on_the_page_works_in_another_folder(cli, visit, session):
    page = visit(review_page(cli, "one", "--db", "home", "--lang", "en"))
    downloads = cli.folder / "downloads"
    _, *arguments, name = page.locator("#review footer code").text_content().split()
    saved_edits(page, downloads).rename(downloads / name)

    cli.folder = downloads
    cli(*(word.replace("~", str(cli.home)) for word in arguments), name)

    assert list((downloads / "tmp").glob("*Outage.html"))
