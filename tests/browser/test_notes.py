"""A reader's notes, from writing one to opening the saved copy."""

import pytest

from tests.builders.sidecar import prompt, reply, save
from tests.sharing.test_leaving_out import shell

NOTE = '看这里 <img src="https://example.com/x"> </script>\nsecond line'
NO_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"
WITHOUT_NOTES = """() => {
  for (const each of document.querySelectorAll("[data-note], #reader-notes")) each.remove();
  return document.body.outerHTML;
}"""
RECORD = "[...document.querySelectorAll('main .x')].map((each) => each.textContent)"


@pytest.fixture(scope="module")
def sent(module_cli):
    answer = reply(shell("cat log", "\n\nafter two blank lines <pre>\n"), "It **works**.")
    save(module_cli.home, "one", prompt("\nCheck the log"), answer, prompt("Thanks"), title="日志 check")
    done = module_cli("export", "one", "--db", module_cli.home, "--note", "r1-2-1=The sender saw this")
    return module_cli.folder / done.stdout.splitlines()[0]


def write_note(page, place, text):
    page.locator(f"#{place} > a").focus()
    page.keyboard.press("n")
    page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")


def saved_copy(page, folder):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def notes_on(page):
    return [
        (box.get_attribute("data-place"), box.locator("p").text_content())
        for box in page.locator("article [data-note]").all()
    ]


def test_the_senders_note_heads_the_page_and_stands_beside_its_place(visit, sent):
    page = visit(sent, java_script_enabled=False)

    assert page.locator("#sender-notes a").get_attribute("href") == "#r1-2-1"
    assert page.locator("#r1-2").get_by_text("The sender saw this").is_visible()


def test_a_note_written_by_keyboard_survives_a_reload_until_it_is_deleted(visit, sent):
    page = visit(sent)
    write_note(page, "r1-2", NOTE)

    page.reload()

    assert notes_on(page) == [("r1-2", NOTE)]
    page.get_by_role("button", name="Delete").click()
    page.reload()
    assert notes_on(page) == []


def test_a_saved_copy_has_the_same_record_and_shows_the_notes_without_script(visit, sent, tmp_path):
    page = visit(sent)
    page.get_by_role("searchbox").fill("blank")
    page.keyboard.press("Enter")  # unfolds the call, which is to be no part of the copy
    page.locator("#r1-2-1[open]").wait_for()
    page.locator("#r1-2").hover()
    page.get_by_role("button", name="Add note").click()
    page.keyboard.insert_text(NOTE)

    path = saved_copy(page, tmp_path)

    copy = visit(path, java_script_enabled=False)
    assert path.name == f"{sent.stem}_notes.html"
    assert notes_on(copy) == [("r1-2", NOTE)]
    assert copy.locator("#r1-2 [data-note]").is_visible()
    assert copy.locator("textarea, #r1-2-1[open], img, html.js").count() == 0
    assert copy.evaluate(RECORD) == visit(sent, java_script_enabled=False).evaluate(RECORD)
    assert copy.requests == [path.as_uri()]


def test_nothing_that_the_reader_did_is_in_the_copy_but_the_notes(visit, sent, tmp_path):
    page = visit(sent)
    page.get_by_role("searchbox").fill("the")
    page.keyboard.press("Enter")
    page.locator("nav [aria-expanded]").first.click()
    write_note(page, "r1-2", "Mine")

    copy = visit(saved_copy(page, tmp_path), java_script_enabled=False)

    assert copy.evaluate(WITHOUT_NOTES) == visit(sent, java_script_enabled=False).evaluate(WITHOUT_NOTES)


def test_a_copy_is_a_working_page_whose_notes_can_be_added_to(visit, sent, tmp_path):
    page = visit(sent)
    write_note(page, "r2-1", "First")
    copy = visit(saved_copy(page, tmp_path))

    write_note(copy, "r1-1", "Second")
    again = visit(saved_copy(copy, tmp_path / "again"))

    assert notes_on(again) == [("r1-1", "Second"), ("r2-1", "First")]
    assert again.locator("#reader-notes a").count() == 2
    assert again.locator("nav a").count() == page.locator("nav a").count()
    assert again.evaluate("getComputedStyle(document.body).backgroundColor") != "rgba(0, 0, 0, 0)"


def test_without_storage_the_page_says_so_and_asks_before_notes_are_lost(visit, sent):
    page = visit(sent, init_script=NO_STORAGE)
    write_note(page, "r1-2", "Fragile")
    assert page.get_by_text("cannot keep notes").is_visible()

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()

    assert (asked, notes_on(page)) == (["beforeunload"], [])
