"""Nothing that a site once held is dropped, and growth is no rewrite. The command runs in this process, for speed."""

import base64
import json
import re
import shutil
import time
from random import Random

import pytest
from click.testing import CliRunner

from tests.builders import sidecar
from tests.builders.everyone import FORMATS
from tests.builders.script import START, Call, Script, Turn
from tests.builders.sidecar import prompt, reply
from tests.conftest import Site
from tests.site import edits
from tracefolio.analysis.revisions import Copy, reconcile
from tracefolio.cli import tracefolio
from tracefolio.model import Approval, File, Message, Notice, Session, ToolCall

SESSION = "0199aaaa-0000-7000-8000-000000000001"
SECRET = "tq7" + "wzk4" + "hv9xm2"
MAIL = "ops" + "@" + "corp.example"


def turns():
    return [
        Turn(
            f"said-prompt{n} for {MAIL}",
            f"said-reply{n}",
            f"said-reasoning{n}",
            calls=[
                Call("shell", f"said-command{n}", f"said-output{n}", failed=n == 1),
                Call("read", f"a{n}.py", "pass"),
            ],
        )
        for n in range(3)
    ]


def build(store, out, *options):
    arguments = ["build", str(store), "--all", "--force", "--out", str(out), *options]
    result = CliRunner().invoke(tracefolio, arguments, env={"HOME": str(out.parent)}, catch_exceptions=False)
    assert result.exit_code in (0, 1), result.stderr  # 1 where an edit left no session to find
    return Site(out)


def held_by(site):
    lines = (line for path in site.path.glob("sessions/*.jsonl") for line in path.read_bytes().splitlines())
    return edits.strings(list(map(json.loads, lines)))


def revised(site):
    return {entry["id"] for entry in site.entries if entry["revisions"]}


@pytest.mark.parametrize("source", FORMATS)
def test_whatever_is_changed_or_deleted_in_a_store_stays_in_the_site(tmp_path, source):
    home, random = tmp_path / "home", Random(source)
    FORMATS[source].write(home, [Script(SESSION, "A title", turns())])
    before = held_by(build(home, tmp_path / "site"))
    saved = {name: shutil.copytree(tmp_path / name, tmp_path / f"saved-{name}") for name in ("home", "site")}
    rewrites = 0

    for _ in range(25):
        originals = edits.edit_one(home, random) & before
        site = build(home, tmp_path / "site")

        # Words such as "text" and "completed" are the sidecar's own too, and follow from what it holds.
        assert {text for text in originals - held_by(site) if not (text.isalpha() and text.islower())} == set()
        in_store = "".join(edits.strings([record for _, record in edits.records(home)]))
        if any(text.startswith("said-") and text not in in_store for text in originals):
            assert revised(site) or len(site.entries) > 1
        rewrites += bool(revised(site))
        for name, copy in saved.items():
            shutil.rmtree(tmp_path / name)
            shutil.copytree(copy, tmp_path / name)

    assert 0 < rewrites < 25


@pytest.mark.parametrize("source", FORMATS)
def test_a_store_that_grows_record_by_record_gives_no_revision(tmp_path, source):
    home = tmp_path / "home"
    FORMATS[source].write(home, [Script(SESSION, "A title", turns()[:2])])
    addresses = [address for address, _ in edits.records(home)]
    addresses = [address for address in addresses if address[1]] or addresses  # a database's rows, if there is one
    states = []
    for number, address in enumerate(reversed(addresses[1:])):
        states.append(shutil.copytree(home, tmp_path / f"state-{number}"))
        edits.put(address, None)

    for state in reversed(states):
        shutil.rmtree(home)
        site = build(shutil.copytree(state, home), tmp_path / "site")

        assert revised(site) == set()
    assert len(site.entries) == 1 and "said-reply1" in site.page(SESSION)


@pytest.mark.parametrize("source", FORMATS)
def test_a_reader_puts_no_words_of_its_own_where_the_next_release_looks_for_the_stores(tmp_path, source):
    FORMATS[source].write(tmp_path / "home", [Script(SESSION, "A title", turns())])
    stored = [record for _, record in edits.records(tmp_path / "home")]
    site = build(tmp_path / "home", tmp_path / "site", "--redact", "none")

    parts = [part for line in site.sidecar(SESSION) for part in line["parts"]]
    holders = [each for part in parts for each in (part, part.get("facts", {}), part.get("state", {}))]
    read = [each.get(field) or "" for each in holders for field in ("text", "input", "output")]

    assert words_of(read) <= words_of(stored)


def words_of(value):
    return set(re.findall(r"\w+", re.sub(r"\\+[nrt]", " ", json.dumps(value, ensure_ascii=False))))


def event(*parts):
    return Message("", "system", START, list(parts))


def image(data):
    return File("image/png", "a.png", data=data)


def call(outcome="ok", **fields):
    return ToolCall("sh", "c1", {"command": "make"}, outcome=outcome, **fields)


def later(message, minutes):
    message.time += minutes * 60_000
    return message


EDITS = {
    "words-after-a-mask": ([prompt(f"mail {MAIL} but not yet")], [prompt(f"mail {MAIL}")]),
    "words-for-a-mask": ([prompt(MAIL)], [prompt("drop the table")]),
    "words-appended": ([reply("Done.")], [reply("Done. As you asked.")]),
    "punctuation": ([prompt("rm -r ./tmp")], [prompt("rm -r /tmp")]),
    "order": ([prompt("a"), prompt("b")], [prompt("b"), prompt("a")]),
    "inserted": ([prompt("a"), prompt("b")], [prompt("a"), prompt("go ahead"), prompt("b")]),
    "call-inserted": ([prompt("a"), reply("x"), prompt("b")], [prompt("a"), reply("x", call()), prompt("b")]),
    "call-inserted-last": ([prompt("a"), reply("x")], [prompt("a"), reply(call()), reply("x")]),
    "call-inserted-in-reply": ([reply(call())], [reply(ToolCall("rm", "c0"), call())]),
    "repeat-deleted": ([prompt("go"), prompt("go")], [prompt("go")]),
    "time": ([reply("a")], [later(reply("a"), 1)]),
    "outcome": ([reply(call("failed"))], [reply(call())]),
    "exit-code": ([reply(call("failed", exit_code=137))], [reply(call("failed", exit_code=1))]),
    "result-deleted": ([reply(call())], [reply(call("unfinished"))]),
    "unfinished-call": ([reply("a", call("unfinished"))], [reply("a")]),
    "running-reply": ([prompt("a"), reply("I will delete", running=True)], [prompt("a")]),
    "model": ([reply("a", model="big")], [reply("a", model="small")]),
    "price": ([reply("a", cost=9.0)], [reply("a", cost=1.0)]),
    "image-stripped": ([reply(image("/9j/"))], [reply(image(""))]),
    "image-replaced": ([reply(call(files=[image("/9j/")]))], [reply(call(files=[image("/9k/")]))]),
    "error": ([event(Notice("error", text="overloaded"))], [event(Notice("error", text="fine"))]),
    "summary": ([event(Notice("compaction", text="one"))], [event(Notice("compaction", text="two"))]),
    "hook": ([prompt("a"), event(Notice("hook", "Stop"))], [prompt("a")]),
    "abort": ([prompt("a"), event(Notice("abort"))], [prompt("a")]),
    "refusal": ([reply(call(approvals=[Approval("refused")]))], [reply(call())]),
    "inner-command": ([reply(call(steps=[ToolCall("rm", input="-r")]))], [reply(call())]),
}
GROWTH = {
    "running": ([reply("Let me", running=True)], [reply("Let me see.")]),
    "result": ([reply(call("unfinished"))], [reply(call(output="done"))]),
    "answer": ([reply(call(approvals=[Approval("pending")]))], [reply(call(approvals=[Approval("allowed")]))]),
    "next-call": ([reply("x", call())], [reply("x", call(), ToolCall("rm", "c2"), "y")]),
    "late-failure": ([reply(call())], [reply(call("failed"))]),
    "late-price": ([reply("a", model="tier")], [reply("a", model="big", cost=1.0)]),
    "late-summary": ([event(Notice("compaction"))], [event(Notice("compaction", text="one"))]),
    "rewind": ([prompt("a"), prompt("b")], [prompt("a"), prompt("b", branch=1), prompt("c")]),
}


def test_edits_give_a_revision_and_a_turn_that_goes_on_does_not(tmp_path):
    for step in (0, 1):
        for name, states in (EDITS | GROWTH).items():
            sidecar.save(tmp_path / "store", name, *states[step])
        site = build(tmp_path / "store", tmp_path / "site")

    assert revised(site) == set(EDITS)


def test_a_harmless_change_keeps_the_old_value_once_and_is_no_rewrite(tmp_path):
    for title, tag in [("First name", "tag-one"), ("Second name", "tag-two")] * 2 + [("Third name", "tag-three")]:
        sidecar.save(tmp_path / "store", "one", prompt("a", raw=[{"tag": tag}]), title=title)
        site = build(tmp_path / "store", tmp_path / "site")

    merged = build(site.path, tmp_path / "merged")

    kept = site.sidecar("one")[0]["session"]["superseded"]
    assert [entry["title"] for entry in kept if "title" in entry] == ["First name", "Second name"]
    assert [entry["raw"] for entry in kept if "raw" in entry] == [[{"tag": "tag-one"}], [{"tag": "tag-two"}]]
    assert merged.sidecar("one") == site.sidecar("one")
    assert revised(site) == set()


def test_tighter_redaction_reaches_a_value_that_was_superseded(tmp_path):
    for raw in ([{"env": [{"name": "DB_PASSWORD", "value": SECRET}]}], [{"env": [{"name": "DB_PASSWORD"}]}]):
        sidecar.save(tmp_path / "store", "one", prompt("a", raw=raw))
        site = build(tmp_path / "store", tmp_path / "site", "--redact", "none")
    assert SECRET in held_by(site)

    build(tmp_path / "store", tmp_path / "site", "--redact", "all")

    assert not any(SECRET.encode() in data for data in site.files().values())


def test_a_text_file_that_is_masked_differently_is_no_rewrite(tmp_path):
    notes = File("text/plain", "notes.txt", data=base64.b64encode(f"ask {MAIL}".encode()).decode())
    sidecar.save(tmp_path / "store", "one", reply(notes))

    for level in ("all", "none"):
        site = build(tmp_path / "store", tmp_path / "site", "--redact", level)

    assert revised(site) == set() and "superseded" not in site.sidecar("one")[0]["session"]


ARRANGED = {
    "joined": ([reply("one two", "three")], [reply("one two\nthree")]),
    "reclassified": ([prompt("<note>stop here</note>")], [event(Notice("info", "note", "<note>stop here</note>"))]),
    "decoded": ([reply(call(output='{"out": "a\\nb"}'))], [reply(call(output="a\nb", meta={"out": None}))]),
    "relabelled": ([event(Notice("abort", "Stopped by someone"))], [event(Notice("abort"))]),
    "unmasked": ([prompt("key [masked-api-key-1] of ci")], [prompt("key v2-deps of ci")]),
}
REWRITTEN = {
    "word": ([reply(call(output="3 failed"))], [reply(call(output="3 passed"))]),
    "negation": ([prompt("do not push"), reply("not yet")], [prompt("do push"), reply("not yet")]),
    "image": EDITS["image-replaced"],
    "error": EDITS["error"],
    "order": EDITS["order"],
    "words-appended": EDITS["words-appended"],
}


def test_another_release_may_arrange_the_same_words_differently_but_not_lose_any(tmp_path):
    for step, reader in enumerate(["", "next"]):
        for name, states in (ARRANGED | REWRITTEN).items():
            sidecar.save(tmp_path / "store", name, *states[step], reader=reader)
        site = build(tmp_path / "store", tmp_path / "site")

    assert revised(site) == set(REWRITTEN)
    assert "Stopped by someone" in held_by(site)


def test_a_revision_outlasts_growth_and_a_later_release(tmp_path):
    states = [
        ([reply(call("failed"))], {"events": {"x": 1}}),
        ([reply(call())], {"events": {"x": 1}}),
        ([reply(call()), prompt("more")], {"events": {"x": 2}}),
        ([reply(call()), prompt("more")], {"events": {"x": 2}, "reader": "next"}),
    ]
    for messages, fields in states:
        sidecar.save(tmp_path / "store", "one", *messages, **fields)
        site = build(tmp_path / "store", tmp_path / "site")

    for each in (site, build(site.path, tmp_path / "merged")):
        (noted,) = each.sidecar("one")[0]["session"]["revisions"]
        assert noted["losses"] == [{"round": 1, "what": "call", "fate": "gone"}]


def test_a_label_typed_into_a_store_does_not_pass_for_masking(tmp_path):
    for said in ("I dropped the table", "[masked-secret-1]"):
        FORMATS["pi"].write(tmp_path / "home", [Script(SESSION, turns=[Turn("Hello", said)])])
        site = build(tmp_path / "home", tmp_path / "site")

    assert revised(site) == {SESSION} and "I dropped the table" in held_by(site)


def test_a_new_rule_that_covers_an_older_mask_gives_no_revision_and_leaves_no_remnant(tmp_path):
    said = "read /home/zebediah/falcon now"
    FORMATS["pi"].write(tmp_path / "home", [Script(SESSION, turns=[Turn("Hello", said, calls=[Call("shell", said)])])])
    build(tmp_path / "home", tmp_path / "site")
    (tmp_path / "secrets").write_text("/home/zebediah/falcon\n")

    site = build(tmp_path / "home", tmp_path / "site", "--secrets-from", str(tmp_path / "secrets"))

    assert revised(site) == set() and not any(b"falcon" in data for data in site.files().values())


def test_reconciling_diverged_copies_takes_linear_time():
    def seconds(calls):
        def copy(side):
            parts = [
                ToolCall("sh", f"{side}{n}", f"/home/[masked-user-1]/{side}{n}", f"{side} {n}", "ok")
                for n in range(calls)
            ]
            return Session("one", "pi", messages=[Message("m", "assistant", START, parts)])

        started = time.process_time()
        revisions = reconcile([Copy(copy("here"), "a")], [copy("there")], "a").revisions
        assert len(revisions) == 1
        return time.process_time() - started

    assert seconds(4000) < 8 * max(seconds(1000), 0.05)


@pytest.mark.parametrize("change", ["reader", "events"], ids=["across a release", "as the log grows"])
def test_an_edit_to_a_status_or_a_number_is_a_rewrite_though_the_comparison_is_less_strict(tmp_path, change):
    other = ToolCall("sh", "c2", {"command": "test"}, "3 tests, 0 skipped", outcome="failed", exit_code=1)
    cases = {
        "status": [[reply(call("failed", exit_code=1), other)], [reply(call(), other)]],
        "count": [[reply(call(output=f"{count} tests"), other)] for count in (3, 0)],
        "decision": [[reply(call(approvals=[Approval(decision)]))] for decision in ("refused", "allowed")],
        "exit-code": EDITS["exit-code"],
    }
    cases |= {name: EDITS[name] for name in ("price", "punctuation") if change == "reader"}
    for step in (0, 1):
        fields = {"reader": f"release-{step}"} if change == "reader" else {"events": {"record": 1 + step}}
        for name, states in cases.items():
            sidecar.save(tmp_path / "store", name, *states[step], **fields)
        site = build(tmp_path / "store", tmp_path / "site")

    assert revised(site) == set(cases)


@pytest.mark.parametrize("reader", ["", "next"])
def test_an_earlier_number_is_kept_though_it_rose_or_also_stands_elsewhere(tmp_path, reader):
    def spent(*amounts):
        return [{"amount": amount} for amount in amounts]

    for step, amount in enumerate([4711, 5000, 5000]):
        fields = {"events": {"record": 1 + step}, "reader": reader * bool(step)}
        sidecar.save(tmp_path / "store", "risen", prompt("a"), cost=amount, **fields)
        sidecar.save(tmp_path / "store", "beside", prompt("a", raw=spent(4711, amount)), **fields)
        messages = prompt("a", raw=spent(amount)), later(prompt("b", raw=spent(4711)), 1)
        sidecar.save(tmp_path / "store", "elsewhere", *messages, **fields)
        site = build(tmp_path / "store", tmp_path / "site")

    for name in ("risen", "beside", "elsewhere"):
        (kept,) = site.sidecar(name)[0]["session"]["superseded"]
        assert "4711" in json.dumps(kept)
    assert revised(site) == set()
