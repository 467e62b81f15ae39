import gzip
import io
import json
import os
import subprocess
import tarfile
import time
import zipfile
from itertools import permutations

import pytest

from tests.builders import claude_code, pi
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script, Turn
from tests.sources.loaded import load_all
from tracefolio.intake.inventory import open_inventory
from tracefolio.sources import archives, limits
from tracefolio.sources.discovery import discover


@pytest.fixture
def log(tmp_path):
    def made(session_id):
        home = pi.write(tmp_path / "made" / session_id, [Script(session_id, turns=[Turn("查看 [a], {b}")])])
        return next(home.rglob("*.jsonl")).read_bytes()

    return made


@pytest.fixture
def inbox(cli):
    """The folder of received files. The command gets a temporary folder of its own."""
    for name in ("inbox", "temp"):
        (cli.folder / name).mkdir()
    cli.env |= dict.fromkeys(("TMPDIR", "TEMP"), str(cli.folder / "temp"))
    return cli.folder / "inbox"


def unpacked_folders(cli):
    return list((cli.folder / "temp").glob("tracefolio-received-*"))


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    """A member whose content is text is a link to that path."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def indented(data):
    return "\r\n".join(
        json.dumps(json.loads(line), indent=2, ensure_ascii=False) for line in data.splitlines()
    ).encode()


FORMS = {
    "plain.jsonl": bytes,
    "packed.jsonl.gz": gzip.compress,
    "renamed.jsonl.txt": bytes,
    "folder.zip": lambda data: zipped({"日志/a.jsonl": data, "__MACOSX/._a.jsonl": b"x"}),
    "folder.tar.gz": lambda data: tarred({"./a/b.jsonl": data}),
    "nested.zip": lambda data: zipped({"in.tgz": tarred({"a.jsonl.gz": gzip.compress(indented(data))})}),
    "pretty.jsonl": lambda data: b"\xef\xbb\xbf" + indented(data),
    "array.json": lambda data: b"[" + b",".join(data.splitlines()) + b"]",
}


def test_every_form_gives_the_page_of_the_plain_log_and_a_rebuild_changes_nothing(cli, inbox, log):
    for number, (name, form) in enumerate(FORMS.items()):
        (inbox / name).write_bytes(form(log(f"s{number}")))
    (inbox / "other.json").write_text("{}")
    (inbox / "more.7z").write_bytes(b"7z")
    plain, site = cli.build("made", out="plain"), cli.build(inbox)
    before = site.files()

    again = cli("build", "inbox", "--out", "site")

    assert [site.page(f"s{n}") for n in range(len(FORMS))] == [plain.page(f"s{n}") for n in range(len(FORMS))]
    assert site.files() == before
    assert [line.split()[2].rstrip(":")[6:] for line in again.stderr.splitlines() if "skipped" in line] == [
        "more.7z",
        "other.json",
    ]
    assert unpacked_folders(cli) == []


def test_a_changed_archive_updates_its_sessions_and_only_what_left_it_is_gone(cli, inbox, log):
    (inbox / "a.zip").write_bytes(zipped({"1.jsonl": log("stays"), "2.jsonl": log("leaves")}))
    cli.build(inbox)
    (inbox / "a.zip").write_bytes(zipped({"1.jsonl": log("stays")}))

    assert {entry["id"]: entry["gone"] for entry in cli.build(inbox).entries} == {"stays": False, "leaves": True}


def test_a_log_that_was_compressed_inside_its_store_is_read(cli):
    plain, packed = sorted(pi.write(cli.home, [Script("a"), Script("b")]).rglob("*.jsonl"))
    packed.with_suffix(".jsonl.gz").write_bytes(gzip.compress(packed.read_bytes()))
    packed.unlink()

    assert {entry["id"] for entry in cli.json("list", "--db", plain.parent)} == {"a", "b"}


def test_an_archive_that_was_put_into_an_agents_folder_is_read(cli, log):
    (plain,) = pi.write(cli.home, [Script("a")]).rglob("*.jsonl")
    plain.with_name("sent.zip").write_bytes(zipped({"b.jsonl": log("b")}))

    assert {entry["id"] for entry in cli.json("list", "--db", plain.parent)} == {"a", "b"}


def test_another_agents_log_that_is_named_like_claude_codes_is_read_beside_them(inbox, log, tmp_path):
    ids = [f"{digit * 8}-7a52-4c0b-9d53-0e6a4f1b2c3d" for digit in "12"]
    (claudes,) = claude_code.write(tmp_path / "claude", [Script(ids[0])]).rglob("*.jsonl")
    claudes.rename(inbox / claudes.name)
    (inbox / f"{ids[1]}.jsonl").write_bytes(log(ids[1]))

    assert sorted(load_all(inbox)) == ids


def test_standard_input_is_a_store_and_one_input_does_not_replace_another(cli, inbox, log):
    cli.build("-", input=log("first").decode())
    site = cli.build("-", input=gzip.compress(log("second")), encoding=None)

    assert {entry["id"]: entry["gone"] for entry in site.entries} == {"first": False, "second": False}
    assert "查看" in cli("dump", "-", input=log("third").decode()).stdout
    assert unpacked_folders(cli) == []


def test_no_member_lands_outside_the_archive(cli, inbox, log):
    names = ["../../up.jsonl", "..\\..\\back.jsonl", str(cli.folder / "absolute.jsonl"), "C:drive.jsonl"]
    members = dict.fromkeys(names, b"{}") | {"ok.jsonl": log("ok")}
    (inbox / "a.zip").write_bytes(zipped(members))
    (inbox / "b.tgz").write_bytes(tarred(members | {"link": str(cli.folder), "link/through.jsonl": b"{}"}))
    before = set(cli.folder.rglob("*.jsonl"))

    done = cli("list", "--db", "inbox")

    assert set(cli.folder.rglob("*.jsonl")) == before
    assert done.stdout.startswith("ok\t") and "../../up.jsonl of" in done.stderr and "links and devices" in done.stderr


@pytest.mark.parametrize(("encoding", "shown"), [("gbk", "日志"), ("utf-8", "%C8%D5")])
def test_a_windows_zip_with_backslashes_and_gbk_names_gives_every_log(inbox, log, monkeypatch, encoding, shown):
    monkeypatch.setattr("locale.getencoding", lambda: encoding)
    data = zipped({"DDDD\\": b"", "DDDD\\AA.jsonl": log("a"), "DDDD\\BB.jsonl": log("b")})
    for placeholder, name in {b"DDDD": "日志", b"AA.j": "一.j", b"BB.j": "二.j"}.items():  # zipfile writes no GBK
        data = data.replace(placeholder, name.encode("gbk"))
    (inbox / "a.zip").write_bytes(data)

    (search,) = discover([inbox])

    assert (len(search.stores), search.skipped) == (2, {})
    assert all(store.path.parent.name.startswith(shown) for store in search.stores)


def test_what_lies_before_a_break_or_beside_a_broken_record_is_read(cli, inbox, log):
    (inbox / "cut.jsonl.gz").write_bytes(gzip.compress(log("cut"))[:-12])
    (inbox / "broken.jsonl").write_bytes(indented(log("broken")).replace(b'"medium"', b"medium"))

    done = cli("build", "inbox", "--out", "site")

    assert "cut short" in done.stderr and "session broken has damaged records (1)" in done.stderr
    assert [entry["prompts"] for entry in cli.build(inbox).entries] == [1, 1]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (lambda data: data.decode().encode("utf-16"), "UTF-16"),
        (lambda data: gzip.compress(data.decode().encode("utf-16")), "UTF-16"),
        (lambda data: indented(data).decode().encode("gbk"), "not UTF-8"),
        (lambda data: zipped({"a.jsonl": data})[:-30], "cut short or damaged"),
        (lambda data: zipped({"a.md": data}), "no session store in this archive"),
        (lambda data: b"", "empty"),
    ],
)
def test_a_named_file_that_is_refused_gets_its_cause(inbox, log, form, cause):
    (inbox / "sent").write_bytes(form(log("s")))

    (search,) = discover([inbox / "sent"])

    (message,) = filter(None, [*search.errors, search.no_store_error])
    assert message.startswith(f"{inbox / 'sent'}: ") and cause in message


def gzipped_like_a_tar(data):
    """With this time in its header, 2 MiB of "x" compresses to bytes that have the checksum of a tar."""
    return gzip.compress(data, mtime=0x6B39AA1E)


@pytest.mark.parametrize(
    "form", [gzipped_like_a_tar, lambda data: zipped({"a": data}), lambda data: tarred({"a": data})]
)
def test_an_archive_past_a_limit_is_refused(inbox, monkeypatch, form):
    monkeypatch.setattr(limits, "SESSION_BYTES", 1 << 20)
    monkeypatch.setattr(archives, "MEMBERS", 2)
    deep = b"{}"
    for _ in range(6):
        deep = gzip.compress(deep)
    files = {"large": form(b"x" * (2 << 20)), "many": tarred(dict.fromkeys("abc", b"")), "deep": deep}
    for name, data in files.items():
        (inbox / name).write_bytes(data)

    assert ["the limit of" in "".join(each.errors) for each in discover(inbox / name for name in files)] == [True] * 3


@pytest.mark.skipif(os.name == "nt", reason="Windows has neither these permissions nor this signal")
def test_unpacked_files_are_private_and_go_when_the_program_is_stopped(cli, inbox, log):
    (inbox / "a.jsonl.gz").write_bytes(gzip.compress(log("s")))
    command = cli.command("build", inbox, "--watch", "--out", "site")

    with subprocess.Popen(command, cwd=cli.folder, env=cli.env, stderr=subprocess.DEVNULL) as watch:
        deadline = time.monotonic() + 60
        while not (cli.folder / "site/index.html").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        modes = [folder.stat().st_mode & 0o777 for folder in unpacked_folders(cli)]
        watch.terminate()

    assert (modes, unpacked_folders(cli)) == ([0o700], [])


HOSTS = ("claude-code", "codex", "pi", "gemini")
IDS = [f"{digit * 8}-7a52-4c0b-9d53-0e6a4f1b2c3d" for digit in "12"]


@pytest.mark.parametrize(("host", "guest"), list(permutations(HOSTS, 2)))
def test_another_agents_log_is_read_at_the_top_of_an_agents_folder_and_among_its_logs(tmp_path, host, guest):
    folder = BUILDERS[host].write(tmp_path / "host", [Script(IDS[0])])
    own, sent = (
        max(home.rglob("*.jsonl"), key=lambda log: len(log.parts))
        for home in (folder, BUILDERS[guest].write(tmp_path / "guest", [Script(IDS[1])]))
    )

    for place in (folder, own.parent):
        sent = sent.rename(place / "sent.jsonl")
        inventory = open_inventory([folder])

        assert {ref.head.id: ref.head.source for ref in inventory.refs} == dict(zip(IDS, (host, guest), strict=True))
        assert inventory.errors == inventory.warnings == []


def test_another_agents_log_among_copilots_is_not_read_as_copilots(tmp_path, log):
    (sessions,) = BUILDERS["copilot"].write(tmp_path, [Script(IDS[0])]).rglob("session-state")
    (sessions / "sent.jsonl").write_bytes(log(IDS[1]))

    assert {ref.head.source for ref in open_inventory([sessions]).refs} == {"copilot", "pi"}


def test_another_agents_log_in_a_usual_place_is_built_and_is_marked_when_it_leaves(cli, log):
    (own,) = claude_code.write(cli.home, [Script(IDS[0])]).rglob("*.jsonl")
    cli.build()
    own.with_name(f"{IDS[1]}.jsonl").write_bytes(log(IDS[1]))
    cli.build()
    assert not cli.build().entry(IDS[1])["gone"]

    own.with_name(f"{IDS[1]}.jsonl").unlink()

    assert cli.build().entry(IDS[1])["gone"]
